package sandbox

// This file judges changes of files.

import (
	"path/filepath"
	"slices"
	"syscall"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/subject"
)

// Change judges what one system call would change, and has it recorded.
func (j *judge) Change(p linux.Process, changes []linux.Change) linux.Verdict {
	j.mu.Lock()
	v, isLock := j.lockOfOwner(p, changes[0])
	if !isLock {
		v = j.changes(p, changes)
	}
	j.mu.Unlock()
	if isLock || v.Errno != 0 {
		return v
	}
	return then(j.recordChanges(p, changes), func() linux.Verdict { return v })
}

func (j *judge) changes(p linux.Process, changes []linux.Change) linux.Verdict {
	for _, c := range changes {
		if errno := j.change(p, c); errno != 0 {
			return linux.Verdict{Errno: errno}
		}
	}
	return j.standIn(p, changes)
}

// change returns the error of a change that is refused, or 0.
func (j *judge) change(p linux.Process, c linux.Change) syscall.Errno {
	place := j.view.Find(c.Path)
	if c.Op == linux.Remove && j.gitTakesAway(p, c.Path) {
		j.released[c.Path] = true
	}
	if j.released[c.Path] && isGit(p) {
		return 0
	}
	if !j.mayTouchSecrets(p, c, place) {
		return syscall.EACCES
	}
	if j.readOnly(p, c, place) {
		j.block(p, c)
		return syscall.EROFS
	}
	if !takesAway(c) && !c.Dir {
		j.revealed(c.Path)
	}
	if _, owned := j.plan.Owned[place.Name]; owned || j.isScratch(place, c.Path) {
		return 0
	}
	if !j.mayEdit(p, c, place) || !j.mayRemove(p, c) {
		return syscall.EACCES
	}
	if c.Op == linux.Create && !j.fresh(c.Path) {
		j.noteCreation(c)
	}
	return 0
}

// noteCreation remembers what the command has made. A file that it only renames is
// not that, until another takes the old name and it is a backup, as with sed -i.bak.
func (j *judge) noteCreation(c linux.Change) {
	if c.From != "" && !j.removable(c.From) {
		j.renamed = c
		return
	}
	j.made.add(c.Path)
	if c.Path == j.renamed.From && !j.renamed.Dir {
		j.made.add(j.renamed.Path)
	}
}

// readOnly reports whether a change lies outside what its process may write.
func (j *judge) readOnly(p linux.Process, c linux.Change, place plan.Path) bool {
	if owners, owned := j.plan.Owned[place.Name]; owned && !slices.Contains(owners, running(p).Names[0]) {
		return true
	}
	besideNamed := slices.Contains(j.plan.Opened, place.Name) && !j.forNamed(p, c)
	if place.Access == plan.Read || besideNamed {
		return !j.writableByRule(c, place)
	}
	return false
}

// writableByRule reports whether the rules open a path that the plan could not
// name beforehand, as one that did not exist.
func (j *judge) writableByRule(c linux.Change, place plan.Path) bool {
	covered := place.Access == plan.Hide && !place.Judged
	switch {
	case place.Pin, covered:
		return false
	case !j.policy.Inside(c.Path):
		return j.policy.OpensOutside(c.Path, c.Dir)
	}
	return j.plan.ReadOnly && gitFolder(c.Path) == "" && j.allIgnored(c)
}

// gitTakesAway reports whether git is removing an untracked file of the guard, or
// its folder, that it has just put into a stash or a commit. Such a file must
// follow git like any other.
func (j *judge) gitTakesAway(p linux.Process, name string) bool {
	if !overlapsAny(name, j.plan.Untracked) || j.plan.ReadOnly || !isGit(p) {
		return false
	}
	if j.stashing && j.remover(p).gitsOwn {
		return true
	}
	now := openRepo(j.policy)
	return now.Tracked(name) || now.TracksIn(name)
}

// forNamed reports whether a change concerns a path that the command names: the
// path itself, a folder on the way to it, or a new file of the program that was
// given it, such as that of sed -i.
func (j *judge) forNamed(p linux.Process, c linux.Change) bool {
	if plan.WithinAny(c.Path, j.plan.Named) || j.fresh(c.Path) {
		return true
	}
	return c.Op == linux.Create && slices.ContainsFunc(j.plan.Named, func(name string) bool {
		if subject.Within(name, c.Path) {
			return true
		}
		inv := running(p)
		given := func(arg string) bool { return j.policy.Real(subject.Join(p.Dir(), arg)) == name }
		return filepath.Dir(name) == filepath.Dir(c.Path) && !inv.Has(program.Shell) && slices.ContainsFunc(inv.Args, given)
	})
}
