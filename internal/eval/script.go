package eval

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// script checks each effect of a shell script that starts in dir.
func (c *checker) script(script, dir string) {
	c.end = len(script)
	if dir != c.policy.Config.Dir {
		c.external(c.resolve(dir), false)
	}
	env := c.env(dir)
	env.Lists = c.rules(rule.Bash).lists
	var covering launchers
	c.facts.Facts = shell.Analyze(script, env, func(e shell.Effect) {
		c.start, c.end = e.Start, e.End
		c.facts.note(e)
		switch e.Kind {
		case shell.Run:
			covered := covering.cover(e.Command)
			if v := c.command(e.Command, covered); e.Command.NeedsNoRule && (covered || v.action == rule.Allow && v.specific()) {
				if covering == nil {
					covering = launchers{}
				}
				covering[e.Command] = true
			}
		case shell.Pipeline, shell.List:
			c.list(e, script)
		case shell.Unknown, shell.Unreadable:
			if e.Tree == nil || c.oddName(c.resolve(e.From), e.Tree) {
				c.unknown(e, script, e.Command != nil && covering.cover(e.Command))
			}
		case shell.Fetch:
			if url := subject.ParseURL(e.Text); !url.Loopback() {
				c.fetch(url, e.Private)
			}
		default:
			c.file(e)
		}
	})
	c.facts.sumUp()
}

// env returns where a command of the call starts.
func (c *checker) env(dir string) shell.Env {
	return shell.Env{
		Dir: dir, Getenv: c.policy.getenv, IgnoreCase: c.policy.Project.IgnoresCase(),
		Dialect: shell.DialectOf(cmp.Or(c.Shell, c.policy.getenv("SHELL"))),
	}
}

// launchers are those that need no allow and have a specific one all the
// same, which covers what they start.
type launchers map[*shell.Command]bool

func (l launchers) cover(command *shell.Command) bool {
	return command.Covered || l[command.Launcher]
}

func (c *checker) file(e shell.Effect) {
	permission := ""
	switch e.Kind {
	case shell.Read:
		permission = rule.Read
	case shell.Edit:
		permission = rule.Edit
	}
	if unknown.In(e.Text) {
		if e.Kind != shell.Mention {
			c.vague(permission, e.Text)
		}
		return
	}
	path := c.resolve(e.Text)
	_, inside := c.policy.Project.Inside(path.Real)
	// To name a symlink to a file is not to go where it leads.
	dir, name := filepath.Split(e.Text)
	if path.Real != path.Written && strings.Trim(name, ".") != "" && (e.NoFollow || e.Kind == shell.Name && !path.IsDir) {
		if link := subject.Join(c.resolve(dir).Real, name); link != path.Real {
			path = subject.Path{Written: path.Written, Real: link, Exists: true}
			e.Tree = nil
		}
	}
	switch {
	case e.WrongDir && !inside && (e.Kind == shell.Name || e.Kind != shell.Edit && !path.Exists):
	case e.Kind == shell.Name:
		c.external(path, false)
	case e.Kind == shell.Mention && e.Tree != nil:
		c.search(path, search{Tree: e.Tree, sieve: e.Filter, lenient: true})
	case e.Kind == shell.Mention:
		c.mention(path)
	case e.Kind == shell.Read && e.Tree != nil:
		c.search(path, search{Tree: e.Tree, sieve: e.Filter, copies: e.Copies})
	case e.Kind == shell.Read:
		c.read(path)
	case e.Tree != nil && !unknown.In(e.From):
		from := path
		if e.From != "" {
			from = c.resolve(e.From)
		}
		c.editTree(path, from, e.Tree, e.Filter)
	default:
		c.edit(path)
	}
}

// list checks a pipeline or list against the ask and deny patterns that hold an operator.
// A * does not run on from one pipeline into the next, unless the pattern is about lists.
func (c *checker) list(e shell.Effect, script string) {
	tight, text := tighten(e.Text), e.Text
	if e.Private {
		text = source(e, script)
	}
	v := c.judge(rule.Bash, func(l *list) verdict {
		v := l.verdict(l.Last(func(i int) bool {
			return l.catchAll(i) || l.commands[i].joins(e.Kind) && rule.Match(l.commands[i].other, tight)
		}))
		if !v.specific() || v.action == rule.Allow {
			v.action, v.silent = rule.Allow, true
		}
		return v
	})
	if n := len(c.checks); n == 0 || c.checks[n-1].Pattern != v.rule.Shown() { // the shortest part says enough
		c.add(rule.Bash, text, v, "")
	}
}

// unknown checks what cannot be known: it could be any command, with any effect.
func (c *checker) unknown(e shell.Effect, script string, covered bool) {
	v := c.decide(rule.Bash, func(l *list) verdict {
		v := l.verdict(l.Last(l.catchAll))
		if covered {
			v.action = rule.Allow
		}
		must := func(i int) bool { return l.catchAll(i) && (!covered || l.List[i].Action == rule.Allow) }
		return l.might(v, must, func(i int) bool { return !l.catchAll(i) }, "")
	})
	for _, permission := range []string{rule.Edit, rule.Read, rule.WebFetch, rule.ExternalDirectory} {
		w := c.decide(permission, func(l *list) verdict {
			return l.might(verdict{action: rule.Allow, rule: l.List[0]},
				func(i int) bool { return l.catchAll(i) && l.List[i].Action == rule.Allow }, func(int) bool { return true }, "")
		})
		if w.rule.Level != rule.Default && w.action != rule.Allow {
			w.note = "; a rule for " + permission + " could apply"
			v = v.stricter(w)
		}
	}
	if e.Kind == shell.Unreadable {
		v = v.stricter(verdict{action: rule.Ask, rule: v.rule, might: true})
	}
	v.note = e.Text + v.note
	c.add(rule.Bash, source(e, script), v, "")
}

// source returns the text that caused an effect.
func source(e shell.Effect, script string) string {
	end := min(e.End, len(script))
	return strings.TrimSpace(script[min(e.Start, end):end])
}
