package host

import (
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

func claudeRequest(h *Hook, payload object) (live.Request, error) {
	// Copilot runs Claude Code's hooks too, and sets the same variables.
	if payload["timestamp"] != nil && payload["tool_use_id"] == nil {
		req, err := copilotRequest(h, payload)
		req.Route = routeForeign
		return req, err
	}
	req, err := envelope("claude", payload, claudeCalls)
	// The payload's cwd follows cd, which must not change the rules.
	if start := h.getenv("CLAUDE_PROJECT_DIR"); filepath.IsAbs(start) {
		req.Start = start
	}
	req.HostAsks = true // with nobody there, it denies
	return req, err
}

// claudeCalls also judges each path without the spaces around it.
func claudeCalls(u *use) []eval.Call {
	return withMends(claudeTool(u), func(path string) []string {
		if trimmed := strings.TrimSpace(path); trimmed != path {
			return []string{trimmed}
		}
		return nil
	})
}

func claudeTool(u *use) []eval.Call {
	switch u.tool {
	case "Bash", "PowerShell":
		return u.bash(u.must("command"), "")
	case "Monitor":
		if command := u.may("command"); command != "" {
			return u.bash(command, "")
		}
	case "Read", "NotebookRead":
		return u.call(rule.Read, "filePath", u.must("file_path", "notebook_path"))
	case "Write":
		return u.call(rule.Write, "filePath", u.must("file_path"), "content", u.may("content"))
	case "Edit", "MultiEdit", "NotebookEdit":
		calls := u.call(rule.Edit, "filePath", u.must("file_path", "notebook_path"),
			"oldString", u.may("old_string"), "newString", u.may("new_string", "new_source"))
		if edits, ok := u.input["edits"]; ok {
			calls[0].Input["edits"] = edits
		}
		return calls
	case "Glob":
		return u.call(rule.Glob, "pattern", u.must("pattern"), "path", u.may("path"))
	case "Grep":
		return u.grep(u.may("path"), claudeGlobs(u.may("glob")))
	case "LS":
		return u.call(rule.Listing, "path", u.may("path"))
	case "WebFetch":
		return u.call(rule.WebFetch, "url", u.must("url"))
	case "WebSearch":
		return u.call(rule.WebSearch, "query", u.must("query"))
	case "Agent", "Task":
		return u.task(u.may("subagent_type"))
	case "Skill":
		return u.call(rule.Skill, "name", strings.TrimPrefix(strings.TrimSpace(u.must("skill", "command")), "/"))
	case "LSP":
		return append(u.named("lsp"), u.call(rule.Read, "filePath", u.must("filePath", "file_path"))...)
	case "TodoWrite", "TaskCreate", "TaskUpdate":
		return u.named("todowrite")
	case "AskUserQuestion":
		return u.named("question")
	case "BashOutput", "KillShell", "TaskOutput", "TaskStop", "TaskGet", "TaskList", "ToolSearch",
		"EnterPlanMode", "ExitPlanMode", "StructuredOutput":
		return nil
	}
	return u.other()
}

// claudeGlobs splits a search's glob at spaces, and at commas unless it has braces.
func claudeGlobs(text string) (globs []string) {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "{") && strings.Contains(word, "}") {
			globs = append(globs, word)
		} else {
			globs = append(globs, strings.Split(word, ",")...)
		}
	}
	return globs
}

func claudeReply(v verdict) any {
	reply := object{}
	if v.decision != "" {
		output := object{"hookEventName": "PreToolUse", "permissionDecision": v.decision}
		if v.reason != "" {
			output["permissionDecisionReason"] = v.reason
		}
		reply["hookSpecificOutput"] = output
	}
	if v.warning != "" {
		reply["systemMessage"] = v.warning
	}
	if len(reply) == 0 {
		return nil
	}
	return reply
}

// vouched reports whether an allowed call may skip Claude Code's own prompt: a
// person has approved it, or specific patterns cover all that it does. Where the
// project is not trusted, the checks include those of the user's rules alone.
func vouched(payload object, call eval.Call, result live.Result) bool {
	if result.Outcome == session.Once || result.Outcome == session.Always {
		return true
	}
	// No rule speaks of plan mode, of leaving Claude Code's own sandbox, or of PowerShell.
	input, _ := payload["tool_input"].(object)
	if str(payload, "permission_mode") == "plan" || input["dangerouslyDisableSandbox"] == true || str(payload, "tool_name") == "PowerShell" {
		return false
	}
	builtIn := rule.Pos{}.String()
	specific := func(r eval.Reason) bool {
		return r.Source == "grant" || r.Source != builtIn && !(&rule.Rule{Pattern: r.Pattern}).CatchAll()
	}
	permission := call.Tool
	if permission == rule.Write {
		permission = rule.Edit
	}
	command, covered := str(call.Input, "command"), false
	for _, r := range result.Checks {
		// An allow for echo says nothing of the file that its output replaces.
		redirected := r.Permission == rule.Edit && r.Source == builtIn && strings.Contains(command[min(r.Start, len(command)):min(r.End, len(command))], ">")
		if r.Action != rule.Allow || redirected || r.Permission == permission && !specific(r) {
			return false
		}
		covered = covered || r.Permission == permission
	}
	return covered
}
