package host

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// copilotRequest reads Copilot's own envelope, and Claude Code's around
// Copilot's input fields.
func copilotRequest(h *Hook, payload object) (live.Request, error) {
	payload = maps.Clone(payload)
	for own, claude := range map[string]string{
		"sessionId": "session_id", "toolName": "tool_name", "toolArgs": "tool_input",
		"agentId": "agent_id", "agentType": "agent_type", "parentAgentId": "parent_agent_id",
	} {
		if value, ok := payload[own]; ok {
			payload[claude] = value
		}
	}
	req, err := envelope("copilot", payload, copilotCalls)
	// A subagent has a session of its own, which the user knows nothing of.
	req.Session = cmp.Or(str(payload, "parent_agent_id"), req.Session)
	if millis, ok := payload["timestamp"].(float64); ok {
		req.Stamp = time.UnixMilli(int64(millis)).UTC().Format("2006-01-02T15:04:05.000Z") // as in the other envelope
	}
	req.HostAsks = true // with nobody there, it denies
	if err == nil && strings.Contains(req.Call.Tool, "-") {
		req.Call.Tool = copilotMCP(req.Call, h.guard.Rules(req.Start))
	}
	return req, err
}

// copilotMCP returns OpenCode's name for an MCP tool. Copilot joins server and
// tool with a dash, and either may hold one. Of the readings that a rule singles
// out, it picks the strictest.
func copilotMCP(call eval.Call, rules *live.Rules) string {
	const most = 16
	var names []string
	for i, c := range call.Tool {
		if c == '-' && len(names) < most {
			names = append(names, mcpName(call.Tool[:i], call.Tool[i+1:]))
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
			if r := agent.Check(name, "*"); r.Source != anyTool.Source && r.Action < strictest {
				best, strictest = name, r.Action
			}
		}
	}
	return best
}

func copilotCalls(u *use) []eval.Call {
	// Older versions send the arguments as JSON text.
	if args := str(u.input, "input"); len(u.input) == 1 && strings.HasPrefix(args, "{") && u.tool != "write_bash" {
		var decoded object
		if text.ParseJSON([]byte(args), &decoded) == nil {
			u.input = decoded
		}
	}
	switch u.tool {
	case "bash", "powershell", "Bash":
		return u.bash(u.must("command"), "")
	case "write_bash", "write_powershell":
		return u.bash(strings.ReplaceAll(u.must("input"), "{enter}", "\n"), "")
	case "view", "Read":
		return u.call(rule.Read, "filePath", u.must("path"))
	case "create", "Write":
		return u.call(rule.Write, "filePath", u.must("path"), "content", u.may("file_text"))
	case "edit", "str_replace", "insert", "str_replace_editor", "apply_patch", "Edit":
		return u.copilotEdit()
	case "glob", "Glob":
		return u.eachPath(func(path string) []eval.Call { return u.call(rule.Glob, "pattern", u.must("pattern"), "path", path) })
	case "grep", "rg", "Grep":
		return u.eachPath(func(path string) []eval.Call { return u.grep(path, []string{u.may("glob")}) })
	case "web_fetch", "WebFetch":
		return u.call(rule.WebFetch, "url", u.must("url"))
	case "web_search", "WebSearch":
		return u.call(rule.WebSearch, "query", u.must("query"))
	case "task", "Agent", "Task":
		return u.task(u.may("agent_type"))
	case "skill", "Skill":
		return u.call(rule.Skill, "name", u.must("skill"))
	case "update_todo", "TodoWrite":
		return u.named("todowrite")
	case "ask_user", "AskUserQuestion":
		return u.named("question")
	case "read_bash", "stop_bash", "list_bash", "read_agent", "list_agents", "report_intent", "task_complete",
		"exit_plan_mode", "fetch_copilot_cli_documentation":
		return nil
	}
	return u.other()
}

// copilotEdit goes by the input, since Claude Code's envelope calls them all Edit.
func (u *use) copilotEdit() []eval.Call {
	if patch := u.may("input", "patch"); u.tool == "apply_patch" || u.tool == "Edit" && patch != "" && u.input["path"] == nil {
		return u.patch(u.must("input", "patch"))
	} else if patch != "" {
		u.fail("has both a path and a patch")
	}
	if u.tool == "str_replace_editor" && u.may("command") == "view" {
		return u.call(rule.Read, "filePath", u.must("path"))
	}
	return u.call(rule.Edit, "filePath", u.must("path"), "oldString", u.may("old_str"), "newString", u.may("new_str", "file_text"))
}

// eachPath maps a search for each of its folders.
func (u *use) eachPath(search func(path string) []eval.Call) (calls []eval.Call) {
	paths := append(u.list("paths"), u.list("path")...)
	if len(paths) == 0 {
		return search("")
	}
	for _, path := range paths {
		calls = append(calls, search(path)...)
	}
	return calls
}

func copilotReply(v verdict) any {
	if v.decision == "" {
		return nil
	}
	return object{"permissionDecision": v.decision, "permissionDecisionReason": v.reason}
}
