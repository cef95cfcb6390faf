package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// shadower returns a later rule that decides in the i-th's place, if the later
// rules with other actions take in all that it matches.
func (x *index) shadower(i int) *rule.Rule {
	r := &x.rules[i]
	typical := strings.ReplaceAll(strings.ReplaceAll(r.Pattern, "*", "\uE000"), "?", "\uE000")
	var last *rule.Rule
	var others []string
	for _, other := range x.near(r.Permission, typical, i+1) {
		if rule.Match(other.Pattern, typical) {
			last = other
		}
		if other.Action != r.Action {
			others = append(others, other.Pattern)
		}
	}
	if last == nil || last.Action == r.Action {
		return nil
	}
	// A ? leaves the subjects in which a * stands for nothing to other rules,
	// whose text need not be part of this one's.
	if slices.ContainsFunc(others, func(p string) bool { return strings.Contains(p, "?") }) && !rule.Covered(r.Pattern, others...) {
		others = nil
		for _, other := range x.rules[i+1:] {
			if other.Action != r.Action && overlap(r, &other) && applies(other.Permission, r.Permission) {
				others = append(others, other.Pattern)
			}
		}
	}
	if !rule.Covered(r.Pattern, others...) {
		return nil
	}
	return last
}

// checkOrder reports whether the i-th rule ever decides anything.
func (b *block) checkOrder(i int) bool {
	r := &b.Rules[i]
	winner := b.written.shadower(i)
	if winner == nil {
		return true
	}
	form, winnerForm := b.entries[r.Pos].Form, b.entries[winner.Pos].Form
	switch {
	case form == config.FormTools && r.Action == rule.Allow:
		// It only switches the tool on.
	case form != winnerForm:
		b.report(r.Pos, Error, Shadowed, "remove one of the two",
			"%q beats %q, so this never applies: %s %s by line %d", winnerForm, form, sample(r), is(winner.Action), winner.Pos.Line)
	case winner.CatchAll() && (!r.CatchAll() || winner.Permission != r.Permission):
		if b.first(CatchAllLast, winner.Pos) {
			f := b.report(winner.Pos, Error, CatchAllLast, "move it to the top",
				"the last match wins, so this overrides the rules above it: %s %s despite line %d", sample(r), is(winner.Action), r.Pos.Line)
			if first := b.firstUnder(winner); first != nil {
				f.move(first.Pos)
			}
		}
	default:
		f := b.report(r.Pos, Error, Shadowed, fmt.Sprintf("move it below line %d, or remove it", winner.Pos.Line),
			"the last match wins, so this never applies: %s %s by %s on line %d", sample(r), is(winner.Action), show(winner), winner.Pos.Line)
		if b.tightens(i, winner) {
			f.move(winner.Pos)
		}
	}
	return false
}

func (f *Finding) move(past rule.Pos) {
	f.mend = &config.Edit{Op: config.Move, Pos: f.Pos, Past: past}
}

// exception reports whether narrow matches a true part of what broad does.
func exception(narrow, broad *rule.Rule) bool {
	return applies(broad.Permission, narrow.Permission) && rule.Covered(narrow.Pattern, broad.Pattern) &&
		(broad.Permission != narrow.Permission || !rule.Covered(broad.Pattern, narrow.Pattern))
}

// tightens reports whether the i-th rule is plainly meant as an exception to a
// later one, and can move below it without loosening anything.
func (b *block) tightens(i int, winner *rule.Rule) bool {
	r := &b.Rules[i]
	if r.Action >= winner.Action || !exception(r, winner) {
		return false
	}
	if r.Action == rule.Deny {
		return true
	}
	for _, j := range b.overlaps().Near(r.Pattern) {
		between := &b.Rules[j]
		if between == winner {
			break
		}
		if j > i && between.Action == rule.Deny && overlap(r, between) && !exception(between, winner) {
			return false
		}
	}
	return true
}

func overlap(a, b *rule.Rule) bool {
	return rule.Overlap(a.Pattern, b.Pattern) && rule.Overlap(a.Permission, b.Permission)
}

// firstUnder returns the first of the rules that a catch-all overrides, if their
// meaning is plain once it stands above them. Whoever writes the catch-all last
// may also have put a deny before an allow that it overlaps.
func (b *block) firstUnder(catchAll *rule.Rule) *rule.Rule {
	var under []*rule.Rule
	for i := 0; &b.Rules[i] != catchAll; i++ {
		if r := &b.Rules[i]; applies(catchAll.Permission, r.Permission) && b.entries[r.Pos].Form == b.entries[catchAll.Pos].Form {
			if !exception(r, catchAll) {
				return nil
			}
			under = append(under, r)
		}
	}
	overlaps := config.NewOverlaps(under, func(r *rule.Rule) string { return r.Pattern })
	for i, r := range under {
		if slices.ContainsFunc(overlaps.Near(r.Pattern), func(j int) bool {
			later := under[j]
			return j > i && later.Action > r.Action && later.Action > catchAll.Action && overlap(r, later) && !exception(r, later) && !exception(later, r)
		}) {
			return nil
		}
	}
	return under[0]
}

// checkLifts looks for the top-level denies that an agent's catch-all undoes.
func (b *block) checkLifts(r *rule.Rule) {
	if b.Agent == "" || !r.CatchAll() || r.Action == rule.Deny {
		return
	}
	var lifted []*rule.Rule
	for i := range b.top.rules {
		deny := &b.top.rules[i]
		if deny.Action != rule.Deny || deny.CatchAll() || !applies(r.Permission, deny.Permission) || b.final(deny) {
			continue
		}
		subject := example(deny.Pattern)
		if b.last(deny.Permission, subject).Pos == r.Pos && b.top.last(deny.Permission, subject).Action == rule.Deny {
			lifted = append(lifted, deny)
		}
	}
	if len(lifted) == 0 {
		return
	}
	more := ""
	if len(lifted) > 1 {
		more = fmt.Sprintf(" and %d more", len(lifted)-1)
	}
	b.report(r.Pos, Warning, LiftsDeny, "remove it, or repeat the denies after it",
		"an agent's catch-all beats top-level rules: for %s, %s %s despite the deny at %s:%d%s",
		b.Agent, sample(lifted[0]), is(r.Action), b.project.Short(lifted[0].Pos.File), lifted[0].Pos.Line, more)
}

// final reports whether a deny holds whatever follows it.
func (b *block) final(deny *rule.Rule) bool {
	if deny.Permission == rule.Read && secret(deny) != "" {
		return true // the built-in guard stands behind it
	}
	return slices.ContainsFunc(b.cfg.Files, func(f *config.File) bool {
		return f.Path == deny.Pos.File && f.Scope == config.Managed ||
			b.policies[f].last(deny.Permission, example(deny.Pattern)).Action == rule.Deny
	})
}
