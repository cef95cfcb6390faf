package config

import (
	"bytes"
	"strings"
)

// These edits splice the text, so that its comments and layout stay.

type span struct{ start, end int }

func (n *jsonNode) span() span { return span{int(n.start), int(n.end)} }

// spans returns the extent of each member or item.
func (n *jsonNode) spans() (spans []span) {
	isValue := false
	for part := range n.parts {
		if isValue {
			spans[len(spans)-1].end = int(part.end)
		} else {
			spans = append(spans, part.span())
		}
		isValue = !isValue && n.kind() == kindMap
	}
	return spans
}

func (n *jsonNode) standard() []byte { return n.t.plain[n.start:n.end] }

// comma returns the offset of the comma that follows a value, or -1.
func (t *jsonText) comma(end int) int {
	for i := end; i < len(t.src); i += max(1, commentLen(t.src[i:])) {
		if t.src[i] == ',' {
			return i
		} else if strings.IndexByte(jsonSpace, t.plain[i]) < 0 {
			break
		}
	}
	return -1
}

// lineEnd returns where the line ends, if only comments lie between.
func (t *jsonText) lineEnd(from int) (int, bool) {
	for i := from; i < len(t.src); {
		switch n := commentLen(t.src[i:]); {
		case n > 0:
			i += n
		case t.src[i] == ' ', t.src[i] == '\t':
			i++
		case t.src[i] == '\r', t.src[i] == '\n':
			return i, true
		default:
			return from, false
		}
	}
	return from, false
}

// unit returns one level of the file's indent.
func (t *jsonText) unit() string {
	if spans := t.nodes[0].spans(); len(spans) > 0 {
		if indent := indentAt(t.src, spans[0].start); indent != "" {
			return indent
		}
	}
	return "  "
}

// render writes a value over several lines at an indent, or on one line.
func (t *jsonText) render(value any, indent string, lines bool) (string, error) {
	if lines {
		s, err := encode(value, indent, t.unit())
		return strings.ReplaceAll(s, "\n", lineEnding(t.src)), err
	}
	s, err := encode(value, "\r", "") // a raw line break occurs only between tokens
	return strings.NewReplacer(",\n\r", ", ", "\n\r", "").Replace(s), err
}

func (n *jsonNode) replaced(value any) ([]byte, error) {
	t, start := n.t, min(int(n.start), len(n.t.src))
	indent := indentAt(t.src, start)
	line := t.plain[t.lines[n.pos().Line-1]:start]
	s, err := t.render(value, indent, !bytes.ContainsAny(line, "{["))
	return splice(t.src, start, min(int(n.end), len(t.src)), s), err
}

func (n *jsonNode) inserted(i int, key string, value any, c comment) ([]byte, error) {
	t, spans, nl := n.t, n.spans(), lineEnding(n.t.src)
	if int(n.start) >= len(t.src) { // a file without a value
		text := bytes.Clone(t.src)
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = append(text, nl...)
		}
		root, err := parseJSON(t.path, append(text, "{}"+nl...))
		if err != nil {
			return nil, err
		}
		return root.inserted(i, key, value, c)
	}

	// The new text goes after the bracket or the comma that precedes it.
	at, comma := int(n.start)+1, -1
	if i > 0 {
		at, comma = spans[i-1].end, t.comma(spans[i-1].end)
		at = max(at, comma+1)
	}
	at, ownLine := t.lineEnd(at)
	outer := indentAt(t.src, int(n.start))
	indent, lines := outer+t.unit(), true
	if len(spans) > 0 {
		near := spans[max(i-1, 0)]
		if t.pos(near.start).Line > n.pos().Line {
			indent = indentAt(t.src, near.start)
		}
		lines = ownLine && (n.kind() == kindMap || t.pos(near.start).Line < t.pos(near.end).Line)
	}
	s, err := t.render(value, indent, lines)
	if n.kind() == kindMap {
		s = quote(key) + ": " + s
	}
	if i < len(spans) || comma >= 0 {
		s += ","
	}
	if c.beside != "" {
		s += " " + c.beside
	}
	if c.above != "" && (ownLine || len(spans) == 0) {
		s = "// " + c.above + nl + indent + s
	}
	switch {
	case ownLine:
		s = nl + indent + s
	case len(spans) == 0:
		s = nl + indent + s + nl + outer
	case c.beside != "":
		s = " " + s + nl + indent
	case i > 0 || t.src[at] == ' ':
		s = " " + s
	default:
		s += " "
	}
	text := splice(t.src, at, at, s)
	if i > 0 && comma < 0 {
		text = splice(text, spans[i-1].end, spans[i-1].end, ",")
	}
	return text, err
}

func (n *jsonNode) removed(i int, moving bool) ([]byte, string, error) {
	t, spans := n.t, n.spans()
	from, to := spans[i].start, spans[i].end
	comma := t.comma(to)
	to = max(to, comma+1)
	kept, carried := t.comments(from, to), ""
	end, last := t.lineEnd(to)
	start := from - len(indentAt(t.src, from))
	first := start >= 0 && t.pos(start).Column == 1 && t.pos(start).Line == t.pos(from).Line
	if moving && first && last {
		carried, to = string(bytes.TrimSpace(t.src[to:end])), end
	}
	switch spaces := len(t.src[to:]) - len(bytes.TrimLeft(t.src[to:], " \t")); {
	case kept != "":
	case first && last && to+spaces == end:
		from, to = start, end+bytes.IndexByte(t.src[end:], '\n')+1
	case first || comma >= 0 && !last:
		to += spaces
	default:
		from = len(bytes.TrimRight(t.src[:from], " \t"))
	}
	text := splice(t.src, from, to, kept)
	if comma < 0 && i > 0 {
		before := t.comma(spans[i-1].end)
		text = splice(text, before, before+1, "")
	}
	if inside := (span{int(n.start) + 1, int(n.end) - 1 - (len(t.src) - len(text))}); len(bytes.TrimSpace(text[inside.start:inside.end])) == 0 {
		text = splice(text, inside.start, inside.end, "")
	}
	return text, carried, nil
}

// comments returns the comments between two offsets, each on a line.
func (t *jsonText) comments(from, to int) string {
	var kept strings.Builder
	for i := from; i < to; i++ {
		if n := commentLen(t.src[i:]); n > 0 && t.plain[i] == ' ' {
			kept.WriteString(string(t.src[i:i+n]) + lineEnding(t.src) + indentAt(t.src, from))
			i += n - 1
		}
	}
	return kept.String()
}
