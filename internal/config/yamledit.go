package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// These edits work on lines, since the YAML encoder would lay out everything
// anew. They take the block style that agent files are written in.

func (n yamlNode) lines() []string { return strings.SplitAfter(string(n.t.src), "\n") }

func (n yamlNode) byHand() error {
	return mistake(n, "edit it by hand", "planke cannot edit YAML in this style")
}

// extent returns the lines of the i-th member or item, counted from 0.
func (n yamlNode) extent(i int) (span, error) {
	if n.n.Style&yaml.FlowStyle != 0 || n.n.Anchor != "" || len(n.n.Content) == 0 || len(n.members()) != len(n.n.Content)/2 && n.kind() == kindMap {
		return span{}, n.byHand()
	}
	if n.kind() == kindMap {
		i *= 2
	}
	lines, start := n.lines(), n.n.Content[i].Line-1
	if indentOf(lines[start]) != n.n.Column-1 {
		return span{}, n.byHand()
	}
	end := start + 1
	for j := end; j < n.t.lines; j++ {
		line := strings.TrimSpace(lines[j])
		if line == "" || line[0] == '#' {
			continue
		}
		if depth := indentOf(lines[j]) - indentOf(lines[start]); depth < 0 || depth == 0 && (n.kind() == kindList || !strings.HasPrefix(line, "- ")) {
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

func (n yamlNode) inserted(i int, key string, value any, c comment) ([]byte, error) {
	near, err := n.extent(max(i-1, 0))
	if err != nil {
		return nil, err
	}
	at, indent, nl := near.end, strings.Repeat(" ", n.n.Column-1), lineEnding(n.t.src)
	if i == 0 {
		at = near.start
	}
	line := indent + yamlScalar(key) + ":" + yamlValue(value, indent, nl)
	if n.kind() == kindList {
		line = indent + "- " + yamlScalar(value)
	}
	if c.beside != "" {
		line += " " + c.beside
	}
	if c.above != "" {
		line = indent + "# " + c.above + nl + line
	}
	return []byte(strings.Join(slices.Insert(n.lines(), at, line+nl), "")), nil
}

func (n yamlNode) removed(i int, moving bool) ([]byte, string, error) {
	extent, err := n.extent(i)
	if err != nil {
		return nil, "", err
	}
	lines, value := n.lines(), children(n)[i].(yamlNode)
	beside := value.n.LineComment
	var kept []string
	switch count := strings.Count(strings.Join(lines[extent.start:extent.end], ""), "#"); {
	case len(children(n)) == 1, count > 0 && value.kind() != kindScalar:
		return nil, "", n.byHand()
	case beside != "" && !moving:
		kept = []string{strings.Repeat(" ", n.n.Column-1) + beside + lineEnding(n.t.src)}
	}
	return []byte(strings.Join(slices.Replace(lines, extent.start, extent.end, kept...), "")), beside, nil
}

func (n yamlNode) replaced(value any) ([]byte, error) {
	lines := n.lines()
	line := []rune(lines[n.n.Line-1])
	head, rest := string(line[:min(n.n.Column-1, len(line))]), string(line[min(n.n.Column-1, len(line)):])
	var tail string
	found := false
	for _, written := range []string{n.n.Value, quote(n.n.Value), "'" + strings.ReplaceAll(n.n.Value, "'", "''") + "'"} {
		if after, ok := strings.CutPrefix(rest, written); ok {
			tail, found = after, true
		}
	}
	_, nested := value.(Map)
	if n.n.Kind != yaml.ScalarNode || !found || nested && strings.ContainsAny(head, "{[") {
		return nil, n.byHand()
	}
	switch nl := lineEnding(n.t.src); {
	case nested:
		head = strings.TrimRight(head, " ") + strings.TrimRight(tail, "\r\n")
		lines[n.n.Line-1] = head + yamlValue(value, head[:indentOf(head)], nl) + nl
	default:
		lines[n.n.Line-1] = head + yamlScalar(value) + tail
	}
	return []byte(strings.Join(lines, "")), nil
}
