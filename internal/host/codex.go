package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// Codex runs a call that a hook asks about, so HostAsks stays false.
func codexRequest(h *Hook, payload object) (live.Request, error) {
	req, err := envelope("codex", payload, codexCalls)
	// The payload's cwd is the one that the model chose for this call, which must
	// not change the rules. Codex runs its hooks in the session's own folder.
	if dir, err := os.Getwd(); err == nil && (fromCodex(payload) || hasProjectRules(h.guard.Rules(dir).Config)) {
		req.Start = dir
	}
	if req.Call.Tool == rule.Patch && str(payload, "tool_name") == "Bash" {
		req.Route = routeHeredoc
	}
	return req, err
}

// fromCodex tells a running session, whose transcript exists or is off, from a
// payload that someone pipes in to try it.
func fromCodex(payload object) bool {
	transcript, named := payload["transcript_path"]
	info, err := os.Stat(str(payload, "transcript_path"))
	return named && transcript == nil || err == nil && info.Mode().IsRegular()
}

// hasProjectRules reports whether there are rules that must not be lost along
// with the transcript, which a command can remove.
func hasProjectRules(c *config.Config) bool {
	return slices.ContainsFunc(c.Files, func(f *config.File) bool { return f.Scope == config.Project })
}

// codexCalls knows the names in transcripts as well as those that hooks see.
func codexCalls(u *use) []eval.Call {
	switch strings.TrimPrefix(u.tool, "collaboration") {
	case "Bash":
		return u.codexShell(u.must("command"), "") // cwd is its workdir
	case "exec_command", "shell_command":
		return u.codexShell(u.must("cmd", "command"), u.may("workdir"))
	case "shell", "local_shell", "container.exec":
		return u.codexShell(script(u.list("command")), u.may("workdir"))
	case "write_stdin":
		if chars := u.may("chars"); strings.TrimSpace(chars) != "" {
			return u.bash(chars, "")
		}
		return nil
	case "apply_patch":
		return u.patch(u.must("command", "input"))
	case "view_image":
		return u.call(rule.Read, "filePath", u.must("path"))
	case "web_search":
		return u.call(rule.WebSearch, "query", u.must("query"))
	case "spawn_agent":
		return u.task(u.may("agent_type"))
	case "update_plan":
		return u.named("todowrite")
	case "request_user_input":
		return u.named("question")
	case "wait", "wait_agent", "list_agents", "close_agent", "interrupt_agent", "tool_search":
		return nil
	}
	return u.other()
}

// codexShell maps a command. Codex hands one that is only a patch in a quoted
// here-document to its patch tool.
func (u *use) codexShell(command, workdir string) []eval.Call {
	if command == "" {
		u.fail(`has no "command"`)
	}
	lines := strings.Split(strings.TrimRight(command, "\n"), "\n")
	last := len(lines) - 1
	if end := lines[last]; workdir == "" && last > 1 && slices.Index(lines, end) == last && text.Quote(end) == end &&
		(lines[0] == "apply_patch <<'"+end+"'" || lines[0] == `apply_patch <<"`+end+`"`) {
		return u.patch(strings.Join(lines[1:last], "\n"))
	}
	return u.bash(command, workdir)
}

// script returns the shell text for an argument list.
func script(argv []string) string {
	if len(argv) == 3 && (argv[1] == "-c" || argv[1] == "-lc") && slices.Contains([]string{"sh", "bash", "zsh"}, filepath.Base(argv[0])) {
		return argv[2]
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = text.Quote(arg)
	}
	return strings.Join(words, " ")
}

// Codex ignores a deny that comes with any field it does not know.
func codexReply(v verdict) any {
	v.warning = ""
	return claudeReply(v)
}
