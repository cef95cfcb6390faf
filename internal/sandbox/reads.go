package sandbox

// This file keeps secret files from the programs that may not have them. A program
// gets the real file or an error.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/subject"
)

// Read judges the opening of a file for reading.
func (j *judge) Read(p linux.Process, name string) linux.Verdict {
	written := filepath.Clean(name)
	if strings.HasSuffix(written, excludeFile) {
		return j.excludeSecrets(p, written)
	}
	// Most opens are of libraries, and need not be resolved. But a linked package is
	// another project, and may have a dotenv file.
	library := systemFile(written) || j.policy.InDependencies(written)
	if library && !credential.IsDotenv(filepath.Base(written)) && j.view.Find(written).Access != plan.Hide {
		return linux.Verdict{}
	}
	name, regular := linux.Resolve(name)
	if !regular {
		return linux.Verdict{}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	s, ok := j.secret(name, written)
	switch {
	case !ok:
		j.revealed(name)
		return linux.Verdict{}
	case !j.mayHave(p, s):
		return linux.Refuse()
	case !j.features.Mounts || j.enforced.Find(name).Access != plan.Hide:
		return linux.Verdict{}
	}
	f, err := os.Open(name) // which the command sees covered
	if err != nil {
		return linux.Refuse()
	}
	return linux.Verdict{File: f}
}

func systemFile(name string) bool {
	prefixes := []string{
		"/usr/lib", "/usr/share/", "/usr/include/", "/lib/", "/lib64/", "/proc/", "/sys/", "/dev/null",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// A secretFile is a file that a rule keeps from the agent.
type secretFile struct {
	name   string
	rule   eval.Reason // with no permission if it is one of the sandbox's own
	dotenv bool        // it is one of the project's dotenv files
	place  string      // the hidden folder that it lies in, or else name
}

// secret reports whether a file is kept from the agent, by its real path or by
// the one that leads to it. A file that the command has made itself is not.
func (j *judge) secret(name, written string) (s secretFile, ok bool) {
	s = secretFile{name: name, place: name}
	if place := j.view.Find(name); place.Access == plan.Hide {
		s.rule, s.place, ok = j.plan.Hidden[place.Name], place.Name, true
	} else {
		s.rule, ok = j.policy.Secret(name)
	}
	if throughLink := written != name; !ok && throughLink {
		s.place = written
		s.rule, ok = j.policy.Secret(written)
		ok = ok && !j.policy.Repo(filepath.Dir(name)).Tracked(name)
	}
	if !ok || j.fresh(name) || j.fixture(name) {
		return s, false
	}
	// The project's .env may be a link, but a link to another project makes nothing of it ours.
	entry := filepath.Join(j.policy.Real(filepath.Dir(written)), filepath.Base(written))
	s.dotenv = j.policy.OwnDotenv(name) || j.policy.OwnDotenv(entry)
	return s, true
}

// fixture reports whether a file lies in a temp folder or a cache, as those of tests
// and packages do, and is neither a credential nor that of a repository kept there.
func (j *judge) fixture(name string) bool {
	if !j.inScratch(name) || j.policy.Credential(name) {
		return false
	}
	return git.Root(filepath.Dir(name)) == "" || changedSince(name, j.began)
}

func changedSince(name string, t time.Time) bool {
	var st unix.Stat_t
	return unix.Stat(name, &st) == nil && st.Ctim.Nano() >= t.UnixNano()
}

// mayHave reports whether a process gets a secret file, and otherwise says why not.
func (j *judge) mayHave(p linux.Process, s secretFile) bool {
	inv, name := running(p), j.policy.Project.Short(s.name)
	if s.rule.Permission == "" {
		r := eval.Reason{Permission: rule.Read, Subject: name, Source: "sandbox"}
		j.refuse(r, name+" is hidden in the sandbox, since it is planke's own. "+giveUp)
		return false
	}
	owner := slices.Contains(j.policy.Owners(s.place), inv.Names[0])
	listed := s.rule.Permission == rule.Read && j.seeSecrets.holds(p)
	switch {
	case j.stages(p, inv) && subject.Within(s.name, j.policy.Repo(p.Dir()).Root) && !owner:
		j.refuse(s.rule, fmt.Sprintf("%s is a secret by %s, so it is not staged. %s", name, cite(s.rule), giveUp))
		return false
	case owner, listed, s.dotenv && j.policy.OpensDotenv() && !searches(inv):
		j.revealed(s.name)
		return true
	}
	advice := j.policy.Advice(config.Secrets, "a command that needs it")
	if s.dotenv && !j.policy.Rules.Settings.HidesDotenv() {
		advice = "The project's own programs get it, but not a search, a reader or inline code."
	}
	j.refuse(s.rule, fmt.Sprintf("%s is hidden by %s. %s", name, cite(s.rule), advice))
	return false
}

// searches reports whether a command only reads, and reads whole folders, as grep -r does.
func searches(inv *program.Invocation) bool {
	return inv.Has(program.ReadsOnly) &&
		slices.ContainsFunc(inv.Uses, func(u program.Use) bool { return u.Kind == program.Reads && u.Tree != nil })
}

// mayTouchSecrets reports whether a change leaves the hidden files as they are,
// or is one that their process may make.
func (j *judge) mayTouchSecrets(p linux.Process, c linux.Change, place plan.Path) bool {
	name := c.Path
	switch {
	case c.Link != "":
		name = c.Link
	case c.Op == linux.Move && c.Dir && !j.staysHidden(c):
		return false
	case place.Access == plan.Hide: // even a new file or a folder is hidden here
	case c.Op == linux.Create, c.Dir:
		return true
	}
	s, ok := j.secret(name, name)
	if !ok || j.replacesOwnCopy(c) {
		return true
	}
	if place.Access == plan.Hide && !place.Judged {
		j.refuse(s.rule, fmt.Sprintf("%s is hidden%s, so it cannot be changed. %s",
			j.policy.Project.Short(name), by(s.rule), giveUp))
		return false
	}
	return j.mayHave(p, s)
}

// replacesOwnCopy reports whether a change clears away or overwrites a copy that
// an earlier build made, which shows nothing of what it holds.
func (j *judge) replacesOwnCopy(c linux.Change) bool {
	discards := c.Op == linux.Remove || c.Op == linux.Chmod || c.Op == linux.Create || c.Replaces
	if !discards || c.Link != "" || !j.policy.InOutput(c.Path, c.Dir) {
		return false
	}
	if c.Replaces && c.From == "" {
		j.made.add(c.Path)
	}
	return true
}

// staysHidden reports whether the hidden files of a folder that is being moved
// would be hidden under their new names too.
func (j *judge) staysHidden(c linux.Change) bool {
	if j.fresh(c.Path) || j.inScratch(c.Path) || j.policy.InDependencies(c.Path+"/") {
		return true
	}
	for name, r := range j.policy.SecretsIn(c.Path) {
		moved := c.To + name[len(c.Path):]
		_, isSecret := j.policy.Secret(moved)
		open, hidden := j.policy.OpensDotenv() && j.policy.OwnDotenv(name), isSecret && j.policy.Inside(moved)
		if !open && !hidden {
			j.refuse(r, fmt.Sprintf("%s holds a file that is hidden by %s, so it cannot be moved. %s",
				j.policy.Project.Short(c.Path), cite(r), giveUp))
			return false
		}
	}
	return true
}
