package live

import (
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/text"
)

const (
	giveUp = "Do not look for another way to do this"

	mostShown = 16 // checks or patterns that anyone would read in one message
)

// message says why a call is not allowed, to the model or at the host's prompt.
func (c *liveCall) message() string {
	parts := []string{c.decision.Message()}
	if c.outcome == session.Asked && len(c.decision.Reasons) > 1 {
		parts = append(parts, alsoAsks(c.decision.Reasons[1:]))
	}
	if refusal := c.refusal(); refusal != "" {
		parts = append(parts, refusal)
	}
	if c.untrusted() {
		parts = append(parts,
			"This project's rules are looser, but not trusted; the user can review them with `planke trust`.")
	}
	if c.warning != nil {
		parts = append(parts, "The user should know: "+c.warning.Error()+".")
	}
	return strings.Join(parts, " ")
}

// alsoAsks names the further checks that a yes at the host's prompt allows.
func alsoAsks(reasons []eval.Reason) string {
	var names []string
	for _, r := range reasons[:min(len(reasons), mostShown)] {
		names = append(names, r.String())
	}
	if len(reasons) > mostShown {
		names = append(names, strconv.Itoa(len(reasons)-mostShown)+" more")
	}
	return "A yes also allows " + strings.Join(names, "; ") + "."
}

// refusal says why an ask did not get a yes, or is "" if it was no such ask.
func (c *liveCall) refusal() string {
	switch {
	case c.outcome == session.Rejected && c.userSaid != "":
		return "The user rejected it, and says: " + c.userSaid
	case c.outcome == session.Rejected:
		return "The user rejected it. " + giveUp + "."
	case c.outcome != session.Refused:
		return ""
	case c.timedOut:
		return "Nobody answered in time, so it is refused. " + giveUp + "; tell the user" + c.remedy()
	case c.turn.Mode == session.On:
		return "Auto mode refuses it, because a deny might apply. " + giveUp + "; tell the user."
	}
	return "Nobody can approve it here, so it is refused. " + giveUp + "; tell the user" + c.remedy()
}

// remedy ends a sentence about the user with what they can do to allow the call.
func (c *liveCall) remedy() string {
	var ways []string
	if command := GrantCommand(c.req, c.decision); command != "" {
		ways = append(ways, "run `"+command+"`")
	}
	if !c.timedOut { // or it was open already
		ways = append(ways, "keep `planke console` open to answer there")
	}
	if len(ways) == 0 {
		return "."
	}
	return ", who can " + strings.Join(ways, ", or ") + "."
}

// untrusted reports whether the call would have fared better by the project's
// rules as they are now.
func (c *liveCall) untrusted() bool {
	aboutWeb := func(r eval.Reason) bool { return r.Permission == rule.WebFetch }
	rulesDiffer, hostsMatter := len(c.turn.Policies) > 1, slices.ContainsFunc(c.decision.Reasons, aboutWeb)
	if !rulesDiffer && !hostsMatter {
		return false
	}
	return c.turn.AsWritten(c.rules.Current).Decide().Action > c.turn.Decide().Action
}

// GrantCommand returns the command that grants all that a decision asks about,
// or "" if no grant can.
func GrantCommand(req Request, d eval.Decision) string {
	offers := session.Offers(d.Reasons)
	lacksPattern := slices.ContainsFunc(d.Reasons, func(r eval.Reason) bool { return r.Always == "" })
	if req.Session == "" || lacksPattern || len(offers) == 0 || len(offers) > mostShown {
		return ""
	}
	command := "planke grants add --session " + text.Quote(req.Session)
	if agent := session.Agent(req.Call); agent != session.DefaultAgent {
		command += " --agent " + text.Quote(agent)
	}
	looksLikeFlag := func(g session.Grant) bool {
		return strings.HasPrefix(g.Permission, "-") || strings.HasPrefix(g.Pattern, "-")
	}
	if slices.ContainsFunc(offers, looksLikeFlag) {
		command += " --"
	}
	for _, g := range offers {
		command += " " + text.Quote(g.Permission) + " " + text.Quote(g.Pattern)
	}
	return command
}
