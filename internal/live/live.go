// Package live is the one path that a live call takes, from a hook, from
// OpenCode or from planke run: it loads the rules and the trust, decides, asks a
// person if it must, says how a command is to run, and logs the outcome. It also
// takes the asks that arise while that command runs.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/network"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// A Guard decides live calls. It is safe for concurrent use, and keeps the rules
// that it has loaded for as long as their files stay the same.
type Guard struct {
	getenv func(string) string
	store  *state.Store

	// Prompt, if set, takes the asks of a running command while no console is open.
	Prompt func(context.Context, approve.Ask) (approve.Answer, error)

	mu    sync.Mutex
	rules map[string]*Rules // by start folder
}

// New returns a guard for an environment; nil means os.Getenv.
func New(getenv func(string) string) *Guard {
	if getenv == nil {
		getenv = os.Getenv
	}
	return &Guard{getenv: getenv, store: state.Open(getenv), rules: map[string]*Rules{}}
}

// A Request is a call, with where it comes from and who could approve it.
type Request struct {
	Host    string
	Session string // empty for a call that has no history and no grants
	Thread  string // a running subagent, which has a history of its own
	Start   string // the folder that the agent was started in

	// Route and Stamp are set where a host may deliver one call several times.
	Route session.Route
	Stamp string

	Call  eval.Call
	Also  []eval.Call // as in session.Turn
	Shell string      // as in eval.Context

	Mode *session.Mode // the auto mode, whatever is stored

	Wrapped bool // the host will run this command through planke's sandbox
	Nested  bool // Wrapped, but inside the host's own sandbox, as in plan.Request
	Workdir bool // as in plan.Request
	NoMask  bool // the host cannot mask what this tool returns

	// An ask goes to the console if one is open, for at most Wait unless that is
	// zero. Waiting, if set, is called first.
	Wait    time.Duration
	Waiting func()

	// Without a console it goes to Prompt, if that is set and does not return
	// approve.ErrNobody; else back to the host, if HostAsks; else it is refused.
	Prompt   func(context.Context, approve.Ask) (approve.Answer, error)
	HostAsks bool
}

// A Result is what became of a request.
type Result struct {
	// Decision's Action is final. It is Ask only if the request has HostAsks.
	eval.Decision
	Outcome session.Outcome

	Message string // for the model, or for the host's prompt; empty on allow
	Warning string // for the user: trouble with the state, and its fix

	// Run is what to hand to the sandbox, for a bash call that may run. After an
	// Ask it assumes a yes at the host's prompt.
	Run plan.Request

	// Contained says that safe mode has answered the call or, if the request has
	// HostAsks, that it would have, had the rules not allowed it anyway.
	Contained bool

	// Echo says that another hook has certainly handled this very call.
	Echo bool

	Rules *Rules // nil if planke failed before it had any
}

// Decide takes a call through to its outcome and logs that. It does not fail:
// whatever goes wrong denies the call.
func (g *Guard) Decide(ctx context.Context, req Request) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = g.Fail(req, fmt.Errorf("internal error: %v; please report it", cause))
		}
	}()
	c := g.begin(req)
	if req.Session != "" {
		network.Remember(g.store, req.Session, c.rules.Place, g.getenv)
	}
	echo := c.count()
	c.recall()
	c.takeRetry()
	c.decision, c.outcome = c.turn.Settle()
	c.guardSecrets()
	if echo {
		c.answerEcho()
		return c.result()
	}
	if c.outcome == session.Asked {
		c.ask(ctx)
	}
	c.record()
	c.unmark()
	c.warn(g.log(c.req, c.rules.Project, c.decision, c.outcome))
	return c.result()
}

// Fail denies and logs a call that cannot be judged.
func (g *Guard) Fail(req Request, cause error) Result {
	d := eval.Failed(cause)
	result := Result{Decision: d, Outcome: session.Denied, Message: d.Message()}
	req.Call.Input = nil // it may be what caused a panic
	if err := g.log(req, place.Find(req.Start, g.getenv).Project, d, session.Denied); err != nil {
		result.Warning = err.Error()
	}
	return result
}

// Answer records what a person said at the host's prompt, to the ask that Decide
// left to it. Always without grants stands for those that were offered.
func (g *Guard) Answer(req Request, asked Result, answer approve.Answer) error {
	if asked.Outcome != session.Asked {
		return nil
	}
	req.Call.Dir = cmp.Or(req.Call.Dir, asked.Rules.Start)
	var err error
	if answer.Reply == approve.Always {
		if len(answer.Grants) == 0 {
			answer.Grants = session.Offers(asked.Reasons)
		}
		err = g.grant(req, asked.Rules.Project, answer.Grants)
	}
	return errors.Join(err, g.log(req, asked.Rules.Project, asked.Decision, answer.Reply.Outcome()))
}

func (g *Guard) grant(req Request, project string, grants []session.Grant) error {
	if req.Session == "" || len(grants) == 0 {
		return nil
	}
	err := g.store.UpdateSession(req.Session, func(s *state.Session) {
		s.Host, s.Project = req.Host, project
		s.Grant(session.Agent(req.Call), grants...)
	})
	if err != nil {
		return fmt.Errorf("the grant is not kept: %w", err)
	}
	return nil
}

func (g *Guard) log(req Request, project string, d eval.Decision, outcome session.Outcome) error {
	return g.logEntry(req, state.Entry{
		Project: project, Action: d.Action, Outcome: outcome, Reasons: d.Reasons, Error: d.Error,
	})
}

// logEntry logs an entry about a request's call.
func (g *Guard) logEntry(req Request, e state.Entry) error {
	e.Host, e.Session = req.Host, req.Session
	e.Call, e.Reasons = g.withoutValues(req.Start, state.Logged(req.Call), e.Reasons)
	e.Agent = session.Agent(req.Call)
	if err := g.store.Log(e); err != nil {
		return fmt.Errorf("the call is not logged: %w", err)
	}
	return nil
}

// command returns the script of a bash call, and false for any other tool.
func (r *Request) command() (string, bool) {
	command, _ := r.Call.Input["command"].(string)
	return command, r.Call.Tool == rule.Bash
}
