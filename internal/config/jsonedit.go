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

func (n *jsonNode) replaced(value any) (splice, error) {
	if isVariable(n) {
		return splice{}, mistake(n, "make the change there", "this value comes from %s", n.text())
	}
	t, start := n.t, min(int(n.start), len(n.t.src))
	s := splice{from: start, to: min(int(n.end), len(t.src))}
	if text, ok := value.(string); ok {
		s.with = quote(text)
		return s, nil
	}
	var err error
	line := t.plain[t.lines[n.pos().Line-1]:start]
	s.with, err = t.render(value, indentAt(t.src, start), !bytes.ContainsAny(line, "{["))
	return s, err
}

func (n *jsonNode) inserted(i int, added Map, note string) (splice, error) {
	t, spans, nl := n.t, n.spans(), lineEnding(n.t.src)
	if end := len(t.src); int(n.start) >= end { // a file without a value
		text := string(t.src)
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += nl
		}
		text += "{}" + nl
		root, err := parseJSON(t.path, []byte(text))
		if err != nil {
			return splice{}, err
		}
		s, err := root.inserted(i, added, note)
		return splice{end, end, text[end:s.from] + s.with + text[s.to:]}, err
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
		spreads := n.kind() == kindMap || t.pos(near.start).Line < t.pos(near.end).Line
		lines = ownLine && spreads
	}
	var written []string
	for _, p := range added {
		s, err := t.render(p.Value, indent, lines)
		if err != nil {
			return splice{}, err
		}
		if n.kind() == kindMap {
			s = quote(p.Key) + ": " + s
		}
		written = append(written, s)
	}
	space := " "
	if ownLine || len(spans) == 0 {
		if space = nl + indent; note != "" {
			written[0] = "// " + note + space + written[0]
		}
	}
	s := strings.Join(written, ","+space)
	if i < len(spans) || comma >= 0 {
		s += ","
	}
	switch {
	case ownLine, i > 0, len(spans) > 0 && t.src[at] == ' ':
		s = space + s
	case len(spans) == 0:
		s = space + s + nl + outer
	default:
		s += space
	}
	if i > 0 && comma < 0 {
		return splice{spans[i-1].end, at, "," + string(t.src[spans[i-1].end:at]) + s}, nil
	}
	return splice{at, at, s}, nil
}

func (n *jsonNode) removed(m member) (splice, error) {
	t, from, to := n.t, int(m.key.(*jsonNode).start), int(m.value.(*jsonNode).end)
	before := len(bytes.TrimRight(t.plain[:from], jsonSpace)) - 1 // a comma or the bracket
	comma := t.comma(to)
	to = max(to, comma+1)
	kept := t.comments(from, to)
	others := len(bytes.TrimSpace(t.src[before+1:from])) + len(bytes.TrimSpace(t.src[to:n.end-1]))
	if before == int(n.start) && kept == "" && others == 0 {
		return splice{before + 1, int(n.end) - 1, ""}, nil
	}
	end, last := t.lineEnd(to)
	start := len(bytes.TrimRight(t.src[:from], " \t"))
	first := t.src[start-1] == '\n'
	switch spaces := len(t.src[to:]) - len(bytes.TrimLeft(t.src[to:], " \t")); {
	case kept != "":
	case first && last && to+spaces == end:
		from, to = start, len(t.src)-len(bytes.TrimPrefix(bytes.TrimPrefix(t.src[end:], []byte("\r")), []byte("\n")))
	case first, comma >= 0 && !last:
		to += spaces
	default:
		from = start
	}
	if comma < 0 && t.src[before] == ',' {
		return splice{before, to, string(t.src[before+1:from]) + kept}, nil
	}
	return splice{from, to, kept}, nil
}

// unfold gives a line to each member of the maps and lists along a path that are
// written on one line.
func (d *Document) unfold(path []string) {
	for i := range len(path) + 1 {
		found, rest := d.walk(path[:i])
		n, ok := found.(*jsonNode)
		if !ok || len(rest) > 0 || n.next == n.at+1 || bytes.ContainsAny(d.text[n.start:n.end], "\r\n") {
			continue
		}
		nl := lineEnding(d.text) + indentAt(d.text, int(n.start))
		lineAt := func(at int, start string) splice { return splice{len(bytes.TrimRight(d.text[:at], " \t")), at, start} }
		splices, inner := []splice{lineAt(int(n.end)-1, nl)}, nl+n.t.unit()
		for _, s := range n.spans() {
			splices = append(splices, lineAt(s.start, inner))
		}
		_ = d.editAll(splices) // only white space changes, and the edit that follows does without
	}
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
