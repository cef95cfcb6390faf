package session

import (
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// Preview returns what a mode would answer to the first call of a session, where
// the kernel offers a full sandbox. An ask that the mode answers becomes an
// allow, and one that it refuses a deny. Safe mode's asks include those that can be
// seen to come while the command runs.
func Preview(policy *eval.Policy, call eval.Call, mode Mode) eval.Decision {
	turn := Turn{Call: call, Mode: mode}.AsWritten(policy)
	turn.Containment = func(facts eval.Facts) Containment {
		return Containment{Sandbox: !turn.unconfined(facts), Undo: true}
	}
	settle := turn.Settle
	if mode == Safe {
		settle = turn.settleInSandbox
	}
	d, outcome := settle()
	if d.Action != rule.Ask || mode == Off {
		return d
	}
	note := "safe mode answers this ask"
	switch {
	case outcome == Refused:
		d.Action, d.Reasons = rule.Deny, d.Reasons[:1]
		d.Reasons[0].Action = rule.Deny
		d.Reasons[0].Note = addNote(d.Reasons[0].Note, "auto mode refuses it, because a deny might apply")
		return d
	case mode == On:
		note = "auto mode answers this ask"
	}
	open := map[checkKey]eval.Reason{}
	if outcome == Asked {
		for _, r := range d.Reasons {
			open[keyOf(r)] = r
		}
	}
	answer := func(reasons []eval.Reason) {
		for i, r := range reasons {
			if left, ok := open[keyOf(r)]; ok {
				reasons[i] = left
			} else if r.Action == rule.Ask {
				reasons[i].Action, reasons[i].Always, reasons[i].Note = rule.Allow, "", addNote(r.Note, note)
			}
		}
	}
	answer(d.Reasons)
	answer(d.Checks)
	d.Action = outcome.Action()
	return d
}

// settleInSandbox is Settle with all that a full sandbox does for a command.
func (t *Turn) settleInSandbox() (eval.Decision, Outcome) {
	hides, hidden := t.sandboxHides(), false
	t.Hides = func(abs string) bool {
		found := hides(abs)
		hidden = hidden || found
		return found
	}
	t.OpensDotenv, t.lookAhead = t.IsOpenDotenv, true
	d, outcome := t.Settle()
	if hidden && (t.unconfined(d.Facts) || t.listed(config.Secrets, d.Facts)) {
		t.Hides = nil
		return t.Settle()
	}
	return d, outcome
}

// sandboxHides returns the test for files that read denies and git does not track.
func (t *Turn) sandboxHides() func(abs string) bool {
	p := t.Policies[0]
	repo := sync.OnceValue(func() *git.Repo { return git.Open(p.Project.Root, p.Config.Getenv) })
	return func(abs string) bool {
		agent, err := p.For(t.Call.Agent, t.Call.Via)
		if err != nil {
			return false
		}
		r := agent.File(rule.Read, abs, false)
		return r.Action == rule.Deny && r.Specific && !repo().Tracked(abs)
	}
}

// asksWhileRunning returns the asks that safe mode can be seen to raise about the
// commands that a call starts, such as those in its package script.
func asksWhileRunning(d eval.Decision) (asks []eval.Reason) {
	if d.Action == rule.Deny || d.Facts.Chosen {
		return nil
	}
	for _, c := range d.Facts.Indirect() {
		waits := c.Has(program.Irreversible|program.NetworkClient) && c.Check.Action != rule.Deny
		onlyFetches := c.Has(program.ReadsOnly) || c.Downloads() != ""
		if note := Unsafe(c); note != "" && waits && !onlyFetches {
			asks = append(asks, c.Ask(addNote("the call starts this", note)))
		}
	}
	return asks
}

// AsWritten returns the turn under one policy and its planke.json, trusted or not.
func (t Turn) AsWritten(policy *eval.Policy) *Turn {
	t.Policies = []*eval.Policy{policy}
	t.Settings = func() (config.Settings, error) { return policy.Config.Settings(policy.Config.Snapshot()) }
	return &t
}

// unconfined reports whether planke.json takes one of a call's commands out of the sandbox.
func (t *Turn) unconfined(facts eval.Facts) bool { return t.listed(config.Unconfined, facts) }

// listed reports whether a setting names one of a call's commands, or might, since it is broken.
func (t *Turn) listed(setting string, facts eval.Facts) bool {
	settings, err := t.Settings()
	patterns := settings.Values(setting)
	covered := func(c eval.Command) bool { return t.Policies[0].Covers(patterns, c.Command) }
	return err != nil || slices.ContainsFunc(facts.Commands, covered)
}
