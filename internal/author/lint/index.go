package lint

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

// An index finds the rules that match a call without trying each. A rule is
// filed under a piece of its literal text, which every such call holds too.
type index struct {
	rules  []rule.Rule
	pieces map[string][]int
}

const maxPiece = 8 // bytes

func newIndex(rules []rule.Rule) *index {
	x := &index{rules, make(map[string][]int, len(rules))}
	for i := range rules {
		text := indexed(rules[i].Permission, "*"+strings.TrimSuffix(strings.TrimSpace(rules[i].Pattern), " *"))
		rarest := ""
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '*' || r == '?' }) {
			for end := min(maxPiece, len(run)); end <= len(run); end++ {
				if piece := run[max(0, end-maxPiece):end]; rarest == "" || len(x.pieces[piece]) <= len(x.pieces[rarest]) {
					rarest = piece
				}
			}
		}
		x.pieces[rarest] = append(x.pieces[rarest], i)
	}
	return x
}

// indexed joins a permission and a pattern or subject. It always holds a literal.
func indexed(permission, subject string) string {
	return strings.ReplaceAll(permission+"\x00"+subject, `\`, "/")
}

// near returns, in order, the rules from the given one on that could match a
// subject or a part of it.
func (x *index) near(permission, subject string, from int) []*rule.Rule {
	var found []int
	text := indexed(permission, subject)
	for start := range len(text) {
		for end := start + 1; end <= min(start+maxPiece, len(text)); end++ {
			found = append(found, x.pieces[text[start:end]]...)
		}
	}
	slices.Sort(found)
	var rules []*rule.Rule
	for _, i := range slices.Compact(found) {
		if i >= from && applies(x.rules[i].Permission, permission) {
			rules = append(rules, &x.rules[i])
		}
	}
	return rules
}

// matching returns, in order, the rules that match a subject, going by the text alone.
func (x *index) matching(permission, subject string) []*rule.Rule {
	misses := func(r *rule.Rule) bool { return !rule.Match(r.Pattern, subject) }
	return slices.DeleteFunc(x.near(permission, subject, 0), misses)
}

// applies reports whether a rule under one name takes part in the checks of
// another. No wildcard reaches the second check that write and patch add.
func applies(name, to string) bool {
	if name == to || to == rule.Write || to == rule.Patch {
		return name == to
	}
	return strings.ContainsAny(name, "*?") && rule.Covered(to, name)
}
