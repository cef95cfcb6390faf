package config

import (
	"slices"
	"strings"
)

// A jsonPiece is the text of a member or item, cut where a move changes it.
type jsonPiece struct {
	gap, space  string // what leads up to its comments
	text, after string // before and after its comma
	endsLine    bool   // it ends in a comment
}

// pieces cuts up what lies between the brackets, and returns its extent.
func (n *jsonNode) pieces() (pieces []jsonPiece, all span) {
	t := n.t
	all.start, _ = t.lineEnd(int(n.start) + 1)
	all.end = all.start
	for _, s := range n.spans() {
		gap := t.gapEnd(all.end, s.start)
		text := s.start - len(strings.TrimLeft(t.text[gap:s.start], jsonSpace))
		p := jsonPiece{gap: t.text[all.end:gap], space: t.text[gap:text], text: t.text[text:s.end]}
		if comma := t.comma(s.end); comma >= 0 {
			p.text, s.end = t.text[text:comma], comma+1
		}
		all.end, _ = t.lineEnd(s.end)
		p.after = t.text[s.end:all.end]
		p.endsLine = strings.TrimSpace(p.after) != ""
		pieces = append(pieces, p)
	}
	return pieces, all
}

// gapEnd returns the end of the last blank line between two offsets, or from.
func (t *jsonText) gapEnd(from, to int) int {
	end, blank := from, false
	for i := from; i < to; i += max(1, commentLen(t.src[i:])) {
		if c := t.src[i]; c == '\n' && blank {
			end = len(strings.TrimSuffix(t.text[:i], "\r"))
		} else if c == '\n' || c == '/' {
			blank = c == '\n'
		}
	}
	return end
}

func (n *jsonNode) reordered(order []piece) (splice, error) {
	t := n.t
	pieces, all := n.pieces()
	spans := n.spans()
	commas := len(pieces)
	if t.comma(spans[commas-1].end) < 0 {
		commas--
	}
	// What follows the bracket stays there.
	first := order[slices.IndexFunc(order, func(p piece) bool { return !p.gap })].index
	if pieces[first].text[0] != '/' {
		pieces[0].space, pieces[first].space = pieces[first].space, pieces[0].space
	}
	var b strings.Builder
	endsLine := false
	write := func(s string) {
		if rest := strings.TrimLeft(s, " \t"); endsLine && rest != "" && rest[0] != '\r' && rest[0] != '\n' {
			s = lineEnding(t.src) + indentAt(t.src, spans[0].start) + rest
		}
		b.WriteString(s)
		endsLine = endsLine && s == ""
	}
	left := len(pieces)
	for _, at := range order {
		switch p := pieces[at.index]; {
		case !at.gap:
			write(p.space + p.text)
			if left, commas = left-1, commas-1; commas >= 0 {
				b.WriteByte(',')
			}
			b.WriteString(p.after)
			endsLine = p.endsLine
		case left > 0:
			write(p.gap)
		case strings.TrimSpace(p.gap) != "": // at the end, only comments are worth keeping
			write(strings.TrimRight(p.gap, jsonSpace))
			endsLine = true
		}
	}
	write(t.text[all.end:n.end])
	return splice{all.start, int(n.end), b.String()}, nil
}
