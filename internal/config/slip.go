package config

// This file finds the mistakes that would leave OpenCode with no rules from a file that is meant to hold some.

import (
	"bytes"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/leitplanke/planke/internal/rule"
)

func isRuleKey(key string) bool {
	return slices.Contains([]Form{FormTools, FormMap, FormList, FormPolicy}, Form(key))
}

func isAction(text string) bool {
	return slices.Contains([]string{"allow", "ask", "deny"}, strings.Trim(fold(text), `"'`))
}

func isPermission(key string) bool { return slices.Contains(Permissions(), Canonical(key)) }

// meantKey returns the key for rules that a folded key is a misspelling of, or "".
func meantKey(key string) Form {
	switch {
	case isRuleKey(key):
	case key == "tool":
		return FormTools
	case len(key) < len("permisn") || len(key) > len("permissions")+2:
	case min(levenshtein.ComputeDistance(key, "permission"), levenshtein.ComputeDistance(key, "permissions")) <= 2:
		return FormMap
	}
	return ""
}

// A Misspelling is the *Error for a key that should have been the one that holds rules.
type Misspelling struct {
	error
	Meant Form
}

func (m *Misspelling) Unwrap() error { return m.error }

// strayRules returns the mistake if a member of a config or of an agent's block
// plainly holds rules under a key that OpenCode does not read them from. A single rule
// out of place is left to lint, unless the block has no other.
func strayRules(m member, noOther bool) error {
	key, kind := fold(m.name), m.value.kind()
	likeRules := kind == kindMap || kind == kindList || isAction(m.value.text())
	if meant := meantKey(key); meant != "" && likeRules {
		if kind == kindList && meant == FormMap {
			meant = FormList
		}
		return &Misspelling{mistake(m.key, "write "+quote(string(meant)), "OpenCode reads no rules under %q", m.name), meant}
	}
	if noOther && isPermission(key) && holdsActions(m.value) {
		return mistake(m.key, `move it under "permission"`, "OpenCode reads no rules for %q here", m.name)
	}
	return nil
}

// holdsActions reports whether a value is an action, or a map of nothing but actions.
func holdsActions(n node) bool {
	members := n.members()
	if len(members) == 0 {
		return isAction(n.text())
	}
	return !slices.ContainsFunc(members, func(m member) bool { return !isAction(m.value.text()) })
}

// startsRules reports whether a line "KEY: VALUE" of an agent file is meant to begin rules.
func startsRules(key string, value []byte) bool {
	value, _, _ = bytes.Cut(value, []byte("#"))
	opens := len(value) == 0 || value[0] == '{' || isAction(string(value))
	if !opens {
		return false
	}
	return isRuleKey(key) || meantKey(key) != "" || isPermission(key)
}

// maxPreamble is how many lines of prose may stand above rules that are taken for
// misplaced front matter. Below more, they are an example in the agent's prompt.
const maxPreamble = 3

// misplacedRules returns the mistake if rules stand outside the front matter, near
// the top of an agent file. The front matter, if any, takes up the first lines.
func misplacedRules(path string, text []byte, frontLines int) error {
	lines := strings.Split(string(text), "\n")
	prose, inComment := 0, false
	for i := frontLines; i+1 < len(lines) && prose <= maxPreamble; i++ {
		line := lines[i]
		key, value := splitKey([]byte(line))
		if plainlyRules(key, value, lines[i+1]) {
			if err := conflict(path, text); err != nil {
				return err
			}
			const fix = "begin the file with a line of ---, then the keys, then another line of ---"
			return &Error{rule.Pos{File: path, Line: i + 1, Column: 1}, "these rules are not in the front matter", fix}
		}
		inComment = inComment || strings.HasPrefix(line, "<!--")
		switch {
		case strings.Trim(line, "-–— \t\r") == "", key != "", line[0] == ' ':
		case frontLines > 0: // the prompt has begun
			return nil
		case !inComment && !strings.ContainsAny(line[:1], "#`~"):
			prose++
		}
		inComment = inComment && !strings.Contains(line, "-->")
	}
	return nil
}

// plainlyRules is startsRules for a line of a prompt, where "Tools:" may as well head a list of advice.
func plainlyRules(key string, value []byte, next string) bool {
	if !startsRules(key, value) {
		return false
	}
	if len(value) > 0 {
		return true
	}
	nextKey, nextValue := splitKey([]byte(strings.TrimLeft(next, " \t-")))
	isSwitch := slices.Contains([]string{"true", "false"}, fold(string(nextValue)))
	return nextKey == "action" || isSwitch || isAction(string(nextValue)) || startsRules(nextKey, nextValue)
}
