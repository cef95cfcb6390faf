package eval

import (
	"cmp"
	"strings"

	"github.com/leitplanke/planke/internal/mask"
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
	env.Lists = c.rules(rule.Bash).aboutLists
	c.facts.Facts = shell.Analyze(script, env, func(e shell.Effect) {
		c.start, c.end = e.Start, e.End
		c.facts.note(e)
		switch e.Kind {
		case shell.Run:
			c.command(e.Command, c.covered(e.Command))
			c.commandsInArguments(e.Command)
		case shell.Pipeline, shell.List:
			c.list(e, script)
		case shell.Unknown, shell.Unreadable:
			if e.Tree == nil || c.hasUnsafeName(c.resolve(e.From), e.Tree) {
				c.unknown(e, script, e.Command != nil && c.covered(e.Command))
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
	c.allowOpenDotenv()
}

// env returns where a command of the call starts.
func (c *checker) env(dir string) shell.Env {
	return shell.Env{
		Dir: dir, Getenv: c.policy.getenv, IgnoreCase: c.policy.Project.IgnoresCase(),
		Dialect: shell.DialectOf(cmp.Or(c.Shell, c.policy.getenv("SHELL"))),
	}
}

// covered reports whether the rule for a launcher covers a command. A launcher that needs no rule,
// such as timeout, covers it only if a specific allow names that launcher.
func (c *checker) covered(command *shell.Command) bool {
	i, launched := c.places[command.Launcher]
	covers := launched && c.facts.Commands[i].covers
	return command.Covered || covers
}

// command checks one command. If it is covered, only a specific rule counts.
func (c *checker) command(command *shell.Command, covered bool) {
	s := c.spell(command, covered)
	judge := func(l *list) verdict { return l.guardCommand(s, l.command(s)) }
	v := c.judge(rule.Bash, judge)
	noted := Command{Command: command, Check: c.commandReason(s, v), call: c, covers: covered || v.is(rule.Allow)}
	if !v.needsNoRule {
		c.record(noted.Check)
	}
	if v.is(rule.Allow) {
		noted.allow = v.rule.Rule
	}
	if v.action == rule.Allow {
		noted.Chosen = s.chosen(noted.allow)
	}
	// A grant chooses a command even where a catch-all has allowed it already.
	if v.action == rule.Allow && !noted.Chosen {
		if grant, ok := c.granted(rule.Bash, judge); ok && grant.specific() {
			noted.allow, noted.Chosen = grant.rule.Rule, s.namedBy(grant.rule.Pattern)
		}
	}
	if c.places == nil {
		c.places = map[*shell.Command]int{}
	}
	c.places[command] = len(c.facts.Commands)
	c.facts.Commands = append(c.facts.Commands, noted)
}

// commandReason renders the verdict on a command. Where a specific rule objects
// to another spelling than the one that was typed, it has both.
func (c *checker) commandReason(s *spelled, v verdict) Reason {
	always := ""
	if v.action == rule.Ask {
		if always = s.always(); len(s.Taints) > 0 && v.note == "" {
			v.note = s.Taints[0] + " changes what the command runs"
		}
	}
	r := c.reason(rule.Bash, cmp.Or(s.Shown, v.subject, s.plain), v, always)
	r.Command, r.Start, r.End = s.Command, c.start, c.end
	if v.action == rule.Allow || !v.specific() || v.note != "" || s.Shown != "" {
		return r
	}
	typed := cmp.Or(written(s.Command), unknown.Show(join(s.Args)))
	if unquoted(typed) == unquoted(r.Subject) {
		return r
	}
	if strings.Contains(typed, "=") { // no message shows a variable's value
		typed, _ = new(mask.Masker).Script(typed)
	}
	if v.otherCommand {
		r.Subject, r.Note = typed, spellingNote(r.Subject)
	} else {
		r.Typed = typed
	}
	return r
}

// unquoted returns the words of a command without quotes, and without 2>&1.
func unquoted(command string) string {
	return strings.Join(strings.Fields(strings.NewReplacer(`'`, "", `"`, "", "2>&1", "").Replace(command)), " ")
}

// list checks a pipeline or list against the ask and deny patterns that hold an operator.
// A * does not run on from one pipeline into the next, unless the pattern is about lists.
func (c *checker) list(e shell.Effect, script string) {
	tight, text := compactOperators(e.Text), e.Text
	if e.Private {
		text = source(e, script)
	}
	v := c.judge(rule.Bash, func(l *list) verdict {
		matches := func(i int) bool { return l.commands[i].joins(e.Kind) && rule.Match(l.commands[i].normalized, tight) }
		v := l.verdict(l.Last(func(i int) bool { return l.catchAll(i) || matches(i) }))
		if !v.specific() || v.action == rule.Allow {
			v.action, v.needsNoRule = rule.Allow, true
		}
		return v
	})
	// The parts of a list come before the whole, and the shortest one that matches says enough.
	n := len(c.checks)
	said := n > 0 && c.checks[n-1].Pattern == v.rule.Shown() && c.checks[n-1].Action == v.action
	if !said {
		c.add(rule.Bash, text, v, "")
	}
}

// unknown checks what cannot be known: it could be any command, with any effect.
func (c *checker) unknown(e shell.Effect, script string, covered bool) {
	v := c.decide(rule.Bash, func(l *list) verdict {
		v := l.verdict(l.Last(l.catchAll))
		must := l.catchAll
		if covered {
			v.action, must = rule.Allow, l.allowsAll
		}
		return l.askIfStricterMayMatch(v, must, func(i int) bool { return !l.catchAll(i) }, "")
	})
	for _, permission := range []string{rule.Edit, rule.Read, rule.WebFetch, rule.ExternalDirectory} {
		w := c.decide(permission, func(l *list) verdict {
			allowed := verdict{action: rule.Allow, rule: l.List[0]}
			return l.askIfStricterMayMatch(allowed, l.allowsAll, func(int) bool { return true }, "")
		})
		if w.rule.Level != rule.Default && w.action != rule.Allow {
			w.note = "; a rule for " + permission + " could apply"
			v = v.stricter(w)
		}
	}
	if e.Kind == shell.Unreadable {
		v = v.stricter(verdict{action: rule.Ask, rule: v.rule, mightDeny: true})
	}
	v.note = e.Text + v.note
	c.add(rule.Bash, source(e, script), v, "")
}

// source returns the text that caused an effect.
func source(e shell.Effect, script string) string {
	end := min(e.End, len(script))
	return strings.TrimSpace(script[min(e.Start, end):end])
}

// launchers returns the commands that have started a command, the innermost first.
func (c *checker) launchers(command *shell.Command) (launchers []Command) {
	for parent := command.Parent; parent != nil; parent = parent.Parent {
		if i, ok := c.places[parent]; ok {
			launchers = append(launchers, c.facts.Commands[i])
		}
	}
	return launchers
}

// written returns the source text of a command or, if it has none, of its launcher.
func written(command *shell.Command) string {
	for command.Written == "" && command.Parent != nil {
		command = command.Parent
	}
	return command.Written
}
