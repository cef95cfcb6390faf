package eval

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/subject"
)

// ruleFiles returns the names of the files that hold rules or settings in any folder.
func ruleFiles() []string { return []string{"opencode.json", "opencode.jsonc", config.SettingsFile} }

// ownFile returns the guard of a rule, agent, hook, plugin or state file, or of a
// file from which a host starts programs. For any other path it returns nil.
func (p *Policy) ownFile(abs string, exists bool) *guard {
	kind, shown := p.byName(abs, exists)
	if kind != ownGuard {
		if at, found, ok := p.guarded().find(abs); ok && found != kind {
			kind, shown = found, p.Project.Short(at)
		}
	}
	namedBy := func(pattern string) bool { return p.namesOwnFile(pattern, abs) }
	switch kind {
	case ownGuard:
		return &guard{kind, shown, "agents may not change what guards them", namedBy}
	case programsGuard:
		return &guard{kind, shown, "the agent starts the programs that this file names, and no rule sees them", namedBy}
	}
	return nil
}

// byName returns the guard that a path has by its name, and the part of the path that the guard is
// about. A new file counts only where this agent would load it, so that a project can be copied.
func (p *Policy) byName(abs string, exists bool) (kind guardKind, shown string) {
	dir, name := filepath.Split(abs)
	counts := func(dir string) bool { return exists || p.loadsFrom(dir) }
	if slices.Contains(ruleFiles(), name) && counts(dir) {
		return ownGuard, name
	}
	isLauncher := func(h *spec.Host) bool { return slices.Contains(h.Launchers, name) }
	if slices.ContainsFunc(spec.All(), isLauncher) && counts(dir) {
		kind, shown = programsGuard, name
	}
	for at := range len(abs) - 1 {
		if abs[at:at+2] != "/." {
			continue
		}
		folder, below, _ := strings.Cut(abs[at+1:], "/")
		entry, _, _ := strings.Cut(below, "/")
		found := guardIn(spec.FolderNamed(folder), entry)
		if found == 0 || !counts(abs[:at+1]) {
			continue
		}
		if kind, shown = found, filepath.Join(folder, entry); kind == ownGuard {
			break
		}
	}
	return kind, shown
}

// guardIn returns the guard of an entry in a host's folder, or of that folder if entry is "".
func guardIn(folder *spec.Folder, entry string) guardKind {
	switch {
	case folder == nil:
	case slices.Contains(folder.Guarded, entry), entry == "" && !folder.Shared:
		return ownGuard
	case slices.Contains(folder.Launchers, entry):
		return programsGuard
	}
	return 0
}

// loadsFrom reports whether a folder, given with a slash at its end, lies in the
// project or above it, or is the home folder.
func (p *Policy) loadsFrom(dir string) bool {
	root, home := p.Project.Root+"/", p.Project.Home
	n := min(len(dir), len(root))
	return strings.EqualFold(dir[:n], root[:n]) || strings.EqualFold(dir, home+"/") ||
		strings.EqualFold(dir, p.Project.Resolve(home).Real+"/")
}

// A guardedSet collects guarded files and folders.
type guardedSet struct {
	paths    pathSet[guardKind]
	project  *subject.Project
	resolver *subject.Resolver
}

// findGuarded returns the guarded files and folders that have no fixed name, and
// the targets of those that are symlinks, as in a folder of dotfiles.
func (p *Policy) findGuarded() pathSet[guardKind] {
	set := guardedSet{pathSet[guardKind]{}, p.Project, p.Project.NewResolver()}
	for _, path := range p.Config.Guarded() {
		set.addWithLinks(path, ownGuard)
	}
	for _, file := range p.Config.Files {
		set.add(file.Path, ownGuard)
	}
	set.add(place.State(p.getenv), ownGuard)
	// A program that uses the library is not planke.
	if self, err := os.Executable(); err == nil && filepath.Base(self) == "planke" {
		set.add(self, ownGuard)
	}
	for _, host := range spec.All() {
		set.add(host.SystemDir(runtime.GOOS), ownGuard)
		for _, dir := range host.UserDirs(p.getenv) {
			set.addFolder(dir, host.Folders[0])
		}
		for _, base := range []string{p.Project.Root, p.Project.Home} {
			for _, folder := range host.Folders {
				if dir := filepath.Join(base, folder.Name); set.resolver.Resolve(dir).Exists {
					set.addFolder(dir, folder)
				}
			}
			for _, name := range host.Launchers {
				set.add(filepath.Join(base, name), programsGuard)
			}
		}
	}
	return set.paths
}

func (set guardedSet) addFolder(dir string, folder spec.Folder) {
	for _, name := range folder.Guarded {
		set.addWithLinks(subject.Join(dir, name), ownGuard)
	}
	for _, name := range folder.Launchers {
		set.addWithLinks(subject.Join(dir, name), programsGuard)
	}
}

// addWithLinks adds a path and, if it is a folder, the targets of the symlinks in it.
func (set guardedSet) addWithLinks(path string, kind guardKind) {
	resolved := set.add(path, kind)
	if !resolved.IsDir {
		return
	}
	entries, _ := os.ReadDir(resolved.Real)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			set.add(subject.Join(resolved.Real, entry.Name()), kind)
		}
	}
}

// add adds a path as it is written, with its folder resolved, and resolved in full.
func (set guardedSet) add(path string, kind guardKind) subject.Path {
	if !filepath.IsAbs(path) {
		return subject.Path{}
	}
	resolved := set.resolver.Resolve(path)
	link := subject.Join(set.resolver.Resolve(filepath.Dir(path)).Real, filepath.Base(path))
	for _, form := range []string{resolved.Written, link, resolved.Real} {
		if form = set.project.Fold(form); set.paths[form] != ownGuard {
			set.paths[form] = kind
		}
	}
	return resolved
}

// namesOwnFile reports whether a pattern spells out a guarded file's name, or that
// of its host's folder: opencode.json* and .claude/* do, and *.json and
// **/hooks/** do not. In a shared folder such as .github, it must name the entry.
func (p *Policy) namesOwnFile(pattern, abs string) bool {
	pattern = strings.TrimPrefix(p.Project.ExpandHome(pattern), p.Project.Root+"/")
	names := strings.Split(p.Project.Short(abs), "/")
	if file := names[len(names)-1]; strings.Contains(file, ".") && strings.Trim(filepath.Base(pattern), "*") == file {
		return true
	}
	for i, name := range names {
		stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
		switch folder := spec.FolderNamed("." + stem); {
		case folder != nil && folder.Shared:
			if i+1 < len(names) && strings.Contains(pattern, name+"/"+names[i+1]) {
				return true
			}
		case folder != nil, stem == "planke":
			if namesPart(pattern, name) {
				return true
			}
		}
	}
	return false
}

// Guarded returns the files and folders, present or not, from which rules,
// agents, hooks or plugins would load for the policy's start folder. The guard
// also covers such names in any other folder.
func (p *Policy) Guarded() []string { return p.guardedBy(ownGuard) }

// Launchers is Guarded for the files from which a host starts programs unseen.
func (p *Policy) Launchers() []string { return p.guardedBy(programsGuard) }

func (p *Policy) guardedBy(kind guardKind) []string {
	all := maps.Clone(p.guarded())
	add := func(kind guardKind, dir string, names []string) {
		for _, name := range names {
			all[filepath.Join(dir, name)] = kind
		}
	}
	dirs := []string{p.Project.Home}
	for dir := p.Project.Resolve(p.Config.Dir).Real; ; dir = filepath.Dir(dir) {
		if dirs = append(dirs, dir); len(dir) <= len(p.Project.Root) {
			break
		}
	}
	add(ownGuard, p.Config.UserDir(), ruleFiles())
	for _, dir := range dirs {
		add(ownGuard, dir, ruleFiles())
		add(ownGuard, dir+"/.opencode", ruleFiles())
		for _, host := range spec.All() {
			add(programsGuard, dir, host.Launchers)
			for _, folder := range host.Folders {
				add(programsGuard, dir+"/"+folder.Name, folder.Launchers)
				add(ownGuard, dir+"/"+folder.Name, folder.Guarded)
			}
		}
	}
	maps.DeleteFunc(all, func(path string, has guardKind) bool { return has != kind || !filepath.IsAbs(path) })
	return slices.Sorted(maps.Keys(all))
}

// isPlainInstructions reports whether the text of a skill or a command is mere
// instructions: it has no inline shell, and its front matter names no hooks, MCP
// servers or tools that skip the prompt.
func isPlainInstructions(text string) bool {
	text = strings.ToLower(text)
	frontMatter, _, _ := strings.Cut(strings.TrimLeft(text, "\ufeff \r\n"), "\n---")
	if !strings.HasPrefix(frontMatter, "---") {
		frontMatter = ""
	}
	holdsAny := func(s string, parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
	}
	return !holdsAny(text, "!`", "```!", "!{") && !holdsAny(frontMatter, "hooks", "mcp", "tools", `\`)
}
