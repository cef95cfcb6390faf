package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// shadower returns a later rule that matches in the i-th's place, if the later rules
// with other actions take in all that it matches. That is a question about the
// patterns, and not about any one call.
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
	if strings.Contains(strings.Join(others, ""), "?") && !rule.Covered(r.Pattern, others...) {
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
	winner := b.index(b.File).shadower(i)
	if winner == nil {
		return true
	}
	form, winnerForm := b.entries[r.Pos].Form, b.entries[winner.Pos].Form
	sameCatchAll := r.CatchAll() && winner.Permission == r.Permission
	switch {
	case form == config.FormTools && r.Action == rule.Allow:
		// It only switches the tool on.
	case form != winnerForm:
		b.report(r.Pos, Error, Shadowed, "remove one of the two",
			"%q beats %q, so this never applies: %s by line %d", winnerForm, form, b.overridden(r, winner), winner.Pos.Line)
	case winner.CatchAll() && !sameCatchAll:
		if b.first(CatchAllLast, winner.Pos) {
			f := b.report(winner.Pos, Error, CatchAllLast, "move it to the top",
				"the last match wins, so this overrides the rules above it: %s despite line %d",
				b.overridden(r, winner), r.Pos.Line)
			if first := b.firstUnder(winner); first != nil {
				f.move(first.Pos)
			}
		}
	default:
		f := b.report(r.Pos, Error, Shadowed, fmt.Sprintf("move it below line %d, or remove it", winner.Pos.Line),
			"the last match wins, so this never applies: %s by %s on line %d",
			b.overridden(r, winner), show(winner), winner.Pos.Line)
		if b.tightens(i, winner) {
			f.move(winner.Pos)
		}
	}
	return false
}

// overridden says what becomes of a call that a rule is about, now that a later one
// wins. A guard or another spelling may give it another answer in planke.
func (b *block) overridden(r, winner *rule.Rule) string {
	said := sample(r) + " " + is(winner.Action)
	if b.all.check(example(r.Permission), example(r.Pattern)).Action != winner.Action {
		return "going by the patterns alone, " + said
	}
	return said
}

func (f *Finding) move(past rule.Pos) {
	f.mend = &config.Edit{Op: config.Move, Pos: f.Pos, Past: past}
}

// exception reports whether narrow matches a true part of what broad does.
func exception(narrow, broad *rule.Rule) bool {
	within := func(a, b *rule.Rule) bool {
		return applies(b.Permission, a.Permission) && rule.Covered(a.Pattern, b.Pattern)
	}
	return within(narrow, broad) && !within(broad, narrow)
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
		r := &b.Rules[i]
		if applies(catchAll.Permission, r.Permission) && b.entries[r.Pos].Form == b.entries[catchAll.Pos].Form {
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
			loosens := j > i && later.Action > r.Action && later.Action > catchAll.Action
			return loosens && overlap(r, later) && !exception(r, later) && !exception(later, r)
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
	for _, f := range b.cfg.Files {
		for i := range f.Rules {
			deny := &f.Rules[i]
			if deny.Action != rule.Deny || deny.CatchAll() || !applies(r.Permission, deny.Permission) {
				continue
			}
			permission, subject := example(deny.Permission), example(deny.Pattern)
			if b.all.decides(r, permission, subject) && b.top.check(permission, subject).Action == rule.Deny {
				lifted = append(lifted, deny)
			}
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
