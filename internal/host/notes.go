package host

// A program that stands in for a host's shell is not told whose command it runs,
// or how that was let through. So the hook leaves it a note in planke's state.

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/state"
)

// A note says how one call is to run. It does not hold the command, which may
// hold secrets.
type note struct {
	Run           plan.Request
	Thread, Stamp string

	stored state.Note
}

// subagentTopic is that of the notes which say that a subagent is running. They
// stay until it ends.
const subagentTopic = "subagent"

func commandTopic(command string) string { return "call " + command }

func leaveNote(getenv func(string) string, key, command string, n note) error {
	store := state.Open(getenv)
	leave := func(topic string, n note) error {
		data, _ := json.Marshal(n) // it holds only strings and flags
		return store.Leave(key, topic, string(data))
	}
	n.Run.Command = ""
	err := leave(commandTopic(command), n)
	if n.Thread != "" {
		whose := plan.Request{Session: n.Run.Session, Start: n.Run.Start, Callers: n.Run.Callers}
		err = errors.Join(err, leave(subagentTopic, note{Run: whose, Thread: n.Thread}))
	}
	return err
}

// readNotes returns the notes on a topic, or on all if that is "", newest first.
func readNotes(getenv func(string) string, key, topic string) (notes []note) {
	for _, stored := range state.Open(getenv).Notes(key, topic) {
		n := note{stored: stored}
		if json.Unmarshal([]byte(stored.Words[0]), &n) == nil {
			notes = append(notes, n)
		}
	}
	slices.SortFunc(notes, func(a, b note) int { return b.stored.Time.Compare(a.stored.Time) })
	return notes
}

// dropNotes removes what a subagent that has ended left behind.
func dropNotes(getenv func(string) string, key, thread string) {
	for _, n := range readNotes(getenv, key, "") {
		if n.Thread == thread && thread != "" {
			n.stored.Remove()
		}
	}
}

// takeNote returns how the hook said that a command is to run. If several agents
// have sent it, any may be meant, however long ago: one may have waited at a prompt.
// Then it gets no more than each of them would, and the notes stay for the others.
func takeNote(getenv func(string) string, key, command string) (run plan.Request, found bool) {
	notes := readNotes(getenv, key, commandTopic(command))
	if len(notes) == 0 {
		return run, false
	}
	run = notes[0].Run
	for _, n := range notes[1:] {
		if addCallers(&run, n.Run.Callers) {
			run.Safe = run.Safe || n.Run.Safe
			run.Auto = run.Auto && n.Run.Auto
			run.Chosen = run.Chosen && n.Run.Chosen
			run.Approved = run.Approved && n.Run.Approved
		}
	}
	if len(run.Callers) == 1 {
		notes[len(notes)-1].stored.Remove()
	}
	run.Command = command
	return run, true
}

// addCallers reports whether any of the callers is new to the request.
func addCallers(run *plan.Request, callers []plan.Caller) (added bool) {
	for _, caller := range callers {
		if !slices.Contains(run.Callers, caller) {
			run.Callers, added = append(run.Callers, caller), true
		}
	}
	return added
}

// Noted returns how a command is to run that the host has handed to planke in
// place of its shell.
//
// One without a note has not passed the hook: the user typed it, a skill holds it,
// or the host has altered it. It is held to the denies of the main agent and of
// every subagent that is running, and is not chosen.
func (h *Host) Noted(getenv func(string) string, key, command string) (plan.Request, error) {
	if run, found := takeNote(getenv, key, command); found {
		return run, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return plan.Request{}, err
	}
	run := plan.Request{Host: h.Name, Session: key, Start: dir, Command: command, Callers: []plan.Caller{{}}}
	for _, n := range readNotes(getenv, key, "") {
		run.Session, run.Start, run.Safe = n.Run.Session, n.Run.Start, run.Safe || n.Run.Safe
		addCallers(&run, n.Run.Callers)
	}
	guard := live.New(getenv)
	for _, caller := range run.Callers {
		call := eval.Call{Tool: rule.Bash, Input: Object{"command": command}, Dir: dir, Agent: caller.Agent, Via: caller.Via}
		for _, policy := range guard.Rules(run.Start).Policies(call.Agent, call.Via) {
			if d := policy.Decide(call); d.Action == rule.Deny {
				return run, fmt.Errorf("this command is denied: %s", d.Message())
			}
		}
	}
	return run, nil
}

// FindShell returns the path of a shell, or else that of bash, or else /bin/sh.
func FindShell(shell string) string {
	for _, name := range []string{shell, "bash"} {
		if path, err := exec.LookPath(name); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return "/bin/sh"
}
