package claude

import (
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/rule"
)

// tools also judges each path without the spaces around it.
func tools(u *host.Use) []eval.Call {
	return host.WithVariants(tool(u), func(path string) []string {
		if trimmed := strings.TrimSpace(path); trimmed != path {
			return []string{trimmed}
		}
		return nil
	})
}

func tool(u *host.Use) []eval.Call {
	switch u.Tool {
	case "Bash", "PowerShell":
		return u.Bash(u.Must("command"), "")
	case "Monitor":
		if command := u.May("command"); command != "" {
			return u.Bash(command, "")
		}
		if address := host.Text(u.Input, "ws", "url"); address != "" {
			return u.Call(rule.WebFetch, "url", "http"+strings.TrimPrefix(address, "ws"))
		}
		return u.Named(u.Tool)
	case "Read", "NotebookRead":
		return u.Call(rule.Read, "filePath", u.Must("file_path", "notebook_path"))
	case "Write":
		return u.Call(rule.Write, "filePath", u.Must("file_path"), "content", u.May("content"))
	case "Edit", "MultiEdit", "NotebookEdit":
		calls := u.Call(rule.Edit, "filePath", u.Must("file_path", "notebook_path"),
			"oldString", u.May("old_string"), "newString", u.May("new_string", "new_source"))
		if edits, ok := u.Input["edits"]; ok {
			calls[0].Input["edits"] = edits
		}
		return calls
	case "Glob":
		return u.Call(rule.Glob, "pattern", u.Must("pattern"), "path", u.May("path"))
	case "Grep":
		return u.Grep(u.May("path"), globsOf(u.May("glob")))
	case "LS":
		return u.Call(rule.Listing, "path", u.May("path"))
	case "WebFetch":
		return u.Call(rule.WebFetch, "url", u.Must("url"))
	case "WebSearch":
		return u.Call(rule.WebSearch, "query", u.Must("query"))
	case "Agent", "Task":
		return u.Task(u.May("subagent_type"))
	case "Skill":
		return skill(u)
	case "Workflow":
		return workflow(u)
	case "LSP":
		return append(u.Named("lsp"), u.Call(rule.Read, "filePath", u.Must("filePath", "file_path"))...)
	case "TodoWrite", "TaskCreate", "TaskUpdate":
		return u.Named("todowrite")
	case "AskUserQuestion":
		return u.Named("question")
	case "BashOutput", "KillShell", "TaskOutput", "TaskStop", "TaskGet", "TaskList", "ToolSearch",
		"EnterPlanMode", "ExitPlanMode", "StructuredOutput", "ListAgents", "ReportFindings", "DeferredToolPlaceholder":
		return nil
	case "ScheduleWakeup", "CronCreate", "CronDelete", "CronList", "SendMessage", "PushNotification",
		"EnterWorktree", "ExitWorktree":
		return u.Named(u.Tool) // what they lead to passes the hook in its turn
	}
	return u.Other()
}

// globsOf splits a search's glob at spaces, and at commas unless it has braces.
func globsOf(text string) (globs []string) {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "{") && strings.Contains(word, "}") {
			globs = append(globs, word)
		} else {
			globs = append(globs, strings.Split(word, ",")...)
		}
	}
	return globs
}
