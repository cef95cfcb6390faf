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

// shell maps a command. Codex hands one that is only a patch in a here-document to
// its patch tool.
func shell(u *host.Use, command, workdir string) []eval.Call {
	if command == "" {
		u.Fail(`has no "command"`)
	}
	patch, dir, ok := patchIn(command)
	if !ok {
		return u.Bash(command, workdir)
	}
	u.Dir = u.Abs(workdir)
	u.Dir = u.Abs(dir)
	return u.Patch(patch)
}

// patchIn takes apart a command that runs nothing but
//
//	[cd DIR &&] apply_patch <<END
func patchIn(command string) (patch, dir string, ok bool) {
	lines := strings.Split(strings.TrimRight(command, "\n"), "\n")
	last := len(lines) - 1
	words, end := strings.Fields(strings.Replace(lines[0], "<<", " << ", 1)), lines[last]
	if len(words) == 6 && words[0] == "cd" && words[2] == "&&" && text.Quote(words[1]) == words[1] {
		dir, words = words[1], words[3:]
	}
	if len(words) != 3 || words[0] != "apply_patch" || words[1] != "<<" || last < 2 {
		return "", "", false
	}
	patch = strings.Join(lines[1:last], "\n")
	quoted := words[2] == "'"+end+"'" || words[2] == `"`+end+`"`
	inert := words[2] == end && !strings.ContainsAny(patch, "$`\\")
	literal := quoted || inert
	endsOnce := slices.Index(lines, end) == last && text.Quote(end) == end
	return patch, dir, endsOnce && literal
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
