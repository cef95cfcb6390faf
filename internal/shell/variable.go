package shell

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// A value is the elements of an array. A plain variable has one, and one that
// is unset has none.
type value []string

func (v value) first() string {
	if len(v) == 0 {
		return ""
	}
	return v[0]
}

func (v value) unset() bool { return v == nil }

// uncounted reports whether the number of elements is known only at run time.
func (v value) uncounted() bool { return slices.ContainsFunc(v, anyWords) }

func anyWords(s string) bool { return strings.Contains(s, unknown.Words) }

// values are the alternatives for one variable, of which it has one at run time.
type values []value

// maxValues is how many alternatives are followed. Any more are unknown.
const maxValues = 16

// only returns the one alternative with these elements.
func only(elements ...string) values { return values{elements} }

// one returns the value, which is unknown if there are several.
func (vs values) one() value {
	if len(vs) > 1 {
		return value{unknown.Text}
	}
	return vs[0]
}

// or adds alternatives.
func (vs values) or(others ...value) values {
	if identical(vs, others) {
		return vs
	}
	for _, other := range others {
		if len(vs) >= maxValues {
			other = value{unknown.Words}
		}
		if !slices.ContainsFunc(vs, func(have value) bool { return slices.Equal(have, other) }) {
			vs = append(slices.Clip(vs), other)
		}
	}
	return vs
}

// identical reports whether two slices are the very same, without comparing their elements.
func identical[T any](x, y []T) bool {
	if len(x) != len(y) {
		return false
	}
	return len(x) == 0 || &x[0] == &y[0]
}

// A variable is what is known of a name. Functions and aliases have only values.
type variable struct {
	name     string
	values   values
	computed bool // see origin
	exported bool
	reach    program.Reach
	attributes
}

// attributes are what declare gives to a variable. They outlast assignments.
type attributes struct {
	integer, readonly bool // on some branch
	mayBeAssociative  bool
	associative       bool // on every branch
}

// or adds alternatives.
func (v variable) or(others ...value) variable {
	v.values = v.values.or(others...)
	v.computed = v.computed || len(v.values) > maxValues
	return v
}

// A table holds variables, sorted by name. It is never changed in place, so
// branches can share one.
type table []variable

func (t table) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t, name, func(v variable, name string) int { return strings.Compare(v.name, name) })
}

func (t table) has(name string) bool {
	_, ok := t.search(name)
	return ok
}

// get returns a variable, which is unset if the table lacks it.
func (t table) get(name string) variable {
	if i, ok := t.search(name); ok {
		return t[i]
	}
	return variable{name: name, values: only()}
}

func (t table) with(v variable) table {
	i, replaces := t.search(v.name)
	rest := t[i:]
	if replaces {
		rest = rest[1:]
	}
	return slices.Concat(t[:i], table{v}, rest)
}

func (t table) set(name string, elements ...string) table {
	return t.with(variable{name: name, values: only(elements...)})
}

func (t table) without(name string) table {
	if i, ok := t.search(name); ok {
		return slices.Concat(t[:i], t[i+1:])
	}
	return t
}

// change returns a table in which each variable is what f makes of it.
func (t table) change(f func(variable) variable) table {
	changed := make(table, len(t))
	for i, v := range t {
		changed[i] = f(v)
	}
	return changed
}
