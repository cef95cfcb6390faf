package config

import (
	"slices"

	"github.com/leitplanke/planke/internal/rule"
)

// A Key is one key of a document, as written.
type Key struct {
	Path   []string // from the top, this key included
	Pos    rule.Pos
	Scalar bool
	Value  string // of a scalar
}

// Keys returns every key in the order of the file, repeated ones too.
func (d *Document) Keys() []Key {
	var keys []Key
	var visit func(n node, path []string)
	visit = func(n node, path []string) {
		for _, m := range n.members() {
			key := Key{append(slices.Clip(path), m.name), m.key.pos(), m.value.kind() == kindScalar, m.value.text()}
			if keys = append(keys, key); len(key.Path) < ruleDepth && len(keys) < maxRules {
				visit(m.value, key.Path)
			}
		}
	}
	visit(d.root, nil)
	return keys
}

// ruleDepth is the level of an agent's patterns: agent, NAME, permission, bash, PATTERN.
const ruleDepth = 5

// A step leads into a map's member or a list's item.
type step struct {
	parent editable
	index  int
}

// locate returns the key or scalar at a position, and the steps that lead to it.
func (d *Document) locate(pos rule.Pos) (editable, []step, error) {
	var steps []step
	for n := d.root; len(steps) <= ruleDepth; {
		starts, values := n.items(), children(n)
		if n.kind() == kindMap {
			starts = nil
			for _, m := range n.members() {
				starts = append(starts, m.key)
			}
		}
		i, exact := slices.BinarySearchFunc(starts, pos, func(n node, pos rule.Pos) int { return Compare(n.pos(), pos) })
		if !exact {
			i--
		}
		if i < 0 {
			break
		}
		steps = append(steps, step{n, i})
		if exact && n.kind() == kindMap {
			return starts[i].(editable), steps, nil
		}
		if n = values[i].(editable); n.kind() == kindScalar && n.pos() == pos {
			return n, steps, nil
		}
	}
	return nil, nil, &Error{pos, "planke cannot edit this rule", "edit it by hand"}
}

// Compare orders two positions in one file.
func Compare(a, b rule.Pos) int {
	if a.Line != b.Line {
		return a.Line - b.Line
	}
	return a.Column - b.Column
}

// ReplaceAt changes the key or the value at a position.
func (d *Document) ReplaceAt(pos rule.Pos, text string) error {
	n, _, err := d.locate(pos)
	if err != nil {
		return err
	}
	return d.update(n.replaced(text))
}

// ReplaceValueAt changes the value of the key at a position.
func (d *Document) ReplaceValueAt(pos rule.Pos, text string) error {
	_, steps, err := d.locate(pos)
	if err != nil {
		return err
	}
	last := steps[len(steps)-1]
	return d.update(children(last.parent)[last.index].(editable).replaced(text))
}

// RemoveAt takes out the member at a position. Comments stay.
func (d *Document) RemoveAt(pos rule.Pos) error {
	_, steps, err := d.locate(pos)
	if err != nil {
		return err
	}
	return d.remove(steps[len(steps)-1].parent, steps[len(steps)-1].index)
}

// Move puts the rule at one position on the other side of the rule at another,
// with the comment that ends its line.
func (d *Document) Move(pos, past rule.Pos) error {
	_, from, err := d.locate(pos)
	if err != nil {
		return err
	}
	_, to, err := d.locate(past)
	if err != nil {
		return err
	}
	level := 0
	for level < min(len(from), len(to))-1 && from[level].index == to[level].index {
		level++
	}
	parent, i := from[level].parent, from[level].index
	var key string
	var value any
	switch moved := children(parent)[i]; {
	case parent.kind() == kindList:
		var fields Map
		for _, m := range moved.members() {
			fields = append(fields, Pair{m.name, m.value.text()})
		}
		if value = fields; len(fields) != 3 {
			value = nil
		}
	case moved.kind() == kindScalar:
		key, value = parent.members()[i].name, moved.text()
		if value == "true" || value == "false" {
			value = value == "true"
		}
	}
	if value == nil || i == to[level].index {
		return &Error{pos, "planke cannot move this rule", "move it by hand"}
	}

	next := *d
	text, beside, err := parent.removed(i, true)
	if err := next.update(text, err); err != nil {
		return err
	}
	parent = next.root
	for _, s := range from[:level] {
		parent = children(parent)[s.index].(editable)
	}
	if err := next.update(parent.inserted(to[level].index, key, value, comment{beside: beside})); err != nil {
		return err
	}
	*d = next
	return nil
}
