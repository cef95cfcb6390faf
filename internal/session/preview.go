package session

import (
	"slices"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// Preview returns what a mode would answer to the first call of a session, where
// the kernel offers a full sandbox. An ask that the mode answers becomes an
// allow, and one that it refuses a deny.
func Preview(policy *eval.Policy, call eval.Call, mode Mode) eval.Decision {
	turn := Turn{Call: call, Mode: mode}.AsWritten(policy)
	turn.Containment = func(facts eval.Facts) Containment {
		return Containment{Sandbox: !turn.unconfined(facts), Undo: true}
	}
	d, outcome := turn.Settle()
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

// AsWritten returns the turn under one policy and its planke.json, trusted or not.
func (t Turn) AsWritten(policy *eval.Policy) *Turn {
	t.Policies = []*eval.Policy{policy}
	t.Settings = func() (config.Settings, error) { return policy.Config.Settings(policy.Config.Snapshot()) }
	return &t
}

// unconfined reports whether planke.json takes one of a call's commands out of the sandbox.
func (t *Turn) unconfined(facts eval.Facts) bool {
	settings, err := t.Settings()
	patterns := settings.Values(config.Unconfined)
	covered := func(c eval.Command) bool { return t.Policies[0].Covers(patterns, c.Command) }
	return err != nil || slices.ContainsFunc(facts.Commands, covered)
}
