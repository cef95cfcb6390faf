package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// tools knows the names in transcripts as well as those that hooks see.
func tools(u *host.Use) []eval.Call {
	switch strings.TrimPrefix(u.Tool, "collaboration") {
	case "Bash":
		return shell(u, u.Must("command"), "") // cwd is its workdir
	case "exec_command", "shell_command":
		return shell(u, u.Must("cmd", "command"), u.May("workdir"))
	case "shell", "local_shell", "container.exec":
		return shell(u, script(u.List("command")), u.May("workdir"))
	case "write_stdin":
		if chars := u.May("chars"); strings.TrimSpace(chars) != "" {
			return u.Bash(chars, "")
		}
		return nil
	case "apply_patch":
		return u.Patch(u.Must("command", "input"))
	case "view_image":
		return u.Call(rule.Read, "filePath", u.Must("path"))
	case "web_search":
		return u.Call(rule.WebSearch, "query", u.Must("query"))
	case "spawn_agent":
		return u.Task(u.May("agent_type"))
	case "update_plan":
		return u.Named("todowrite")
	case "request_user_input":
		return u.Named("question")
	case "wait", "wait_agent", "list_agents", "close_agent", "interrupt_agent", "tool_search", "list_agent_models":
		return nil
	case "send_input", "send_message", "followup_task", "resume_agent":
		return u.Named(u.Tool) // what the subagent then does passes the hook in its turn
	}
	return u.Other()
}

// shell maps a command. Codex hands one that is only a patch in a quoted
// here-document to its patch tool.
func shell(u *host.Use, command, workdir string) []eval.Call {
	if command == "" {
		u.Fail(`has no "command"`)
	}
	if patch, ok := patchIn(command); ok && workdir == "" {
		return u.Patch(patch)
	}
	return u.Bash(command, workdir)
}

// patchIn returns the patch of a command that is nothing but apply_patch with a
// quoted here-document.
func patchIn(command string) (patch string, ok bool) {
	lines := strings.Split(strings.TrimRight(command, "\n"), "\n")
	last := len(lines) - 1
	end := lines[last]
	opens := lines[0] == "apply_patch <<'"+end+"'" || lines[0] == `apply_patch <<"`+end+`"`
	if !opens || last < 2 || slices.Index(lines, end) != last || text.Quote(end) != end {
		return "", false
	}
	return strings.Join(lines[1:last], "\n"), true
}

// script returns the shell text for an argument list.
func script(argv []string) string {
	oneScript := len(argv) == 3 && slices.Contains([]string{"-c", "-lc"}, argv[1])
	if oneScript && slices.Contains([]string{"sh", "bash", "zsh"}, filepath.Base(argv[0])) {
		return argv[2]
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = text.Quote(arg)
	}
	return strings.Join(words, " ")
}
