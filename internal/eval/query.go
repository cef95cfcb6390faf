package eval

import (
	"net"
	"strconv"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
)

// This file answers questions about one subject, outside of any call. The
// sandbox asks them while a command runs, and lint asks them about rules.

// Check judges one subject by the rules of one permission, and by no other. The
// subject is a command line, a path as seen from the project's root, a URL or a
// name. A path need not exist.
func (a *Agent) Check(permission, text string) Reason {
	c := checker{Agent: a, dir: a.policy.Project.Root}
	switch {
	case permission == rule.Bash:
		c.script(text, c.dir)
	case permission == rule.WebFetch:
		c.fetch(subject.ParseURL(text), false)
	case aboutPaths(permission):
		path := c.resolve(c.abs(text))
		return a.File(permission, path.Written, path.IsDir)
	default:
		c.plain(permission, text, text)
	}
	return c.strictest(permission, text)
}

// strictest returns the strictest check of a permission, or an allow if there is none.
func (c *checker) strictest(permission, text string) Reason {
	found := -1
	for i, check := range c.checks {
		stricter := found < 0 || check.Action < c.checks[found].Action
		if check.Permission == permission && stricter {
			found = i
		}
	}
	if found < 0 {
		return c.reason(permission, text, noObjection, "")
	}
	return c.checks[found]
}

// File judges one clean absolute path by the rules of read, edit or
// external_directory and by the guards. It does not look at that path.
func (a *Agent) File(permission, abs string, isDir bool) Reason {
	c := checker{Agent: a}
	var v verdict
	if permission == rule.ExternalDirectory {
		v = c.externalVerdict(abs, isDir, true)
	} else {
		v = c.pathVerdict(permission, subject.Path{Written: abs, Real: abs, Exists: true, IsDir: isDir})
	}
	r := a.reason(permission, abs, v, "")
	r.Path = abs
	return r
}

// Exec judges the start of a program, and of what that surely starts, by the
// specific bash rules alone. The Reason is that of the strictest.
func (a *Agent) Exec(args []string, dir string) Reason {
	return a.exec(args, dir, nil).strictest(rule.Bash, join(args))
}

// Commands returns the commands that Exec judges, each with its check.
func (a *Agent) Commands(args []string, dir string, grants []rule.Rule) []Command {
	return a.exec(args, dir, grants).facts.Commands
}

func (a *Agent) exec(args []string, dir string, grants []rule.Rule) *checker {
	c := &checker{Agent: a, Context: Context{Grants: grants}, dir: dir}
	if len(args) > 0 {
		shell.AnalyzeArgs(args, c.env(dir), c.started)
	}
	return c
}

// Connection judges a connection to a name or an address by the webfetch rules.
// A pattern with a path says nothing of the whole host, and so does not count.
// Loopback is not left out. For an ask, Always is host:port.
func (a *Agent) Connection(host string, port int, grants ...rule.Rule) Reason {
	c := checker{Agent: a, Context: Context{Grants: grants}}
	address := net.JoinHostPort(host, strconv.Itoa(port))
	v := c.judge(rule.WebFetch, func(l *list) verdict {
		return l.verdict(l.Last(func(i int) bool {
			return l.catchAll(i) || subject.MatchHost(l.List[i].Pattern, host, port, l.List[i].Action != rule.Allow)
		}))
	})
	return a.reason(rule.WebFetch, address, v, literal(address))
}

// Covers reports whether one of the patterns names a command, in the spellings
// that an allow has.
func (p *Policy) Covers(patterns []string, command *shell.Command) bool {
	allows := make([]rule.Rule, len(patterns))
	for i, pattern := range patterns {
		allows[i] = rule.Rule{Permission: rule.Bash, Pattern: pattern, Action: rule.Allow}
	}
	v := p.allowing(rule.Bash, allows).command(spell(command, p.Project))
	return v.action == rule.Allow && v.rule.Level == rule.Agent
}

// CoversArgs is Covers for a program that starts in dir with no shell. It looks
// through launchers that change nothing, such as timeout.
func (p *Policy) CoversArgs(patterns, args []string, dir string) (covers bool) {
	if len(patterns) == 0 || len(args) == 0 {
		return false
	}
	shell.AnalyzeArgs(args, shell.Env{Dir: dir, Getenv: p.getenv}, func(e shell.Effect) {
		if e.Kind == shell.Run && !e.Command.Covered {
			covers = covers || p.Covers(patterns, e.Command)
		}
	})
	return covers
}
