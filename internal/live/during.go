package live

import (
	"context"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// AskDuring settles an ask that arises while a command runs, such as one about a
// connection. Program names the process that waits. Grants and auto mode apply,
// and otherwise the ask goes to the console or the terminal.
//
// With nobody there it is refused and remembered, so that the same command raises
// the host's prompt when it is sent again. The message is one sentence for the
// model on what happens next.
func (g *Guard) AskDuring(ctx context.Context, run plan.Request, r eval.Reason, program string) (bool, string) {
	req := requestOf(run)
	req.Prompt = g.Prompt
	c := g.begin(req)
	c.recall()
	stored := c.turn.Mode
	settle := func(fresh []session.Grant) (eval.Decision, session.Outcome) {
		// The command keeps the mode that it started in, unless a person changes
		// the mode while the ask waits.
		if c.recall(fresh...); c.turn.Mode == stored {
			c.turn.Mode = modeOf(run)
		}
		return c.turn.SettleDuring(r)
	}
	c.decision, c.outcome = settle(nil)
	if c.outcome == session.Asked {
		if slices.Contains(run.Answered, state.AskKey(r)) {
			// The user said yes at the host's prompt. Since the command still needs
			// that, its next run asks before it starts, and does not fail first.
			c.keepForRetry(run, r, program)
			g.LogDuring(run, r, session.Allowed)
			return true, ""
		}
		c.consult(ctx, program, settle)
	}
	retry := false
	if c.outcome == session.Asked {
		c.outcome, retry = session.Refused, c.keepForRetry(run, r, program)
	}
	c.warn(g.logDuring(run, c.decision.Reasons[0], program, c.outcome))
	switch {
	case c.outcome.Action() == rule.Allow:
		return true, ""
	case retry:
		return false, "Send the same command again, unchanged, and the user will be asked."
	}
	c.maskReasons()
	return false, c.refusal()
}

// keepForRetry reports whether the command will raise the ask when it is sent again.
func (c *liveCall) keepForRetry(run plan.Request, r eval.Reason, program string) bool {
	if !run.HostAsks || run.Session == "" {
		return false
	}
	r.Note = strings.TrimSuffix(program+" needed this when the command last ran; "+r.Note, "; ")
	_, shown := c.withoutValues(run.Start, eval.Call{}, []eval.Reason{r})
	return c.store.KeepForRetry(run.Session, run.Command, state.RetryAsk{Reason: shown[0], Key: state.AskKey(r)}) == nil
}

// LogDuring logs what a running command has reached, was refused or had masked.
// The command goes on if the log cannot be written; its call has warned of that.
func (g *Guard) LogDuring(run plan.Request, r eval.Reason, outcome session.Outcome) {
	_ = g.logDuring(run, r, "", outcome)
}

func (g *Guard) logDuring(run plan.Request, r eval.Reason, program string, outcome session.Outcome) error {
	return g.logEntry(requestOf(run), state.Entry{
		Project: place.Find(run.Start, g.getenv).Project, During: true, Program: program,
		Action: r.Action, Outcome: outcome, Reasons: []eval.Reason{r},
	})
}

// Grants returns the grants of the agent whose command runs.
func (g *Guard) Grants(run plan.Request) []rule.Rule {
	if run.Session == "" {
		return nil
	}
	stored, _ := g.store.Session(run.Session) // a damaged one has none
	return stored.Rules(session.Agent(requestOf(run).Call))
}

// requestOf returns the call that a running command came from.
func requestOf(run plan.Request) Request {
	req := Request{Host: run.Host, Session: run.Session, Start: run.Start}
	req.Call = eval.Call{Tool: rule.Bash, Input: map[string]any{"command": run.Command}}
	if len(run.Callers) > 0 {
		req.Call.Agent, req.Call.Via = run.Callers[0].Agent, run.Callers[0].Via
	}
	return req
}

func modeOf(run plan.Request) session.Mode {
	switch {
	case run.Safe:
		return session.Safe
	case run.Auto:
		return session.On
	}
	return session.Off
}
