// Package live is the one path that a live call takes, from a hook, from
// OpenCode or from planke run: load, trust, decide, session, console, log.
package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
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

	Call eval.Call
	Also []eval.Call // as in session.Turn

	Mode  *session.Mode         // the auto mode, whatever is stored
	Hides func(abs string) bool // as in eval.Context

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
	c := &course{Guard: g, req: req, rules: g.Rules(req.Start)}
	if req.Call.Dir == "" {
		c.req.Call.Dir = c.rules.Config.Dir
	}
	c.turn = session.Turn{
		Call:     c.req.Call,
		Also:     req.Also,
		Policies: c.rules.Policies(req.Call.Agent, req.Call.Via),
		Context:  eval.Context{Hides: req.Hides},
	}
	c.warn(c.rules.trustErr)

	echo, certain := c.count()
	c.recall()
	c.decision, c.outcome = c.turn.Settle()
	if echo {
		c.repeat(certain)
		return c.result()
	}
	if c.outcome == session.Asked {
		c.ask(ctx)
	}
	c.unmark()
	c.warn(g.log(c.req, c.rules.Project, c.decision, c.outcome))
	return c.result()
}

// Fail denies and logs a call that cannot be judged.
func (g *Guard) Fail(req Request, cause error) Result {
	d := eval.Failed(cause)
	result := Result{Decision: d, Outcome: session.Denied, Message: d.Message()}
	req.Call.Input = nil // it may be what caused a panic
	if err := g.log(req, Project(req.Start), d, session.Denied); err != nil {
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
	req.Call.Agent = session.Agent(req.Call)
	err := g.store.Log(state.Entry{
		Host: req.Host, Session: req.Session, Project: project, Call: req.Call,
		Action: d.Action, Outcome: outcome, Reasons: d.Reasons, Error: d.Error,
	})
	if err != nil {
		return fmt.Errorf("the call is not logged: %w", err)
	}
	return nil
}

// A course is one request on its way to a result.
type course struct {
	*Guard
	req   Request
	rules *Rules
	turn  session.Turn

	decision eval.Decision // of the rules and grants
	outcome  session.Outcome
	step     session.Step
	late     bool   // the console did not answer in time
	said     string // a person's message for the model
	warning  error
}

// warn keeps the first trouble: one cause, such as a full disk, brings several.
func (c *course) warn(err error) {
	if c.warning == nil {
		c.warning = err
	}
}

// count adds the call to its history, unless it is an echo of one there. That is
// certain if the host has marked both alike.
func (c *course) count() (echo, certain bool) {
	if c.req.Session == "" {
		return false, false
	}
	c.step = session.NewStep(c.req.Call, c.req.Route, c.req.Stamp)
	var first *session.Step
	err := c.updateHistory(func(h *session.History) { c.turn.Loop, first = h.Add(c.step) })
	if err != nil {
		// Unknown is never allow: this could be the third call.
		c.turn.Loop, first = "repeated calls cannot be counted", nil
		c.warn(err)
	}
	return first != nil, first != nil && c.step.Stamp != 0 && first.Stamp == c.step.Stamp
}

// unmark sees to it that no later call counts as approved for being the echo of
// one that was not.
func (c *course) unmark() {
	if c.step.Stamp != 0 && (c.outcome == session.Refused || c.outcome == session.Rejected) {
		c.warn(c.updateHistory(func(h *session.History) { h.Unmark(c.step) }))
	}
}

func (c *course) updateHistory(change func(*session.History)) error {
	return c.store.UpdateHistory(c.req.Session, c.req.Thread, session.Agent(c.req.Call), change)
}

// recall reads the session's grants and auto mode.
func (c *course) recall() {
	stored, mode, err := c.store.Recall(c.rules.Project, c.req.Session)
	c.warn(err)
	if c.req.Mode != nil {
		mode = *c.req.Mode
	}
	c.turn.Grants, c.turn.Mode = stored.Rules(session.Agent(c.req.Call)), mode
}

// repeat answers an echo. Its first route has asked and logged, or is doing so,
// and the host heeds the stricter of the two replies.
func (c *course) repeat(certain bool) {
	switch {
	case c.outcome != session.Asked:
	case certain:
		c.outcome = session.Allowed // or the user would be asked twice
	case !c.req.HostAsks:
		c.outcome = session.Refused
	}
}

// ask puts the call to whoever can answer.
func (c *course) ask(ctx context.Context) {
	ask := approve.Ask{
		Host: c.req.Host, Session: c.req.Session, Project: c.rules.Project,
		Call: c.req.Call, Reasons: c.decision.Reasons,
	}
	ask.Call.Agent = session.Agent(ask.Call)
	answer, err := c.console(ctx, ask)
	if c.outcome != session.Asked { // it was settled while it waited
		return
	}
	if errors.Is(err, approve.ErrNobody) && c.req.Prompt != nil {
		answer, err = c.req.Prompt(ctx, ask)
	}
	switch {
	case err == nil:
		c.outcome, c.said = answer.Reply.Outcome(), answer.Message
		if answer.Reply == approve.Always {
			c.warn(c.grant(c.req, c.rules.Project, answer.Grants))
		}
	case !errors.Is(err, approve.ErrNobody):
		c.outcome, c.late = session.Refused, true
	case !c.req.HostAsks:
		c.outcome = session.Refused
	}
}

func (c *course) console(ctx context.Context, ask approve.Ask) (approve.Answer, error) {
	dir := c.store.Dir()
	if dir == "" || !approve.Open(dir) {
		return approve.Answer{}, approve.ErrNobody
	}
	if c.req.Waiting != nil {
		c.req.Waiting()
	}
	if c.req.Wait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.req.Wait)
		defer cancel()
	}
	return approve.Console(ctx, dir, ask, func(fresh []session.Grant) bool {
		c.recall()
		for _, g := range fresh {
			c.turn.Grants = append(c.turn.Grants, g.Rule())
		}
		// What auto mode would refuse stays with the person.
		if d, outcome := c.turn.Settle(); outcome.Action() == rule.Allow {
			c.decision, c.outcome = d, outcome
		}
		return c.outcome != session.Asked
	})
}
