package rule

import (
	"strings"
	"unicode/utf8"

	"github.com/leitplanke/planke/internal/unknown"
)

// Match reports whether pattern matches all of subject. A * matches any run of
// characters and a ? exactly one; a pattern that ends in " *" also matches
// without that tail. As in OpenCode, a backslash equals a slash. Only a *
// matches an unknown part of the subject.
//
// It takes at most len(pattern) × len(subject) steps.
func Match(pattern, subject string) bool {
	if pattern != "" && subject != "" && pattern[0] > '?' && !same(pattern[0], subject[0]) {
		return false // as most do, among many rules
	}
	if match(pattern, subject) {
		return true
	}
	head, ok := strings.CutSuffix(pattern, " *")
	return ok && match(head, subject)
}

func match(pattern, subject string) bool {
	p, s := 0, 0
	star, resume := -1, 0 // where to try again, with the last * one character longer
	for s < len(subject) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			if p++; p == len(pattern) {
				return true
			}
			star, resume = p, s
		case p < len(pattern) && pattern[p] == '?' && subject[s] < unknown.File[0]:
			p, s = p+1, s+width(subject[s:])
		case p < len(pattern) && same(pattern[p], subject[s]):
			p, s = p+1, s+1
		case star >= 0:
			resume += width(subject[resume:])
			p, s = star, resume
		default:
			return false
		}
	}
	return strings.TrimLeft(pattern[p:], "*") == ""
}

func same(a, b byte) bool {
	slashes := isSlash(a) && isSlash(b)
	return a == b || slashes
}

func isSlash(c byte) bool { return c == '/' || c == '\\' }

func width(s string) int {
	if s[0] < utf8.RuneSelf {
		return 1
	}
	_, n := utf8.DecodeRuneInString(s)
	return n
}
