package session

import (
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// A Turn is one call on its way through a session.
type Turn struct {
	Call eval.Call

	// Also are further calls that the same use of a tool makes, such as one for
	// each URL after the first.
	Also []eval.Call

	// Policies all judge the call, and the strictest answer holds.
	Policies []*eval.Policy

	// Hides is as in eval.Context.
	Hides func(abs string) bool

	// Loop, if not empty, says why the doom_loop permission is to be checked.
	Loop string

	// Grants and Mode are what a person has said for the session.
	Grants []rule.Rule
	Mode   Mode

	// Containment is called if safe mode needs to know. Nil means that nothing holds.
	Containment func() Containment
}

// Settle decides the call as far as that needs no person: the outcome is Asked
// if it does. The decision is that of the rules and the grants; the outcome's
// Action says whether the call may run.
func (t *Turn) Settle() (eval.Decision, Outcome) {
	d := t.Decide(nil)
	switch d.Action {
	case rule.Allow:
		return d, Allowed
	case rule.Deny:
		return d, Denied
	}
	if len(t.Grants) > 0 {
		d = t.Decide(t.Grants)
	}
	switch {
	case d.Action == rule.Allow:
		return d, Granted
	case d.Action == rule.Deny:
		return d, Denied
	case t.Mode == Off:
		return d, Asked
	case t.Mode == Safe:
		if open := t.leftOpen(d); len(open) > 0 {
			d.Reasons = open
			return d, Asked
		}
		return d, Contained
	}
	if i := slices.IndexFunc(d.Reasons, func(r eval.Reason) bool { return r.MightDeny }); i >= 0 {
		d.Reasons = slices.Concat(d.Reasons[i:i+1], d.Reasons[:i], d.Reasons[i+1:]) // a message names the first
		return d, Refused
	}
	return d, Auto
}

// Decide returns the strictest decision of the policies, doom loop included.
func (t *Turn) Decide(grants []rule.Rule) eval.Decision {
	var strictest eval.Decision
	for i, p := range t.Policies {
		in := eval.Context{Grants: grants, Hides: t.Hides}
		d := p.DecideIn(t.Call, in)
		for _, call := range t.Also {
			d = merge(d, p.DecideIn(call, in))
		}
		if t.Loop != "" && d.Action != rule.Deny {
			d = merge(d, t.checkLoop(p, grants))
		}
		if i > 0 {
			d = merge(strictest, d)
		}
		strictest = d
	}
	return strictest
}

// merge returns the stricter of two decisions, with the checks of both. Of two
// asks it keeps every reason, since one answer settles them all.
func merge(a, b eval.Decision) eval.Decision {
	d := eval.Stricter(a, b)
	d.Checks = slices.Concat(a.Checks, b.Checks)
	if a.Action == rule.Ask && b.Action == rule.Ask {
		seen := map[eval.Reason]bool{}
		d.Reasons = slices.DeleteFunc(slices.Concat(a.Reasons, b.Reasons), func(r eval.Reason) bool {
			key := eval.Reason{Permission: r.Permission, Subject: r.Subject, MightDeny: r.MightDeny}
			repeated := seen[key]
			seen[key] = true
			return repeated
		})
	}
	return d
}

func (t *Turn) checkLoop(p *eval.Policy, grants []rule.Rule) eval.Decision {
	agent, err := p.For(t.Call.Agent, t.Call.Via)
	if err != nil {
		return eval.Failed(err)
	}
	r := agent.Check(rule.DoomLoop, t.Call.Tool)
	r.Note = t.Loop
	if r.Action == rule.Ask {
		r.Always = t.Call.Tool
		for _, g := range grants {
			if g.Permission == rule.DoomLoop && rule.Match(g.Pattern, t.Call.Tool) {
				r.Action, r.Pattern, r.Source, r.Always = rule.Allow, g.Pattern, "grant", ""
			}
		}
	}
	return eval.Decision{Action: r.Action, Reasons: []eval.Reason{r}, Checks: []eval.Reason{r}}
}
