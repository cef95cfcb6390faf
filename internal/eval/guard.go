package eval

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// A guard is a built-in deny that gives way only to a pattern that names what it guards.
type guard struct {
	pattern string // to show
	note    string
	names   func(pattern string) bool
}

const ownNote = "agents may not change what guards them"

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
		g := &guard{pattern: "*.env.*", note: "a file of secrets"}
		g.names = func(pattern string) bool { return strings.Contains(filepath.Base(pattern), ".env") }
		if strings.HasSuffix(name, ".env") {
			g.pattern = "*.env"
		}
		return g
	case permission == rule.Edit && (path.Exists || !path.IsDir): // a new, empty folder changes nothing
		if guarded := p.ownFile(abs, path.Exists); guarded != "" {
			return &guard{pattern: guarded, note: ownNote, names: func(pattern string) bool { return p.namesOwnFile(pattern, abs) }}
		}
	}
	return nil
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
				pattern: "planke " + unknown.Show(word.Text) + " *", note: ownNote,
				names: func(pattern string) bool { return strings.Contains(pattern, "planke "+word.Text) },
			}, changes
		}
		if !word.Loose {
			break
		}
	}
	return nil, false
}
