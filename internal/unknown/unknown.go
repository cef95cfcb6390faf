// Package unknown marks the parts of a text that are known only at run time.
//
// A mark is one byte that UTF-8 never uses, so a partly known word is still a
// string, and survives being joined, cut and quoted.
package unknown

import (
	"strings"
	"unicode/utf8"
)

// The marks.
const (
	File   = "\xfc" // the path of a file below a folder, as find prints it, or a name like it
	Number = "\xfd" // digits
	Words  = "\xfe" // any number of words, as an unquoted $X gives
	Text   = "\xff" // any text within one word, as "$X" gives
)

// Index returns the offset of the first mark in s, or -1.
func Index(s string) int {
	for i := range len(s) {
		if s[i] >= File[0] {
			return i
		}
	}
	return -1
}

// In reports whether s holds a mark.
func In(s string) bool { return Index(s) >= 0 }

// Arbitrary reports whether s holds a mark for more than digits.
func Arbitrary(s string) bool {
	return strings.Contains(s, Text) || strings.Contains(s, Words) || strings.Contains(s, File)
}

// Leads reports whether s could begin with anything, such as a dash or a slash.
func Leads(s string) bool { return s != "" && s[0] >= Words[0] }

// Show returns s with an ellipsis for each run of marks.
func Show(s string) string {
	if !In(s) {
		return s
	}
	var shown []byte
	for i := range len(s) {
		if s[i] < File[0] {
			shown = append(shown, s[i])
		} else if i == 0 || s[i-1] < File[0] {
			shown = append(shown, "…"...)
		}
	}
	return string(shown)
}

// MayMatch reports whether some value of the marks in s makes s match pattern,
// a pattern of * and ? whose tail " *" is optional.
//
// It takes len(pattern) × len(s) steps.
func MayMatch(pattern, s string) bool {
	// at[p] says that the part of s seen so far can match pattern[:p].
	at := make([]bool, len(pattern)+1)
	at[0] = true
	for i := 0; ; i++ {
		for p := range len(pattern) {
			if at[p] && pattern[p] == '*' {
				at[p+1] = true
			}
		}
		if i == len(s) {
			break
		}
		if !advance(at, pattern, s[i]) {
			return false
		}
	}
	withoutTail := strings.HasSuffix(pattern, " *") && at[len(pattern)-2]
	return at[len(pattern)] || withoutTail
}

// advance moves at past one byte of the subject, and reports whether a match
// is still possible.
func advance(at []bool, pattern string, c byte) (alive bool) {
	if c >= File[0] {
		for p := range len(pattern) {
			if at[p] && covers(c, pattern, p) {
				at[p+1] = true
			}
		}
		return true
	}
	for p := len(pattern); p >= 0; p-- {
		atStar := p < len(pattern) && pattern[p] == '*'
		afterAny := p > 0 && pattern[p-1] == '?'
		afterSame := p > 0 && pattern[p-1] == c
		inCharacter := afterAny && !utf8.RuneStart(c)
		stays, moves := at[p] && (atStar || inCharacter), (afterAny || afterSame) && at[p-1]
		at[p] = stays || moves
		alive = alive || at[p]
	}
	return alive
}

// beginsOption reports whether a pattern has the dash of an option at p, as in rm -f and in *--force.
func beginsOption(pattern string, p int) bool {
	return p > 0 && (strings.HasPrefix(pattern[p-1:], " -") || strings.HasPrefix(pattern[p-1:], "*--"))
}

// covers reports whether a mark can stand for the character of a pattern at p.
func covers(mark byte, pattern string, p int) bool {
	switch mark {
	case Number[0]:
		return strings.IndexByte("0123456789*?", pattern[p]) >= 0
	case Text[0]:
		return pattern[p] != ' '
	case File[0]:
		return pattern[p] != ' ' && !beginsOption(pattern, p)
	}
	return true
}
