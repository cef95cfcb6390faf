package sandbox

// This file judges changes of files.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/subject"
)

// Change judges what one system call would change, and has it recorded.
func (j *judge) Change(p linux.Process, changes []linux.Change) linux.Verdict {
	j.mu.Lock()
	if v, ok := j.lockOfOwner(p, changes[0]); ok {
		j.mu.Unlock()
		return v
	}
	for _, c := range changes {
		if errno := j.change(p, c); errno != 0 {
			j.mu.Unlock()
			return linux.Verdict{Errno: errno}
		}
	}
	act := j.insteadOf(changes[0])
	j.mu.Unlock()
	return then(j.recordChanges(p, changes), func() linux.Verdict {
		if act == nil {
			return linux.Verdict{}
		}
		j.mu.Lock()
		defer j.mu.Unlock()
		errno, _ := errors.AsType[syscall.Errno](act())
		return linux.Verdict{Done: true, Errno: errno}
	})
}

// insteadOf returns how the supervisor makes an allowed change that the kernel
// would not let the command make, or nil.
func (j *judge) insteadOf(c linux.Change) func() error {
	switch {
	case j.hasSpare(c):
		return func() error { return j.useSpare(c.Path) }
	case c.Op == linux.Remove && j.features.Mounts && j.released[c.Path]:
		return func() error { return j.removeInProject(c.Path) }
	}
	return nil
}

func (j *judge) hasSpare(c linux.Change) bool {
	return c.Op == linux.Create && c.Dir && c.From == "" && j.spares[c.Path] != ""
}

// removeInProject removes what to the command is a mount point, and from outside a file.
func (j *judge) removeInProject(abs string) error {
	root, err := os.OpenRoot(j.policy.Project.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	name, _ := j.policy.Project.Inside(abs)
	return root.Remove(name)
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
	besideNamed := slices.Contains(j.plan.Opened, place.Name) && !j.forNamed(p, c)
	owners, owned := j.plan.Owned[place.Name]
	anothers := owned && !slices.Contains(owners, running(p).Names[0])
	if place.Access == plan.Read || besideNamed || anothers || j.beyondLandlock(c) {
		j.block(p, c)
		return syscall.EROFS
	}
	if c.Op != linux.Remove && c.Op != linux.Move && !c.Dir {
		j.revealed(c.Path)
	}
	if owned || j.inScratch(c.Path) {
		return 0
	}
	if !j.mayEdit(p, c, place) || !j.mayRemove(p, c) {
		return syscall.EACCES
	}
	if c.Op == linux.Create && !j.fresh(c.Path) && (c.From == "" || j.removable(c.From)) {
		j.made[c.Path] = true
	}
	return 0
}

// beyondLandlock reports whether Landlock, for lack of mounts, stops a change
// that the plan allows.
func (j *judge) beyondLandlock(c linux.Change) bool {
	if j.features.Mounts || j.features.Landlock == 0 || j.hasSpare(c) {
		return false
	}
	changesFolder := c.Op != linux.Modify && c.Op != linux.Chmod
	return j.enforced.Find(c.Path).Access != plan.Write || (changesFolder && j.enforced.Split(filepath.Dir(c.Path)))
}

// gitTakesAway reports whether git is removing an untracked file of the guard, or
// its folder, that it has just put into a stash or a commit. Such a file must
// follow git like any other.
func (j *judge) gitTakesAway(p linux.Process, name string) bool {
	concerned := slices.ContainsFunc(j.plan.Untracked, func(file string) bool {
		return subject.Within(name, file) || subject.Within(file, name)
	})
	if !concerned || j.plan.ReadOnly || !isGit(p) {
		return false
	}
	now := openRepo(j.policy)
	return (j.stashing && j.remover(p).gitsOwn) || now.Tracked(name) || now.TracksIn(name)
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

// mayEdit applies the edit rules where the paths could not.
func (j *judge) mayEdit(p linux.Process, c linux.Change, place plan.Path) bool {
	if !j.plan.ReadOnly && j.policy.InDependencies(c.Path) && !j.policy.Decision.Facts.Inline {
		return true // no rule binds a program here, and most changes are here
	}
	r := j.policy.File(rule.Edit, c.Path, c.Dir)
	if r.Action == rule.Ask && r.Guarded() && !j.mayChangeLauncher(p, c.Path) {
		j.refuse(r, fmt.Sprintf("changing %s needs the user's approval, since an agent starts programs from it. %s",
			j.policy.Project.Short(c.Path), giveUp))
		return false
	}
	if r.Action != rule.Deny {
		return true
	}
	listed, inside := slices.Contains(j.plan.Listed, place.Name), j.policy.Inside(c.Path)
	verb, denied := "changing", false
	switch {
	case r.Guarded() && !j.plan.ReadOnly:
		followsGit := inside && (isGit(p) || j.policy.Repo(j.policy.Project.Root).Tracked(c.Path))
		denied = j.inline(p) || (j.governs(c.Path) && !followsGit)
	case !inside:
		inGit := subject.Within(c.Path, j.policy.Real(j.policy.Repo(j.policy.Project.Root).CommonDir))
		denied = !inGit && (!listed || r.Specific)
	case j.plan.ReadOnly && !listed && !j.policy.Ignored(c.Path, c.Dir):
		if filepath.Base(c.Path) == "__pycache__" {
			return false // Python does without
		}
		denied = r.Guarded() || !plan.TestLeftover(c.Path[len(j.policy.Project.Root):])
	case !r.Specific:
	case j.inline(p), r.Guarded() && j.governs(c.Path):
		denied = true
	case c.Op == linux.Remove, c.Op == linux.Move:
		verb, denied = "removing", j.ignoredData(c)
	}
	if denied {
		j.refuse(r, fmt.Sprintf("%s %s is denied by %s. %s", verb, j.policy.Project.Short(c.Path), cite(r), giveUp))
	}
	return !denied
}

// mayChangeLauncher reports whether a path is no file from which a host starts
// programs unseen, or else one whose change the user has seen coming.
func (j *judge) mayChangeLauncher(p linux.Process, name string) bool {
	return !plan.WithinAny(name, j.policy.Launchers()) || j.policy.Request.Approved ||
		j.policy.Checks(rule.Edit, name) || isGit(p)
}

// ignoredData reports whether git could not bring a path back, and no build would.
func (j *judge) ignoredData(c linux.Change) bool {
	return j.policy.Ignored(c.Path, c.Dir) && !j.fresh(c.Path) && !j.policy.InOutput(c.Path, c.Dir)
}

// governs reports whether rules could come from a path. Those of a dependency, a
// test's fixture or a copy of the project do not.
func (j *judge) governs(name string) bool {
	return slices.ContainsFunc(j.plan.Guard, func(guard string) bool {
		return subject.Within(name, guard) || subject.Within(guard, name)
	})
}

// inline reports whether a process runs code that the agent wrote into its
// command, and not code that a build tool passes along.
func (j *judge) inline(p linux.Process) bool {
	return j.policy.Decision.Facts.Inline && running(p).Inline()
}
