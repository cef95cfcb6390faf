package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// The value of an associative array is this mark, and then each key and its
// element. To code that does not look for the mark, the value is unknown.
const tableMark = unknown.Words + "[]"

func (v value) isTable() bool { return v.first() == tableMark }

func (v value) numeric() bool {
	return !slices.ContainsFunc(v, func(s string) bool { return !numeric(s) })
}

// column returns the keys of a table, or with 1 its elements.
func (v value) column(n int) (texts value) {
	for pair := range slices.Chunk(v[1:], 2) {
		texts = append(texts, pair[n])
	}
	return texts
}

// put returns a table with an element set. An unknown key may or may not be
// one that is there.
func (v value) put(key, element string) value {
	for i := 1; i < len(v); i += 2 {
		if v[i] == key && (!unknown.In(key) || v[i+1] == element) {
			return slices.Concat(v[:i+1], value{element}, v[i+2:])
		}
	}
	return append(slices.Clip(v), key, element)
}

// keyed reports whether an array is surely associative.
func (st state) keyed(name string) bool {
	i := st.find(keyedName + name)
	return i >= 0 && len(st[i].values) == 1 && st[i].values[0] != nil
}

// key returns the text of the index of an associative array, which the parser
// has taken for arithmetic.
func (a *analyzer) key(index syntax.ArithmExpr, st *state, sc scope) string {
	from, to := int(index.Pos().Offset()), int(index.End().Offset())
	text := a.keyText(index, st, sc)
	if from == 0 || to >= len(sc.source) || sc.source[from-1] != '[' || sc.source[to] != ']' { // blanks count
		return unknown.Text
	}
	return text
}

func (a *analyzer) keyText(index syntax.ArithmExpr, st *state, sc scope) string {
	a.descend()
	defer func() { a.nesting-- }()
	switch index := index.(type) {
	case *syntax.Word:
		return a.text(index, st, sc)
	case *syntax.BinaryArithm:
		return a.keyText(index.X, st, sc) + sc.text(index.X.End(), index.Y.Pos()) + a.keyText(index.Y, st, sc)
	}
	a.arithmetic(index, st, sc)
	return unknown.Text
}

// subscript follows the index of an array, and returns it if it is a known
// number. The key of an associative array is text, and is not evaluated.
func (a *analyzer) subscript(array string, index syntax.ArithmExpr, st *state, sc scope) (n int, known bool) {
	if st.keyed(array) {
		a.key(index, st, sc)
		return 0, false
	}
	a.arithmetic(index, st, sc)
	if word, ok := index.(*syntax.Word); ok {
		name := strings.Trim(sc.text(word.Pos(), word.End()), `"${}`)
		if syntax.ValidName(name) && len(word.Parts) == 1 {
			return decimal(a.value(*st, name).first())
		}
	}
	return number(index)
}

// assignTable follows NAME[key]=value and NAME=([key]=value …) for an associative array.
func (a *analyzer) assignTable(as *syntax.Assign, st *state, sc scope) value {
	table := value{tableMark}
	if as.Array == nil || as.Append {
		if table = a.value(*st, as.Name.Value); !table.isTable() {
			table = value{tableMark, unknown.Text, unknown.Text}
		}
	}
	put := func(index syntax.ArithmExpr, word *syntax.Word, adds bool) {
		key := unknown.Text
		if index != nil {
			key = a.key(index, st, sc)
		}
		element := a.text(word, st, sc)
		if index == nil || adds {
			element, a.computed = unknown.Text, true
		}
		a.spend(8 * len(table))
		table = table.put(key, element)
	}
	if as.Array == nil {
		put(as.Index, as.Value, as.Append)
		return table
	}
	for _, elem := range as.Array.Elems {
		put(elem.Index, elem.Value, false)
	}
	return table
}

// entry returns the element of a table that an index names.
func (a *analyzer) entry(table value, p *syntax.ParamExp, st *state, sc scope) value {
	key := "0"
	if p.Index != nil {
		key = a.key(p.Index, st, sc)
	}
	if !p.Dollar.IsValid() { // in arithmetic, bash expands the key a second time
		a.evaluates(key, *st, sc)
	}
	a.spend(8 * len(table))
	var elements value
	sure := !unknown.In(key)
	for pair := range slices.Chunk(table[1:], 2) {
		if sure = sure && !unknown.In(pair[0]); pair[0] == key || unknown.In(pair[0]) || unknown.In(key) {
			elements = append(elements, pair[1])
		}
	}
	if sure || elements == nil {
		return elements
	}
	return a.anyOf(elements)
}

// anyOf returns one element of an array, of which the index is not known.
func (a *analyzer) anyOf(elements value) value {
	if elements.numeric() {
		return value{a.choose([]string{unknown.Number, ""})}
	}
	texts := slices.DeleteFunc(slices.Clone(elements), func(s string) bool { return s == "" || unknown.Leads(s) && len(s) <= len(tableMark) })
	return value{a.choose(append(texts, unknown.Text))}
}

// listed returns all the keys of a table, or with 1 its elements. Their order
// is bash's own, which only a loop over them can do without.
func (v value) listed(column int, sc scope) value {
	texts := v.column(column)
	if !sc.anyOrder && len(texts) > 1 || slices.ContainsFunc(v.column(0), unknown.In) {
		return append(value{unknown.Words}, texts...)
	}
	return texts
}

// indexes returns those of an array that is not associative.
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

// disturb notes that one element of an array has been unset, or has become a number.
func (a *analyzer) disturb(name string, st state) state {
	if st.find(name) < 0 {
		return st
	}
	v := a.lookup(st, name)
	values := v.values
	v.values = nil
	for _, old := range values {
		switch {
		case old.isTable():
			old = old.put(unknown.Text, unknown.Number)
		case old.numeric():
			old = slices.Repeat(value{unknown.Number}, max(1, len(old)))
		case !old[:min(1, len(old))].uncounted():
			old = append(value{unknown.Words}, old...)
		}
		v = v.or(old)
	}
	return st.with(v)
}
