package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host/claude"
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
		allowed := 1
		if swapped := sorted(word) == sorted(name); swapped || len(name) > 7 {
			allowed = 2
		}
		if distance <= allowed {
			return name
		}
	}
	return ""
}

// checkName reports whether a rule's permission and pattern can match a call.
func (b *block) checkName(r *rule.Rule) bool {
	if b.checkClaudePattern(r) {
		return false
	}
	if slices.Contains(config.Permissions(), r.Permission) || strings.Contains(b.entries[r.Pos].Permission, "{") {
		return b.checkPlace(r)
	}
	return b.checkTool(r)
}

// checkClaudePattern reports whether a pattern is one of Claude Code's: Bash(ls:*) or domain:example.com.
func (b *block) checkClaudePattern(r *rule.Rule) bool {
	const misses = "%q is Claude Code's syntax, and misses %s"
	inParentheses, closed := strings.CutSuffix(r.Shown(), ")")
	if tool, inner, ok := strings.Cut(inParentheses, "("); ok && closed && config.Canonical(tool) == r.Permission {
		pattern := claudePattern(r.Permission, inner)
		f := b.report(r.Pos, Error, ClaudePattern, fmt.Sprintf("write %q", pattern),
			misses, r.Shown(), call(r.Permission, example(pattern)))
		if r.Permission != rule.WebFetch { // a domain takes a rule for each scheme
			f.mend = b.repattern(r, pattern)
		}
		return true
	}
	if pattern := claudePattern(r.Permission, r.Shown()); r.Permission != rule.Bash && pattern != r.Shown() {
		b.report(r.Pos, Error, ClaudePattern, fmt.Sprintf("write %q, and the same for http", pattern),
			misses, r.Shown(), call(rule.WebFetch, example(pattern)))
		return true
	}
	return false
}

// checkTool reports whether a name that is no built-in permission can be a tool's.
func (b *block) checkTool(r *rule.Rule) bool {
	e := b.entries[r.Pos]
	at := b.PermissionPos(e)
	synonyms := map[string]string{
		"fetch": "", "external_dir": rule.ExternalDirectory, "external": rule.ExternalDirectory, "agent": rule.Task,
		"terminal": rule.Bash, "command": rule.Bash, "commands": rule.Bash, "cmd": rule.Bash, "exec": rule.Bash,
	}
	synonym, isSynonym := synonyms[strings.ToLower(r.Permission)]
	misspelt := nearest(r.Permission, config.Permissions())
	switch tool, inner, hasPattern := strings.Cut(strings.TrimSuffix(r.Permission, ")"), "("); {
	case hasPattern:
		pattern := claudePattern(config.Canonical(tool), inner)
		b.report(at, Error, ClaudePattern, fmt.Sprintf("write %q: {%q: %q}", strings.ToLower(tool), pattern, r.Action),
			"%q is Claude Code's syntax, and misses %s", e.Permission, call(config.Canonical(tool), example(pattern)))
	case strings.HasPrefix(r.Permission, "mcp__"):
		meant := claude.ToolPermission(r.Permission)
		b.report(at, Error, ClaudePattern, fmt.Sprintf("write %q", meant),
			"%q is Claude Code's name, and misses `%s`", e.Permission, example(meant)).mend = b.rename(e, meant)
	case misspelt != "" && !isSynonym && !strings.ContainsAny(r.Permission, "*?"):
		b.report(at, Error, UnknownPermission, fmt.Sprintf("write %q", misspelt),
			"no permission is called %q, so this misses %s", e.Permission, call(misspelt, example(r.Shown())),
		).mend = b.rename(e, misspelt)
	case synonym != "": // it could also be a custom tool
		b.report(at, Warning, UnknownPermission, fmt.Sprintf("write %q", synonym),
			"no built-in permission is called %q, so this misses %s", e.Permission, call(synonym, example(r.Shown())))
	case strings.Contains(r.Permission, " ") && !strings.HasSuffix(r.Permission, "* *"):
		b.report(at, Error, MisplacedKey, `move it into "bash"`,
			"%q stands where a tool's name belongs, so it misses `%s`", e.Permission, example(r.Permission))
	default:
		return true
	}
	return false
}

// claudePattern turns what Claude Code has inside TOOL(...) into a pattern.
func claudePattern(permission, inner string) string {
	if host, ok := strings.CutPrefix(inner, "domain:"); ok && strings.TrimSuffix(permission, "*") == rule.WebFetch {
		return "https://" + host + "/*"
	}
	if permission == rule.Bash {
		return claude.CommandPattern(inner)
	}
	return inner
}

// checkPlace reports whether a rule is not a permission that slipped into the
// patterns of bash.
func (b *block) checkPlace(r *rule.Rule) bool {
	noPrograms := []string{rule.Edit, rule.WebFetch, rule.WebSearch, rule.ExternalDirectory, rule.DoomLoop}
	if r.Permission != rule.Bash || !slices.Contains(noPrograms, r.Pattern) {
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
