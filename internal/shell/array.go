package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// An associative array, or map, is stored as this mark, followed by keys and
// elements in turn. To code that does not look for the mark, the value is unknown.
const mapMark = unknown.Words + "[]"

// The columns of a map.
const (
	keyColumn = iota
	elementColumn
)

func (v value) isMap() bool { return v.first() == mapMark }

func (v value) numeric() bool {
	return !slices.ContainsFunc(v, func(s string) bool { return !numeric(s) })
}

func (v value) column(n int) (texts value) {
	for pair := range slices.Chunk(v[1:], 2) {
		texts = append(texts, pair[n])
	}
	return texts
}

// put returns a map with an element set. An unknown key may or may not be one that is there.
func (v value) put(key, element string) value {
	for i := 1; i < len(v); i += 2 {
		replaces := !unknown.In(key) || v[i+1] == element
		if replaces && v[i] == key {
			return slices.Concat(v[:i+1], value{element}, v[i+2:])
		}
	}
	return append(slices.Clip(v), key, element)
}

// key returns the text of the index of a map, which the parser has taken for arithmetic.
func (x *expander) key(index syntax.ArithmExpr) string {
	from, to, source := int(index.Pos().Offset()), int(index.End().Offset()), x.sc.source
	text := x.keyText(index)
	if from == 0 || to >= len(source) || source[from-1] != '[' || source[to] != ']' { // blanks would be part of the key
		return unknown.Text
	}
	return text
}

func (x *expander) keyText(index syntax.ArithmExpr) string {
	x.descend()
	defer x.ascend()
	switch index := index.(type) {
	case *syntax.Word:
		return x.text(index)
	case *syntax.BinaryArithm:
		return x.keyText(index.X) + x.sc.text(index.X.End(), index.Y.Pos()) + x.keyText(index.Y)
	}
	x.arithmetic(index, x.st, x.sc)
	return unknown.Text
}

// subscript follows the index of an array, and returns it if it is a known
// number. The key of a map is text, and is not evaluated.
func (x *expander) subscript(array string, index syntax.ArithmExpr) (n int, known bool) {
	if x.st.vars.get(array).associative {
		x.key(index)
		return 0, false
	}
	x.arithmetic(index, x.st, x.sc)
	if word, ok := index.(*syntax.Word); ok {
		name := strings.Trim(x.sc.text(word.Pos(), word.End()), `"${}`)
		if syntax.ValidName(name) && len(word.Parts) == 1 {
			return decimal(x.variable(name).first())
		}
	}
	return number(index)
}

// assignedMap returns the map after NAME[key]=value or NAME=([key]=value …).
func (x *expander) assignedMap(as *syntax.Assign) value {
	m := value{mapMark}
	if as.Array == nil || as.Append {
		if m = x.variable(as.Name.Value); !m.isMap() {
			m = value{mapMark, unknown.Text, unknown.Text}
		}
	}
	put := func(index syntax.ArithmExpr, word *syntax.Word, appends bool) {
		key := unknown.Text
		if index != nil {
			key = x.key(index)
		}
		element := x.text(word)
		if index == nil || appends {
			element, x.computed = unknown.Text, true
		}
		x.spend(8 * len(m))
		m = m.put(key, element)
	}
	if as.Array == nil {
		put(as.Index, as.Value, as.Append)
		return m
	}
	for _, elem := range as.Array.Elems {
		put(elem.Index, elem.Value, false)
	}
	return m
}

// entry returns the element of a map that an index names.
func (x *expander) entry(m value, p *syntax.ParamExp) value {
	key := "0"
	if p.Index != nil {
		key = x.key(p.Index)
	}
	if !p.Dollar.IsValid() { // in arithmetic, bash expands the key a second time
		x.evaluates(key, x.computed, *x.st, x.sc)
	}
	x.spend(8 * len(m))
	var elements value
	sure := !unknown.In(key)
	for pair := range slices.Chunk(m[1:], 2) {
		have := pair[keyColumn]
		sure = sure && !unknown.In(have)
		if have == key || unknown.In(have) || unknown.In(key) {
			elements = append(elements, pair[elementColumn])
		}
	}
	if sure || elements == nil {
		return elements
	}
	return x.anyOf(elements)
}

// anyOf returns one element of an array, of which the index is not known.
func (a *analyzer) anyOf(elements value) value {
	if elements.numeric() {
		return value{a.choose([]string{unknown.Number, ""})}
	}
	saysNothing := func(s string) bool { return s == "" || s == unknown.Text || s == unknown.Words || s == mapMark }
	return value{a.choose(append(slices.DeleteFunc(slices.Clone(elements), saysNothing), unknown.Text))}
}

// listed returns a whole column of a map. The order is the shell's own, so it is
// unknown except to a loop, which does not depend on it.
func (v value) listed(column int, sc scope) value {
	texts := v.column(column)
	orderMatters := !sc.anyOrder && len(texts) > 1
	if orderMatters || slices.ContainsFunc(v.column(keyColumn), unknown.In) {
		return append(value{unknown.Words}, texts...)
	}
	return texts
}

// indexes returns the indexes of an ordinary array.
func (v value) indexes(sc scope) value {
	if vague := slices.ContainsFunc(v, unknown.Arbitrary); vague && sc.anyOrder {
		return value{unknown.Number}
	} else if vague {
		return value{unknown.Words}
	}
	indexes := make(value, len(v))
	for i := range v {
		indexes[i] = strconv.Itoa(i)
	}
	return indexes
}

// forgetElement notes that some element of an array has been unset, or has become a number.
func (st state) forgetElement(name string) state {
	if !st.vars.has(name) {
		return st
	}
	v := st.vars.get(name)
	before := v.values
	v.values = nil
	for _, old := range before {
		switch {
		case old.isMap():
			old = old.put(unknown.Text, unknown.Number)
		case old.numeric():
			old = slices.Repeat(value{unknown.Number}, max(1, len(old)))
		case !anyWords(old.first()):
			old = append(value{unknown.Words}, old...)
		}
		v = v.or(old)
	}
	return st.with(v)
}
