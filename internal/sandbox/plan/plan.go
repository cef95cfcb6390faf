// Package plan turns the rules into what a command may see and change. A [Policy]
// answers questions about one request, and a [Plan] is the plain data that the
// kernel is given. It names no system and no host, and changes no file.
package plan

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// A Plan is the file system as a policy wants a command to see it. Each of its
// paths is real.
type Plan struct {
	Paths Paths

	// ReadOnly says that the agent may not edit, so that only what git ignores
	// can change.
	ReadOnly bool

	Scratch []string // temp and caches, where no rule applies
	Listed  []string // writable by a setting
	Named   []string // outside paths that the command names and may change
	Opened  []string // their folders, which are writable for their sake alone
	Missing []string // folders that must be made before the command starts
	Private []string // the same, but for the user alone

	// Owned holds the writable paths in which only some programs may write, each
	// with their names.
	Owned map[string][]string

	Guard     []string // where rules and hooks come from
	Untracked []string // those of them in the project that are read-only

	// Hidden holds the rule that hides each of the Paths that one hides.
	Hidden map[string]eval.Reason

	Env []string // more variables for the command

	// Partial says that the project is too large to search for all that is hidden.
	Partial bool
}

// A planner makes a plan.
type planner struct {
	*Policy
	Plan
	means Means
	git   *git.Repo // the project's
}

// Plan works out the plan for a machine.
func (p *Policy) Plan(means Means) *Plan {
	l := &planner{Policy: p, means: means, git: p.ProjectRepo()}
	l.Hidden = map[string]eval.Reason{}
	l.ReadOnly = p.File(rule.Edit, p.Project.Root, true).Action == rule.Deny
	l.addScratch()
	l.addListed()
	l.addProject()
	l.addOutside()
	l.addNamed()
	l.addOwned()
	l.addGuard()
	l.addSecrets()
	return &l.Plan
}

func (l *planner) add(name string, access Access) {
	l.Paths = append(l.Paths, Path{Name: name, Access: access})
}

func (l *planner) find(name string) Path { return l.Paths.Sorted().Find(name) }

func exists(name string) bool { return unix.Access(name, unix.F_OK) == nil }

// protect makes a path read-only within a writable folder.
func (l *planner) protect(name string) {
	if exists(name) {
		l.Paths = append(l.Paths, Path{Name: l.Real(name), Access: Read, Pin: true, NeedsMount: true})
	}
}

func (l *planner) addScratch() {
	temp := []string{"/tmp", "/var/tmp", "/dev/shm", l.Getenv("TMPDIR")}
	for _, dir := range append(temp, l.toolFolders()...) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if dir = l.Real(dir); !subject.Within(l.home, dir) || filepath.Base(dir) == "tmp" {
			l.Scratch = append(l.Scratch, dir)
			l.add(dir, Write)
		}
	}
	// A home folder is no temp folder, even if it lies in one.
	if l.home == "" || l.Inside(l.home) {
		return
	}
	if l.ReadOnly || l.File(rule.ExternalDirectory, l.home, true).Action != rule.Allow {
		l.Paths = append(l.Paths, Path{Name: l.home, Access: Read, Fallback: true})
	}
}

func (l *planner) addListed() {
	for _, dir := range l.Values(config.Writable) {
		path := l.Project.Resolve(subject.Join(l.Project.Root, l.Project.ExpandHome(strings.TrimRight(dir, "*"))))
		if Forbids(l.File(rule.Edit, path.Real, path.IsDir || !path.Exists)) {
			continue
		}
		l.Listed = append(l.Listed, path.Real)
		if !path.Exists {
			l.Missing = append(l.Missing, path.Real)
		}
		l.add(path.Real, Write)
	}
}

func (l *planner) addProject() {
	access := Write
	if l.ReadOnly {
		access = Read
		l.addReadOnlyProject()
	} else {
		l.add(l.Project.Root, access)
	}
	// The .git file of a linked worktree says where these are, and a command can
	// rewrite that file. So the folder must point back, as git has it do.
	dir, common := l.Real(l.git.Dir), l.Real(l.git.CommonDir)
	if !l.Inside(dir) && l.git.Owns() {
		l.add(dir, access)
		l.add(common, access)
	}
	if !exists(common+"/HEAD") || l.find(common).Access != Write {
		return
	}
	hooks := l.Real(common + "/hooks")
	l.Missing = append(l.Missing, hooks, common+"/info")
	l.Paths = append(l.Paths, Path{Name: hooks, Access: Read, Pin: true, NeedsMount: true})
	submodules, _ := os.ReadDir(common + "/modules")
	for _, e := range submodules {
		l.protect(common + "/modules/" + e.Name() + "/hooks")
	}
}
