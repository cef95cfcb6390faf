package opencode

import (
	"maps"
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// everything, as what a verdict covers, stands for all checks that OpenCode
// makes for the call.
const everything = "*"

// translate returns a use of either version's tool in V1's words, and which of
// OpenCode's own checks planke's verdict stands for. Of a tool that planke knows
// only by name, that is the check of its name: it may make any others.
func translate(version int, tool string, input map[string]any) (call eval.Call, covers string) {
	// A version ignores the other's fields, so those must not be judged instead.
	rename := func(v2, v1 string) {
		if version > 1 {
			input = maps.Clone(input)
			delete(input, v1)
			if value, ok := input[v2]; ok {
				input[v1] = value
				delete(input, v2)
			}
		}
	}
	switch tool {
	case "bash", "shell":
		tool = rule.Bash
	case "read", "write", "edit":
		rename("path", "filePath")
	case "multiedit":
		tool = rule.Edit
	case "patch", "apply_patch":
		tool = rule.Patch
	case "task", "subagent":
		tool = rule.Task
		rename("agent", "subagent_type")
	case "skill":
		rename("id", "name")
	case "glob", "grep", "list", "webfetch", "websearch", "todowrite":
	default:
		return eval.Call{Tool: tool, Input: input}, tool
	}
	return eval.Call{Tool: tool, Input: input}, everything
}

// hasEffect reports whether there is anything to decide. The other tools talk
// to the user or the model, or run calls that are each decided.
func hasEffect(tool string) bool {
	return !slices.Contains([]string{"question", "plan_enter", "plan_exit", "invalid", "execute"}, tool)
}

// Knows reports whether planke has classified a tool. Rules know any other by its
// name alone.
func Knows(tool string) bool {
	_, covers := translate(1, tool, nil)
	return covers == everything || !hasEffect(tool)
}

// v2Name returns V2's name for a permission.
func v2Name(permission string) string {
	switch permission {
	case rule.Bash:
		return "shell"
	case rule.Task:
		return "subagent"
	case rule.Write, rule.Patch:
		return rule.Edit
	}
	return permission
}
