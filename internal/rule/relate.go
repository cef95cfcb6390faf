package rule

import (
	"slices"
	"strings"
)

// Unnamed is a character that no pattern names, so that only a wildcard matches it.
const Unnamed = "\uE000"

// alternatives returns the plain wildcard patterns that a pattern stands for.
func alternatives(pattern string) []string {
	if head, ok := strings.CutSuffix(pattern, " *"); ok {
		return []string{pattern, head}
	}
	return []string{pattern}
}

// Covered reports whether every subject that matches pattern also matches one
// of the others. It is exact, except that it says no where the others hold so
// many ? that more than 4096 subjects would have to be tried.
func Covered(pattern string, others ...string) bool {
	// The subjects that are hardest to match have, for each wildcard, characters
	// that no pattern names. Their number matters only as far as a ? can count.
	counted := 0
	for _, other := range others {
		counted = max(counted, strings.Count(other, "?"))
	}
	budget := 4096
	var try func(done, rest string) bool
	try = func(done, rest string) bool {
		head, tail, star := strings.Cut(rest, "*")
		if done += head; !star {
			budget--
			return budget >= 0 && slices.ContainsFunc(others, func(other string) bool { return Match(other, done) })
		}
		tail = strings.TrimLeft(tail, "*")
		if counted == 0 {
			return try(done+Unnamed, tail)
		}
		for n := counted + 1; n >= 0; n-- {
			if !try(done+strings.Repeat(Unnamed, n), tail) {
				return false
			}
		}
		return true
	}
	for _, p := range alternatives(pattern) {
		if !try("", strings.ReplaceAll(p, "?", Unnamed)) {
			return false
		}
	}
	return true
}

// Overlap reports whether some subject matches both patterns.
func Overlap(a, b string) bool {
	// Among many patterns, most part ways before their first wildcard.
	for i := 0; i < min(len(a), len(b)) && a[i] != '*' && a[i] != '?' && b[i] != '*' && b[i] != '?'; i++ {
		if !same(a[i], b[i]) {
			if a[i:] != " *" && b[i:] != " *" {
				return false
			}
			break
		}
	}
	for _, x := range alternatives(a) {
		for _, y := range alternatives(b) {
			if overlap([]rune(strings.ReplaceAll(x, `\`, "/")), []rune(strings.ReplaceAll(y, `\`, "/"))) {
				return true
			}
		}
	}
	return false
}

// overlap fills in, row by row, whether a[i:] and b[j:] share a subject.
func overlap(a, b []rune) bool {
	row, below := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		row, below = below, row
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == '*', moreB && b[j] == '*':
				withoutA, withoutB := moreA && below[j], moreB && row[j+1]
				row[j] = withoutA || withoutB
			case moreA && moreB:
				agree := a[i] == b[j] || a[i] == '?' || b[j] == '?'
				row[j] = agree && below[j+1]
			default:
				row[j] = !moreA && !moreB
			}
		}
	}
	return row[0]
}
