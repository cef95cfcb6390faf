package eval

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/state/statedir"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// A guard is a built-in deny that gives way only to a pattern that names what it guards.
type guard struct {
	pattern string // to show
	note    string
	names   func(pattern string) bool
}

// apply returns the stricter of v and what the rules that name the guarded thing say.
func (g *guard) apply(l *list, v verdict, matches func(int) bool) verdict {
	if i := l.Last(func(i int) bool { return !l.catchAll(i) && g.names(l.List[i].Pattern) && matches(i) }); i > 0 {
		return v.stricter(l.verdict(i))
	}
	return v.stricter(verdict{rule: builtInRule(g.pattern, rule.Deny), note: g.note})
}

// secret reports whether a file's name is that of a file of secrets.
func secret(name string) bool {
	return (strings.HasSuffix(name, ".env") || strings.Contains(name, ".env.")) && !strings.HasSuffix(name, ".env.example")
}

// fileGuard returns the guard of a path, or nil.
func (p *Policy) fileGuard(permission, abs string, path subject.Path) *guard {
	if p.Project.IgnoresCase() {
		abs = strings.ToLower(abs)
	}
	switch name := abs[strings.LastIndexByte(abs, '/')+1:]; {
	case permission == rule.Read && !path.IsDir && secret(name):
		g := &guard{pattern: "*.env.*", note: "a file of secrets", names: func(pattern string) bool { return strings.Contains(filepath.Base(pattern), ".env") }}
		if strings.HasSuffix(name, ".env") {
			g.pattern = "*.env"
		}
		return g
	case permission == rule.Edit && (path.Exists || !path.IsDir): // a new, empty folder changes nothing
		if guarded := p.ownFile(abs, path.Exists); guarded != "" {
			return &guard{pattern: guarded, note: "agents may not change what guards them", names: func(pattern string) bool { return p.namesOwnFile(pattern, guarded) }}
		}
	}
	return nil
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
		return []string{"hooks"}, false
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
		return exists || strings.EqualFold(dir[:n], root[:n]) || strings.EqualFold(dir, p.Project.Resolve(p.Project.Home).Real+"/") || strings.EqualFold(dir, p.Project.Home+"/")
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
// and the targets of those that are symlinks.
func (p *Policy) guardedPaths() []string {
	paths := append(p.Config.Guarded(), statedir.Path(p.getenv), "/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/github-copilot")
	for _, file := range p.Config.Files {
		paths = append(paths, file.Path)
	}
	for dir, like := range map[string]string{
		p.Config.UserDir(): ".opencode", p.getenv("OPENCODE_CONFIG_DIR"): ".opencode",
		p.getenv("CLAUDE_CONFIG_DIR"): ".claude", p.getenv("CODEX_HOME"): ".codex", p.getenv("COPILOT_HOME"): ".copilot",
	} {
		names, _ := hostFiles(like)
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
	// Most share a folder, and most of those do not exist, so each folder is resolved once.
	folders := map[string]subject.Path{}
	for _, path := range paths {
		dir, name := filepath.Split(path)
		folder, ok := folders[dir]
		if !ok {
			folder = p.Project.Resolve(dir)
			folders[dir] = folder
		}
		resolved := subject.Join(folder.Real, name)
		if folder.Exists {
			resolved = (&subject.Project{Root: folder.Real}).Resolve(resolved).Real
		}
		if resolved != path {
			paths = append(paths, resolved)
		}
	}
	if p.Project.IgnoresCase() {
		for i, path := range paths {
			paths[i] = strings.ToLower(path)
		}
	}
	return paths
}

// namesOwnFile reports whether a part of a pattern spells out the name of the
// guarded file or of its folder: opencode.json* and .claude/* do, *.json does not.
func (p *Policy) namesOwnFile(pattern, guarded string) bool {
	pattern = strings.TrimPrefix(p.Project.ExpandHome(pattern), p.Project.Root+"/")
	names := strings.Split(guarded, "/")
	for _, name := range names[max(len(names)-2, 0):] {
		stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
		for part := range strings.SplitSeq(pattern, "/") {
			if name != ".github" && len(stem) > 1 && strings.Contains(part, stem) && rule.Match(part, name) {
				return true
			}
		}
	}
	return false
}

// commandGuard returns the guard of a planke subcommand that changes rules,
// hooks or state, or nil. If the subcommand is unknown, sure is false.
func commandGuard(inv *program.Invocation) (g *guard, sure bool) {
	if inv.Names[0] != "planke" {
		return nil, false
	}
	has := func(option string) bool {
		return slices.ContainsFunc(inv.Words, func(w program.Word) bool { return w.Option && w.Text == option })
	}
	off := slices.ContainsFunc(inv.Words, func(w program.Word) bool { return w.Option && w.Valued && w.Names == nil }) // --help=false
	operands := slices.DeleteFunc(slices.Clone(inv.Words), func(w program.Word) bool { return w.Option })
	for i, word := range operands {
		changes := false
		switch word.Text {
		case "install", "uninstall":
			changes = !has("--dry-run") || off
		case "trust", "init", "console", "hook":
			changes = true
		case "auto":
			changes = i+1 < len(operands)
		case "grants":
			changes = slices.ContainsFunc(operands[i+1:], func(w program.Word) bool {
				return w.Text != "list" && !w.Loose || w.Text == "add" || w.Text == "save" || w.Text == "revoke"
			})
		case "lint", "suggest", "run":
			changes = has("--fix") || has("--write") || has("--auto")
		}
		vague := unknown.In(word.Text) || inv.Opaque && (word.Text == "lint" || word.Text == "suggest")
		if changes && (!has("--help") || off || word.Text == "run") || vague {
			return &guard{
				pattern: "planke " + unknown.Show(word.Text) + " *", note: "agents may not change what guards them",
				names: func(pattern string) bool { return strings.Contains(pattern, "planke "+word.Text) },
			}, changes
		}
		if !word.Loose {
			break
		}
	}
	return nil, false
}
