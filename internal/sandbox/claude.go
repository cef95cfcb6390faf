package sandbox

// Claude Code starts every shell command through the program that a variable
// names, after its own rules and prompts have seen the command. That program is
// not told whose command it is, so the hook leaves it a note.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/state"
)

const (
	// ClaudeVariable is to hold planke's path and then ClaudeArgument.
	ClaudeVariable = "CLAUDE_CODE_SHELL_PREFIX"
	// ClaudeArgument ends the value of ClaudeVariable.
	ClaudeArgument = " --claude-shell"
)

// WrapsClaude reports whether the Claude Code that started this process runs its
// commands in the sandbox.
func WrapsClaude(getenv func(string) string) bool {
	return strings.HasSuffix(getenv(ClaudeVariable), ClaudeArgument)
}

// Expect notes whose command Claude Code may be about to run.
func Expect(getenv func(string) string, req Request) error {
	command := req.Command
	req.Command = "" // which may hold secrets
	return state.Open(getenv).Leave(req.Session, "call "+command, req.words()...)
}

// together is how close in time two notes must be for either to be meant. An
// older one is of a call that was rejected, or that still waits at a prompt.
const together = 2 * time.Minute

// expected returns the request that the hook noted for a command. If two agents
// asked for it, or Claude Code has altered it, all who may be meant are its callers.
func expected(session, command string) Request {
	store := state.Open(os.Getenv)
	notes := store.Notes(session, "call "+command)
	exact := len(notes) > 0
	if !exact {
		notes = store.Notes(session, "")
	}
	slices.SortFunc(notes, func(a, b state.Note) int { return b.Time.Compare(a.Time) })
	req := Request{Host: "claude", Session: session, Command: command}
	for _, note := range notes {
		if noted, ok := requestOf(note.Words); ok && notes[0].Time.Sub(note.Time) < together {
			req.Start, req.Callers = cmp.Or(req.Start, noted.Start), append(req.Callers, noted.Callers...)
		}
	}
	if exact && len(req.Callers) == 1 {
		notes[0].Remove()
	}
	req.Start = cmp.Or(req.Start, ".")
	return req
}

func claudeShell(script string) error {
	command, report, ok := claudeCommand(script)
	// Hooks and MCP servers come this way too. They are the user's, not the
	// model's. Either sign of a tool's command is enough, should the other change.
	if !ok && !strings.Contains(script, "/shell-snapshots/") {
		return syscall.Exec("/bin/sh", []string{"/bin/sh", "-c", script}, os.Environ())
	}
	req := expected(os.Getenv("CLAUDE_CODE_SESSION_ID"), cmp.Or(command, script))
	req.Report = report
	shell := cmp.Or(os.Getenv("CLAUDE_CODE_SHELL"), os.Getenv("SHELL"))
	if name := filepath.Base(shell); !strings.Contains(name, "bash") && !strings.Contains(name, "zsh") {
		shell = "bash"
	}
	shell = findShell(nil, shell)
	return Exec(req, shell, []string{shell, "-c", script})
}

// claudeCommand takes apart the script of the Bash tool, which ends in
//
//	eval 'COMMAND' && pwd -P >| REPORT
//
// It reports whether the script ends so, also if it cannot tell the parts.
func claudeCommand(script string) (command, report string, ok bool) {
	if !strings.Contains(script, "pwd -P >| ") {
		return "", "", false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) == 0 {
		return "", "", true
	}
	both, _ := file.Stmts[len(file.Stmts)-1].Cmd.(*syntax.BinaryCmd)
	if both == nil || len(both.Y.Redirs) != 1 {
		return "", "", true
	}
	report, _ = literal(both.Y.Redirs[0].Word)
	last := both.X
	if earlier, ok := last.Cmd.(*syntax.BinaryCmd); ok {
		last = earlier.Y
	}
	if call, ok := last.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 2 && call.Args[0].Lit() == "eval" {
		command, _ = literal(call.Args[1])
	}
	return command, report, true
}
