package copilot

import (
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// mcpName returns OpenCode's name for an MCP tool. Copilot joins server and
// tool with a dash, and either may hold one. Of the readings that a rule singles
// out, it picks the strictest.
func mcpName(call eval.Call, rules *live.Rules) string {
	const most = 16
	var names []string
	for i, c := range call.Tool {
		if c == '-' && len(names) < most {
			names = append(names, host.MCPName(call.Tool[:i], call.Tool[i+1:]))
		}
	}
	best, strictest := names[len(names)-1], rule.Allow+1
	for _, policy := range rules.Policies(call.Agent, call.Via) {
		agent, err := policy.For(call.Agent, call.Via)
		if err != nil {
			continue // it denies by any name
		}
		anyTool := agent.Check("\x00", "*")
		for _, name := range append(names, call.Tool) {
			if r := agent.Check(name, "*"); r.Pos != anyTool.Pos && r.Action < strictest {
				best, strictest = name, r.Action
			}
		}
	}
	return best
}

func tools(u *host.Use) []eval.Call {
	// Older versions send the arguments as JSON text.
	args := host.Text(u.Input, "input")
	if len(u.Input) == 1 && strings.HasPrefix(args, "{") && u.Tool != "write_bash" {
		var decoded host.Object
		if text.ParseJSON([]byte(args), &decoded) == nil {
			u.Input = decoded
		}
	}
	switch u.Tool {
	case "bash", "powershell", "Bash":
		return u.Bash(u.Must("command"), "")
	case "write_bash", "write_powershell":
		return u.Bash(strings.ReplaceAll(u.Must("input"), "{enter}", "\n"), "")
	case "view", "Read":
		return u.Call(rule.Read, "filePath", u.Must("path"))
	case "create", "Write":
		return u.Call(rule.Write, "filePath", u.Must("path"), "content", u.May("file_text"))
	case "edit", "str_replace", "insert", "str_replace_editor", "apply_patch", "Edit":
		return edit(u)
	case "glob", "Glob":
		return eachPath(u, func(path string) []eval.Call {
			return u.Call(rule.Glob, "pattern", u.Must("pattern"), "path", path)
		})
	case "grep", "rg", "Grep":
		return eachPath(u, func(path string) []eval.Call { return u.Grep(path, []string{u.May("glob")}) })
	case "web_fetch", "WebFetch":
		return u.Call(rule.WebFetch, "url", u.Must("url"))
	case "web_search", "WebSearch":
		return u.Call(rule.WebSearch, "query", u.Must("query"))
	case "task", "Agent", "Task":
		return u.Task(u.May("agent_type"))
	case "skill", "Skill":
		return u.Call(rule.Skill, "name", u.Must("skill"))
	case "update_todo", "TodoWrite":
		return u.Named("todowrite")
	case "ask_user", "AskUserQuestion":
		return u.Named("question")
	case "read_bash", "stop_bash", "list_bash", "read_agent", "list_agents", "report_intent", "task_complete",
		"exit_plan_mode", "fetch_copilot_cli_documentation":
		return nil
	case "sql", "session_store_sql", "write_agent": // its own databases, and a message to a subagent
		return u.Named(u.Tool)
	}
	return u.Other()
}

// edit goes by the input, since Claude Code's envelope calls them all Edit.
func edit(u *host.Use) []eval.Call {
	hasPatch := u.May("input", "patch") != ""
	renamedPatch := u.Tool == "Edit" && hasPatch && u.Input["path"] == nil
	if u.Tool == "apply_patch" || renamedPatch {
		return u.Patch(u.Must("input", "patch"))
	}
	if hasPatch {
		u.Fail("has both a path and a patch")
	}
	if u.Tool == "str_replace_editor" && u.May("command") == "view" {
		return u.Call(rule.Read, "filePath", u.Must("path"))
	}
	return u.Call(rule.Edit, "filePath", u.Must("path"),
		"oldString", u.May("old_str"), "newString", u.May("new_str", "file_text"))
}

// eachPath maps a search for each of its folders.
func eachPath(u *host.Use, search func(path string) []eval.Call) (calls []eval.Call) {
	paths := append(u.List("paths"), u.List("path")...)
	if len(paths) == 0 {
		return search("")
	}
	for _, path := range paths {
		calls = append(calls, search(path)...)
	}
	return calls
}
