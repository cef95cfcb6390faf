package config

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/leitplanke/planke/internal/rule"
)

// A jsonText is the decoded text of a JSON file.
type jsonText struct {
	path  string
	src   []byte
	text  string     // src, for keys and values to share
	plain []byte     // src as standard JSON
	lines []int      // the offset of each line
	nodes []jsonNode // every key and value, in the order of the text

	last, lastLine, lastColumn int // what pos was last asked for, which keeps a walk linear
}

// A jsonNode is a key or a value.
type jsonNode struct {
	t          *jsonText
	start, end int32 // in the text
	at, next   int32 // in t.nodes: this one, and the first that is no part of it
}

// parseJSON parses JSON with comments and trailing commas. A file that holds no
// value is an empty map.
func parseJSON(path string, src []byte) (*jsonNode, error) {
	t := &jsonText{path: path, src: src, text: string(src), lastLine: 1, lastColumn: 1}
	t.lines = make([]int, 1, 1+bytes.Count(src, []byte("\n")))
	for line := range bytes.Lines(src) {
		if line[len(line)-1] == '\n' {
			t.lines = append(t.lines, t.lines[len(t.lines)-1]+len(line))
		}
	}
	var err error
	if t.plain, err = t.standardize(); err != nil {
		return nil, err
	}
	t.nodes = make([]jsonNode, 0, 1+min(2*bytes.Count(t.plain, []byte(":")), 2*maxRules))
	dec := jsontext.NewDecoder(bytes.NewBuffer(t.plain),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err := t.read(dec); err != nil {
		return nil, t.syntaxError(err, int(dec.InputOffset()))
	}
	if rest := bytes.TrimLeft(t.plain[dec.InputOffset():], jsonSpace); len(rest) > 0 {
		return nil, t.syntaxError(errTrailing, len(t.plain)-len(rest))
	}
	return &t.nodes[0], nil
}

const jsonSpace = " \t\r\n"

// read adds the next value and its parts to the nodes.
func (t *jsonText) read(dec *jsontext.Decoder) error {
	at := int32(len(t.nodes))
	if kind := dec.PeekKind(); kind != '{' && kind != '[' {
		value, err := dec.ReadValue()
		end := int32(dec.InputOffset())
		t.nodes = append(t.nodes, jsonNode{t, end - int32(len(value)), end, at, at + 1})
		return err
	}
	_, err := dec.ReadToken()
	t.nodes = append(t.nodes, jsonNode{t: t, start: int32(dec.InputOffset()) - 1, at: at})
	for err == nil && dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		err = t.read(dec)
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	t.nodes[at].end, t.nodes[at].next = int32(dec.InputOffset()), int32(len(t.nodes))
	return err
}

func (t *jsonText) pos(offset int) rule.Pos {
	offset = min(offset, len(t.src))
	line, from, column := t.lastLine, t.last, t.lastColumn
	on := func(line int) bool {
		beforeNext := line == len(t.lines) || offset < t.lines[line]
		return t.lines[line-1] <= offset && beforeNext
	}
	if !on(line) {
		if line++; line > len(t.lines) || !on(line) {
			line, _ = slices.BinarySearch(t.lines, offset+1)
		}
		from, column = t.lines[line-1], 1
	}
	if from <= offset {
		column += utf8.RuneCountInString(t.text[from:offset])
	} else {
		column -= utf8.RuneCountInString(t.text[offset:from])
	}
	t.last, t.lastLine, t.lastColumn = offset, line, column
	return rule.Pos{File: t.path, Line: line, Column: column}
}

func (n *jsonNode) pos() rule.Pos { return n.t.pos(int(n.start)) }

func (n *jsonNode) kind() kind {
	switch n.t.plain[n.start] {
	case '{':
		return kindMap
	case '[':
		return kindList
	case 'n':
		return kindNull
	}
	return kindScalar
}

func (n *jsonNode) text() string {
	if kind := n.kind(); kind == kindMap || kind == kindList {
		return ""
	}
	switch raw := n.t.text[n.start:n.end]; {
	case raw[0] != '"':
		return raw
	case strings.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	default:
		text, _ := jsontext.AppendUnquote(nil, raw) // which replaces what is not UTF-8, and goes on
		return string(text)
	}
}

// parts yields a list's items, or a map's keys and values by turns.
func (n *jsonNode) parts(yield func(*jsonNode) bool) {
	for i := n.at + 1; i < n.next && yield(&n.t.nodes[i]); {
		i = n.t.nodes[i].next
	}
}

func (n *jsonNode) items() (items []node) {
	if n.kind() == kindList {
		for item := range n.parts {
			items = append(items, item)
		}
	}
	return items
}

func (n *jsonNode) members() []member {
	if n.kind() != kindMap {
		return nil
	}
	parts := 0
	for range n.parts {
		parts++
	}
	members := make([]member, 0, parts/2)
	for i := n.at + 1; i < n.next; i = n.t.nodes[i+1].next {
		key := &n.t.nodes[i]
		members = append(members, member{key.text(), key, &n.t.nodes[i+1]})
	}
	return members
}
