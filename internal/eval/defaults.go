package eval

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// defaultAction returns what holds for a permission where no rule says anything.
func defaultAction(agent, permission string) rule.Action {
	switch {
	case permission == rule.DoomLoop, permission == rule.ExternalDirectory:
		return rule.Ask
	case agent == "title", agent == "summary", agent == "compaction",
		agent == "general" && slices.Contains([]string{rule.Task, "todowrite", "question"}, permission),
		agent == "explore" && !slices.Contains([]string{
			rule.Bash, rule.Read, rule.Glob, rule.Grep, rule.Listing, rule.WebFetch, rule.WebSearch, "codesearch", rule.Write, rule.Patch,
		}, permission):
		return rule.Deny
	}
	return rule.Allow
}

// builtIn returns the rules that planke itself has for a level.
func builtIn(agent, permission string, level rule.Level) []rule.Rule {
	switch {
	case level == rule.Default && agent == "plan" && permission == rule.Task:
		return []rule.Rule{{Permission: permission, Pattern: "*", Action: rule.Allow}, {Permission: permission, Pattern: "general"}}
	case level == rule.Default:
		return []rule.Rule{{Permission: permission, Pattern: "*", Action: defaultAction(agent, permission)}}
	case permission == rule.Edit && (agent == "plan" || agent == "explore"):
		return []rule.Rule{{Permission: permission, Pattern: "*"}}
	}
	return nil
}

// hostFolders are where the agents keep what they hand to the model. No
// catch-all makes them external.
type hostFolders struct {
	plans, output, skills []*subject.PathPattern
}

func (p *Policy) findHostFolders() hostFolders {
	patterns := func(list ...string) (patterns []*subject.PathPattern) {
		for _, pattern := range list {
			patterns = append(patterns, p.Project.Pattern(pattern, false))
		}
		return patterns
	}
	data := cmp.Or(p.getenv("XDG_DATA_HOME"), "~/.local/share") + "/opencode"
	claude := cmp.Or(p.getenv("CLAUDE_CONFIG_DIR"), "~/.claude")
	temp := filepath.Clean(cmp.Or(p.getenv("TMPDIR"), "/tmp"))
	return hostFolders{
		plans: patterns(".opencode/plans/*.md", data+"/plans/*.md", "~/.opencode/plan/*", claude+"/plans/*"),
		output: patterns(data+"/tool-output/*", temp+"/opencode/*", claude+"/projects/*/memory/*", claude+"/projects/*/tool-results/*",
			temp+"/claude-*/*", "~/.gemini/tmp/*", "~/.copilot/session-state/*"),
		skills: patterns(cmp.Or(p.Config.UserDir(), "~/.config/opencode")+"/skill*/*", claude+"/skills/*", "~/.agents/skills/*"),
	}
}

func matchesAny(patterns []*subject.PathPattern, abs string, isDir bool) bool {
	return slices.ContainsFunc(patterns, func(p *subject.PathPattern) bool { return p.Match(abs, isDir) })
}
