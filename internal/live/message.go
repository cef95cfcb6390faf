package live

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/text"
)

func (c *course) result() Result {
	r := Result{Decision: c.decision, Outcome: c.outcome, Rules: c.rules}
	if c.warning != nil {
		r.Warning = c.warning.Error()
	}
	if r.Action = c.outcome.Action(); r.Action != rule.Allow {
		r.Message = c.message()
	}
	return r
}

func (c *course) message() string {
	const giveUp = "Do not look for another way to do this; tell the user"
	parts := []string{c.decision.Message()}
	switch {
	case c.outcome == session.Rejected && c.said != "":
		parts = append(parts, "The user rejected it, and says: "+c.said)
	case c.outcome == session.Rejected:
		parts = append(parts, "The user rejected it. Do not look for another way to do this.")
	case c.outcome != session.Refused:
	case c.turn.Mode == session.On && !c.late:
		parts = append(parts, "Auto mode refuses it, because a deny might apply. "+giveUp+".")
	case c.late:
		parts = append(parts, "Nobody answered in time, so it is refused. "+giveUp+c.remedy())
	default:
		parts = append(parts, "Nobody can approve it here, so it is refused. "+giveUp+c.remedy())
	}
	if c.untrusted() {
		parts = append(parts, "This project's rules are looser, but not trusted; the user can review them with `planke trust`.")
	}
	if c.warning != nil {
		parts = append(parts, "The user should know: "+c.warning.Error()+".")
	}
	return strings.Join(parts, " ")
}

func (c *course) remedy() string {
	const console = "keep `planke console` open to answer there."
	if command := GrantCommand(c.req, c.decision); command != "" {
		return ", who can run `" + command + "`, or " + console
	}
	return ", who can " + console
}

// untrusted reports whether the call would have fared better by the project's
// rules as they are now.
func (c *course) untrusted() bool {
	if len(c.turn.Policies) == 1 {
		return false
	}
	current := c.turn
	current.Policies = current.Policies[:1]
	return current.Decide().Action > c.decision.Action
}

// GrantCommand returns the command that grants all that a decision asks about,
// or "" if no grant can.
func GrantCommand(req Request, d eval.Decision) string {
	const most = 16 // that anyone would read
	if req.Session == "" || len(d.Reasons) == 0 || len(d.Reasons) > most || slices.ContainsFunc(d.Reasons, func(r eval.Reason) bool { return r.Always == "" }) {
		return ""
	}
	command := "planke grants add --session " + text.Quote(req.Session)
	if agent := session.Agent(req.Call); agent != session.Agent(eval.Call{}) {
		command += " --agent " + text.Quote(agent)
	}
	var words string
	for _, g := range session.Offers(d.Reasons) {
		words += " " + text.Quote(g.Permission) + " " + text.Quote(g.Pattern)
	}
	if strings.Contains(words, " '-") || strings.Contains(words, " -") {
		command += " --"
	}
	return command + words
}
