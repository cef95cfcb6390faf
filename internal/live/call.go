package live

import (
	"cmp"
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
)

// A liveCall is one request on its way to a result.
type liveCall struct {
	*Guard
	req   Request
	rules *Rules
	turn  session.Turn

	decision eval.Decision // of the rules and grants
	outcome  session.Outcome

	step       session.Step // the call in its history
	sameCall   bool         // the host has marked it like a call that came on another route
	retried    []string     // the keys of the asks that come from the command's last run
	timedOut   bool         // the console did not answer in time
	userSaid   string       // a person's message for the model
	warning    error
	reliesOn   plan.Containment        // what the evaluator has taken for granted
	guarantees func() plan.Containment // probes the kernel when first called
}

func (g *Guard) begin(req Request) *liveCall {
	c := &liveCall{Guard: g, req: req, rules: g.Rules(req.Start)}
	c.warn(c.rules.trustErr)
	c.req.Call.Dir = cmp.Or(req.Call.Dir, c.rules.Start)
	c.turn = session.Turn{
		Call:        c.req.Call,
		Also:        req.Also,
		Policies:    c.rules.Policies(req.Call.Agent, req.Call.Via),
		Context:     eval.Context{Shell: req.Shell},
		Containment: c.containment,
		Settings:    c.rules.Settings,
	}
	if _, isBash := req.command(); isBash && req.Wrapped {
		c.guarantees = sync.OnceValue(func() plan.Containment { return g.Containment(c.planRequest()) })
		hides := g.Hides(c.planRequest())
		c.turn.Hides = func(abs string) bool {
			hidden := hides(abs)
			c.reliesOn.Hiding = c.reliesOn.Hiding || hidden
			return hidden
		}
		c.turn.OpensDotenv = func(abs string) bool {
			open := c.turn.IsOpenDotenv(abs) && c.guarantees().Masking
			c.reliesOn.Masking = c.reliesOn.Masking || open
			return open
		}
	}
	return c
}

// planRequest says whose command the call is.
func (c *liveCall) planRequest() plan.Request {
	command, _ := c.req.command()
	return plan.Request{
		Host: c.req.Host, Session: c.req.Session, Start: c.req.Start, Command: command,
		Callers:  []plan.Caller{{Agent: c.req.Call.Agent, Via: c.req.Call.Via}},
		Workdir:  c.req.Workdir,
		Nested:   c.req.Nested,
		HostAsks: c.req.HostAsks,
	}
}

// containment says what will hold for the call. Where no supervisor can see its
// changes, the hook records them.
func (c *liveCall) containment(eval.Facts) session.Containment {
	if c.guarantees == nil {
		return session.Containment{Undo: c.store.Check() == nil}
	}
	holds := c.guarantees()
	return session.Containment{Sandbox: holds.Whole(), Undo: holds.Undo || c.req.Nested}
}

// warn keeps the first trouble: one cause, such as a full disk, brings several.
func (c *liveCall) warn(err error) {
	if c.warning == nil {
		c.warning = err
	}
}

// count adds the call to its history, and reports whether it is an echo: one that
// is there already, because it came on another route.
func (c *liveCall) count() (echo bool) {
	if c.req.Session == "" {
		return false
	}
	c.step = session.NewStep(c.req.Call, c.req.Route, c.req.Stamp)
	var first *session.Step
	err := c.updateHistory(func(h *session.History) { c.turn.Loop, first = h.Add(c.step) })
	if err != nil {
		// Unknown is never allow: this could be the third call.
		c.turn.Loop, first = "repeated calls cannot be counted", nil
		c.warn(err)
	}
	c.sameCall = first != nil && c.step.Stamp != 0 && first.Stamp == c.step.Stamp
	return first != nil
}

// answerEcho settles an echo. Its first route has asked and logged, or is doing
// so, and the host heeds the stricter of the two replies.
func (c *liveCall) answerEcho() {
	if c.outcome != session.Asked {
		return
	}
	if c.sameCall {
		c.outcome = session.Allowed // or the user would be asked twice
	} else if !c.req.HostAsks {
		c.outcome = session.Refused
	}
}

// unmark takes the host's mark off a call that was not approved, so that no later
// call passes as its echo.
func (c *liveCall) unmark() {
	notApproved := c.outcome == session.Refused || c.outcome == session.Rejected
	if notApproved && c.step.Stamp != 0 {
		c.warn(c.updateHistory(func(h *session.History) { h.Unmark(c.step) }))
	}
}

func (c *liveCall) updateHistory(change func(*session.History)) error {
	return c.store.UpdateHistory(c.req.Session, c.req.Thread, session.Agent(c.req.Call), change)
}

// recall reads the session's grants and auto mode, and adds grants that may not be
// stored yet.
func (c *liveCall) recall(fresh ...session.Grant) {
	stored, mode, err := c.store.Recall(c.rules.Project, c.req.Session)
	c.warn(err)
	if c.req.Mode != nil {
		mode = *c.req.Mode
	}
	agent := session.Agent(c.req.Call)
	stored.Grant(agent, fresh...)
	c.turn.Grants, c.turn.Mode = stored.Rules(agent), mode
}

// takeRetry adds the asks that nobody could answer when the command last ran, if
// the host has a prompt for them.
func (c *liveCall) takeRetry() {
	command, isBash := c.req.command()
	if !isBash || !c.req.HostAsks || c.req.Session == "" {
		return
	}
	asks, err := c.store.TakeRetry(c.req.Session, command, c.req.Stamp)
	c.warn(err)
	for _, ask := range asks {
		c.turn.Earlier, c.retried = append(c.turn.Earlier, ask.Reason), append(c.retried, ask.Key)
	}
}

// maskReasons takes the secret values out of what a message or a prompt will show.
func (c *liveCall) maskReasons() {
	_, c.decision.Reasons = c.withoutValues(c.req.Start, eval.Call{}, c.decision.Reasons)
}

func (c *liveCall) result() Result {
	if c.outcome.Action() != rule.Allow {
		c.maskReasons()
	}
	r := Result{Decision: c.decision, Outcome: c.outcome, Rules: c.rules, Echo: c.sameCall}
	if r.Action = c.outcome.Action(); r.Action != rule.Allow {
		r.Message = c.message()
	}
	if c.warning != nil {
		r.Warning = c.warning.Error()
	}
	if r.Action == rule.Deny {
		return r
	}
	r.Contained = c.outcome == session.Contained
	if c.turn.Mode == session.Safe && c.decision.Action == rule.Allow && c.req.HostAsks {
		r.Contained = c.turn.Contained(c.decision)
	}
	if _, isBash := c.req.command(); isBash {
		r.Run = c.run(r.Contained)
	}
	return r
}

// run says how the call's command was let through.
func (c *liveCall) run(contained bool) plan.Request {
	run := c.planRequest()
	run.Auto, run.Safe = c.turn.Mode == session.On, c.turn.Mode == session.Safe
	if saidYes := c.outcome.Approved() || c.outcome == session.Asked; saidYes {
		// A yes to a host that the command needs says nothing of what else it does.
		aboutCall := func(r eval.Reason) bool { return !session.AboutConnection(r) }
		run.Approved, run.Answered = slices.ContainsFunc(c.decision.Reasons, aboutCall), c.retried
	}
	run.Chosen = run.Approved || c.decision.Facts.Chosen
	run.Needs = c.needs(contained)
	return run
}

// needs returns what the decision has relied on, so that the command does not run with less.
func (c *liveCall) needs(contained bool) plan.Containment {
	needs, facts := c.reliesOn, c.decision.Facts
	switch {
	case !contained || c.guarantees == nil || facts.ReadsOnly:
		return needs
	case facts.ChangesOnlyFiles:
		needs.Undo = !c.req.Nested // there the hook records the changes
		return needs
	}
	return c.guarantees()
}
