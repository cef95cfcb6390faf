package eval

import (
	"slices"

	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// defaults returns the rules that hold for a permission where no file says anything.
func defaults(agent, permission string) []rule.Rule {
	rules := []rule.Rule{{Permission: permission, Pattern: "*", Action: defaultAction(agent, permission)}}
	if agent == "plan" && permission == rule.Task {
		rules = append(rules, rule.Rule{Permission: permission, Pattern: "general", Action: rule.Deny})
	}
	return rules
}

func defaultAction(agent, permission string) rule.Action {
	if permission == rule.DoomLoop || permission == rule.ExternalDirectory {
		return rule.Ask
	}
	allowed := true
	switch agent {
	case "title", "summary", "compaction":
		allowed = false
	case "general":
		allowed = !slices.Contains([]string{rule.Task, "todowrite", "question"}, permission)
	case "explore":
		allowed = slices.Contains([]string{
			rule.Bash, rule.Read, rule.Glob, rule.Grep, rule.Listing, rule.WebFetch, rule.WebSearch, "codesearch",
			rule.Write, rule.Patch, // their edit check stops them
		}, permission)
	}
	if allowed {
		return rule.Allow
	}
	return rule.Deny
}

// limits returns what a built-in agent may not do, whatever the top-level rules say.
func limits(agent, permission string) []rule.Rule {
	readOnly := agent == "plan" || agent == "explore"
	if readOnly && permission == rule.Edit {
		return []rule.Rule{{Permission: permission, Pattern: "*", Action: rule.Deny}}
	}
	return nil
}

// hostFolders are where the agents keep what they hand to the model. No
// catch-all makes them external.
type hostFolders struct {
	plans, output, skills []*subject.PathPattern
}

func (p *Policy) findHostFolders() hostFolders {
	patterns := func(list func(*spec.Host) []string) (patterns []*subject.PathPattern) {
		for _, pattern := range spec.Paths(p.getenv, list) {
			patterns = append(patterns, p.Project.Pattern(pattern, false))
		}
		return patterns
	}
	return hostFolders{
		plans:  patterns(func(h *spec.Host) []string { return h.Plans }),
		output: patterns(func(h *spec.Host) []string { return h.Output }),
		skills: patterns(func(h *spec.Host) []string { return h.Skills }),
	}
}

// holds reports whether a path lies in one of the folders. Skills count only for reading.
func (h hostFolders) holds(abs string, isDir, edits bool) bool {
	if matchesAny(h.output, abs, isDir) || matchesAny(h.plans, abs, isDir) {
		return true
	}
	return !edits && matchesAny(h.skills, abs, isDir)
}

// isPlan reports whether a path is a plan file, or a folder that could hold one.
func (h hostFolders) isPlan(abs string, isDir bool) bool {
	holdsPlans := isDir && matchesAny(h.plans, abs+"/plan.md", false)
	return holdsPlans || matchesAny(h.plans, abs, false)
}

func matchesAny(patterns []*subject.PathPattern, abs string, isDir bool) bool {
	return slices.ContainsFunc(patterns, func(p *subject.PathPattern) bool { return p.Match(abs, isDir) })
}
