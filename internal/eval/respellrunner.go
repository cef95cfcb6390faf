package eval

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// A wrapped is a pattern that is written with a runner, such as uv run alembic downgrade *.
type wrapped struct {
	runner  string // uv run
	program string // alembic, as the pattern has it
	command string // alembic downgrade *
	whole   bool   // it is about all that a program does, and that is not a script file
}

// unwrapped yields the spellings in which rule i, if it is written with a
// runner, holds for the command under any other runner or none.
func (l *list) unwrapped(i int, s *spelled, guess bool, yield func(spelling string, sure bool)) {
	w, ok := l.commands[i].unwrap(s)
	// Whoever denies npx jest * may want it started in another way, such as npm test.
	if !ok || w.whole && s.covered {
		return
	}
	s.respellings(w.command, false, guess, func(spelling string, sure bool) {
		if !w.exceptedBy(s.starters) && !l.redirects(i, w, s) {
			yield(w.around(spelling, s), sure)
		}
	})
}

// maxRunners is how many runners in a row are taken off a pattern.
const maxRunners = 4

// unwrap takes the runners off a pattern, if what is left could be about s.
func (p *commandPattern) unwrap(s *spelled) (w wrapped, ok bool) {
	if _, rest, _ := strings.Cut(p.Pattern, " "); p.operators || !s.namedIn(rest) {
		return w, false
	}
	words, _ := split(p.form())
	if len(words) < 2 {
		return w, false
	}
	inv, traits := program.Parse(words), program.Trait(0)
	for range maxRunners {
		inner := inv.Wrapped()
		if inner == nil || inner[0] == "" || strings.ContainsAny(inner[0][:1], "*?-") {
			break
		}
		traits, inv = inv.Traits, program.Parse(inner)
	}
	at := len(words) - len(inv.Args)
	if at == 0 {
		return w, false
	}
	w.runner, w.program = join(words[:at]), words[at]
	name, _, _ := strings.Cut(w.program, "@") // without its version
	script := strings.Contains(name, "/")
	if !script && traits&(program.Runner|program.Remote) == 0 && words[at-1] != "-m" {
		words[at], script = "./"+w.program, true
	} else if !script && name != "" {
		words[at] = name
	}
	w.command = join(words[at:])
	w.whole = !script && !namesMore(w.command)
	return w, !w.whole || inv.Traits&program.Runtime == 0
}

// namedIn reports whether text may name the program of one of the forms. It is a quick test, and errs towards yes.
func (s *spelled) namedIn(text string) bool {
	if len(text) < 2 {
		return false
	}
	for _, inv := range s.forms {
		for _, name := range inv.Names {
			if at := strings.Index(text, name); at == 0 || at > 0 && (strings.Contains(text, " "+name) || strings.Contains(text, "/"+name)) {
				return true
			}
		}
	}
	return s.paths != nil && strings.Contains(text, "/")
}

// around returns a spelling of w's command as it is with the runner, for later rules to see.
func (w wrapped) around(spelling string, s *spelled) string {
	name := strings.TrimRight(w.program, "*")
	if strings.ContainsAny(name, "*?") || s.paths != nil && strings.Contains(name, "/") && name != w.program {
		name = strings.TrimPrefix(s.Args[0], "./")
	}
	_, rest, _ := strings.Cut(spelling, " ")
	return strings.TrimSpace(w.runner + " " + name + " " + rest)
}

// exceptedBy reports whether one of the checks was allowed by a pattern that
// spells out w's command, as uv run --env-file test.env alembic downgrade * does.
func (w wrapped) exceptedBy(checks []Reason) bool {
	return slices.ContainsFunc(checks, func(r Reason) bool {
		return r.Permission == rule.Bash && r.Action == rule.Allow && rule.Match("*"+strings.TrimPrefix(w.command, "./"), stem(r.Pattern))
	})
}

// redirects reports whether an allow names the command as closely as rule strict
// does, which is w. Then that rule is about its runner: python -m pytest * is,
// beside an allow for pytest *.
func (l *list) redirects(strict int, w wrapped, s *spelled) (found bool) {
	for i := range l.commands {
		p := &l.commands[i]
		if p.Action != rule.Allow || p.catchAll {
			continue
		}
		allowed, ok := p.unwrap(s)
		if !ok {
			allowed = wrapped{command: p.form()}
		}
		if (i > strict || allowed.runner != w.runner) && rule.Match(w.command, stem(allowed.command)) {
			s.respellings(allowed.command, false, false, func(string, bool) { found = true })
		}
	}
	return found
}
