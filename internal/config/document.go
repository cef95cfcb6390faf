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
	root editable
}

// An editable node gives the text that an edit of it results in.
type editable interface {
	node
	// inserted adds an item, or a member with this key, before the i-th.
	inserted(i int, key string, value any, c comment) ([]byte, error)
	// removed takes out the i-th member or item and keeps its comments, but for
	// the one at the end of its line if it is to be moved.
	removed(i int, moving bool) (text []byte, beside string, err error)
	replaced(value any) ([]byte, error)
}

// A comment goes with what is inserted.
type comment struct {
	above  string // plain text
	beside string // with its // or #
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
	return d, d.update(Decode(data), nil)
}

// update parses an edit's result, and keeps the last state if either failed.
func (d *Document) update(text []byte, err error) error {
	if err != nil {
		return err
	}
	var root editable
	if isMarkdown(d.path) {
		root, err = parseFrontMatter(d.path, text)
	} else {
		root, err = parseJSON(d.path, text)
	}
	if err == nil {
		d.text, d.root = text, root
	}
	return err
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

// children returns a map's values or a list's items, as written.
func children(n node) []node {
	if n.kind() == kindList {
		return n.items()
	}
	var values []node
	for _, m := range n.members() {
		values = append(values, m.value)
	}
	return values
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
func (d *Document) walk(path []string) (editable, []string) {
	n := d.root
	for ; len(path) > 0; path = path[1:] {
		i := index(n, path[0])
		if i < 0 {
			break
		}
		n = children(n)[i].(editable)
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
		return d.update(n.replaced(value))
	case n.kind() != kindMap:
		return mistake(n, "make it a map", "cannot add %q to %s", rest[0], n.kind())
	}
	return d.update(n.inserted(len(n.members()), rest[0], value.(Map)[0].Value, comment{}))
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
	return d.update(n.inserted(len(n.items()), "", value, comment{}))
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

func (d *Document) remove(n editable, i int) error {
	text, _, err := n.removed(i, false)
	return d.update(text, err)
}

func splice(text []byte, from, to int, with string) []byte {
	return slices.Concat(text[:from], []byte(with), text[to:])
}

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
