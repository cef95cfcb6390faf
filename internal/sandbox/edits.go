package sandbox

// This file applies the edit rules where the plan's paths could not.

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/subject"
)

// mayEdit reports whether the edit rules let a change through, and otherwise says why not.
func (j *judge) mayEdit(p linux.Process, c linux.Change, place plan.Path) bool {
	if !j.plan.ReadOnly && !j.policy.Decision.Facts.Inline && j.policy.InDependencies(c.Path) {
		return true // no rule binds a program here, and most changes are here
	}
	r := j.policy.File(rule.Edit, c.Path, c.Dir)
	if r.Action == rule.Ask && r.Guarded() && !j.mayChangeLauncher(p, c.Path) {
		j.refuse(r, fmt.Sprintf("changing %s needs the user's approval, since an agent starts programs from it. %s",
			j.policy.Project.Short(c.Path), giveUp))
		return false
	}
	if r.Action != rule.Deny || !j.denyBinds(r, p, c, place) {
		return true
	}
	if filepath.Base(c.Path) == "__pycache__" {
		return false // Python does without
	}
	verb := "changing"
	if takesAway(c) {
		verb = "removing"
	}
	j.refuse(r, fmt.Sprintf("%s %s is denied by %s. %s", verb, j.policy.Project.Short(c.Path), cite(r), giveUp))
	return false
}

// denyBinds reports whether a rule that denies the agent an edit also binds a
// program that makes it.
func (j *judge) denyBinds(r eval.Reason, p linux.Process, c linux.Change, place plan.Path) bool {
	if r.Guarded() && !j.plan.ReadOnly {
		return j.inline(p) || j.changesRules(p, c.Path)
	}
	listed := slices.Contains(j.plan.Listed, place.Name) // sandbox.writable beats a catch-all
	if !j.policy.Inside(c.Path) {
		yields := listed && !r.Specific
		return !yields && !j.inGitFolder(c.Path)
	}
	if isSource := j.plan.ReadOnly && !listed && !j.allIgnored(c); isSource {
		return r.Guarded() || !plan.TestLeftover(c.Path[len(j.policy.Project.Root):])
	}

	// What is left is a file that programs may rewrite, as npm does its lock file.
	switch {
	case !r.Specific:
		return false
	case j.inline(p), r.Guarded() && j.governs(c.Path):
		return true
	}
	return takesAway(c) && j.ignoredData(c)
}

func takesAway(c linux.Change) bool { return c.Op == linux.Remove || c.Op == linux.Move }

// inline reports whether a process runs code that the agent wrote into its
// command, and not code that a build tool passes along.
func (j *judge) inline(p linux.Process) bool {
	return j.policy.Decision.Facts.Inline && running(p).Inline()
}

// changesRules reports whether a change of a path could loosen the rules. In the
// project, what git writes or tracks must follow a checkout, and is left to trust.
func (j *judge) changesRules(p linux.Process, name string) bool {
	if !j.governs(name) {
		return false
	}
	if !j.policy.Inside(name) {
		return true
	}
	return !isGit(p) && !j.policy.ProjectRepo().Tracked(name)
}

// governs reports whether rules could come from a path. Those of a dependency, a
// test's fixture or a copy of the project do not.
func (j *judge) governs(name string) bool { return overlapsAny(name, j.plan.Guard) }

// overlapsAny reports whether a path is one of some others, lies in one or holds one.
func overlapsAny(name string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool {
		return subject.Within(name, other) || subject.Within(other, name)
	})
}

// inGitFolder reports whether a path lies in the project's git folder, which for a
// linked worktree is outside the project.
func (j *judge) inGitFolder(name string) bool {
	return subject.Within(name, j.policy.Real(j.policy.ProjectRepo().CommonDir))
}

// allIgnored reports whether git ignores a path, and tracks nothing in it.
func (j *judge) allIgnored(c linux.Change) bool {
	if c.Dir && j.policy.ProjectRepo().TracksIn(c.Path) {
		return false
	}
	return j.policy.Ignored(c.Path, c.Dir)
}

// ignoredData reports whether git could not bring a path back, and no build would.
func (j *judge) ignoredData(c linux.Change) bool {
	return j.policy.Ignored(c.Path, c.Dir) && !j.fresh(c.Path) && !j.policy.InOutput(c.Path, c.Dir)
}

// mayChangeLauncher reports whether a path is no file from which a host starts
// programs unseen, or else one whose change the user has seen coming.
func (j *judge) mayChangeLauncher(p linux.Process, name string) bool {
	return !plan.WithinAny(name, j.policy.Launchers()) || j.policy.Request.Approved ||
		j.policy.Checks(rule.Edit, name) || isGit(p)
}
