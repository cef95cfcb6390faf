// Package planke decides what a coding agent may do, by the allow, ask and deny
// rules of opencode.json.
//
// Load a [Policy] once and let it [Policy.Decide] each [Call]. A [Session] adds
// what lasts between calls: approvals, auto mode and the check for loops.
//
// A rule holds in every spelling of a command and for every way to touch a
// file. Nothing of a command is run to find out what it does, and so planke does
// not see into scripts, build files or inline code.
package planke

import (
	"fmt"
	"os"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// An Action is [Allow], [Ask] or [Deny]. The zero Action denies. It prints, and
// is encoded in JSON, as its name.
type Action = rule.Action

// The actions, strictest first.
const (
	Deny  = rule.Deny
	Ask   = rule.Ask
	Allow = rule.Allow
)

// A Call is one use of a tool, with OpenCode V1's tool and field names.
type Call struct {
	// Tool is "bash", "read", "edit" and so on, or any other tool's name.
	Tool string `json:"tool"`

	// Input holds the tool's fields, such as {"command": "git push"} or {"filePath": "a.go"}.
	Input map[string]any `json:"input"`

	// Agent makes the call; it is "build" if empty. Via is the agent that
	// started it, if any.
	Agent string `json:"agent,omitempty"`
	Via   string `json:"via,omitempty"`

	// Dir is the folder that relative paths start from. If empty, it is the
	// folder that the policy was loaded for.
	Dir string `json:"dir,omitempty"`
}

// A Decision is the answer to a call. The zero Decision denies.
type Decision struct {
	Action Action `json:"action"`

	// Reasons are the checks that have the decision's action.
	Reasons []Reason `json:"reasons"`

	// Checks are all the checks of the call, in the order of its effects.
	Checks []Reason `json:"-"`

	// Error says why the call could not be judged, in which case it is denied.
	Error string `json:"error,omitempty"`
}

// Message returns what to tell the model of a deny or an ask, or "" for an allow.
func (d Decision) Message() string {
	inner := eval.Decision{Action: d.Action, Error: d.Error}
	for _, r := range d.Reasons {
		inner.Reasons = append(inner.Reasons, r.inner())
	}
	return inner.Message()
}

// A Reason is one check of a call, with the rule that decided it.
type Reason struct {
	Permission string `json:"permission"` // "bash", "read", "edit", "external_directory" and so on
	Subject    string `json:"subject"`    // the command, path or URL
	Action     Action `json:"action"`

	// Pattern and Source name the rule. Source is file:line:column, or
	// "built-in", or "grant".
	Pattern string `json:"pattern"`
	Source  string `json:"source"`

	// Note says what the rule alone does not, such as what is unknown.
	Note string `json:"note,omitempty"`

	// Always is, for an ask, a narrow pattern that would allow this check. It
	// is empty if no pattern safely can.
	Always string `json:"always,omitempty"`

	// MightDeny marks an ask that auto mode must refuse: a deny might apply,
	// or only an agent's catch-all lifted one.
	MightDeny bool `json:"mightDeny,omitempty"`

	// Typed is the command as it was typed, if the rule objects to it as a spelling of Subject.
	Typed string `json:"-"`

	// Stake says, for an ask, what a yes would lead to: the files that would be
	// discarded, or the text of the package script that would run.
	Stake string `json:"-"`

	// Start and End are the byte offsets of the part of a shell command that
	// caused the check.
	Start int `json:"-"`
	End   int `json:"-"`
}

// String returns the check on one line that is safe to print.
func (r Reason) String() string { return r.inner().String() }

// inner returns the fields of a reason that its text is made from.
func (r Reason) inner() eval.Reason {
	return eval.Reason{
		Permission: r.Permission, Subject: r.Subject, Pattern: r.Pattern, Source: r.Source,
		Note: r.Note, Typed: r.Typed, Stake: r.Stake,
	}
}

func decisionOf(d eval.Decision) Decision {
	return Decision{Action: d.Action, Reasons: reasonsOf(d.Reasons), Checks: reasonsOf(d.Checks), Error: d.Error}
}

func reasonsOf(checks []eval.Reason) []Reason {
	reasons := make([]Reason, len(checks))
	for i, r := range checks {
		reasons[i] = Reason{
			Permission: r.Permission, Subject: r.Subject, Action: r.Action, Pattern: r.Pattern, Source: r.Source,
			Note: r.Note, Always: r.Always, MightDeny: r.MightDeny, Typed: r.Typed, Stake: r.Stake,
			Start: r.Start, End: r.End,
		}
	}
	return reasons
}

// A Policy is the rules that hold in one folder, as they were written when it
// was loaded. It is safe for concurrent use.
type Policy struct {
	eval *eval.Policy
}

// Load reads the rules for an agent that starts in dir, from every place that
// OpenCode does. A mistake in them is an error with file, line and column. One
// in an agent's file stops that agent only, and shows in its decisions.
func Load(dir string) (*Policy, error) { return LoadEnv(dir, os.Getenv) }

// LoadEnv is [Load] for an agent whose environment, with HOME and PATH, is not this program's.
func LoadEnv(dir string, getenv func(name string) string) (*Policy, error) {
	policy, err := eval.Open(dir, getenv)
	if err != nil {
		return nil, fmt.Errorf("planke: %w", err)
	}
	return &Policy{policy}, nil
}

// Decide judges a call. It looks at the files that the call names, and changes nothing.
func (p *Policy) Decide(call Call) Decision {
	if p == nil || p.eval == nil {
		return Decision{Error: "no policy is loaded"}
	}
	return decisionOf(p.eval.Decide(eval.Call(call)))
}

// put hands an ask to a function, and takes over its edits of the Always patterns.
func put(ask func(Call, Decision) Reply, call Call, d eval.Decision) Reply {
	shown := decisionOf(d)
	reply := ask(call, shown)
	for i, r := range shown.Reasons {
		d.Reasons[i].Always = r.Always
	}
	return reply
}
