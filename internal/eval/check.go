package eval

import (
	"cmp"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/unknown"
)

// A Context is what a live call knows beyond the rules.
type Context struct {
	// Grants lift asks, and nothing else.
	Grants []rule.Rule

	// Hides reports whether the sandbox hides a file from shell commands.
	Hides func(abs string) bool
}

// A checker collects the checks of one call.
type checker struct {
	*Agent
	Context
	dir        string
	start, end int // of the effect at hand

	checks []Reason
	seen   map[Reason]bool // once there are many checks
	walked int
	repo   *git.Repo
}

// judge is decide with the grants applied.
func (c *checker) judge(permission string, judge func(*list) verdict) verdict {
	v := c.decide(permission, judge)
	if v.action != rule.Ask || v.might || len(c.Grants) == 0 {
		return v
	}
	grants := governing(rule.List{{Rule: &rule.Rule{Pattern: "*", Action: rule.Ask}}}, c.Grants, permission, rule.Agent, 0)
	if granted := judge(c.policy.prepare(permission, grants)); granted.action == rule.Allow && granted.rule.Level == rule.Agent {
		granted.rule.Rule = &rule.Rule{Pattern: granted.rule.Pattern, Action: rule.Allow, Pos: rule.Pos{File: "grant"}}
		return granted
	}
	return v
}

// reason renders a verdict. always is the pattern that would allow the subject.
func (a *Agent) reason(permission, subject string, v verdict, always string) Reason {
	r := Reason{
		Permission: permission, Subject: unknown.Show(subject), Action: v.action,
		Pattern: v.rule.Shown(), Source: a.policy.source(v.rule.Pos), Note: v.note,
	}
	if v.action == rule.Ask {
		if r.MightDeny = v.might || v.lifted; !v.might && !unknown.In(always) {
			r.Always = always
		}
	}
	return r
}

// fewChecks is how many checks are searched for a repeat without a map.
const fewChecks = 16

// add records a check, unless it repeats one or needs no rule.
func (c *checker) add(permission, subject string, v verdict, always string) {
	if v.silent {
		return
	}
	r := c.reason(permission, subject, v, always)
	if c.seen[r] {
		return
	}
	for _, have := range c.checks[:min(len(c.checks), fewChecks)] {
		if have.Start, have.End = 0, 0; have == r {
			return
		}
	}
	if len(c.checks) >= fewChecks {
		if c.seen == nil {
			c.seen = map[Reason]bool{}
		}
		c.seen[r] = true
	}
	if r.Start, r.End = c.start, c.end; c.checks == nil {
		c.checks = make([]Reason, 0, 2)
	}
	c.checks = append(c.checks, r)
}

// plain checks a subject that is matched as it stands.
func (c *checker) plain(permission, subject, always string) {
	c.add(permission, subject, c.judge(permission, func(l *list) verdict {
		return l.verdict(l.Last(func(i int) bool { return l.catchAll(i) || rule.Match(l.List[i].Pattern, subject) }))
	}), cmp.Or(always, literal(subject)))
}

// literal returns s as a pattern that matches it alone, or "" if there is none.
func literal(s string) string {
	if strings.ContainsAny(s, "*?\n") {
		return ""
	}
	return s
}

// Check makes one check of a subject that is matched as it stands, such as the
// name of a tool under doom_loop.
func (a *Agent) Check(permission, subject string) Reason {
	c := checker{Agent: a}
	c.plain(permission, subject, subject)
	return c.checks[0]
}

// decision sums up the checks.
func (c *checker) decision() Decision {
	d := Decision{Action: rule.Allow, Checks: c.checks, Reasons: []Reason{}}
	for _, check := range c.checks {
		d.Action = min(d.Action, check.Action)
	}
	for _, check := range c.checks {
		if check.Action == d.Action {
			d.Reasons = append(d.Reasons, check)
		}
	}
	return d
}
