package claude

// Claude Code starts every shell command through the program that a variable
// names, after its own rules and prompts have seen the command.

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox"
)

const (
	prefixVariable = "CLAUDE_CODE_SHELL_PREFIX"
	shellArgument  = "--claude-shell"
)

// prefixFor returns the value of prefixVariable for a planke. That is its path alone,
// since Claude Code takes the whole value for a path when it starts an MCP server. Only
// a path that would not be recognised, or that Claude Code would split, gets an argument.
func prefixFor(program string) string {
	if _, named := programIn(program); named && !strings.Contains(program, " -") {
		return program
	}
	return program + " " + shellArgument
}

// programIn returns the program in a value of prefixVariable, and whether that is planke.
func programIn(prefix string) (program string, ours bool) {
	program, ours = strings.CutSuffix(prefix, " "+shellArgument)
	name := filepath.Base(program)
	named := strings.HasPrefix(name, "planke") && !strings.Contains(name, " ")
	return program, ours || named
}

func isOurs(prefix string) bool {
	_, ours := programIn(prefix)
	return ours
}

func wrap(h *host.Hook, payload host.Object, req live.Request) host.Wrapping {
	otherShell := fromCopilot(payload) || host.Text(payload, "tool_name") == "PowerShell"
	switch {
	case otherShell || !isOurs(h.Getenv(prefixVariable)):
		return host.Bare
	case startedWithOwnSandbox() || ownSandbox(req.Start, h.Getenv) != "":
		return host.Nested
	}
	return host.ByShell
}

// ownSandbox returns the file that turns Claude Code's own sandbox on, or "".
func ownSandbox(start string, getenv func(string) string) string {
	if on, file := host.Switch("sandbox.enabled", settingsFiles(start, getenv)...); on {
		return file
	}
	return ""
}

// startedWithOwnSandbox reports whether the --settings of the Claude Code that
// started this hook turn its own sandbox on.
func startedWithOwnSandbox() (on bool) {
	starter := host.Starter()
	settings, given := host.Option(starter.Args, "--settings")
	if !given {
		return false
	}
	if d, err := config.Parse("--settings", []byte(settings)); err == nil {
		_, _ = d.Get(&on, "sandbox", "enabled") // any other value leaves it off
		return on
	}
	on, _ = host.Switch("sandbox.enabled", settings)
	return on
}

// shellName returns the shell in which Claude Code runs commands.
func shellName(getenv func(string) string) string {
	shell := cmp.Or(getenv("CLAUDE_CODE_SHELL"), getenv("SHELL"))
	if name := filepath.Base(shell); strings.Contains(name, "bash") || strings.Contains(name, "zsh") {
		return shell
	}
	return "bash"
}

func standIn(h *host.Host, args []string) error {
	byArgument := len(args) == 3 && args[1] == shellArgument
	byPath := len(args) == 2 && args[0] == os.Getenv(prefixVariable)
	if !byArgument && !byPath {
		return nil
	}
	script := args[len(args)-1]
	// Hooks and MCP servers come this way too. They are the user's, not the
	// model's. Either sign of a tool's command is enough, should the other change.
	if !strings.Contains(script, "pwd -P >| ") && !strings.Contains(script, "/shell-snapshots/") {
		return syscall.Exec("/bin/sh", []string{"/bin/sh", "-c", script}, os.Environ())
	}
	if err := h.RestoreVariables(); err != nil {
		return err
	}
	command, report := partsOf(script)
	run, err := h.Noted(os.Getenv, os.Getenv("CLAUDE_CODE_SESSION_ID"), command)
	if err != nil {
		return err
	}
	run.Command, run.Report = cmp.Or(command, script), report
	_ = os.Unsetenv(prefixVariable) // or `planke TEXT` would run the text
	shell := host.FindShell(shellName(os.Getenv))
	return sandbox.Exec(run, shell, []string{shell, "-c", script})
}

// partsOf takes apart the script of the Bash tool, which ends in
//
//	eval 'COMMAND' && pwd -P >| REPORT
//
// A part that it cannot find is "".
func partsOf(script string) (command, report string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return "", ""
	}
	both, _ := file.Stmts[len(file.Stmts)-1].Cmd.(*syntax.BinaryCmd)
	if both == nil || len(both.Y.Redirs) != 1 {
		return "", ""
	}
	last := both.X
	if earlier, ok := last.Cmd.(*syntax.BinaryCmd); ok {
		last = earlier.Y
	}
	if call, ok := last.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 2 && call.Args[0].Lit() == "eval" {
		command = unquoted(call.Args[1].Parts)
	}
	return command, unquoted(both.Y.Redirs[0].Word.Parts)
}

// unquoted returns the value of a word as Claude Code quotes it, or "" if the word
// holds an expansion.
func unquoted(parts []syntax.WordPart) (value string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value += strings.ReplaceAll(part.Value, `\'`, "'")
		case *syntax.SglQuoted:
			value += part.Value
		case *syntax.DblQuoted:
			value += unquoted(part.Parts)
		default:
			return ""
		}
	}
	return value
}
