package secret

import (
	"bytes"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/mask"
)

// lookBehind is how far before a short value its name may begin.
const lookBehind = 128

// findShort returns, in order, the short values that stand beside their name in
// text from an offset on. Unless the text is complete, that takes in one which
// has only begun.
func (s *Set) findShort(text []byte, from int, complete bool) (matches []match) {
	for _, v := range s.short {
		value := []byte(v.text)
		try := func(start int) {
			end := start + len(value)
			preceded, followed := start > 0 && isAlnum(text[start-1]), end < len(text) && isAlnum(text[end])
			if !preceded && !followed && introduces(string(text[max(0, start-lookBehind):start]), v) {
				matches = append(matches, match{start, end, v.Name})
			}
		}
		for at := from; ; at++ {
			i := bytes.Index(text[at:], value)
			if i < 0 {
				break
			}
			at += i
			try(at)
		}
		for at := max(from, len(text)-len(value)+1); at < len(text) && !complete; at++ {
			if bytes.HasPrefix(value, text[at:]) {
				try(at)
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int {
		if a.start == b.start {
			return b.end - a.end
		}
		return a.start - b.start
	})
	return matches
}

// introduces reports whether a value that follows the text is named by it: by
// its own name, by another that says "secret", or by a URL's user.
func introduces(before string, v Value) bool {
	if _, user, ok := strings.Cut(before[strings.LastIndexAny(before, " \n\"'")+1:], "://"); ok {
		if strings.IndexAny(user, ":/@") == len(user)-1 && strings.HasSuffix(user, ":") {
			return true
		}
	}
	const punctuation = " \t\r\n\"'`\\=:>,|[]()"
	before = strings.TrimRight(before, punctuation)
	if rest, ok := strings.CutSuffix(strings.TrimRight(before, "0123456789"), "string("); ok { // PHP's var_dump
		before = strings.TrimRight(rest, punctuation)
	}
	name := before[strings.LastIndexFunc(before, func(r rune) bool { return !inMaskName(r) })+1:]
	return strings.HasSuffix(strings.ToLower(name), strings.ToLower(v.Name)) || mask.HintOf(name) == mask.Secret
}
