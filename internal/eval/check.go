package eval

import (
	"cmp"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/unknown"
)

// A Context is what a live call knows beyond the rules.
type Context struct {
	// Grants lift asks, and nothing else.
	Grants []rule.Rule

	// Hides reports whether the sandbox hides a file from shell commands.
	Hides func(abs string) bool

	// OpensDotenv reports whether the sandbox gives a dotenv file to the project's
	// programs, and masks its values in their output.
	OpensDotenv func(abs string) bool

	// Shell is the name or path of the shell that will run a command. If it is
	// empty, the variable SHELL says.
	Shell string
}

// A checker collects the checks of one call.
type checker struct {
	*Agent
	Context
	dir string

	// About the effect at hand:
	start, end int
	waived     guardKind // the guards that do not hold for it

	checks []Reason
	seen   map[checkKey]bool
	facts  Facts
	places map[*shell.Command]int // in facts.Commands
	losses map[*shell.Command][]loss

	dotenvAsks []int    // the checks that OpensDotenv may lift
	mustAsk    []string // the files for which it lifts none, since another argument names them too

	walked   int // files and folders, against MaxFiles
	guesses  int // commands in arguments, against maxGuesses
	repo     *git.Repo
	modified map[string][]string // by worktree, sorted
}

// judge is decide with the grants applied.
func (c *checker) judge(permission string, judge func(*list) verdict) verdict {
	v := c.decide(permission, judge)
	if v.action == rule.Ask && !v.mightDeny {
		if granted, ok := c.granted(permission, judge); ok {
			return granted
		}
	}
	return v
}

// granted returns the verdict of the grant that judge finds, if it finds one.
func (c *checker) granted(permission string, judge func(*list) verdict) (verdict, bool) {
	if len(c.Grants) == 0 {
		return verdict{}, false
	}
	v := judge(c.policy.allowing(permission, c.Grants))
	if v.action != rule.Allow || v.rule.Level != rule.Agent {
		return verdict{}, false
	}
	v.granted = true
	return v, true
}

// allowing returns a list that asks about all that the given rules do not allow.
func (p *Policy) allowing(permission string, allows []rule.Rule) *list {
	asks := rule.List{builtInRule("*", rule.Ask)}
	l := p.prepare(permission, governing(asks, allows, permission, rule.Agent, 0))
	l.guards = true
	return l
}

// reason renders a verdict. always is the pattern that would allow the subject.
func (a *Agent) reason(permission, subject string, v verdict, always string) Reason {
	r := Reason{
		Permission: permission, Subject: unknown.Show(subject), Action: v.action, Note: v.note,
		Pattern: v.rule.Shown(), Source: a.policy.source(v.rule.Pos), Pos: v.rule.Pos,
		Specific: v.specific(), Final: v.final,
	}
	switch {
	case v.granted:
		r.Origin, r.Source = FromGrant, "grant"
	case v.rule.Pos.File != "":
		r.Origin = FromFile
	}
	if v.action == rule.Ask {
		r.MightDeny = v.mightDeny || v.lifted
		if !v.mightDeny && !unknown.In(always) {
			r.Always = always
		}
	}
	return r
}

// A checkKey holds what makes two checks the same.
type checkKey struct {
	permission, subject, path, pattern, note string
	action                                   rule.Action
	mightDeny                                bool
}

// record adds a check to those of the call, unless it repeats one.
func (c *checker) record(r Reason) {
	key := checkKey{r.Permission, r.Subject, r.Path, r.Pattern, r.Note, r.Action, r.MightDeny}
	if c.seen[key] {
		return
	}
	if c.seen == nil {
		c.seen = map[checkKey]bool{}
	}
	c.seen[key] = true
	r.Start, r.End = c.start, c.end
	c.checks = append(c.checks, r)
}

// add records a verdict, unless it says that no rule is needed.
func (c *checker) add(permission, subject string, v verdict, always string) {
	if !v.needsNoRule {
		c.record(c.reason(permission, subject, v, always))
	}
}

// addFile records the verdict on a path, which is shown as name.
func (c *checker) addFile(permission, name, resolved string, v verdict, always string) {
	r := c.reason(permission, name, v, always)
	if !unknown.In(resolved) {
		r.Path = resolved
	}
	c.record(r)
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

// decision sums up the checks.
func (c *checker) decision() Decision {
	d := Decision{Action: rule.Allow, Checks: c.checks, Reasons: []Reason{}, Facts: c.facts}
	for _, check := range c.checks {
		d.Action = min(d.Action, check.Action)
	}
	if d.Action == rule.Ask {
		c.addStakes()
	}
	for _, check := range c.checks {
		if check.Action == d.Action {
			d.Reasons = append(d.Reasons, check)
		}
	}
	return d
}
