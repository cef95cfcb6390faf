package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// nearest returns the name that a word is likely a misspelling of, or "".
func nearest(word string, names []string) string {
	sorted := func(s string) string { b := []byte(s); slices.Sort(b); return string(b) }
	word = strings.ToLower(strings.TrimSpace(word))
	for _, name := range names {
		if len(word) < 3 || len(word) > len(name)+2 || len(name) < 4 {
			continue
		}
		distance := levenshtein.ComputeDistance(word, name)
		if distance <= 1 || distance == 2 && (len(name) > 7 || sorted(word) == sorted(name)) {
			return name
		}
	}
	return ""
}

// checkName reports whether a rule's permission and pattern can match a call.
func (b *block) checkName(r *rule.Rule) bool {
	e := b.entries[r.Pos]
	if tool, inner, ok := strings.Cut(strings.TrimSuffix(r.Shown(), ")"), "("); ok && strings.HasSuffix(r.Shown(), ")") && config.Canonical(tool) == r.Permission {
		pattern := claudePattern(r.Permission, inner)
		f := b.report(r.Pos, Error, ClaudePattern, fmt.Sprintf("write %q", pattern),
			"%q is Claude Code's syntax, and misses %s", r.Shown(), call(r.Permission, example(pattern)))
		if r.Permission != rule.WebFetch { // a domain takes a rule for each scheme
			f.mend = b.repattern(r, pattern)
		}
		return false
	}
	if pattern := claudePattern(r.Permission, r.Shown()); r.Permission != rule.Bash && pattern != r.Shown() {
		b.report(r.Pos, Error, ClaudePattern, fmt.Sprintf("write %q, and the same for http", pattern),
			"%q is Claude Code's syntax, and misses %s", r.Shown(), call(rule.WebFetch, example(pattern)))
		return false
	}
	known := config.Permissions()
	if slices.Contains(known, r.Permission) || strings.Contains(e.Permission, "{") {
		return b.checkPlace(r)
	}
	var f *Finding
	synonyms := map[string]string{
		"fetch": "", "external_dir": rule.ExternalDirectory, "external": rule.ExternalDirectory, "agent": rule.Task,
		"terminal": rule.Bash, "command": rule.Bash, "commands": rule.Bash, "cmd": rule.Bash, "exec": rule.Bash,
	}
	meant, listed := synonyms[strings.ToLower(r.Permission)]
	switch tool, inner, claude := strings.Cut(strings.TrimSuffix(r.Permission, ")"), "("); {
	case claude:
		pattern := claudePattern(config.Canonical(tool), inner)
		b.report(b.PermissionPos(e), Error, ClaudePattern, fmt.Sprintf("write %q: {%q: %q}", strings.ToLower(tool), pattern, r.Action),
			"%q is Claude Code's syntax, and misses %s", e.Permission, call(config.Canonical(tool), example(pattern)))
	case strings.HasPrefix(r.Permission, "mcp__"):
		meant = ClaudeTool(r.Permission)
		f = b.report(b.PermissionPos(e), Error, ClaudePattern, fmt.Sprintf("write %q", meant),
			"%q is Claude Code's name, and misses `%s`", e.Permission, example(meant))
	case !strings.ContainsAny(r.Permission, "*?") && !listed && nearest(r.Permission, known) != "":
		meant = nearest(r.Permission, known)
		f = b.report(b.PermissionPos(e), Error, UnknownPermission, fmt.Sprintf("write %q", meant),
			"no permission is called %q, so this misses %s", e.Permission, call(meant, example(r.Shown())))
	case meant != "": // it could also be a custom tool
		b.report(b.PermissionPos(e), Warning, UnknownPermission, fmt.Sprintf("write %q", meant),
			"no built-in permission is called %q, so this misses %s", e.Permission, call(meant, example(r.Shown())))
	case strings.Contains(r.Permission, " ") && !strings.HasSuffix(r.Permission, "* *"):
		b.report(b.PermissionPos(e), Error, MisplacedKey, `move it into "bash"`,
			"%q stands where a tool's name belongs, so it misses `%s`", e.Permission, example(r.Permission))
	default:
		return true
	}
	if f != nil {
		f.mend = b.rename(e, meant)
	}
	return false
}

// claudePattern turns what Claude Code has inside TOOL(...) into a pattern.
func claudePattern(permission, inner string) string {
	if host, ok := strings.CutPrefix(inner, "domain:"); ok && strings.TrimSuffix(permission, "*") == rule.WebFetch {
		return "https://" + host + "/*"
	}
	if permission == rule.Bash {
		return ClaudeCommand(inner)
	}
	return inner
}

// ClaudeCommand turns what Claude Code has inside Bash(...) into a pattern.
func ClaudeCommand(inner string) string {
	if command, ok := strings.CutSuffix(inner, ":*"); ok {
		return strings.TrimSpace(command) + " *"
	}
	return inner
}

// ClaudeTool turns Claude Code's name of an MCP server or tool into a permission.
func ClaudeTool(name string) string {
	server, tool, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	return server + "_" + cmp.Or(tool, "*")
}

// checkPlace reports whether a rule is not a permission that slipped into the
// patterns of bash.
func (b *block) checkPlace(r *rule.Rule) bool {
	if r.Permission != rule.Bash || !slices.Contains([]string{rule.Edit, rule.WebFetch, rule.WebSearch, rule.ExternalDirectory, rule.DoomLoop}, r.Pattern) {
		return true
	}
	b.report(r.Pos, Error, MisplacedKey, `move it out, beside "bash"`,
		`inside "bash", %q is the name of a program, so this misses %s`, r.Pattern, call(r.Pattern, "x"))
	return false
}

// rename returns the mend that changes a permission's name, unless the map has
// that key already.
func (b *block) rename(e *config.Entry, name string) *config.Edit {
	if e.Form == config.FormList {
		return replace(b.PermissionPos(e), config.V2Name(name))
	}
	if b.names[spelling{e.Form, name}] || !b.first("name", b.Path, b.Agent, e.Form, name) {
		return nil
	}
	return replace(b.PermissionPos(e), name)
}
