// Package session holds what a session adds to the rules: the doom loop, grants
// and auto mode. It does no I/O, and serves sessions on disk and in memory alike.
package session

import (
	"cmp"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// An Outcome says what became of a call, and who had the last word.
type Outcome string

// The outcomes.
const (
	Allowed  Outcome = "allowed"  // by the rules
	Denied   Outcome = "denied"   // by the rules, or because of an error
	Granted  Outcome = "granted"  // an ask, allowed by an earlier "always"
	Auto     Outcome = "auto"     // an ask, allowed by auto mode
	Asked    Outcome = "asked"    // an ask, left to the host's prompt
	Refused  Outcome = "refused"  // an ask that nobody could answer
	Once     Outcome = "once"     // a person's answer
	Always   Outcome = "always"   // a person's answer
	Rejected Outcome = "rejected" // a person's answer
)

// Outcomes returns every Outcome.
func Outcomes() []Outcome {
	return []Outcome{Allowed, Denied, Granted, Auto, Asked, Refused, Once, Always, Rejected}
}

// OutcomeOf returns the outcome of a person's reply.
func OutcomeOf(reply approve.Reply) Outcome {
	switch reply {
	case approve.Once:
		return Once
	case approve.Always:
		return Always
	}
	return Rejected
}

// Action returns what the outcome means for the call.
func (o Outcome) Action() rule.Action {
	switch o {
	case Allowed, Granted, Auto, Once, Always:
		return rule.Allow
	case Asked:
		return rule.Ask
	}
	return rule.Deny
}

// Agent returns the name that a call's grants and history are kept under.
func Agent(call eval.Call) string { return cmp.Or(call.Agent, "build") }

// Offers returns what "always" would grant for an ask.
func Offers(d eval.Decision) []approve.Grant {
	return (&approve.Ask{Session: "any", Reasons: d.Reasons}).Offers()
}
