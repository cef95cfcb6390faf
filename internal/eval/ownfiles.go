package eval

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/state/statedir"
	"github.com/leitplanke/planke/internal/subject"
)

// hostNames returns the names of the folders in which hosts keep their settings.
func hostNames() []string {
	return []string{".opencode", ".claude", ".codex", ".gemini", ".copilot", ".github"}
}

// hostFiles returns what is guarded in a host's folder, and whether the folder itself is.
func hostFiles(folder string) (names []string, itself bool) {
	switch folder {
	case ".opencode":
		return []string{"agent", "agents", "mode", "modes", "plugin", "plugins", "tool", "tools", "package.json", "node_modules"}, true
	case ".claude":
		return []string{"settings.json", "settings.local.json", "hooks", "plugins", "agents"}, true
	case ".codex":
		return []string{"hooks.json", "config.toml", "hooks", "rules"}, true
	case ".gemini":
		return []string{"settings.json", "trustedFolders.json", "trustedfolders.json", "hooks", "policies", "extensions"}, true
	case ".copilot":
		return []string{"hooks", "config.json", "settings.json"}, true
	case ".github":
		return []string{"hooks", "copilot"}, false
	}
	return nil, false
}

// ownFile returns the part of a path that makes it a rule, agent, hook, plugin
// or state file, or "". A new file of such a name counts only where this agent
// would meet it, so that a project can be copied.
func (p *Policy) ownFile(abs string, exists bool) string {
	counts := func(dir string) bool {
		root := p.Project.Root + "/"
		n := min(len(dir), len(root))
		return exists || strings.EqualFold(dir[:n], root[:n]) || // in the project, or above it
			strings.EqualFold(dir, p.Project.Home+"/") || strings.EqualFold(dir, p.Project.Resolve(p.Project.Home).Real+"/")
	}
	switch dir, name := filepath.Split(abs); name {
	case "opencode.json", "opencode.jsonc", "planke.json":
		if counts(dir) {
			return name
		}
	}
	for rest := abs; ; {
		_, after, found := strings.Cut(rest, "/.")
		if !found {
			break
		}
		folder, below, _ := strings.Cut(rest[len(rest)-len(after)-1:], "/")
		name, _, _ := strings.Cut(below, "/")
		if names, itself := hostFiles(folder); (slices.Contains(names, name) || itself && name == "") && counts(abs[:len(abs)-len(after)-1]) {
			return filepath.Join(folder, name)
		}
		rest = after
	}
	for _, guarded := range p.guarded() {
		if rest, ok := strings.CutPrefix(abs, guarded); ok && (rest == "" || rest[0] == '/') {
			return p.Project.Short(guarded)
		}
	}
	return ""
}

// guardedPaths returns the guarded files and folders that have no fixed name,
// and the targets of those that are symlinks, as in a folder of dotfiles.
func (p *Policy) guardedPaths() []string {
	paths := append(make([]string, 0, 128), "/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/github-copilot")
	// Most share their folders, so each of those is resolved once.
	folders := map[string]subject.Path{"": p.Project.Resolve("/"), p.Project.Root: p.Project.Resolve(p.Project.Root)}
	var folder func(dir string) subject.Path
	folder = func(dir string) subject.Path {
		found, ok := folders[dir]
		if !ok {
			slash := strings.LastIndexByte(dir, '/')
			found = p.Project.Below(folder(dir[:slash]), dir[slash+1:])
			folders[dir] = found
		}
		return found
	}
	var add func(path string, links bool)
	add = func(path string, links bool) {
		if !filepath.IsAbs(path) {
			return
		}
		dir, name := filepath.Split(path)
		parent := folder(dir[:len(dir)-1])
		resolved := p.Project.Below(parent, name)
		paths = append(paths, slices.Compact([]string{resolved.Written, subject.Join(parent.Real, name), resolved.Real})...)
		if resolved.IsDir && links {
			entries, _ := os.ReadDir(resolved.Real)
			for _, entry := range entries {
				if entry.Type()&fs.ModeSymlink != 0 {
					add(subject.Join(resolved.Real, entry.Name()), false)
				}
			}
		}
	}
	for _, path := range p.Config.Guarded() {
		add(path, true)
	}
	for _, file := range p.Config.Files {
		add(file.Path, true)
	}
	add(statedir.Path(p.getenv), false)
	if self, err := os.Executable(); err == nil && filepath.Base(self) == "planke" { // and not a program that uses the library
		add(self, false)
	}
	for _, host := range hostNames() {
		dirs := p.moved(host)
		for _, base := range []string{p.Project.Root, p.Project.Home} {
			if _, err := os.Lstat(base + "/" + host); err == nil {
				dirs = append(dirs, subject.Join(base, host))
			}
		}
		names, _ := hostFiles(host)
		for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" }) {
			for _, name := range names {
				add(subject.Join(dir, name), true)
			}
		}
	}
	if p.Project.IgnoresCase() {
		for i, path := range paths {
			paths[i] = strings.ToLower(path)
		}
	}
	return paths
}

// moved returns the other places that the environment gives a host's folder.
func (p *Policy) moved(folder string) []string {
	switch folder {
	case ".opencode":
		return []string{p.Config.UserDir(), p.getenv("OPENCODE_CONFIG_DIR")}
	case ".claude":
		return []string{p.getenv("CLAUDE_CONFIG_DIR")}
	case ".codex":
		return []string{p.getenv("CODEX_HOME")}
	case ".gemini":
		return []string{filepath.Join(p.getenv("GEMINI_CLI_HOME"), ".gemini")}
	case ".copilot":
		return []string{p.getenv("COPILOT_HOME")}
	}
	return nil
}

// namesOwnFile reports whether a part of a pattern spells out a guarded file's
// name, or that of its host's folder: opencode.json* and .claude/* do, and
// *.json and **/hooks/** do not.
func (p *Policy) namesOwnFile(pattern, abs string) bool {
	pattern = strings.TrimPrefix(p.Project.ExpandHome(pattern), p.Project.Root+"/")
	names := strings.Split(p.Project.Short(abs), "/")
	file := names[len(names)-1]
	if filepath.Base(pattern) == file && strings.Contains(file, ".") || strings.Contains(pattern, ".github/hooks") ||
		strings.Contains(pattern, ".github/copilot") {
		return true
	}
	for _, name := range names {
		stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
		if _, own := hostFiles("." + stem); !own && stem != "planke" {
			continue
		}
		for part := range strings.SplitSeq(pattern, "/") {
			if strings.Contains(part, stem) && rule.Match(part, name) {
				return true
			}
		}
	}
	return false
}
