// Package eval is the evaluator: it turns a call into checks, and checks into
// a decision. Every entry point of planke calls it.
package eval

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/text"
)

// A Call is one use of a tool, with OpenCode V1's tool and field names.
type Call struct {
	Tool  string         `json:"tool"`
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
	Action rule.Action `json:"action"`

	// Reasons are the checks that have the decision's action.
	Reasons []Reason `json:"reasons"`

	// Checks are all the checks of the call, in the order of its effects.
	Checks []Reason `json:"-"`

	// Error says why the call could not be judged, in which case it is denied.
	Error string `json:"error,omitempty"`

	// Facts say what kind of call it is, whatever the action.
	Facts Facts `json:"-"`
}

// An Origin says where a rule comes from.
type Origin uint8

// The origins.
const (
	BuiltIn   Origin = iota // a default or a built-in guard
	FromFile                // a file or a variable that holds rules
	FromGrant               // an earlier "always"
)

// A Reason is one check of a call, with the rule that decided it. Subject,
// Pattern, Source and Note are for people, and programs use the other fields.
type Reason struct {
	Permission string      `json:"permission"`
	Subject    string      `json:"subject"`
	Action     rule.Action `json:"action"`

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

	// Start and End are the byte offsets of the part of a shell command that
	// caused the check.
	Start int `json:"-"`
	End   int `json:"-"`

	// Typed is the command as it was typed, if the rule objects to it as a spelling of Subject.
	Typed string `json:"-"`

	// Origin and Pos say where the rule comes from. Specific says that it is no catch-all.
	Origin   Origin   `json:"-"`
	Pos      rule.Pos `json:"-"`
	Specific bool     `json:"-"`

	// Final says that a managed file or a policy denies, so that no setting may lift it.
	Final bool `json:"-"`

	// Command is the command that a bash check is about, if it is known.
	Command *shell.Command `json:"-"`

	// Path is the absolute path, with symlinks resolved, that a check of a file is
	// about. It is empty if a part of the path is known only at run time.
	Path string `json:"-"`

	// Stake says, for an ask, what a yes would lead to: the files that would be
	// discarded, or the text of the package script that would run.
	Stake string `json:"-"`
}

// Guarded reports whether one of the built-in guards denies or asks.
func (r Reason) Guarded() bool { return r.Origin == BuiltIn && r.Specific && r.Action != rule.Allow }

// MaxCall is the size of the largest call in JSON.
const MaxCall = 32 << 20

// ParseCall reads a call in JSON.
func ParseCall(data []byte) (call Call, err error) {
	if len(data) > MaxCall {
		return call, fmt.Errorf("the call is larger than the limit of %d MiB", MaxCall>>20)
	}
	var fields map[string]any
	if err := text.ParseJSON(bytes.TrimPrefix(data, []byte("\ufeff")), &fields); err != nil {
		return call, fmt.Errorf("the call is not a JSON object: %w", err)
	}
	in := input{call: Call{Input: fields}}
	call = Call{Tool: in.required("tool"), Agent: in.optional("agent"), Via: in.optional("via"), Dir: in.optional("dir")}
	var ok bool
	if call.Input, ok = fields["input"].(map[string]any); !ok {
		return call, cmp.Or(in.err, errors.New(`the call has no "input" object`))
	}
	return call, in.err
}
