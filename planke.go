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

// A Call is one use of a tool, with OpenCode V1's tool and field names:
//
//	Tool  string         // "bash", "read", "edit", …, or any other tool's name
//	Input map[string]any // such as {"command": "git push"} or {"filePath": "a.go"}
//	Agent string         // who makes the call; "build" if empty
//	Via   string         // the agent that started Agent, if any
//	Dir   string         // where relative paths start; the policy's folder if empty
type Call = eval.Call

// A Decision is the answer to a call. The zero Decision denies.
//
//	Action  Action
//	Reasons []Reason // the checks that have that action
//	Checks  []Reason // all the checks, in order
//	Error   string   // why the call could not be judged, and so is denied
//
// Its Message method returns what to tell the model of a deny or an ask.
type Decision = eval.Decision

// A Reason is one check of a call, with the rule that decided it.
//
//	Permission string // "bash", "read", "edit", "external_directory", …
//	Subject    string // the command, path or URL
//	Action     Action
//	Pattern    string // the rule's
//	Source     string // file:line:column, "built-in" or "grant"
//	Note       string // what the rule alone does not say
//	Always     string // for an ask, a narrow pattern that would allow it, if any
//	MightDeny  bool   // an ask behind which a deny might apply
//	Start, End int    // the part of a shell command that caused the check
//
// Its String method returns it on one line that is safe to print.
type Reason = eval.Reason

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

func decisionOf(d eval.Decision) Decision { return d }

// put puts an ask to a function, and takes over its edits of the Always patterns.
func put(ask func(Call, Decision) Reply, call Call, d eval.Decision) Reply {
	shown := decisionOf(d)
	reply := ask(call, shown)
	for i, r := range shown.Reasons {
		d.Reasons[i].Always = r.Always
	}
	return reply
}
