package sandbox

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/subject"
)

// A layout is the file system as a policy wants a command to see it.
type layout struct {
	*policy
	paths linux.Paths

	call eval.Call
	git  *git.Repo // the project's
	home string    // with symlinks resolved

	// sealed says that the agent may not edit, so that only what git ignores can
	// change.
	sealed bool

	inlines bool // the command holds code for an interpreter

	scratch   []string // temp and caches, where no rule applies
	missing   []string // caches that must be made first
	listed    []string // writable by a setting
	guard     []string // where rules and hooks come from
	untracked []string // those of them in the project that are protected
	named     []string // outside paths that the command names and may change
	opened    []string // their folders, which are writable for their sake alone
	hidden    map[string]eval.Reason
	env       []string // more variables
	known     *listings
	partial   bool // the project is too large to search for all that is hidden
}

// layout works out the paths. It changes nothing.
func (p *policy) layout() *layout {
	l := &layout{policy: p, call: p.call(p.req.Callers[0]), git: p.repo(p.project.Root), hidden: map[string]eval.Reason{}}
	l.sealed = p.file(rule.Edit, p.project.Root, true).Action == rule.Deny
	if filepath.IsAbs(p.project.Home) {
		l.home = l.real(p.project.Home)
	}
	l.addScratch()
	l.addProject()
	secrets := l.newSearch()
	l.walkProject(secrets)
	l.addOutside()
	checks := p.rules.Current.Decide(l.call).Checks
	l.inlines = slices.ContainsFunc(checks, func(r eval.Reason) bool { return r.Permission == rule.Bash && isInline(strings.Fields(r.Subject)) })
	l.addNamed(checks)
	l.addGuard()
	if !p.lists(config.Secrets) {
		secrets.finish()
	}
	return l
}

func (l *layout) real(abs string) string { return l.project.Resolve(abs).Real }

func (l *layout) add(name string, access linux.Access) {
	l.paths = append(l.paths, linux.Path{Name: name, Access: access})
}

func (l *layout) access(name string) linux.Access { return l.paths.At(linux.Full).Find(name).Access }

func (l *layout) inside(name string) bool { return subject.Within(name, l.project.Root) }

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return subject.Within(name, dir) })
}

func (l *layout) addScratch() {
	for _, dir := range slices.Concat([]string{"/tmp", "/var/tmp", "/dev/shm", l.getenv("TMPDIR")}, l.caches()) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if dir = l.real(dir); !subject.Within(l.home, dir) || filepath.Base(dir) == "tmp" {
			l.scratch = append(l.scratch, dir)
			l.add(dir, linux.Write)
		}
	}
	// A home folder is no temp folder, even if it lies in one.
	if l.home != "" && !l.inside(l.home) && (l.sealed || l.file(rule.ExternalDirectory, l.home, true).Action != rule.Allow) {
		l.paths = append(l.paths, linux.Path{Name: l.home, Access: linux.Read, Fallback: true})
	}
	for _, dir := range l.values(config.Writable) {
		path := l.project.Resolve(subject.Join(l.project.Root, l.project.ExpandHome(strings.TrimRight(dir, "*"))))
		if forbids(l.file(rule.Edit, path.Real, path.IsDir || !path.Exists)) {
			continue
		}
		if l.listed = append(l.listed, path.Real); !path.Exists {
			l.missing = append(l.missing, path.Real)
		}
		l.add(path.Real, linux.Write)
	}
}

func (l *layout) addProject() {
	access := linux.Write
	if l.sealed {
		access = linux.Read
	} else {
		l.add(l.project.Root, access)
	}
	// The .git file of a linked worktree says where these are, and a command can
	// rewrite that file. So the folder must point back, as git has it do.
	dir, common := l.real(l.git.Dir), l.real(l.git.CommonDir)
	if !l.inside(dir) && l.git.Owns() {
		l.add(dir, access)
		l.add(common, access)
	}
	if unix.Access(common+"/HEAD", unix.F_OK) != nil || l.access(common) != linux.Write {
		return
	}
	hooks := l.real(common + "/hooks")
	l.missing = append(l.missing, hooks)
	l.paths = append(l.paths, linux.Path{Name: hooks, Access: linux.Read, Pin: true, FullOnly: true})
	submodules, _ := os.ReadDir(common + "/modules")
	for _, e := range submodules {
		l.protect(common + "/modules/" + e.Name() + "/hooks")
	}
}

// walkProject reads the project's folders, once for all who need them.
func (l *layout) walkProject(secrets *search) {
	enter := secrets.enter
	l.known = secrets.listings()
	if l.sealed {
		seal := l.newSeal()
		defer seal.finish()
		if seal.excepted {
			l.known = nil // any file may matter
		}
		enter = func(dir string) visitor { return both(secrets.enter(dir), seal.enter(dir)) }
	}
	if subject.Within(l.home, l.project.Root) && l.rules.Config.Root == "" {
		walk(l.project.Root, outsideDepth+1, outsideLimit, nil, enter) // this is no project
	} else {
		l.partial = !walk(l.project.Root, math.MaxInt, projectLimit, l.known, enter)
	}
}

// protect makes a path read-only within a writable folder, where the level can.
func (l *layout) protect(name string) {
	if unix.Access(name, unix.F_OK) == nil {
		l.paths = append(l.paths, linux.Path{Name: l.real(name), Access: linux.Read, Pin: true, FullOnly: true})
	}
}

// addOutside adds the places outside the project that a rule names.
func (l *layout) addOutside() {
	var places []string
	for _, r := range l.written(rule.ExternalDirectory, rule.Edit, rule.Read) {
		if r.CatchAll() {
			places = append(places, "/")
		} else {
			places = append(places, l.places(r.Pattern)...)
		}
	}
	slices.Sort(places)
	for _, place := range slices.Compact(places) {
		path := l.project.Resolve(place)
		if !path.Exists || l.inside(path.Real) {
			continue
		}
		external, edit := l.file(rule.ExternalDirectory, path.Real, path.IsDir), l.file(rule.Edit, path.Real, path.IsDir)
		read := l.file(rule.Read, path.Real, path.IsDir)
		switch {
		case forbids(external) && l.hideOutside(path, external):
		case forbids(read) && !l.lists(config.Secrets) && l.hideOutside(path, read):
		case external.Action == rule.Allow && edit.Action != rule.Deny:
			l.add(path.Real, linux.Write)
		case forbids(edit) || forbids(external) || l.sealed || !slices.Contains(l.scratch, l.paths.At(linux.Full).Find(path.Real).Name):
			l.paths = append(l.paths, linux.Path{Name: path.Real, Access: linux.Read, Fallback: true})
		}
	}
}

// places returns the files and folders at which a pattern begins to match.
func (l *layout) places(pattern string) []string {
	pattern = l.project.ExpandHome(pattern)
	if strings.HasPrefix(pattern, "../") {
		pattern = filepath.Join(l.project.Root, pattern)
	}
	if !filepath.IsAbs(pattern) {
		return nil
	}
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "**/", "*/"), "[", `\[`)
	for strings.HasSuffix(strings.TrimRight(pattern, "*"), "/") && len(pattern) > 1 {
		pattern = strings.TrimSuffix(strings.TrimRight(pattern, "*"), "/")
	}
	places, _ := filepath.Glob(pattern)
	if shallow := strings.ReplaceAll(pattern, "/*/", "/"); shallow != pattern {
		places = append(places, l.places(shallow)...)
	}
	return places
}

// addNamed adds the outside paths that the command names, which whoever let it
// run has seen. One that it only reads stays read-only.
func (l *layout) addNamed(checks []eval.Reason) {
	checked := func(permission, name string) bool {
		return slices.ContainsFunc(checks, func(r eval.Reason) bool {
			return r.Permission == permission && filepath.IsAbs(r.Subject) && l.real(r.Subject) == name
		})
	}
	for _, r := range checks {
		if r.Permission != rule.ExternalDirectory || !filepath.IsAbs(r.Subject) {
			continue
		}
		path, edited := l.project.Resolve(r.Subject), checked(rule.Edit, r.Subject)
		if !edited && (checked(rule.Read, r.Subject) || system(path.Real) || onlyLooks(checks, r)) ||
			l.file(rule.Edit, path.Real, path.IsDir).Action == rule.Deny ||
			l.file(rule.ExternalDirectory, path.Real, path.IsDir).Action == rule.Deny {
			continue
		}
		l.named = append(l.named, path.Real)
		// To make, remove or replace a file is to change its folder.
		dir := path.Real
		for edited && (dir == path.Real || !l.project.Resolve(dir).Exists) && dir != "/" {
			dir = filepath.Dir(dir)
		}
		if l.access(dir) == linux.Read {
			l.opened = append(l.opened, dir)
			l.add(dir, linux.Write)
		}
	}
}

// onlyLooks reports whether a check is of a file utility, such as ls. Where those
// change a file there is an edit check.
func onlyLooks(checks []eval.Reason, of eval.Reason) bool {
	looks := false
	for _, r := range checks {
		if r.Permission == rule.Bash && r.Start <= of.Start && of.End <= r.End {
			if program.Parse(append(strings.Fields(r.Subject), "")).Traits&program.Utility == 0 {
				return false
			}
			looks = true
		}
	}
	return looks
}
