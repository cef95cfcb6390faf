package config

// This file decides whether a new rule may be added, and to which file.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/rule"
)

// Add returns the change that adds rules to the project, at the top level or for
// one agent. It fails if the file is broken, if a new rule would lift a specific
// deny, or if a later rule would leave it without effect.
func (c *Config) Add(agent string, rules ...rule.Rule) (atomicfile.Change, error) {
	path := c.FileFor(agent)
	d, err := Open(path)
	own, _ := c.Agent(agent)
	for _, f := range slices.Concat(c.Files, own) {
		if f.Path == path { // an edit could change what a mistake stands for, such as a bare {env:}
			err = cmp.Or(err, f.Err)
		}
	}
	if err != nil {
		return atomicfile.Change{}, err
	}
	_, later := c.around(path, agent)
	for _, r := range rules {
		if deny := c.Lifted(path, agent, r); deny != nil && deny.Action == rule.Deny {
			return atomicfile.Change{}, lifted(deny, r)
		}
		if err := firstOverride(later, r); err != nil {
			return atomicfile.Change{}, err
		}
		if err := d.AddRules(agent, []rule.Rule{r}, "")[0]; err != nil {
			return atomicfile.Change{}, err
		}
	}
	return d.Change(), nil
}

// FileFor returns the file that new rules belong in. For an agent that is its
// own Markdown file in the project, if that has the last word.
func (c *Config) FileFor(agent string) string {
	blocks, _ := c.Agent(agent) // a broken file fails when it is opened
	if len(blocks) == 0 {
		return c.ProjectFile()
	}
	if last := blocks[len(blocks)-1]; last.Scope == Project && isMarkdown(last.Path) && len(last.Entries) > 0 {
		return last.Path
	}
	return c.ProjectFile()
}

// Lifted returns a specific rule, stricter than r, that r would beat in part if
// it were added to a file's top level or to an agent's block there. Rules of
// that same block do not count, since AddRules keeps them in force.
func (c *Config) Lifted(path, agent string, r rule.Rule) *rule.Rule {
	earlier, _ := c.around(path, agent)
	var strictest *rule.Rule
	for i := range earlier {
		other := &earlier[i]
		if other.Action >= r.Action || other.CatchAll() || !overlaps(other, r) {
			continue
		}
		overridden := slices.ContainsFunc(earlier[i+1:], func(later rule.Rule) bool {
			return !later.CatchAll() && overrides(&later, *other)
		})
		stricter := strictest == nil || other.Action < strictest.Action
		if stricter && !overridden {
			strictest = other
		}
	}
	return strictest
}

// around returns the rules that come before and after a block.
func (c *Config) around(path, agent string) (earlier, later []rule.Rule) {
	passed := false
	for _, s := range c.sources {
		if agent == "" && s.path == path {
			passed = true
		}
		if s.top != nil && passed && s.path != path {
			later = append(later, s.top.Rules...)
		} else if s.top != nil && !passed {
			earlier = append(earlier, s.top.Rules...)
		}
	}
	passed = false
	for _, s := range c.sources {
		passed = passed || s.path == path
		for _, f := range s.agent(agent) {
			switch {
			case f.Path == path:
				passed = true
			case passed:
				later = append(later, f.Rules...)
			default:
				earlier = append(earlier, f.Rules...)
			}
		}
	}
	return earlier, later
}

func overrides(later *rule.Rule, r rule.Rule) bool {
	return later.Action != r.Action && rule.Match(later.Permission, r.Permission) && rule.Covered(r.Pattern, later.Pattern)
}

func lifts(r rule.Rule, earlier *rule.Rule) bool {
	return earlier.Action == rule.Deny && r.Action != rule.Deny && !earlier.CatchAll() && overlaps(earlier, r)
}

// overlaps reports whether some call of r is also one of the other rule's.
func overlaps(other *rule.Rule, r rule.Rule) bool {
	return rule.Match(other.Permission, r.Permission) && rule.Overlap(r.Pattern, other.Pattern)
}

func firstOverride(later []rule.Rule, r rule.Rule) error {
	if i := slices.IndexFunc(later, func(other rule.Rule) bool { return overrides(&other, r) }); i >= 0 {
		cause := fmt.Sprintf("this later rule would override a new rule for %q", r.Pattern)
		return &Error{later[i].Pos, cause, "add the new rule after it, by hand"}
	}
	return nil
}

func lifted(deny *rule.Rule, r rule.Rule) error {
	return &Error{deny.Pos, fmt.Sprintf("a rule for %q would lift this deny", r.Pattern), "choose a narrower pattern"}
}
