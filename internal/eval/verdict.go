package eval

import (
	"slices"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// A verdict is the answer of the rules to one check.
type verdict struct {
	action rule.Action
	rule   rule.Entry
	note   string

	subject      string // the spelling that the rule matched, if not the usual one
	otherCommand bool   // it spells an equivalent command, such as rm for unlink

	mightDeny   bool // it asks because a deny might apply
	lifted      bool // it asks only because an agent's catch-all lifted a deny
	final       bool // the rule is managed or a policy, and nothing lifts it
	granted     bool // the rule is a grant
	needsNoRule bool // it allows because no rule is needed
}

// noObjection allows without a rule. Any other verdict is at least as strict.
var noObjection = verdict{
	action: rule.Allow, needsNoRule: true, rule: rule.Entry{Rule: &rule.Rule{Pattern: "*", Action: rule.Allow}},
}

func builtInRule(pattern string, action rule.Action) rule.Entry {
	return rule.Entry{Rule: &rule.Rule{Pattern: pattern, Action: action}}
}

// stricter returns the stricter verdict, or v if they are alike. Of two asks,
// the stricter is the one that fewer modes may answer.
func (v verdict) stricter(other verdict) verdict {
	if v.action == rule.Ask && other.action == rule.Ask {
		v.lifted = v.lifted || other.lifted
		other.lifted = v.lifted
	}
	if other.outranks(v) {
		return other
	}
	return v
}

func (v verdict) outranks(other verdict) bool {
	switch {
	case v.action != other.action:
		return v.action < other.action
	case v.mightDeny != other.mightDeny:
		return v.mightDeny
	case v.action == rule.Ask:
		return v.specific() && !other.specific()
	}
	return other.needsNoRule && !v.needsNoRule
}

// asAsk turns a verdict into an ask, because its subject may or may not come about. A deny leaves
// the mark that keeps auto mode from answering.
func (v verdict) asAsk(note string) verdict {
	v.mightDeny, v.action, v.note = v.mightDeny || v.action == rule.Deny, rule.Ask, note
	return v
}

// is reports whether a specific rule, or a guard, gives this action.
func (v verdict) is(action rule.Action) bool { return v.action == action && v.specific() }

// specific reports whether a rule of the user's, or a guard, singles the subject out.
func (v verdict) specific() bool { return !v.rule.CatchAll() }

// byGuard reports whether the verdict is that of a built-in guard.
func (v verdict) byGuard() bool { return v.specific() && v.rule.Pos.File == "" && !v.granted }

// forbids reports whether the verdict is a deny, or an ask by a specific rule.
func (v verdict) forbids() bool {
	return v.action == rule.Deny || v.is(rule.Ask)
}

// A list is a rule.List with each pattern prepared for its kind of subject.
type list struct {
	rule.List
	paths    []*subject.PathPattern // nil for a catch-all
	commands []commandPattern
	guards   bool // the built-in guards hold unless its rules name what they guard
}

func (p *Policy) prepare(permission string, rules rule.List) *list {
	l := &list{List: rules}
	switch {
	case permission == rule.Bash:
		l.commands = make([]commandPattern, len(rules))
		for i, r := range rules {
			l.commands[i] = newCommandPattern(r.Rule, p.Project)
		}
	case aboutPaths(permission):
		l.paths = make([]*subject.PathPattern, len(rules))
		for i, r := range rules {
			if !r.CatchAll() {
				l.paths[i] = p.Project.Pattern(r.Pattern, r.Action != rule.Allow)
			}
		}
	}
	return l
}

// aboutPaths reports whether the subjects of a permission are paths.
func aboutPaths(permission string) bool {
	switch permission {
	case rule.Read, rule.Edit, rule.Write, rule.Patch, rule.ExternalDirectory, rule.Listing:
		return true
	}
	return false
}

func (l *list) verdict(i int) verdict { return verdict{action: l.List[i].Action, rule: l.List[i]} }

// index returns the place of a verdict's rule in the list.
func (l *list) index(v verdict) int {
	return max(0, slices.IndexFunc(l.List, func(e rule.Entry) bool { return e.Rule == v.rule.Rule }))
}

func (l *list) catchAll(i int) bool { return l.List[i].CatchAll() }

func (l *list) allowsAll(i int) bool { return l.catchAll(i) && l.List[i].Action == rule.Allow }

// restrictive reports whether rule i is a specific ask or deny.
func (l *list) restrictive(i int) bool { return l.List[i].Action != rule.Allow && !l.catchAll(i) }

// askIfStricterMayMatch makes v an ask if a stricter rule could be the last to match. must says
// which rules surely match, and may which could.
func (l *list) askIfStricterMayMatch(v verdict, must, may func(int) bool, note string) verdict {
	for _, action := range []rule.Action{rule.Deny, rule.Ask} {
		if v.action <= action {
			break
		}
		mayGive := func(i int) bool { return l.List[i].Action == action && may(i) }
		i := l.Last(func(i int) bool { return must(i) || mayGive(i) })
		if l.List[i].Action == action {
			return l.verdict(i).asAsk(note)
		}
	}
	return v
}
