package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// These edits work on lines, since the YAML encoder would lay out everything
// anew. They take the block style that agent files are written in.

// A yamlEditor is a node with the lines of its file.
type yamlEditor struct {
	yamlNode
	lines []string
	start []int
}

func (n yamlEditor) byHand() error {
	return mistake(n, "edit it by hand", "planke cannot edit YAML in this style")
}

// lineEnding goes by the line that opens the front matter.
func (n yamlEditor) lineEnding() string { return lineEnding([]byte(n.lines[0])) }

// extent returns the lines of a member or item, counted from 0.
func (n yamlEditor) extent(m member) (span, error) {
	key := m.key.(yamlNode).n
	lines, start := n.lines, key.Line-1
	offColumn := n.kind() == kindMap && key.Column != n.n.Column
	merged := key.Line < n.n.Line || offColumn
	plainBlock := n.n.Style&yaml.FlowStyle == 0 && n.n.Anchor == "" && len(n.n.Content) > 0
	if !plainBlock || merged || start >= n.t.lines || indentOf(lines[start]) != n.n.Column-1 {
		return span{}, n.byHand()
	}
	end := start + 1
	for j := end; j < n.t.lines; j++ {
		line := strings.TrimSpace(lines[j])
		if line == "" || line[0] == '#' {
			continue
		}
		depth := indentOf(lines[j]) - indentOf(lines[start])
		ownItem := depth == 0 && n.kind() != kindList && strings.HasPrefix(line, "- ") // a key's list needs no indent
		if depth <= 0 && !ownItem {
			break
		}
		end = j + 1
	}
	return span{start, end}, nil
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// yamlScalar leaves a plain word as it is, and quotes anything else.
func yamlScalar(value any) string {
	s, _ := encode(value, "", "") // JSON is YAML
	if word, ok := value.(string); ok && word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_") == "" &&
		!slices.Contains([]string{"true", "false", "null"}, word) {
		return word
	}
	return s
}

// yamlValue returns what follows a key's colon.
func yamlValue(value any, indent, nl string) string {
	m, ok := value.(Map)
	if !ok {
		return " " + yamlScalar(value)
	}
	var b strings.Builder
	for _, p := range m {
		b.WriteString(nl + indent + "  " + yamlScalar(p.Key) + ":" + yamlValue(p.Value, indent+"  ", nl))
	}
	return b.String()
}

func (n yamlEditor) inserted(i int, added Map, note string) (splice, error) {
	members := children(n.yamlNode)
	if len(members) == 0 {
		return splice{}, n.byHand()
	}
	near, err := n.extent(members[max(i-1, 0)])
	if err != nil {
		return splice{}, err
	}
	at, indent, nl := n.start[near.end], strings.Repeat(" ", n.n.Column-1), n.lineEnding()
	if i == 0 {
		at = n.start[n.withComments(near.start)]
	}
	var b strings.Builder
	if note != "" {
		b.WriteString(indent + "# " + note + nl)
	}
	for _, p := range added {
		if n.kind() == kindList {
			b.WriteString(indent + "- " + yamlScalar(p.Value) + nl)
		} else {
			b.WriteString(indent + yamlScalar(p.Key) + ":" + yamlValue(p.Value, indent, nl) + nl)
		}
	}
	return splice{at, at, b.String()}, nil
}

// withComments returns the first of the comment lines right above a line, or that line.
func (n yamlEditor) withComments(line int) int {
	indent := indentOf(n.lines[line])
	for line > 0 && strings.HasPrefix(strings.TrimSpace(n.lines[line-1]), "#") && indentOf(n.lines[line-1]) <= indent {
		line--
	}
	return line
}

func (n yamlEditor) removed(m member) (splice, error) {
	extent, err := n.extent(m)
	if err != nil {
		return splice{}, err
	}
	s, value := splice{from: n.start[extent.start], to: n.start[extent.end]}, m.value.(yamlNode)
	switch {
	case len(n.n.Content) == 1, len(n.n.Content) == 2 && n.kind() == kindMap:
		return s, n.byHand()
	case value.kind() != kindScalar && slices.Contains(n.t.src[s.from:s.to], '#'):
		return s, n.byHand()
	case value.n.LineComment != "":
		s.with = strings.Repeat(" ", n.n.Column-1) + value.n.LineComment + n.lineEnding()
	}
	return s, nil
}

func (n yamlEditor) reordered(order []piece) (splice, error) {
	var all splice
	pieces := map[piece][]byte{}
	for i, m := range children(n.yamlNode) {
		extent, err := n.extent(m)
		if err != nil {
			return all, err
		}
		start, end := n.start[n.withComments(extent.start)], n.start[extent.end]
		if i == 0 {
			all.from, all.to = start, start
		}
		if start < all.to {
			return all, n.byHand()
		}
		pieces[piece{i, true}], pieces[piece{i, false}], all.to = n.t.src[all.to:start], n.t.src[start:end], end
	}
	var b strings.Builder
	for _, p := range order {
		b.Write(pieces[p])
	}
	all.with = b.String()
	return all, nil
}

func (n yamlEditor) replaced(value any) (splice, error) {
	if n.n.Line > n.t.lines {
		return splice{}, n.byHand()
	}
	line := []rune(n.lines[n.n.Line-1])
	head, rest := string(line[:min(n.n.Column-1, len(line))]), string(line[min(n.n.Column-1, len(line)):])
	var tail string
	found := false
	for _, written := range []string{n.n.Value, quote(n.n.Value), "'" + strings.ReplaceAll(n.n.Value, "'", "''") + "'"} {
		if after, ok := strings.CutPrefix(rest, written); ok {
			tail, found = after, true
		}
	}
	_, nested := value.(Map)
	nestsInFlow := nested && strings.ContainsAny(head, "{[")
	if n.n.Kind != yaml.ScalarNode || !found || nestsInFlow {
		return splice{}, n.byHand()
	}
	s := splice{n.start[n.n.Line-1] + len(head), n.start[n.n.Line] - len(tail), yamlScalar(value)}
	if nested {
		head = strings.TrimRight(head, " ") + strings.TrimRight(tail, "\r\n")
		lines := head + yamlValue(value, head[:indentOf(head)], n.lineEnding()) + n.lineEnding()
		s = splice{n.start[n.n.Line-1], n.start[n.n.Line], lines}
	}
	return s, nil
}
