// Package session holds what a session adds to the rules: the doom loop, grants
// and the auto modes. It stores nothing, and serves sessions on disk and in memory
// alike.
package session

import (
	"cmp"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// An Outcome says what became of a call, and who had the last word.
type Outcome string

// The outcomes.
const (
	Allowed   Outcome = "allowed"  // by the rules
	Denied    Outcome = "denied"   // by the rules, or because of an error
	Granted   Outcome = "granted"  // an ask, allowed by an earlier "always"
	Contained Outcome = "safe"     // an ask, allowed by safe mode
	Auto      Outcome = "auto"     // an ask, allowed by auto mode
	Asked     Outcome = "asked"    // an ask, left to the host's prompt
	Refused   Outcome = "refused"  // an ask that nobody could answer
	Once      Outcome = "once"     // a person's answer
	Always    Outcome = "always"   // a person's answer
	Rejected  Outcome = "rejected" // a person's answer

	// These are about what happened while a call ran.
	Masked Outcome = "masked" // a secret's value was kept from the model
	Lost   Outcome = "lost"   // it destroyed something that undo can restore, and git cannot
)

// Outcomes returns every Outcome.
func Outcomes() []Outcome {
	return []Outcome{Allowed, Denied, Granted, Contained, Auto, Asked, Refused, Once, Always, Rejected, Masked, Lost}
}

// Action returns what the outcome means for the call.
func (o Outcome) Action() rule.Action {
	switch o {
	case Allowed, Granted, Contained, Auto, Once, Always, Masked, Lost:
		return rule.Allow
	case Asked:
		return rule.Ask
	}
	return rule.Deny
}

// Approved reports whether a person said yes to this very call.
func (o Outcome) Approved() bool { return o == Once || o == Always }

// A Reply is a person's answer to an ask. The zero Reply rejects.
type Reply uint8

// The replies, by OpenCode's names.
const (
	ReplyReject Reply = iota
	ReplyOnce
	ReplyAlways
)

// Outcome returns what the reply makes of a call.
func (r Reply) Outcome() Outcome {
	switch r {
	case ReplyOnce:
		return Once
	case ReplyAlways:
		return Always
	}
	return Rejected
}

// DefaultAgent makes the calls that name no agent.
const DefaultAgent = "build"

// Agent returns the name that a call's grants and history are kept under.
func Agent(call eval.Call) string { return cmp.Or(call.Agent, DefaultAgent) }
