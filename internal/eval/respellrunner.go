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
	whole   bool   // it names a program and no arguments, as npx jest * does
}

// unwrapped yields the spellings in which rule i, if it is written with a
// runner, holds for the command under any other runner or none.
func (t matcher) unwrapped(i int, guess bool, yield func(spellingMatch)) {
	w := t.commands[i].unwrap(t.s)
	if w == nil {
		return
	}
	if w.whole && t.s.covered {
		return // whoever denies npx jest * may want it started in another way, such as npm test
	}
	t.s.respellings(w.command, guess, func(found spellingMatch) {
		if !w.exceptedBy(t.s.launchers) && !t.allowedWithoutRunner(i, w, t.s) {
			found.text = w.around(found.text, t.s)
			yield(found)
		}
	})
}

// maxRunners is how many runners in a row are taken off a pattern.
const maxRunners = 4

// unwrap returns the pattern without its runners, or nil if it has none or is
// not about s. That takes the programs' entries, so a quick test comes first.
func (p *commandPattern) unwrap(s *spelled) *wrapped {
	if at := strings.IndexByte(p.Pattern, ' '); at < 0 || p.operators || !s.namedIn(p.Pattern[at:]) {
		return nil
	}
	w, known := p.unwrapped.Load().(*wrapped)
	if !known {
		w = newWrapped(p.form())
		p.unwrapped.Store(w)
	}
	return w
}

func newWrapped(pattern string) *wrapped {
	words, _ := split(pattern)
	if len(words) < 2 {
		return nil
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
		return nil
	}
	w := &wrapped{runner: join(words[:at]), program: words[at]}
	name, _, _ := strings.Cut(w.program, "@") // without its version
	script := strings.Contains(name, "/")
	if !script && traits&(program.Runner|program.Remote) == 0 && words[at-1] != "-m" {
		words[at], script = "./"+w.program, true
	} else if !script && name != "" {
		words[at] = name
	}
	w.command = join(words[at:])
	if w.whole = !script && !namesArguments(w.command); w.whole && inv.Traits&program.Runtime != 0 {
		return nil // uv run python is no respelling of python
	}
	return w
}

// namedIn reports whether text may name the program of one of the forms. It is a quick test, and errs towards yes.
func (s *spelled) namedIn(text string) bool {
	for _, inv := range s.forms {
		for _, name := range inv.Names {
			if !strings.Contains(text, name) {
				continue
			}
			if strings.Contains(text, " "+name) || strings.Contains(text, "/"+name) {
				return true
			}
		}
	}
	return s.paths != nil && strings.Contains(text, "/")
}

// around puts w's runner back in front of a spelling, so that later rules can match it.
func (w *wrapped) around(spelling string, s *spelled) string {
	name := strings.TrimRight(w.program, "*")
	pathPrefix := s.paths != nil && strings.Contains(name, "/") && name != w.program
	if pathPrefix || strings.ContainsAny(name, "*?") {
		name = strings.TrimPrefix(s.Args[0], "./")
	}
	_, rest, _ := strings.Cut(spelling, " ")
	return strings.TrimSpace(w.runner + " " + name + " " + rest)
}

// exceptedBy reports whether one of the launchers was allowed by a pattern that
// namesPart out w's command, as uv run --env-file test.env alembic downgrade * does.
func (w *wrapped) exceptedBy(launchers []Command) bool {
	return slices.ContainsFunc(launchers, func(c Command) bool {
		return c.allow != nil && rule.Match("*"+strings.TrimPrefix(w.command, "./"), stem(c.allow.Pattern))
	})
}

// allowedWithoutRunner reports whether an allow names the command as closely as the ask or deny w,
// which is rule strict. Then the user objects only to the runner, as with a deny of python -m
// pytest * beside an allow for pytest *.
func (l *list) allowedWithoutRunner(strict int, w *wrapped, s *spelled) (found bool) {
	for i := range l.commands {
		p := &l.commands[i]
		if p.Action != rule.Allow || p.catchAll {
			continue
		}
		allowed := p.unwrap(s)
		if allowed == nil {
			allowed = &wrapped{command: p.form()}
		}
		shadowed := i < strict && allowed.runner == w.runner
		if !shadowed && rule.Match(w.command, stem(allowed.command)) {
			s.respellings(allowed.command, false, func(spellingMatch) { found = true })
		}
	}
	return found
}
