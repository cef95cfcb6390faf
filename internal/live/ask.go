package live

import (
	"context"
	"errors"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// ask puts the call to whoever can answer.
func (c *liveCall) ask(ctx context.Context) {
	c.consult(ctx, "", func(fresh []session.Grant) (eval.Decision, session.Outcome) {
		c.recall(fresh...)
		return c.turn.Settle()
	})
	if c.outcome == session.Asked && !c.req.HostAsks {
		c.outcome = session.Refused
	}
}

// A settler decides an ask again, with grants that were made while it waited.
type settler func(fresh []session.Grant) (eval.Decision, session.Outcome)

// consult puts the decision's ask to the console, or else to the request's prompt.
// The outcome stays Asked if neither is there. Program is as in approve.Ask.
func (c *liveCall) consult(ctx context.Context, program string, settle settler) {
	ask := approve.Ask{Host: c.req.Host, Session: c.req.Session, Project: c.rules.Project, Program: program}
	ask.Call, ask.Reasons = c.withoutValues(c.req.Start, c.req.Call, c.decision.Reasons)
	ask.Call.Agent = session.Agent(ask.Call)
	answer, err := c.console(ctx, ask, settle)
	if c.outcome != session.Asked { // it was settled while it waited
		return
	}
	if errors.Is(err, approve.ErrNobody) && c.req.Prompt != nil {
		answer, err = c.req.Prompt(ctx, ask)
	}
	switch {
	case err == nil:
		c.outcome, c.userSaid = answer.Reply.Outcome(), answer.Message
		if answer.Reply == approve.Always {
			c.warn(c.grant(c.req, c.rules.Project, answer.Grants))
		}
	case !errors.Is(err, approve.ErrNobody):
		c.outcome, c.timedOut = session.Refused, true
	}
}

func (c *liveCall) console(ctx context.Context, ask approve.Ask, settle settler) (approve.Answer, error) {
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
		// What auto mode would refuse stays with the person.
		if d, outcome := settle(fresh); outcome.Action() == rule.Allow {
			c.decision, c.outcome = d, outcome
		}
		return c.outcome != session.Asked
	})
}
