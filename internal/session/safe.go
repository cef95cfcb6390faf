package session

import (
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// Containment says what will hold for a call when it runs.
type Containment struct {
	// Sandbox says that its commands run in the sandbox, with connections checked.
	Sandbox bool
	// Undo says that the files which it changes can be restored.
	Undo bool
}

// Full is the containment of a call in a full sandbox.
func Full() Containment { return Containment{Sandbox: true, Undo: true} }

// leftOpen returns the asks of a decision that safe mode does not answer.
func (t *Turn) leftOpen(d eval.Decision) (open []eval.Reason) {
	for _, r := range d.Reasons {
		catchAll := (&rule.Rule{Pattern: r.Pattern}).CatchAll()
		if !catchAll || r.MightDeny || (r.Permission != rule.Bash && r.Permission != rule.Edit) {
			open = append(open, r)
		}
	}
	return open
}

// Preview returns what a mode would answer to the first call of a session, with
// a full sandbox. An ask that the mode answers becomes an allow, and one that it
// refuses a deny.
func Preview(policy *eval.Policy, call eval.Call, mode Mode) eval.Decision {
	turn := Turn{Call: call, Policies: []*eval.Policy{policy}, Mode: mode, Containment: Full}
	d, outcome := turn.Settle()
	d.Action = outcome.Action()
	return d
}
