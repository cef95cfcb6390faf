package starter

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/author/lint"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// FromClaude converts the rules in a project's Claude Code settings, and says
// what does not carry over.
func FromClaude(dir string) (groups []Group, left []string, err error) {
	var rules []rule.Rule
	found, mode := false, ""
	for _, name := range []string{"settings.json", "settings.local.json"} {
		var p struct {
			Allow, Ask, Deny, AdditionalDirectories []string
			DefaultMode                             string
		}
		d, err := config.Open(filepath.Join(dir, ".claude", name))
		if err != nil {
			return nil, nil, err
		}
		ok, err := d.Get(&p, "permissions")
		if err != nil {
			return nil, nil, err
		}
		found, mode = found || ok, cmp.Or(p.DefaultMode, mode)
		for action, list := range [][]string{rule.Deny: p.Deny, rule.Ask: p.Ask, rule.Allow: p.Allow} {
			for _, written := range list {
				converted, err := convert(strings.TrimSpace(written), rule.Action(action))
				if err != nil {
					left = append(left, fmt.Sprintf("%s %s: %v", rule.Action(action), written, err))
				}
				rules = append(rules, converted...)
			}
		}
		for _, folder := range p.AdditionalDirectories {
			if !strings.HasPrefix(folder, "~") && !filepath.IsAbs(folder) {
				folder = filepath.Join(dir, folder)
			}
			rules = append(rules, rule.Rule{Permission: rule.ExternalDirectory, Pattern: filepath.Join(folder, "*"), Action: rule.Allow})
		}
	}
	if !found {
		return nil, nil, fmt.Errorf("found no permissions in %s", filepath.Join(dir, ".claude", "settings.json"))
	}
	asks := []string{rule.Bash, rule.Edit, rule.WebFetch, rule.WebSearch}
	switch mode {
	case "acceptEdits":
		asks = slices.Delete(asks, 1, 2)
	case "", "default":
	default:
		left = append(left, fmt.Sprintf("defaultMode %s: calls without a rule ask", mode))
	}
	groups, beaten := inOrder(rules, asks)
	return groups, append(left, beaten...), nil
}

// inOrder groups rules so that deny beats ask and ask beats allow, as in Claude
// Code. Adding a rule puts it before the stricter ones, so those go in first.
// The permissions in asks get a catch-all that asks, if they have none.
func inOrder(rules []rule.Rule, asks []string) (groups []Group, left []string) {
	slices.SortStableFunc(rules, func(a, b rule.Rule) int { return cmp.Compare(a.Action, b.Action) })
	var kept []rule.Rule
	overlaps, dropped := config.RuleOverlaps(rules), make([]bool, len(rules))
	for i, r := range rules {
		near := overlaps.Near(r.Pattern)
		j := slices.IndexFunc(near, func(j int) bool {
			k := &rules[j]
			return j < i && !dropped[j] && (k.Action < r.Action || *k == r) && rule.Covered(r.Permission, k.Permission) && rule.Covered(r.Pattern, k.Pattern)
		})
		if dropped[i] = j >= 0; j < 0 {
			kept = append(kept, r)
		} else if k := rules[near[j]]; k != r {
			left = append(left, fmt.Sprintf("%s %s %q: %s %q beats it in Claude Code too", r.Action, r.Permission, r.Pattern, k.Action, k.Pattern))
		}
	}
	for _, permission := range asks {
		if !slices.ContainsFunc(kept, func(r rule.Rule) bool { return r.Permission == permission && r.CatchAll() }) {
			groups = append(groups, group("", permission, "*", rule.Ask))
		}
	}
	wholes, parts := Group{}, Group{}
	for _, r := range slices.Backward(kept) { // among the names of tools, the last one wins
		if r.CatchAll() {
			wholes.Rules = append(wholes.Rules, r)
		}
	}
	parts.Rules = slices.DeleteFunc(kept, func(r rule.Rule) bool { return r.CatchAll() })
	slices.SortStableFunc(parts.Rules, func(a, b rule.Rule) int { // like rules are added in one edit
		return cmp.Or(cmp.Compare(a.Action, b.Action), strings.Compare(a.Permission, b.Permission))
	})
	return append(groups, wholes, parts), left
}

// convert returns the rules for one of Claude Code's.
func convert(written string, action rule.Action) ([]rule.Rule, error) {
	tool, inner, _ := strings.Cut(written, "(")
	inner = cmp.Or(strings.TrimSuffix(inner, ")"), "*")
	var rules []rule.Rule
	add := func(permission string, patterns ...string) {
		for _, pattern := range patterns {
			rules = append(rules, rule.Rule{Permission: permission, Pattern: pattern, Action: action})
		}
	}
	switch domain, byDomain := strings.CutPrefix(inner, "domain:"); {
	case strings.HasPrefix(tool, "mcp__") && inner == "*":
		add(lint.ClaudeTool(tool), "*")
	case tool == "Bash":
		add(rule.Bash, lint.ClaudeCommand(inner))
	case tool == "WebFetch" && byDomain && domain != "*":
		add(rule.WebFetch, "https://"+domain+"/*", "http://"+domain+"/*")
	case tool == "WebFetch" && domain == "*", inner == "*" && slices.Contains([]string{"WebSearch", "Glob", "Grep", "TodoWrite"}, tool):
		add(strings.ToLower(tool), "*")
	case tool == "Agent", tool == "Task":
		add(rule.Task, strings.ToLower(inner))
	case tool == "Skill":
		add(rule.Skill, strings.TrimSuffix(lint.ClaudeCommand(inner), " *"))
	case slices.Contains([]string{"Read", "Edit", "Write", "MultiEdit"}, tool):
		patterns, err := convertPath(inner, action)
		if err != nil {
			return nil, err
		}
		outside := strings.IndexByte("~/", patterns[0][0]) >= 0
		if outside && action == rule.Allow {
			add(rule.ExternalDirectory, patterns...)
		} else if outside { // OpenCode V1 sees the path from the project's root
			patterns = append(patterns, "../*"+strings.TrimLeft(patterns[0], "~/"))
		}
		if tool != "Read" {
			add(rule.Edit, patterns...)
		} else if action != rule.Allow { // reading is allowed anyway, secrets aside
			add(rule.Read, patterns...)
		}
	default:
		return nil, errors.New("OpenCode has no such rule")
	}
	return rules, nil
}

// convertPath turns a gitignore-style pattern into patterns in which * also
// matches a slash.
func convertPath(glob string, action rule.Action) ([]string, error) {
	if strings.Trim(glob, "*/.") == "" && strings.Contains(glob, "**") && !strings.HasPrefix(glob, "//") && !strings.Contains(glob, "..") || glob == "*" {
		return []string{"*"}, nil
	}
	if strings.ContainsAny(glob, "[{!") {
		return nil, errors.New("patterns have no [], {} or !; write out each name")
	}
	anyDepth := !strings.Contains(strings.TrimSuffix(glob, "/"), "/")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/") // and //path is absolute
	if anyDepth {
		glob = "**/" + glob
	}
	if exact := strings.NewReplacer("**/*", "", "**", "").Replace(glob); action == rule.Allow && strings.Contains(exact, "*") {
		return nil, errors.New("here * also matches a slash, so it would allow more")
	}
	if glob == "" {
		return nil, errors.New("it names no path")
	}
	glob = strings.ReplaceAll(glob, "**/*", "*")
	patterns := []string{strings.ReplaceAll(glob, "**/", "")}
	if strings.Contains(glob, "**/") {
		patterns = append(patterns, glob)
	}
	for i, p := range patterns {
		patterns[i] = strings.ReplaceAll(p, "**", "*")
		if action != rule.Allow && !strings.ContainsAny(filepath.Base(p), "*") && filepath.Ext(strings.TrimPrefix(filepath.Base(p), ".")) == "" && filepath.Base(p) != ".env" {
			patterns = append(patterns, patterns[i]+"/*") // it may name a folder
		}
	}
	return patterns, nil
}
