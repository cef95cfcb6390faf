// Package approve carries asks from whoever waits for an answer to the console,
// over a Unix socket that only its owner can reach.
//
// A connection holds one ask and lasts as long as the ask waits, so either side
// learns of the other's death from the kernel. Only the console can answer.
package approve

import (
	"errors"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// ErrNobody means that nobody can answer: no console is open, or it closed
// before it answered.
var ErrNobody = errors.New("nobody is there to answer")

// An Ask is a call that waits for a person's answer.
type Ask struct {
	Host    string // such as "claude" or "run"
	Session string // empty if there is none, which rules out Always
	Project string // the folder that the policy was loaded for

	Call    eval.Call
	Reasons []eval.Reason // the checks that ask

	// Program is set for an ask that arises while the call's command runs, and
	// names the process that waits.
	Program string
}

// Offers returns the grants that Always would make, before any editing.
func (a *Ask) Offers() []session.Grant {
	if a.Session == "" {
		return nil
	}
	return session.Offers(a.Reasons)
}

// Command returns the script of a bash call, and "" for any other.
func (a *Ask) Command() string {
	if a.Call.Tool != rule.Bash {
		return ""
	}
	command, _ := a.Call.Input["command"].(string)
	return command
}

// The replies to an ask.
const (
	Reject = session.ReplyReject
	Once   = session.ReplyOnce
	Always = session.ReplyAlways
)

// An Answer is what a person said to an ask.
type Answer struct {
	Reply   session.Reply   `json:"reply"`
	Grants  []session.Grant `json:"grants,omitempty"`  // with Always, for the caller to store
	Message string          `json:"message,omitempty"` // with Reject, for the model
}
