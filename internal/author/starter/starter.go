// Package starter works out the rules that a project starts with, and adds rules to those that are there.
package starter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// A Group is rules that share a comment.
type Group struct {
	Note  string
	Rules []rule.Rule
}

// Ungrouped returns lists of rules as groups without a comment.
func Ungrouped(lists [][]rule.Rule) (groups []Group) {
	for _, rules := range lists {
		groups = append(groups, Group{Rules: rules})
	}
	return groups
}

const empty = `{
  "$schema": "https://opencode.ai/config.json",
  // The last matching rule wins. "git log *" matches with and without arguments.
  // What has no rule here is allowed: reading and editing the project's files, too.
  // After a change, run: planke lint && planke test && planke trust
  "permission": {}
}
`

// Apply returns the change that adds rules to the project's file. What the user
// has already said stands, and left says which rules were not added for that.
func Apply(cfg *config.Config, groups []Group) (change atomicfile.Change, left []string, err error) {
	var existing []rule.Rule
	for _, f := range cfg.Files {
		if f.Err != nil {
			return change, nil, f.Err
		}
		existing = append(existing, f.Rules...)
	}
	path := cfg.ProjectFile()
	d, err := config.Open(path)
	if err != nil {
		return change, nil, err
	}
	old := d.Bytes()
	if strings.TrimSpace(string(config.Decode(old))) == "" {
		if d, err = config.Parse(path, []byte(empty)); err != nil {
			return change, nil, err
		}
	}
	overlaps := config.RuleOverlaps(existing)
	for _, g := range groups {
		var added []rule.Rule
		for _, r := range g.Rules {
			stands := settled(existing, overlaps.Near(r.Pattern), r, path)
			if stands == nil && !r.CatchAll() {
				stands = cfg.Lifted(path, "", r)
			}
			if stands == nil {
				added = append(added, r)
			} else if stands.Action != r.Action {
				left = append(left, fmt.Sprintf("%s %s %q: the rule at %s stands", r.Action, r.Permission, r.Pattern, stands.Pos))
			}
		}
		for i, err := range d.AddRules("", added, g.Note) {
			if r := added[i]; err != nil {
				left = append(left, fmt.Sprintf("%s %s %q: %v", r.Action, r.Permission, r.Pattern, err))
			}
		}
	}
	return atomicfile.Change{Path: path, Old: old, New: d.Bytes()}, left, nil
}

// settled returns the existing rule, of those near r, that already says what is to
// happen to its calls. Only the project's own file can speak for teammates, but a
// deny from anywhere is not to be loosened.
func settled(existing []rule.Rule, near []int, r rule.Rule, path string) *rule.Rule {
	words := func(pattern string) string { return strings.TrimRight(pattern, " *") }
	for _, i := range slices.Backward(near) {
		other := &existing[i]
		if !rule.Match(other.Permission, r.Permission) || !rule.Covered(r.Pattern, other.Pattern) {
			continue
		}
		own := other.Pos.File == path
		stricter := other.Action < r.Action
		switch {
		case stricter && other.Action == rule.Deny,
			own && stricter && !other.CatchAll(),
			own && other.Action == r.Action,
			own && words(other.Pattern) == words(r.Pattern):
			return other
		}
		break
	}
	return nil
}
