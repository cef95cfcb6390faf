package config

import (
	"slices"
	"sort"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

// Overlaps finds the patterns that could share a subject with another, without
// trying each. Of two that do, one's text before its first wildcard begins the
// other's.
type Overlaps struct {
	heads  []string
	sorted []int // by head
}

// NewOverlaps takes the patterns of some items.
func NewOverlaps[T any](items []T, pattern func(T) string) *Overlaps {
	o := &Overlaps{}
	for i, item := range items {
		o.heads, o.sorted = append(o.heads, head(pattern(item))), append(o.sorted, i)
	}
	slices.SortFunc(o.sorted, func(a, b int) int { return strings.Compare(o.heads[a], o.heads[b]) })
	return o
}

// RuleOverlaps takes the patterns of rules.
func RuleOverlaps(rules []rule.Rule) *Overlaps {
	return NewOverlaps(rules, func(r rule.Rule) string { return r.Pattern })
}

func head(pattern string) string {
	pattern = strings.TrimSuffix(pattern, " *")
	return strings.ReplaceAll(pattern[:strings.IndexAny(pattern+"*", "*?")], `\`, "/")
}

// Near returns, in order, the indexes of all items that overlap a pattern, and
// of some that do not.
func (o *Overlaps) Near(pattern string) (found []int) {
	whole, rest := head(pattern), o.sorted
	for n := range len(whole) + 1 {
		rest = rest[sort.Search(len(rest), func(i int) bool { return o.heads[rest[i]] >= whole[:n] }):]
		for ; len(rest) > 0; rest = rest[1:] {
			longer := n == len(whole) && strings.HasPrefix(o.heads[rest[0]], whole)
			if o.heads[rest[0]] != whole[:n] && !longer {
				break
			}
			found = append(found, rest[0])
		}
	}
	slices.Sort(found)
	return found
}
