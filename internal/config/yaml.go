package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/leitplanke/planke/internal/rule"
)

// yamlError gives the parser's error a position and a fix. For the commonest
// mistakes the parser names no line, or another one.
func yamlError(path string, lines []string, err error) error {
	at := func(i int, cause, fix string) error {
		indent := len(lines[i]) - len(strings.TrimLeft(lines[i], " "))
		return &Error{rule.Pos{File: path, Line: i + 1, Column: indent + 1}, "invalid YAML: " + cause, fix}
	}
	for i, line := range lines {
		switch trimmed := strings.TrimLeft(line, " "); {
		case strings.TrimSpace(line) == "":
		case trimmed[0] == '\t':
			return at(i, "this line is indented with a tab", "indent with spaces")
		case strings.IndexByte("*@`%", trimmed[0]) >= 0 && strings.Contains(trimmed, ":"):
			key := trimmed[:strings.LastIndexByte(trimmed, ':')]
			return at(i, fmt.Sprintf("a key cannot begin with %c", trimmed[0]), fmt.Sprintf("put it in quotes, as %q", key))
		}
	}
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	fix := "line up the keys of each level, and put patterns in quotes"
	switch {
	case strings.Contains(cause, "escape"):
		cause, fix = "a backslash in double quotes begins an escape", "use single quotes, or double the backslash"
	case strings.Contains(cause, "mapping values"):
		cause = "a key stands inside the value of another"
		fix = "give a key either a value or indented keys, and put text with a colon in quotes"
	}
	return at(min(max(line, 1), len(lines))-1, cause, fix)
}

// A yamlText is the decoded text of an agent file.
type yamlText struct {
	path  string
	src   []byte
	lines int // up to the end of the front matter
}

type yamlNode struct {
	t *yamlText
	n *yaml.Node
}

func (n yamlNode) pos() rule.Pos { return rule.Pos{File: n.t.path, Line: n.n.Line, Column: n.n.Column} }

func (n yamlNode) target() *yaml.Node {
	if n.n.Kind == yaml.AliasNode {
		return n.n.Alias
	}
	return n.n
}

func (n yamlNode) kind() kind {
	switch t := n.target(); {
	case t.Kind == yaml.MappingNode:
		return kindMap
	case t.Kind == yaml.SequenceNode:
		return kindList
	case t.Tag == "!!null":
		return kindNull
	}
	return kindScalar
}

func (n yamlNode) text() string { return n.target().Value }

func (n yamlNode) items() []node {
	var items []node
	for _, item := range n.target().Content {
		items = append(items, yamlNode{n.t, item})
	}
	return items
}

func (n yamlNode) members() []member { return n.merged(map[*yaml.Node]bool{}) }

// merged returns a map's members, after those that its << keys bring in.
func (n yamlNode) merged(seen map[*yaml.Node]bool) []member {
	t := n.target()
	if t.Kind != yaml.MappingNode || seen[t] {
		return nil
	}
	seen[t] = true
	var inherited, own []member
	for pair := range slices.Chunk(t.Content, 2) {
		key, value := yamlNode{n.t, pair[0]}, yamlNode{n.t, pair[1]}
		switch {
		case key.n.Tag != "!!merge":
			own = append(own, member{key.text(), key, value})
		case value.kind() == kindList:
			for _, item := range slices.Backward(value.target().Content) {
				inherited = append(inherited, yamlNode{n.t, item}.merged(seen)...)
			}
		default:
			inherited = append(inherited, value.merged(seen)...)
		}
	}
	return append(inherited, own...)
}
