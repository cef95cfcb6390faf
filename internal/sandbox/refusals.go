package sandbox

// This file tells the model, and the log, what the sandbox has refused.

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
)

const giveUp = "Do not look for another way to do this; tell the user."

// maxNotes bounds each kind of note of one command.
const maxNotes = 5

// cite names the rule of a reason.
func cite(r eval.Reason) string {
	if r.Origin == eval.BuiltIn {
		return fmt.Sprintf("the built-in %s rule %q", r.Permission, r.Pattern)
	}
	return fmt.Sprintf("the %s rule %q (%s)", r.Permission, r.Pattern, r.Source)
}

// by is " by" and the rule of a reason, if it has one.
func by(r eval.Reason) string {
	if r.Pattern == "" {
		return ""
	}
	return " by " + cite(r)
}

// brief returns a command as a note shows it: without secrets, and not too long.
func brief(args []string) string {
	n := slices.IndexFunc(args[1:], func(arg string) bool { return strings.ContainsAny(arg, "=: \n") || len(arg) > 40 })
	if n < 0 {
		n = len(args) - 1
	}
	shown := slices.Clone(args[:min(n+1, 6)])
	if len(shown) < len(args) {
		shown = append(shown, "…")
	}
	return "`" + strings.Join(shown, " ") + "`"
}

// tell says a line, unless one with the same key has been said, and reports whether it did.
func (j *judge) tell(key, line string) bool {
	if slices.Contains(j.told, key) {
		return false
	}
	j.told = append(j.told, key)
	j.notes.say(line)
	return true
}

// refuse tells and logs a refusal. Each rule is told once: a shell tries every
// folder on PATH, and an rm goes on to the next file.
func (j *judge) refuse(r eval.Reason, line string) {
	if j.tell(r.Permission+" "+r.Pattern+" "+r.Source, line) {
		j.log(r)
	}
}

func (j *judge) log(r eval.Reason) {
	if j.policy.Request.Nested {
		return
	}
	r.Note, r.Action = "in the sandbox", rule.Deny
	j.session.LogDuring(j.policy.Request, r, session.Denied)
}

// block remembers a change outside the writable paths, unless it would have
// failed anyway or is one that programs try and do without.
func (j *judge) block(p linux.Process, c linux.Change) {
	dir := filepath.Dir(c.Path)
	needed := dir
	if c.Op == linux.Modify || c.Op == linux.Chmod {
		needed = c.Path
	}
	optional := []string{"/__pycache__", "_history", "/.rustup", "/.pyenv/shims", "/.cargo/.", "/.yarn/bin"}
	switch {
	case len(j.blocked) >= maxNotes:
	case slices.ContainsFunc(j.blocked, func(b linux.Change) bool { return filepath.Dir(b.Path) == dir }):
	case unix.Access(needed, unix.W_OK) != nil:
	case slices.ContainsFunc(optional, func(part string) bool { return strings.Contains(c.Path, part) }):
	case filepath.Base(c.Path) == "index.lock" && running(p).Has(program.ReadsOnly):
	default:
		j.blocked = append(j.blocked, c)
		if j.explained {
			r, _ := j.whyBlocked(c)
			j.log(r)
		}
	}
}

// hint remembers a line that is said only if the command may have failed.
func (j *judge) hint(line string) {
	if len(j.hints) < maxNotes && !slices.Contains(j.hints, line) {
		j.hints = append(j.hints, line)
	}
}

// explain says, at the command's end, what it was not let write.
func (j *judge) explain(status syscall.WaitStatus) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.explained = true
	for _, c := range j.blocked {
		r, line := j.whyBlocked(c)
		j.notes.say(line)
		j.log(r)
	}
	if status != 0 || j.policy.Decision.Facts.HidesFailure {
		for _, line := range j.hints {
			j.notes.say(line)
		}
	}
}

func (j *judge) whyBlocked(c linux.Change) (eval.Reason, string) {
	p := j.policy
	name := p.Project.Short(c.Path)
	if r := p.File(rule.Edit, c.Path, c.Dir); r.Action == rule.Deny {
		r.Subject = name
		return r, fmt.Sprintf("%s is read-only, by %s. %s", name, cite(r), giveUp)
	}
	r := eval.Reason{Permission: rule.Edit, Subject: name, Source: "sandbox"}
	switch place := j.view.Find(c.Path); {
	case place.Pin:
		return r, name + " is read-only in the sandbox, since it decides what runs outside. " +
			p.Advice(config.Unconfined, "the command")
	case place.Access == plan.Write && !slices.Contains(j.plan.Opened, place.Name) && j.plan.Owned[place.Name] == nil:
		return r, name + " cannot be moved or removed in the sandbox, though what it holds can be changed. " + giveUp
	}
	folder := name
	if !c.Dir {
		folder = p.Project.Short(filepath.Dir(c.Path))
	}
	advice := p.Advice(config.Writable, fmt.Sprintf("%q", folder))
	if folder == "~" || plan.System(folder) { // too much to open for every command
		advice = p.Advice(config.Unconfined, "the command")
	}
	return r, name + " is read-only in the sandbox, since it is outside the project. " + advice
}
