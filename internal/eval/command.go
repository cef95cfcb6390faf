package eval

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/unknown"
)

// A matcher matches one command against one list of bash rules.
type matcher struct {
	*list
	s *spelled

	// launchers are the allows in the list that name both a launcher and the command.
	launchers []launcherAllow
}

// permit returns what the list says of a command. The last matching rule wins,
// unless a specific ask or deny holds for the command in another spelling, or
// could hold once its unknown parts are known.
func (l *list) permit(s *spelled) verdict {
	t := matcher{list: l, s: s, launchers: l.launcherAllows(s)}
	v := t.lastMatch()
	if !v.specific() && t.needsNoAllow() {
		v.action, v.needsNoRule = rule.Allow, true
	}
	if v.action == rule.Deny {
		return v
	}
	winner := l.index(v)
	for i := range l.commands {
		if t.restricts(i) {
			t.respellings(i, func(found spellingMatch) { v = v.stricter(t.objection(i, winner, found)) })
		}
	}
	if unknown.In(s.plain) {
		v = t.withUnknowns(v, winner)
	}
	return v
}

// restricts reports whether rule i is a specific ask or deny that no later allow for a launcher
// overrules.
func (t matcher) restricts(i int) bool {
	return !t.catchAll(i) && t.List[i].Action != rule.Allow && !t.overruled(i)
}

// matches reports whether rule i matches a spelling. An allow must also name
// each thing that changes what the command runs.
func (t matcher) matches(i int, spelling string) bool {
	p := &t.commands[i]
	switch {
	case p.catchAll:
		return true
	case !p.match(spelling):
		return false
	case p.Action != rule.Allow:
		return !t.overruled(i)
	}
	return !slices.ContainsFunc(t.s.Taints, func(name string) bool { return !strings.Contains(p.Pattern, name) })
}

func (t matcher) last(spelling string) int {
	return t.Last(func(i int) bool { return t.matches(i, spelling) })
}

// lastMatch returns the verdict of the last rule that matches the plain spelling. A rule that
// matches only another harmless spelling counts too: for git -C src status, that is git -C * and
// not git *.
func (t matcher) lastMatch() verdict {
	winner := t.last(t.s.plain)
	objection := noObjection
	for _, spelling := range t.s.alike {
		i := t.last(spelling)
		switch p := &t.commands[i]; {
		case p.match(t.s.plain):
			// It was counted with the plain spelling.
		case p.Action == rule.Allow:
			if t.allowWins(i, winner, spelling) {
				winner = i
			}
		case p.Action < objection.action && !p.matchesOnlyDiscardedOutput(t.s):
			objection = t.verdict(i)
			objection.subject = spelling
		}
	}
	return t.verdict(winner).stricter(objection)
}

// allowWins reports whether an allow that matches another harmless spelling wins
// over the rule that matches the plain one.
func (t matcher) allowWins(allow, winner int, spelling string) bool {
	switch {
	case spelling == t.s.Written && t.s.Assigns && t.commands[allow].namesProgram():
		return false // ls* is not about ls=1 rm x
	case t.catchAll(winner):
		return true
	case t.List[winner].Action == rule.Allow:
		return false
	}
	return t.commands[winner].match(spelling) || t.isException(allow, winner, t.s.plain)
}

// objection returns the verdict of the ask or deny i on a spelling that it matches. There is none
// if a later allow matches that spelling too, or if the winner was written as an exception to the
// rule.
func (t matcher) objection(i, winner int, found spellingMatch) verdict {
	trimmed := strings.Join(trimDotSlashes(strings.Split(found.text, " ")), " ")
	matches := func(j int) bool { return t.commands[j].match(found.text) || t.commands[j].match(trimmed) }
	later := func(j int) bool { return j > i && matches(j) }
	last := t.Last(func(j int) bool { return j == i || later(j) })
	if !t.restricts(last) || t.isException(winner, last, found.text) {
		return noObjection
	}
	v := t.verdict(last)
	if found.guessed {
		return v.asAsk(unknownArgument)
	}
	v.subject, v.otherCommand = found.text, found.otherCommand
	return v
}

const unknownArgument = "an argument is known only at run time"

// withUnknowns makes v an ask if a stricter rule could match once the unknown
// parts of the command are known.
func (t matcher) withUnknowns(v verdict, winner int) verdict {
	must := func(i int) bool {
		if v.needsNoRule && t.List[i].Action != rule.Allow {
			return false
		}
		return t.commands[i].match(t.s.plain)
	}
	may := func(i int) bool {
		p := &t.commands[i]
		return t.restricts(i) && !p.operators && p.unknownsMatter(t.s) &&
			!t.isException(winner, i, t.s.plain) && unknown.MayMatch(p.form(), t.s.plain)
	}
	base := v
	base.action = max(v.action, rule.Ask) // so that a deny that might apply is found behind an ask, too
	if w := t.askIfStricterMayMatch(base, must, may, unknownArgument); w.note == unknownArgument && w.specific() {
		return v.stricter(w)
	}
	return v
}
