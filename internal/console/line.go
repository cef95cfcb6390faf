package console

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// A style is a list of SGR parameters. Styles keep to the terminal's own 16
// colours, so they suit light and dark themes, and what matters also shows
// without colour.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
	accent  style = "1;36"
	warning style = "1;33"
	asking  style = "1;4;33" // the part of a command that asks
	escaped style = "7;35"   // a character that is shown as its escape
	cursor  style = "7"
	tab     style = "1;7;36"
	alarm   style = "1;7;31"
	calm    style = "7;32"
)

func actionStyle(a rule.Action) style {
	return [...]style{rule.Deny: red, rule.Ask: yellow, rule.Allow: green}[a]
}

// A line is styled text for one row. All text enters through add, so a line
// holds nothing that a terminal would act on.
type line []span

type span struct {
	style style
	text  string
}

func say(st style, s string) line { return line{}.add(st, s) }

// add appends s, and marks the characters that it has to escape so that they
// cannot be mistaken for the same text typed out.
func (l line) add(st style, s string) line {
	l = slices.Clip(l)
	if text.Escape(s) == s {
		return append(l, span{st, s})
	}
	start, end := 0, 0
	for char := range strings.SplitSeq(s, "") {
		if shown := text.Escape(char); shown != char {
			l = append(l, span{st, s[start:end]}, span{escaped, shown})
			start = end + len(char)
		}
		end += len(char)
	}
	return append(l, span{st, s[start:]})
}

func (l line) join(more line) line { return slices.Concat(l, more) }

// String returns the line for a terminal.
func (l line) String() string {
	var b strings.Builder
	for _, s := range l {
		if s.style == plain || s.text == "" {
			b.WriteString(s.text)
		} else {
			b.WriteString("\x1b[" + string(s.style) + "m" + s.text + "\x1b[m")
		}
	}
	return b.String()
}

// prefix returns the length and width of as much of s as fits in room cells.
// Terminals disagree on the width of some emoji; taking the larger one means
// that no text is pushed over the edge.
func prefix(s string, room int) (n, width int) {
	for n < len(s) {
		cluster, w := ansi.FirstGraphemeCluster(s[n:], ansi.GraphemeWidth)
		if len(cluster) > 1 {
			w = max(w, ansi.StringWidthWc(cluster))
		}
		if width+w > room {
			break
		}
		n, width = n+len(cluster), width+w
	}
	return n, width
}

// cut splits l after at most room cells, and returns the head's width too. The
// tail is empty if all fits.
func (l line) cut(room int) (head, tail line, width int) {
	for i, s := range l {
		n, w := prefix(s.text, room-width)
		width += w
		if n < len(s.text) {
			return l[:i].join(line{{s.style, s.text[:n]}}), line{{s.style, s.text[n:]}}.join(l[i+1:]), width
		}
	}
	return l, nil, width
}

func (l line) width() int {
	_, _, width := l.cut(1 << 30)
	return width
}

// fit pads l to width, or shortens it with a visible mark.
func (l line) fit(width int) line {
	if width <= 0 {
		return nil
	}
	head, tail, w := l.cut(width)
	if len(tail) > 0 {
		head, _, w = l.cut(width - 1)
		head, w = head.add(faint, "…"), w+1
	}
	return head.join(line{{plain, strings.Repeat(" ", width-w)}})
}

// spread puts left and right at the two ends of width cells.
func spread(left, right line, width int) line {
	if room := width - right.width() - 1; room >= width/3 {
		return left.fit(room).add(plain, " ").join(right)
	}
	return left.fit(width)
}

// wrap breaks l into rows of at most width cells, the first behind first and
// the others behind rest. It breaks after a space where one is near, and drops
// nothing.
func (l line) wrap(first, rest line, width int) []line {
	var rows []line
	row, room := first, width-first.width()
	for _, s := range l {
		for fresh := false; ; fresh = true {
			n, w := prefix(s.text, room)
			if n == len(s.text) {
				row, room = row.join(line{s}), room-w
				break
			}
			if space := strings.LastIndexByte(s.text[:n], ' ') + 1; space > 0 && n-space < width/3 {
				n = space
			}
			if n == 0 && fresh { // wider than a whole row
				_, n = utf8.DecodeRuneInString(s.text)
			}
			rows = append(rows, row.join(line{{s.style, s.text[:n]}}))
			row, room, s.text = rest, width-rest.width(), s.text[n:]
		}
	}
	return append(rows, row)
}

// box frames rows in width by height cells, with labels set into the frame.
func box(title, corner, foot line, rows []line, width, height int, focused bool) []line {
	frame := faint
	if focused {
		frame = cyan
	}
	edge := func(start string, left, right line, end string) line {
		room := width - 4
		if right = padded(right); right.width() > room*2/3 && len(left) > 0 {
			right = nil
		}
		right = right.fit(min(right.width(), room))
		if left = padded(left); left.width()+right.width() > room {
			left = left.fit(room - right.width())
		}
		fill := strings.Repeat("─", max(0, room-left.width()-right.width()))
		return say(frame, start).join(left).add(frame, fill).join(right).add(frame, end)
	}
	out := []line{edge("╭─", title, corner, "─╮")}
	for i := range height - 2 {
		var row line
		if i < len(rows) {
			row = rows[i]
		}
		out = append(out, say(frame, "│ ").join(row.fit(width-4)).add(frame, " │"))
	}
	return append(out, edge("╰─", nil, foot, "─╯"))
}

func padded(l line) line {
	if len(l) == 0 {
		return nil
	}
	return say(plain, " ").join(l).add(plain, " ")
}

// keys lists pairs of a key and what it does.
func keys(pairs ...string) line {
	var l line
	for i := 0; i < len(pairs); i += 2 {
		if i > 0 {
			l = l.add(plain, "   ")
		}
		l = l.add(accent, pairs[i]).add(plain, " "+pairs[i+1])
	}
	return l
}
