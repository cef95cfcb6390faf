package plan

// This file says which calls do without some of the sandbox.

import (
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
)

// Unconfined reports whether a setting lets the command run without the sandbox.
func (p *Policy) Unconfined() bool {
	patterns := p.Values(config.Unconfined)
	if len(patterns) == 0 {
		return false
	}
	return slices.Contains(patterns, "*") ||
		p.runsOnly(func(c eval.Command) bool { return p.current.Covers(patterns, c.Command) })
}

// Inspects reports whether the call only looks up which process holds a port or a
// file, perhaps to stop it. The kernel keeps that from a confined process, by the
// same check that keeps it out of other processes' files, so such a call is left
// to the supervisor alone.
func (p *Policy) Inspects() bool {
	facts := p.Decision.Facts
	if facts.Edits || facts.ChangesDir {
		return false
	}
	return p.runsOnly(func(c eval.Command) bool { return c.Has(program.Inspects) && installed(c.Program) })
}

// runsOnly reports whether the script is plain, some command of it is excepted,
// and the others do no more than filter its output or stop a process. An exception
// goes to the whole call, so nothing else may stand in it.
func (p *Policy) runsOnly(excepted func(eval.Command) bool) bool {
	facts := p.Decision.Facts
	found, inExcepted := false, false
	for _, c := range facts.Commands {
		if inExcepted && c.Written == "" {
			continue // the excepted command starts it
		}
		inExcepted = excepted(c)
		if !inExcepted && !harmless(c) {
			return false
		}
		found = found || inExcepted
	}
	return found && facts.Plain && !facts.Unknown
}

func harmless(c eval.Command) bool {
	looks := c.Has(program.ReadsOnly) && !c.Has(program.Loads|program.Shell|program.Interpreter|program.NetworkClient)
	if !looks && !c.Has(program.Signals) {
		return false
	}
	_, err := exec.LookPath(c.Program)
	builtin := err != nil && filepath.Base(c.Program) == c.Program
	return builtin || installed(c.Program)
}

// installed reports whether a name finds the system's program, and not one that
// a confined command could have put on PATH.
func installed(name string) bool {
	path, err := exec.LookPath(name)
	folders := []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/run/current-system/sw/bin"}
	return err == nil && slices.Contains(folders, filepath.Dir(path))
}

// NamesSecretsCommand reports whether sandbox.secrets lists a command of the call's text.
func (p *Policy) NamesSecretsCommand() bool {
	patterns := p.Values(config.Secrets)
	if len(patterns) == 0 {
		return false
	}
	listed := func(c eval.Command) bool { return p.current.Covers(patterns, c.Command) }
	return slices.Contains(patterns, "*") || slices.ContainsFunc(p.Decision.Facts.Commands, listed)
}

// SeesSecrets reports whether sandbox.secrets lists a program that starts in a
// folder. A shell is not listed for one of the commands in its script.
func (p *Policy) SeesSecrets(inv *program.Invocation, dir func() string) bool {
	patterns := p.Values(config.Secrets)
	if len(patterns) == 0 || slices.Contains(patterns, "*") {
		return len(patterns) > 0
	}
	script := slices.ContainsFunc(inv.Uses, func(u program.Use) bool { return u.Kind == program.Interprets })
	return !script && p.current.CoversArgs(patterns, inv.Args, dir())
}

// OpensDotenv reports whether the call's programs get the project's dotenv files.
func (p *Policy) OpensDotenv() bool {
	return !p.Decision.Facts.ReadsOrInline && !p.Rules.Settings.HidesDotenv()
}
