package sandbox

// After each fetch, git's credential helper stores the login that it has just used:
// it writes a lock file and renames that over the credential. In a read-only home
// it would print "fatal" each time. So the owner of a credential gets its lock
// file, and the rename then only removes it.

import (
	"os"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// lockOfOwner answers an owner's use of its credential's lock file, and reports
// whether the change is one.
func (j *judge) lockOfOwner(p linux.Process, c linux.Change) (linux.Verdict, bool) {
	file, isLock := strings.CutSuffix(c.Path, ".lock")
	if !isLock || c.Dir || j.view.Find(c.Path).Access == plan.Write {
		return linux.Verdict{}, false
	}
	if !slices.Contains(j.policy.Owners(file), running(p).Names[0]) {
		return linux.Verdict{}, false
	}
	switch {
	case c.Op == linux.Create && c.From == "" && c.Link == "":
		f, err := os.OpenFile(c.Path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return linux.Verdict{}, false
		}
		j.locks = append(j.locks, c.Path)
		return linux.Verdict{File: f}, true
	case !slices.Contains(j.locks, c.Path):
		return linux.Verdict{}, false
	case c.Op == linux.Move && !slices.Equal(logins(c.Path), logins(file)):
		j.block(p, linux.Change{Op: linux.Modify, Path: file})
	}
	if c.Op == linux.Move || c.Op == linux.Remove {
		j.locks = slices.DeleteFunc(j.locks, func(lock string) bool { return lock == c.Path })
		_ = os.Remove(c.Path)
	}
	return linux.Verdict{Done: true}, true
}

// logins returns the lines of a credential, sorted, since git puts the latest first.
func logins(name string) []string {
	data, _ := os.ReadFile(name)
	return slices.Sorted(strings.FieldsSeq(string(data)))
}
