package config

import (
	"cmp"
	"slices"

	"github.com/leitplanke/planke/internal/rule"
)

// A section is the rules of one map or list, as written.
type section struct {
	rules []rule.Rule
	*Overlaps
}

func newSection(rules []rule.Rule) section { return section{rules, RuleOverlaps(rules)} }

// place returns the index at which a rule goes, or -1 if it must not or need not.
func (s section) place(r rule.Rule) (int, error) {
	at := 0
	for _, i := range slices.Backward(s.Near(r.Pattern)) {
		if other := &s.rules[i]; rule.Match(other.Permission, r.Permission) && rule.Covered(r.Pattern, other.Pattern) {
			if other.Pattern == r.Pattern && other.Action == r.Action && other.Permission == r.Permission {
				return -1, nil
			}
			if lifts(r, other) {
				return -1, lifted(other, r)
			}
			at = i + 1
			break
		}
	}
	for catchAll := r.CatchAll(); at < len(s.rules) && !catchAll; at++ {
		other := &s.rules[at]
		staysBelow := other.Action < r.Action || rule.Overlap(r.Pattern, other.Pattern)
		if other.Action != r.Action && rule.Match(other.Permission, r.Permission) && staysBelow {
			break
		}
	}
	return at, nil
}

// A ruleWriter returns a rule's member or item, or false if it needs an edit of its own.
type ruleWriter func(rule.Rule) (Pair, bool)

// insertRules adds the first rule to a section, and those after it that differ
// in their specific pattern alone, whose order among themselves does not matter.
func (d *Document) insertRules(n node, s section, rules []rule.Rule, note string, write ruleWriter) (errs []error) {
	first, seen := rules[0], map[string]bool{}
	var places []int
	added := map[int]Map{}
	for i, r := range rules {
		p, plain := write(r)
		alike := r.Permission == first.Permission && r.Action == first.Action && !r.CatchAll() && !first.CatchAll()
		if joins := alike && plain && !expands(r); i > 0 && !joins {
			break
		}
		at, err := s.place(r)
		if errs = append(errs, err); at < 0 || seen[r.Pattern] {
			continue
		}
		if added[at] == nil {
			places = append(places, at)
		}
		added[at], seen[r.Pattern] = append(added[at], p), true
	}
	var splices []splice
	var failed error
	for _, at := range places {
		s, err := d.editor(n).inserted(at, added[at], note)
		splices, failed, note = append(splices, s), cmp.Or(failed, err), ""
	}
	if failed == nil {
		failed = d.editAll(splices)
	}
	for i := range errs {
		errs[i] = cmp.Or(errs[i], failed)
	}
	return errs
}
