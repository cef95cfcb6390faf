package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/atomicfile"
)

// A Document is a JSON file with comments, or an agent file's front matter,
// being edited. An edit changes no byte but those that it must. A path names a
// key on each level, or a list's item by its number.
type Document struct {
	path string
	old  []byte
	text []byte // without a byte order mark
	root node

	lines []string // of an agent file
	start []int    // the offset of each, and of the end
}

// An editor works out the edits of one node.
type editor interface {
	// inserted adds members, or their values as items, before the i-th. The
	// note, if any, becomes a comment above them.
	inserted(i int, added Map, note string) (splice, error)
	// removed takes out a member or item, and keeps its comments.
	removed(m member) (splice, error)
	replaced(value any) (splice, error)
	// reordered writes the same pieces in another order.
	reordered(order []piece) (splice, error)
}

func (d *Document) editor(n node) editor {
	if n, ok := n.(yamlNode); ok {
		return yamlEditor{n, d.lines, d.start}
	}
	return n.(*jsonNode)
}

// A piece is a member or item with the comments right above and beside it, or
// else the gap before that, which ends with a blank line.
type piece struct {
	index int
	gap   bool
}

// A splice replaces a part of the text.
type splice struct {
	from, to int
	with     string
}

// A Map is a JSON object whose keys keep their order.
type Map []Pair

// A Pair is one member of a Map.
type Pair struct {
	Key   string
	Value any
}

// MarshalJSON writes the members in order.
func (m Map) MarshalJSON() ([]byte, error) {
	var members []string
	for _, p := range m {
		value, err := encode(p.Value, "", "")
		if err != nil {
			return nil, err
		}
		members = append(members, quote(p.Key)+":"+value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func encode(value any, prefix, indent string) (string, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent(prefix, indent)
	err := enc.Encode(value)
	return strings.TrimSuffix(b.String(), "\n"), err
}

func quote(s string) string {
	quoted, _ := encode(s, "", "") // a string always encodes
	return quoted
}

// Open reads a file for editing. One that does not exist is empty.
func Open(path string) (*Document, error) {
	data, err := ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Open for content that was read already.
func Parse(path string, data []byte) (*Document, error) {
	d := &Document{path: path, old: data}
	return d, d.update(Decode(data))
}

// update parses a new text, and keeps the last state if that fails.
func (d *Document) update(text []byte) (err error) {
	next := Document{path: d.path, old: d.old, text: text, start: []int{0}}
	if isMarkdown(d.path) {
		next.root, err = parseFrontMatter(d.path, text)
		next.lines = strings.SplitAfter(string(text), "\n")
		for i, line := range next.lines {
			next.start = append(next.start, next.start[i]+len(line))
		}
	} else {
		next.root, err = parseJSON(d.path, text)
	}
	if err == nil {
		*d = next
	}
	return err
}

// edit makes a splice, unless working it out failed.
func (d *Document) edit(s splice, err error) error {
	if err != nil {
		return err
	}
	return d.editAll([]splice{s})
}

// editAll makes each splice that does not reach into an earlier one.
func (d *Document) editAll(splices []splice) error {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.from - b.from })
	text, done := make([]byte, 0, len(d.text)), 0
	for _, s := range splices {
		if s.from >= done {
			text, done = append(append(text, d.text[done:s.from]...), s.with...), s.to
		}
	}
	return d.update(append(text, d.text[done:]...))
}

func isMarkdown(path string) bool { return strings.HasSuffix(path, ".md") }

// Bytes returns the content as it now is. A changed UTF-16 file becomes UTF-8,
// which is all that the agents read.
func (d *Document) Bytes() []byte {
	const bom = "\ufeff"
	switch {
	case bytes.Equal(d.text, Decode(d.old)):
		return d.old
	case bytes.HasPrefix(d.old, []byte(bom)):
		return append([]byte(bom), d.text...)
	}
	return d.text
}

// Change returns the edits so far, to be shown and applied.
func (d *Document) Change() atomicfile.Change {
	return atomicfile.Change{Path: d.path, Old: d.old, New: d.Bytes()}
}

// children returns a map's members as written, or a list's items, each as its
// own key.
func children(n node) []member {
	if n.kind() != kindList {
		return n.members()
	}
	var items []member
	for _, item := range n.items() {
		items = append(items, member{key: item, value: item})
	}
	return items
}

// index returns the place of a key in a map or of a number in a list, or -1.
func index(n node, key string) int {
	if i, err := strconv.Atoi(key); err == nil && n.kind() == kindList && i >= 0 && i < len(n.items()) {
		return i
	}
	for i, m := range slices.Backward(n.members()) {
		if m.name == key {
			return i
		}
	}
	return -1
}

// walk follows a path as far as it exists, and returns the rest.
func (d *Document) walk(path []string) (node, []string) {
	n := d.root
	for ; len(path) > 0; path = path[1:] {
		i := index(n, path[0])
		if i < 0 {
			break
		}
		n = children(n)[i].value
	}
	return n, path
}

// Get decodes the JSON value at a path as encoding/json would, and reports
// whether there is one.
func (d *Document) Get(into any, path ...string) (bool, error) {
	n, rest := d.walk(path)
	value, ok := n.(interface{ standard() []byte })
	if len(rest) > 0 || !ok {
		return false, nil
	}
	if err := json.Unmarshal(value.standard(), into); err != nil {
		return true, mistake(n, "correct it, or remove it", "%q holds a value of the wrong type", strings.Join(path, "."))
	}
	return true, nil
}

// Set replaces the value at a path, or adds it and the maps that lead to it.
func (d *Document) Set(value any, path ...string) error {
	n, rest := d.walk(path)
	for _, key := range slices.Backward(rest) {
		value = Map{{key, value}}
	}
	switch {
	case len(rest) == 0, n.kind() == kindNull:
		return d.edit(d.editor(n).replaced(value))
	case n.kind() != kindMap:
		return mistake(n, "make it a map", "cannot add %q to %s", rest[0], n.kind())
	}
	return d.add(n, value.(Map)[0], "")
}

// Append adds an item to the list at a path, which it creates if need be.
func (d *Document) Append(value any, path ...string) error {
	n, rest := d.walk(path)
	switch {
	case len(rest) > 0, n.kind() == kindNull:
		return d.Set([]any{value}, path...)
	case n.kind() != kindList:
		return mistake(n, "make it a list", "cannot add an item to %s", n.kind())
	}
	return d.add(n, Pair{Value: value}, "")
}

// add puts a member or item after the others.
func (d *Document) add(n node, p Pair, note string) error {
	return d.edit(d.editor(n).inserted(len(children(n)), Map{p}, note))
}

// Remove takes out the value at a path, if there is one. Comments stay.
func (d *Document) Remove(path ...string) error {
	if len(path) == 0 {
		return fmt.Errorf("%s: cannot remove the whole file", d.path)
	}
	for { // a key may be repeated
		n, rest := d.walk(path[:len(path)-1])
		i := index(n, path[len(path)-1])
		if len(rest) > 0 || i < 0 {
			return nil
		}
		if err := d.remove(n, i); err != nil || n.kind() == kindList {
			return err
		}
	}
}

func (d *Document) remove(n node, i int) error { return d.edit(d.editor(n).removed(children(n)[i])) }

// lineEnding returns the line ending that a text uses.
func lineEnding(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// indentAt returns the indent of the line that holds an offset.
func indentAt(text []byte, offset int) string {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}
