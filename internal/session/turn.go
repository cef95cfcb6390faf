package session

import (
	"slices"

	"github.com/leitplanke/planke/internal/config"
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

	// Context holds the session's grants, and what else a live call knows.
	eval.Context

	// Loop, if not empty, says why the doom_loop permission is to be checked.
	Loop string

	// Earlier are asks that arose when the same command last ran, and that nobody
	// could answer then.
	Earlier []eval.Reason

	Mode Mode

	// Containment is called if safe mode needs to know. Nil means that nothing holds.
	Containment func(eval.Facts) Containment

	// Settings is called if planke.json matters. Nil means that there is none.
	Settings func() (config.Settings, error)

	lookAhead bool // safe mode asks now what it would ask while the command runs
}

// Settle decides the call as far as that needs no person: the outcome is Asked
// if it does. The decision is that of the rules and the grants; the outcome's
// Action says whether the call may run.
func (t *Turn) Settle() (eval.Decision, Outcome) {
	d := t.Decide()
	granted := func(r eval.Reason) bool { return r.Origin == eval.FromGrant }
	switch {
	case d.Action == rule.Deny:
		return d, Denied
	case d.Action == rule.Allow && slices.ContainsFunc(d.Reasons, granted):
		return d, Granted
	case d.Action == rule.Allow:
		return d, Allowed
	case t.Mode == Off:
		return d, Asked
	case t.Mode == Safe:
		if open := t.leftOpen(d); len(open) > 0 {
			d.Reasons = open
			return d, Asked
		}
		return d, Contained
	}
	return answerAll(d)
}

// answerAll is auto mode's answer to an ask.
func answerAll(d eval.Decision) (eval.Decision, Outcome) {
	if i := slices.IndexFunc(d.Reasons, func(r eval.Reason) bool { return r.MightDeny }); i >= 0 {
		d.Reasons = slices.Concat(d.Reasons[i:i+1], d.Reasons[:i], d.Reasons[i+1:]) // a message names the first
		return d, Refused
	}
	return d, Auto
}

// SettleDuring is Settle for an ask that arises while the call's command runs.
// Safe mode answers none of those.
func (t *Turn) SettleDuring(r eval.Reason) (eval.Decision, Outcome) {
	r = applyGrants(t.Policies[0], t.Grants, r)
	d := eval.Decision{Action: r.Action, Reasons: []eval.Reason{r}}
	switch {
	case r.Action == rule.Allow:
		return d, Granted
	case t.Mode != On:
		return d, Asked
	}
	return answerAll(d)
}

// Decide returns the strictest decision of the policies, with the asks that the
// doom loop, safe mode and the command's last run add.
func (t *Turn) Decide() (strictest eval.Decision) {
	for i, p := range t.Policies {
		d := t.allowKnownHosts(p.DecideIn(t.Call, t.Context))
		if t.Mode == Safe {
			d = askAboutUnsafe(d)
		}
		if t.lookAhead {
			d = addChecks(d, asksWhileRunning(d)...)
		}
		for _, call := range t.Also {
			d = merge(d, p.DecideIn(call, t.Context))
		}
		if t.Loop != "" && d.Action != rule.Deny {
			d = t.checkLoop(p, d)
		}
		if i > 0 {
			d = merge(strictest, d)
		}
		strictest = d
	}
	for _, r := range t.Earlier {
		if t.stillAsks(r, strictest.Facts) {
			r.Specific = true // safe mode has left it open once already
			strictest = addChecks(strictest, r)
		}
	}
	return strictest
}

// stillAsks reports whether an ask of the command's last run would arise again. The
// user may have granted it since, listed its host, or chosen the command.
func (t *Turn) stillAsks(r eval.Reason, facts eval.Facts) bool {
	switch {
	case applyGrants(t.Policies[0], t.Grants, r).Action != rule.Ask:
		return false
	case AboutConnection(r):
		return !slices.ContainsFunc(t.knownHosts(), func(host knownHost) bool { return CoversHost(host.pattern, r.Subject) })
	}
	return t.Mode == Safe && !facts.Chosen // only safe mode asks about what a command starts
}

// merge returns the stricter of two decisions, with the checks of both. Of two
// asks it keeps every reason, since one answer settles them all.
func merge(a, b eval.Decision) eval.Decision {
	d := eval.Stricter(a, b)
	d.Checks = slices.Concat(a.Checks, b.Checks)
	if a.Action == rule.Ask && b.Action == rule.Ask {
		d.Reasons = distinct(slices.Concat(a.Reasons, b.Reasons))
	}
	d.Facts = a.Facts
	d.Facts.Chosen = a.Facts.Chosen && b.Facts.Chosen
	d.Facts.ReadsOnly = a.Facts.ReadsOnly && b.Facts.ReadsOnly
	d.Facts.ChangesOnlyFiles = a.Facts.ChangesOnlyFiles && b.Facts.ChangesOnlyFiles
	return d
}

// addChecks returns a decision with more checks, which all have one action. Among
// the reasons they come first.
func addChecks(d eval.Decision, checks ...eval.Reason) eval.Decision {
	if len(checks) == 0 {
		return d
	}
	d.Checks = slices.Concat(d.Checks, checks)
	switch action := checks[0].Action; {
	case action < d.Action:
		d.Action, d.Reasons = action, distinct(checks)
	case action == d.Action:
		d.Reasons = distinct(slices.Concat(checks, d.Reasons))
	}
	return d
}

// A checkKey tells apart the checks that one answer does not settle alike.
type checkKey struct {
	permission, subject string
	specific, mightDeny bool
}

func keyOf(r eval.Reason) checkKey { return checkKey{r.Permission, r.Subject, r.Specific, r.MightDeny} }

func distinct(reasons []eval.Reason) (kept []eval.Reason) {
	seen := map[checkKey]bool{}
	for _, r := range reasons {
		if !seen[keyOf(r)] {
			seen[keyOf(r)], kept = true, append(kept, r)
		}
	}
	return kept
}

func (t *Turn) checkLoop(p *eval.Policy, d eval.Decision) eval.Decision {
	agent, err := p.For(t.Call.Agent, t.Call.Via)
	if err != nil {
		return eval.Failed(err)
	}
	r := agent.Check(rule.DoomLoop, t.Call.Tool)
	r.Note = t.Loop
	if r.Action == rule.Ask {
		r.Always = t.Call.Tool
	}
	return addChecks(d, applyGrants(p, t.Grants, r))
}
