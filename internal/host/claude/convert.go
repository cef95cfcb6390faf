package claude

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/rule"
)

// permissions is the part of Claude Code's settings that holds rules.
type permissions struct {
	Allow, Ask, Deny, AdditionalDirectories []string
	DefaultMode                             string
}

// convert converts the rules in a project's settings, and says what does not carry over.
func convert(project string) (groups [][]rule.Rule, left []string, err error) {
	var rules []rule.Rule
	files, found, mode := host.SharedAndLocal(filepath.Join(project, ".claude")), false, ""
	for _, file := range files {
		var p permissions
		d, err := config.Open(file)
		if err != nil {
			return nil, nil, err
		}
		ok, err := d.Get(&p, "permissions")
		if err != nil {
			return nil, nil, err
		}
		converted, lost := p.rules(project)
		found, mode = found || ok, cmp.Or(p.DefaultMode, mode)
		rules, left = append(rules, converted...), append(left, lost...)
	}
	if !found {
		return nil, nil, fmt.Errorf("found no permissions in %s", files[0])
	}
	asks := []string{rule.Bash, rule.Edit, rule.WebFetch, rule.WebSearch}
	switch mode {
	case "acceptEdits":
		asks = slices.Delete(asks, 1, 2)
	case "", "default":
	default:
		left = append(left, fmt.Sprintf("defaultMode %s: calls without a rule ask", mode))
	}
	rules, beaten := withoutBeaten(rules)
	return inOrder(rules, asks), append(left, beaten...), nil
}

func (p *permissions) rules(project string) (rules []rule.Rule, left []string) {
	for action, list := range [][]string{rule.Deny: p.Deny, rule.Ask: p.Ask, rule.Allow: p.Allow} {
		for _, written := range list {
			converted, err := convertRule(strings.TrimSpace(written), rule.Action(action))
			if err != nil {
				left = append(left, fmt.Sprintf("%s %s: %v", rule.Action(action), written, err))
			}
			rules = append(rules, converted...)
		}
	}
	for _, folder := range p.AdditionalDirectories {
		if !strings.HasPrefix(folder, "~") && !filepath.IsAbs(folder) {
			folder = filepath.Join(project, folder)
		}
		pattern := filepath.Join(folder, "*")
		rules = append(rules, rule.Rule{Permission: rule.ExternalDirectory, Pattern: pattern, Action: rule.Allow})
	}
	return rules, left
}

// withoutBeaten returns the rules strictest first, without repeats and without those
// that a stricter one covers. In Claude Code, deny beats ask and ask beats allow.
func withoutBeaten(rules []rule.Rule) (kept []rule.Rule, left []string) {
	slices.SortStableFunc(rules, func(a, b rule.Rule) int { return cmp.Compare(a.Action, b.Action) })
	overlaps, dropped := config.RuleOverlaps(rules), make([]bool, len(rules))
	for i, r := range rules {
		near := overlaps.Near(r.Pattern)
		j := slices.IndexFunc(near, func(j int) bool {
			other := &rules[j]
			beats := other.Action < r.Action || *other == r
			return j < i && !dropped[j] && beats &&
				rule.Covered(r.Permission, other.Permission) && rule.Covered(r.Pattern, other.Pattern)
		})
		if dropped[i] = j >= 0; j < 0 {
			kept = append(kept, r)
		} else if other := rules[near[j]]; other != r {
			left = append(left, fmt.Sprintf("%s %s %q: %s %q beats it in Claude Code too",
				r.Action, r.Permission, r.Pattern, other.Action, other.Pattern))
		}
	}
	return kept, left
}

// inOrder groups rules so that the stricter still wins. Adding a rule puts it before
// the stricter ones, so those go in first. The permissions in asks get a catch-all
// that asks, if they have none.
func inOrder(rules []rule.Rule, asks []string) (groups [][]rule.Rule) {
	for _, permission := range asks {
		if !slices.ContainsFunc(rules, func(r rule.Rule) bool { return r.Permission == permission && r.CatchAll() }) {
			groups = append(groups, []rule.Rule{{Permission: permission, Pattern: "*", Action: rule.Ask}})
		}
	}
	var catchAlls []rule.Rule
	for _, r := range slices.Backward(rules) { // among the names of tools, the last one wins
		if r.CatchAll() {
			catchAlls = append(catchAlls, r)
		}
	}
	specific := slices.DeleteFunc(rules, func(r rule.Rule) bool { return r.CatchAll() })
	slices.SortStableFunc(specific, func(a, b rule.Rule) int { // like rules are added in one edit
		return cmp.Or(cmp.Compare(a.Action, b.Action), strings.Compare(a.Permission, b.Permission))
	})
	return append(groups, catchAlls, specific)
}

// CommandPattern turns what Claude Code has inside Bash(...) into a pattern.
func CommandPattern(inner string) string {
	if command, ok := strings.CutSuffix(inner, ":*"); ok {
		return strings.TrimSpace(command) + " *"
	}
	return inner
}

// ToolPermission turns Claude Code's name of an MCP server or tool into a permission.
func ToolPermission(name string) string {
	server, tool, _ := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	return server + "_" + cmp.Or(tool, "*")
}

// convertRule returns the rules for one of Claude Code's.
func convertRule(written string, action rule.Action) ([]rule.Rule, error) {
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
		add(ToolPermission(tool), "*")
	case tool == "Bash":
		add(rule.Bash, CommandPattern(inner))
	case tool == "WebFetch" && byDomain && domain != "*":
		add(rule.WebFetch, "https://"+domain+"/*", "http://"+domain+"/*")
	case tool == "WebFetch" && domain == "*",
		inner == "*" && slices.Contains([]string{"WebSearch", "Glob", "Grep", "TodoWrite"}, tool):
		add(strings.ToLower(tool), "*")
	case tool == "Agent", tool == "Task":
		add(rule.Task, strings.ToLower(inner))
	case tool == "Skill":
		add(rule.Skill, strings.TrimSuffix(CommandPattern(inner), " *"))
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
	onlyWildcards := strings.Trim(glob, "*/.") == "" && strings.Contains(glob, "**")
	inProject := !strings.HasPrefix(glob, "//") && !strings.Contains(glob, "..")
	wholeProject := onlyWildcards && inProject
	if wholeProject || glob == "*" {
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
	withinNames := strings.Contains(strings.NewReplacer("**/*", "", "**", "").Replace(glob), "*")
	if withinNames && action == rule.Allow {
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
		name := filepath.Base(p)
		mayBeFolder := !strings.ContainsAny(strings.TrimPrefix(name, "."), "*.") && name != ".env"
		if mayBeFolder && action != rule.Allow {
			patterns = append(patterns, patterns[i]+"/*")
		}
	}
	return patterns, nil
}
