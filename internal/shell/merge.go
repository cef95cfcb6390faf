package shell

import (
	"slices"

	"github.com/leitplanke/planke/internal/unknown"
)

// merge returns the state after either of two branches.
func (a *analyzer) merge(x, y state) state {
	switch {
	case x.flow != running && y.flow != ended:
		return y
	case y.flow != running:
		return x
	}
	x.vars = a.mergeTables(x.vars, y.vars, func(name string) (variable, variable) {
		return a.lookup(x, name), a.lookup(y, name)
	})
	x.functions, x.aliases = a.mergeDefinitions(x.functions, y.functions), a.mergeDefinitions(x.aliases, y.aliases)
	x.dirs, x.dirStack = x.dirs.or(y.dirs...), x.dirStack.or(y.dirStack...)
	x.options = x.options.merge(y.options)
	x.inputChanged, x.overflowed = x.inputChanged || y.inputChanged, x.overflowed || y.overflowed
	return x
}

func (a *analyzer) mergeDefinitions(x, y table) table {
	return a.mergeTables(x, y, func(name string) (variable, variable) { return x.get(name), y.get(name) })
}

// mergeTables merges the variables of the same name. Where a name is in only
// one of the tables, lookup says what each side has.
func (a *analyzer) mergeTables(x, y table, lookup func(name string) (variable, variable)) table {
	if identical(x, y) {
		return x
	}
	a.spend(8 * (len(x) + len(y)))
	merged := make(table, 0, max(len(x), len(y)))
	for len(x)+len(y) > 0 {
		var one, other variable
		switch {
		case len(x) > 0 && len(y) > 0 && x[0].name == y[0].name:
			one, other, x, y = x[0], y[0], x[1:], y[1:]
		case len(y) == 0, len(x) > 0 && x[0].name < y[0].name:
			one, other = lookup(x[0].name)
			x = x[1:]
		default:
			one, other = lookup(y[0].name)
			y = y[1:]
		}
		merged = append(merged, one.merge(other))
	}
	return merged
}

func (v variable) merge(w variable) variable {
	v.computed, v.reach = v.computed || w.computed, max(v.reach, w.reach)
	v.integer, v.readonly = v.integer || w.integer, v.readonly || w.readonly
	v.mayBeAssociative = v.mayBeAssociative || w.mayBeAssociative
	v.exported, v.associative = v.exported && w.exported, v.associative && w.associative
	return v.or(w.values...)
}

// widen returns a state that holds at the start of every later round of a loop,
// given the states before and after one round, and whether it differs from before.
// What still changes after the second round becomes unknown, so that the rounds end.
func (a *analyzer) widen(before, after state, round int) (widened state, changed bool) {
	st := a.merge(before, after)
	grow := func(old, v variable) variable {
		if len(v.values) == len(old.values) && v.computed == old.computed && v.reach == old.reach &&
			v.attributes == old.attributes {
			return v
		}
		if changed = true; round > 1 {
			v.computed, v.values = true, v.values.saturated()
		}
		return v
	}
	a.spend(8 * len(st.vars))
	st.vars = st.vars.change(func(v variable) variable { return grow(a.lookup(before, v.name), v) })
	st.functions = st.functions.change(func(v variable) variable { return grow(before.functions.get(v.name), v) })
	st.aliases = st.aliases.change(func(v variable) variable { return grow(before.aliases.get(v.name), v) })
	st.dirs = grow(variable{values: before.dirs}, variable{values: st.dirs}).values
	st.dirStack = grow(variable{values: before.dirStack}, variable{values: st.dirStack}).values
	sameShell := st.options == before.options && st.inputChanged == before.inputChanged &&
		st.overflowed == before.overflowed
	return st, changed || !sameShell
}

// saturated adds an unknown alternative, and pads the list to its limit so that
// later rounds of a loop cannot change it.
func (vs values) saturated() values {
	vs = vs.or(value{unknown.Words})
	for len(vs) <= maxValues {
		vs = append(slices.Clip(vs), vs[len(vs)-1])
	}
	return vs
}

// distinct returns the alternatives without the padding that saturated adds.
func (vs values) distinct() values { return slices.CompactFunc(slices.Clone(vs), slices.Equal) }
