package eval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/unknown"
)

// command checks one command. If covered, only a specific rule counts.
func (c *checker) command(command *shell.Command, covered bool) verdict {
	s := c.spell(command, covered)
	guard, sure := commandGuard(command.Invocation)
	judge := func(l *list) verdict {
		v := l.command(s)
		if (covered || s.NeedsNoRule) && !v.specific() {
			v.action, v.silent = rule.Allow, true
		}
		v = l.respelled(s, v)
		if guard != nil && l.guards {
			if v = guard.apply(l, v, func(i int) bool { return l.holds(i, s, s.plain) }); !sure && v.guard() {
				v = v.unsure("the subcommand is known only at run time")
			}
		}
		return v
	}
	v := c.judge(rule.Bash, judge)
	always := ""
	if v.action == rule.Ask {
		if always = s.always(); len(s.Taints) > 0 && v.note == "" {
			v.note = s.Taints[0] + " changes what the command runs"
		}
	}
	r := c.reason(rule.Bash, cmp.Or(s.Shown, v.subject, s.plain), v, always)
	if r.Command = command; !v.silent {
		c.record(r)
	}
	c.noteCommand(s, r, v, judge)
	return v
}

// holds reports whether rule i matches a spelling. An allow must name each
// thing that changes what the command runs.
func (l *list) holds(i int, s *spelled, spelling string) bool {
	p := &l.commands[i]
	return p.match(spelling) && (p.Action != rule.Allow || p.catchAll ||
		!slices.ContainsFunc(s.Taints, func(name string) bool { return !strings.Contains(p.Pattern, name) }))
}

func (l *list) lastFor(s *spelled, spelling string) int {
	return l.Last(func(i int) bool { return l.holds(i, s, spelling) })
}

// command judges the plain spelling, and then lets the rules speak that are
// about another harmless one: git -C * is, and git * is not.
func (l *list) command(s *spelled) verdict {
	best := l.lastFor(s, s.plain)
	objection := verdict{action: rule.Allow}
	for _, spelling := range s.alike {
		i := l.lastFor(s, spelling)
		switch p := &l.commands[i]; {
		case p.match(s.plain), p.Action != rule.Allow && p.overreaches(s):
		case p.Action != rule.Allow:
			if p.Action < objection.action {
				objection = l.verdict(i)
				objection.subject = spelling
			}
		case spelling == s.Written && s.Assigns && p.namesProgram():
			// ls* is not about ls=1 rm x.
		case l.List[best].Action == rule.Allow && !l.catchAll(best):
		case l.catchAll(best) || l.commands[best].match(spelling) || l.excepts(i, best, s.plain):
			best = i
		}
	}
	v := l.verdict(best)
	if objection.action < v.action || objection.action == v.action && objection.rule.Rule != nil && !v.specific() {
		return objection
	}
	return v
}

// respelled tightens v by the specific asks and denies that the command meets
// in another spelling, or could meet once its unknown parts are known.
func (l *list) respelled(s *spelled, v verdict) verdict {
	if v.action == rule.Deny {
		return v
	}
	allowed := slices.IndexFunc(l.List, func(e rule.Entry) bool { return e.Rule == v.rule.Rule })
	object := func(i int, spelling string, sure bool) {
		// The spelling is one that rule i matches, and a later rule may still take it over.
		last := l.Last(func(j int) bool { return j == i || j > i && l.commands[j].match(spelling) })
		if l.catchAll(last) || l.List[last].Action == rule.Allow || l.excepts(allowed, last, spelling) {
			return
		}
		w := l.verdict(last)
		if w.subject = spelling; !sure {
			w.subject = ""
			w = w.unsure(unknownArgument)
		}
		if v.action == w.action && !v.specific() {
			v = w.stricter(v)
		} else {
			v = v.stricter(w)
		}
	}
	vague, initials := unknown.In(s.plain), s.initials()
	for i := range l.commands {
		p := &l.commands[i]
		if p.catchAll || p.Action == rule.Allow {
			continue
		}
		for _, spelling := range s.strict {
			if p.match(spelling) {
				object(i, spelling, true)
			}
		}
		if p.operators || p.initials&initials == 0 {
			continue
		}
		guess := vague && open(p, s)
		meets := func(spelling string, sure bool) { object(i, spelling, sure) }
		// Without options there is nothing to reorder, and the plain spelling has been judged.
		s.respellings(p.form(), p.match(s.plain) && !strings.Contains(p.Pattern, "-"), guess, meets)
		l.unwrapped(i, s, guess, meets)
	}
	if !vague {
		return v
	}
	base := v
	base.action = max(v.action, rule.Ask) // so that a deny that might apply is found behind an ask, too
	must := func(i int) bool { return l.commands[i].match(s.plain) && (!v.silent || l.List[i].Action == rule.Allow) }
	may := func(i int) bool {
		p := &l.commands[i]
		return !p.catchAll && !p.operators && open(p, s) && !l.excepts(allowed, i, s.plain) && unknown.MayMatch(p.form(), s.plain)
	}
	if w := l.might(base, must, may, unknownArgument); w.note == unknownArgument && w.specific() {
		v = v.stricter(w)
	}
	return v
}

const unknownArgument = "an argument is known only at run time"

// open reports whether an unknown part of the command could matter to a
// pattern. One that names no program, such as *--no-verify*, is not about mere
// text, nor about the options of cat and its kin. Nor is one that ends in an
// option, such as git commit *--no-verify*, about a message.
func open(p *commandPattern, s *spelled) bool {
	if _, option, ok := strings.Cut(stem(p.Pattern), "*-"); ok && !strings.ContainsAny(option, "* =") &&
		!s.Opaque && !strings.Contains(s.plain, unknown.Words) {
		return false
	}
	rest := strings.TrimLeft(p.Pattern, "* ")
	return !strings.HasPrefix(p.Pattern, "*") || s.Opaque && (s.Traits&program.Utility == 0 || !strings.HasPrefix(rest, "-"))
}

// excepts reports whether rule allow was written as an exception to rule
// strict, and takes in a spelling of that one. So it is with kubectl -n dev
// delete * after kubectl delete *, and not with kubectl -n dev *. An allow for
// another command counts even before the rule, if it is the narrower: npm test*
// beside npm run *.
func (l *list) excepts(allow, strict int, spelling string) bool {
	if allow < 0 || l.List[allow].Action != rule.Allow || l.catchAll(allow) {
		return false
	}
	words, _ := split(l.commands[allow].form())
	for len(words) > 1 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	all := forms(program.Parse(words))
	if last, open := strings.CutSuffix(words[len(words)-1], "*"); open && last != "" {
		all = append(all, forms(program.Parse(slices.Concat(words[:len(words)-1], []string{last, "*"})))[1:]...)
	}
	pattern := l.commands[strict].form()
	for n, inv := range all {
		if allow < strict && n == 0 || !about(pattern, inv, nil) {
			continue
		}
		excepted, ok := respell(pattern, inv, false)
		if ok && rule.Match(excepted, spelling) && (allow > strict || !rule.Match(excepted, pattern)) {
			return true
		}
	}
	return false
}
