package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxBracePairs keeps the parser of braces, which is not linear, to short input.
const maxBracePairs = 1000

// braces returns the words that {a,b} and {1..9} make of one.
func (a *analyzer) braces(word *syntax.Word) []*syntax.Word {
	pairs := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			pairs += strings.Count(lit.Value, "{")
		}
	}
	if pairs > maxBracePairs {
		a.tooManyBraces()
	}
	split := *word // SplitBraces changes its word, and loops come back to this one
	if pairs == 0 || !syntax.SplitBraces(&split) {
		return []*syntax.Word{word}
	}
	var words []*syntax.Word
	for _, parts := range a.combine(split.Parts) {
		words = append(words, &syntax.Word{Parts: parts})
	}
	return words
}

func (a *analyzer) tooManyBraces() {
	a.giveUp("braces expand to more words than the limit of %d", MaxBraces)
}

func (a *analyzer) combine(parts []syntax.WordPart) [][]syntax.WordPart {
	all := [][]syntax.WordPart{nil}
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		if brace, ok := part.(*syntax.BraceExp); ok && brace.Sequence {
			choices = a.sequence(brace.Elems)
		} else if ok {
			choices = nil
			for _, elem := range brace.Elems {
				if choices = append(choices, a.combine(elem.Parts)...); len(choices) > MaxBraces {
					a.tooManyBraces()
				}
			}
		}
		if len(all)*len(choices) > MaxBraces {
			a.tooManyBraces()
		}
		var next [][]syntax.WordPart
		for _, head := range all {
			for _, choice := range choices {
				a.spend(16 * len(head))
				next = append(next, concat(head, choice))
			}
		}
		all = next
	}
	return all
}

// concat joins two runs of parts, and the plain text where they meet, so that ~{,/x} has its ~.
func concat(head, tail []syntax.WordPart) []syntax.WordPart {
	if len(head) > 0 && len(tail) > 0 {
		x, ok := head[len(head)-1].(*syntax.Lit)
		if y, also := tail[0].(*syntax.Lit); ok && also {
			return slices.Concat(head[:len(head)-1], []syntax.WordPart{&syntax.Lit{Value: x.Value + y.Value}}, tail[1:])
		}
	}
	return slices.Concat(head, tail)
}

func padded(number string) bool { return len(number) > 1 && number[0] == '0' }

// sequence returns the words of {1..9} or {a..z}.
func (a *analyzer) sequence(bounds []*syntax.Word) (choices [][]syntax.WordPart) {
	first, last := bounds[0].Lit(), bounds[1].Lit()
	from, notNumber := strconv.Atoi(first)
	to, _ := strconv.Atoi(last)
	format := "%d"
	switch {
	case notNumber != nil:
		from, to, format = int(first[0]), int(last[0]), "%c"
	case padded(first) || padded(last):
		format = "%0" + strconv.Itoa(max(len(first), len(last))) + "d"
	}
	step := 1
	if len(bounds) > 2 {
		n, _ := strconv.Atoi(bounds[2].Lit())
		step = max(n, -n, 1)
	}
	count := uint(max(from, to)-min(from, to)) / uint(step)
	if count >= MaxBraces {
		a.tooManyBraces()
	}
	if to < from {
		step = -step
	}
	for i := range int(count) + 1 {
		choices = append(choices, []syntax.WordPart{&syntax.Lit{Value: fmt.Sprintf(format, from+i*step)}})
	}
	return choices
}
