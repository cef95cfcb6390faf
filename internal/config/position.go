package config

import (
	"cmp"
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

// Compare orders two positions in one file.
func Compare(a, b rule.Pos) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) }

// An Edit changes what stands at a position.
type Edit struct {
	Op   Op
	Pos  rule.Pos
	Text string   // for the replacing ones
	Past rule.Pos // for Move
}

// An Op is a kind of Edit.
type Op uint8

// The kinds of Edit.
const (
	Replace       Op = iota // the key or the value
	ReplaceValue            // the value of the key
	ReplaceHolder           // the key of the map that holds the key
	Remove                  // the member; comments stay
	Move                    // the rule, with its comments, to the other side of another
)

// Apply makes many edits in one pass. It leaves out those that cannot be made,
// and those that reach into another.
func (d *Document) Apply(edits []Edit) error {
	var splices []splice
	known, moves := outlines{}, map[node]map[int]int{}
	for _, e := range edits {
		steps := known.locate(d.root, e.Pos)
		if len(steps) == 0 {
			continue
		}
		var s splice
		var err error
		switch last := steps[len(steps)-1]; {
		case e.Op == Move:
			if from, to, ok := parting(steps, known.locate(d.root, e.Past)); ok {
				if moves[from.parent] == nil {
					moves[from.parent] = map[int]int{}
				}
				moves[from.parent][from.index] = to
			}
			continue
		case e.Op == Remove:
			s, err = d.editor(last.parent).removed(last.member)
		case e.Op == ReplaceHolder && last.key.pos() == e.Pos && len(steps) > 1:
			s, err = d.editor(steps[len(steps)-2].key).replaced(e.Text)
		case e.Op == ReplaceHolder, e.Op == Replace && last.key.pos() == e.Pos:
			s, err = d.editor(last.key).replaced(e.Text)
		default:
			s, err = d.editor(last.value).replaced(e.Text)
		}
		if err == nil {
			splices = append(splices, s)
		}
	}
	for parent, past := range moves {
		if s, err := d.editor(parent).reordered(orderAfter(len(known[parent]), past)); err == nil {
			splices = append(splices, s)
		}
	}
	return d.editAll(splices)
}

// A step leads into a map's member or a list's item.
type step struct {
	parent node
	index  int
	member
}

// outlines keeps the children of the nodes that were searched.
type outlines map[node][]member

// locate returns the steps that lead to the key or scalar at a position, if any.
func (known outlines) locate(n node, pos rule.Pos) (steps []step) {
	for len(steps) <= ruleDepth {
		if known[n] == nil {
			known[n] = children(n)
		}
		i, exact := slices.BinarySearchFunc(known[n], pos, func(m member, pos rule.Pos) int {
			return Compare(m.key.pos(), pos)
		})
		if !exact {
			i--
		}
		if i < 0 {
			break
		}
		m := known[n][i]
		steps = append(steps, step{n, i, m})
		atKey, atValue := exact && n.kind() == kindMap, m.value.kind() == kindScalar && m.value.pos() == pos
		if atKey || atValue {
			return steps
		}
		n = m.value
	}
	return nil
}

// parting returns the step at which the way to one rule leaves the way to
// another, and the other's index there. It fails if that step leads to more
// than the one rule.
func parting(from, to []step) (_ step, index int, ok bool) {
	for i, s := range from[:min(len(from), len(to))] {
		if s.index != to[i].index {
			isAction := s.value.kind() == kindScalar && !isVariable(s.value)
			return s, to[i].index, s.parent.kind() == kindList || isAction
		}
	}
	return step{}, 0, false
}

// orderAfter returns the pieces of n members once some have moved past others.
// Those that end up in one place keep their order.
func orderAfter(n int, past map[int]int) []piece {
	var order []piece
	for i := range n {
		order = append(order, piece{i, true}, piece{i, false})
	}
	place := func(p piece) int { // each member has four: gap, before, itself, after
		switch to, moves := past[p.index]; {
		case p.gap:
			return 4 * p.index
		case !moves:
			return 4*p.index + 2
		case to < p.index:
			return 4*to + 1
		default:
			return 4*to + 3
		}
	}
	slices.SortStableFunc(order, func(a, b piece) int { return place(a) - place(b) })
	return order
}
