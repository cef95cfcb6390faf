// Package approve carries asks from whoever waits for an answer to the console,
// over a Unix socket that only its owner can reach.
//
// A connection holds one ask and lasts as long as the ask waits, so either side
// learns of the other's death from the kernel. Only the console can answer.
package approve

import (
	"errors"
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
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
}

// Offers returns the grants that Always would make, before any editing.
func (a *Ask) Offers() []Grant {
	if a.Session == "" {
		return nil
	}
	var offers []Grant
	for _, r := range a.Reasons {
		if g := (Grant{r.Permission, r.Always}); g.Pattern != "" && !slices.Contains(offers, g) {
			offers = append(offers, g)
		}
	}
	return offers
}

// Command returns the script of a bash call, and "" for any other.
func (a *Ask) Command() string {
	if a.Call.Tool != rule.Bash {
		return ""
	}
	command, _ := a.Call.Input["command"].(string)
	return command
}

// A Reply is one of the three answers. The zero Reply rejects.
type Reply uint8

// The replies, by OpenCode's names.
const (
	Reject Reply = iota
	Once
	Always
)

// An Answer is what a person said to an ask.
type Answer struct {
	Reply   Reply   `json:"reply"`
	Grants  []Grant `json:"grants,omitempty"`  // with Always, for the caller to store
	Message string  `json:"message,omitempty"` // with Reject, for the model
}

// A Grant is a pattern that Always allows.
type Grant struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
}

// Rule returns the grant as a rule.
func (g Grant) Rule() rule.Rule {
	return rule.Rule{Permission: g.Permission, Pattern: g.Pattern, Action: rule.Allow}
}
