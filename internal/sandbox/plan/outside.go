package plan

// This file adds the paths outside the project that rules or the command name.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// addOutside adds the places outside the project that a rule names.
func (l *planner) addOutside() {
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
		if path := l.Project.Resolve(place); path.Exists && !l.Inside(path.Real) {
			l.addPlace(path)
		}
	}
}

func (l *planner) addPlace(path subject.Path) {
	judge := func(permission string) eval.Reason { return l.File(permission, path.Real, path.IsDir) }
	external, edit, read := judge(rule.ExternalDirectory), judge(rule.Edit), judge(rule.Read)
	inScratch := slices.Contains(l.Scratch, l.find(path.Real).Name)
	switch {
	case Forbids(external) && l.hideOutside(path, external):
	case Forbids(read) && !read.Guarded() && l.hideOutside(path, read):
	case external.Action == rule.Allow && edit.Action != rule.Deny:
		l.add(path.Real, Write)
	case Forbids(edit), Forbids(external), l.ReadOnly, !inScratch:
		l.Paths = append(l.Paths, Path{Name: path.Real, Access: Read, Fallback: true})
	}
}

// OpensOutside reports whether a rule of the user's lets commands write a real path
// outside the project. A plan can name only those that exist.
func (p *Policy) OpensOutside(name string, isDir bool) bool {
	external := p.File(rule.ExternalDirectory, name, isDir)
	if external.Action != rule.Allow || external.Origin == eval.BuiltIn {
		return false
	}
	// The guard is not about places, and the judge applies it by itself.
	edit := p.File(rule.Edit, name, isDir)
	for edit.Guarded() && name != "/" {
		name = filepath.Dir(name)
		edit = p.File(rule.Edit, name, true)
	}
	return edit.Action != rule.Deny
}

// places returns the files and folders at which a pattern begins to match.
func (p *Policy) places(pattern string) []string {
	pattern = p.Project.ExpandHome(pattern)
	if strings.HasPrefix(pattern, "../") {
		pattern = filepath.Join(p.Project.Root, pattern)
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
		places = append(places, p.places(shallow)...)
	}
	return places
}

// System reports whether no program could run with a folder hidden.
func System(dir string) bool {
	return slices.Contains([]string{
		"/", "/bin", "/dev", "/etc", "/lib", "/lib64", "/nix", "/opt", "/proc", "/run", "/sbin", "/sys",
		"/usr", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local", "/usr/sbin", "/usr/share", "/var",
	}, dir)
}

// hideOutside hides a place outside the project, and reports whether it could.
func (l *planner) hideOutside(path subject.Path, r eval.Reason) bool {
	tracked := !path.IsDir && l.Repo(filepath.Dir(path.Real)).Tracked(path.Real)
	if tracked || System(path.Real) || slices.Contains(l.Scratch, path.Real) {
		return false
	}
	if !subject.Within(l.home, path.Real) {
		l.hide(path.Real, r, len(l.Owners(path.Real)) > 0)
		return true
	}
	// With the home folder go the user's tools, which the rule is not about.
	l.hide(path.Real, r, false)
	tools := []string{".gitconfig", ".config/git", ".rustup", ".pyenv", ".asdf", ".local/lib", ".local/share/mise"}
	tools = append(tools, spec.Paths(l.Getenv, func(h *spec.Host) []string { return h.ShellFiles })...)
	for _, dir := range filepath.SplitList(l.Getenv("PATH")) {
		if prefix := filepath.Dir(dir); filepath.Base(dir) == "bin" && len(prefix) > len(l.home+"/.local/") {
			dir = prefix
		}
		tools = append(tools, dir)
	}
	for _, tool := range tools {
		if tool = l.Real(subject.Join(l.home, tool)); tool != l.home && subject.Within(tool, l.home) && !l.Inside(tool) {
			l.add(tool, Read)
		}
	}
	return true
}

// addNamed adds the outside paths that the command names, which whoever let it
// run has seen. One that it only reads stays read-only.
func (l *planner) addNamed() {
	for _, r := range l.Decision.Checks {
		if r.Permission != rule.ExternalDirectory || r.Path == "" {
			continue
		}
		path, edited := l.Project.Resolve(r.Path), l.Checks(rule.Edit, r.Path)
		onlyRead := l.Checks(rule.Read, r.Path) || System(path.Real) || l.onlyLooks(r)
		denied := l.File(rule.Edit, path.Real, path.IsDir).Action == rule.Deny ||
			l.File(rule.ExternalDirectory, path.Real, path.IsDir).Action == rule.Deny
		if staysAsItIs := onlyRead && !edited; denied || staysAsItIs {
			continue
		}
		l.Named = append(l.Named, path.Real)
		dir := path.Real
		if edited { // to make, remove or replace a file is to change its folder
			dir = filepath.Dir(FirstMissing(dir))
		}
		if l.find(dir).Access == Read {
			l.Opened = append(l.Opened, dir)
			l.add(dir, Write)
		}
	}
}

// FirstMissing returns the outermost folder of a path that does not exist, or
// else the path itself.
func FirstMissing(name string) string {
	for name != "/" && !exists(filepath.Dir(name)) {
		name = filepath.Dir(name)
	}
	return name
}

// Checks reports whether the call has a check of a permission on a real path.
func (p *Policy) Checks(permission, name string) bool {
	return slices.ContainsFunc(p.Decision.Checks, func(r eval.Reason) bool {
		return r.Permission == permission && r.Path == name
	})
}

// onlyLooks reports whether a check is of a file utility, such as ls. Where those
// change a file there is an edit check.
func (l *planner) onlyLooks(of eval.Reason) bool {
	looks := false
	for _, r := range l.Decision.Checks {
		if r.Command != nil && r.Start <= of.Start && of.End <= r.End {
			if !r.Command.Has(program.Utility | program.ReadsOnly) {
				return false
			}
			looks = true
		}
	}
	return looks
}
