package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// merge returns the state after either of two branches.
func (a *analyzer) merge(x, y state) state {
	switch {
	case x.find(ended) >= 0 && y.isRuledOut():
		return y
	case len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0]), y.find(ended) >= 0:
		return x
	case x.find(ended) >= 0:
		return y
	}
	a.spend(8 * (len(x) + len(y)))
	merged := make(state, 0, max(len(x), len(y)))
	for i, v := range slices.Concat(x, y) {
		if i >= len(x) && x.find(v.name) >= 0 {
			continue
		}
		one, other := a.lookup(x, v.name), a.lookup(y, v.name)
		v.values, v.computed, v.reach = one.values, one.computed || other.computed, max(one.reach, other.reach)
		v.exported = one.exported && other.exported
		for _, value := range other.values {
			v = v.or(value)
		}
		merged = append(merged, v)
	}
	return merged
}

// or adds a possible value.
func (v variable) or(other value) variable {
	if len(v.values) >= maxValues {
		other, v.computed = value{unknown.Words}, true
	}
	if !slices.ContainsFunc(v.values, func(have value) bool { return slices.Equal(have, other) }) {
		v.values = append(slices.Clip(v.values), other)
	}
	return v
}

// widen returns a state that holds at the start of every later round of a
// loop, given the states before and after one, and whether that is a new one.
func (a *analyzer) widen(before, after state, round int) (widened state, changed bool) {
	widened = a.merge(before, after)
	for _, v := range widened {
		if old := a.lookup(before, v.name); len(v.values) != len(old.values) || v.computed != old.computed || v.reach != old.reach {
			if changed = true; round > 1 {
				v.computed = true
				v = v.or(value{unknown.Words})
				for len(v.values) <= maxValues { // full, so that it cannot grow again
					v.values = append(slices.Clip(v.values), v.values[len(v.values)-1])
				}
				widened = widened.with(v)
			}
		}
	}
	return widened, changed
}

// fork calls follow once for each combination of values that the variables in
// the nodes may have, and merges the results.
func (a *analyzer) fork(st state, source string, nodes []syntax.Node, follow func(state) result) result {
	if !strings.Contains(source, "${") && !slices.ContainsFunc(st, func(v variable) bool { return len(v.values) > 1 }) {
		return follow(st)
	}
	var forked state
	combinations := 1
	for _, v := range a.varying(st, nodes) {
		values := slices.CompactFunc(slices.Clone(v.values), slices.Equal)
		if combinations*len(values) > maxForks {
			st = st.with(v) // which may now be unset too
			continue
		}
		v.values, combinations = values, combinations*len(values)
		forked = append(forked, v)
	}
	states := []state{st}
	for _, v := range forked {
		var next []state
		for _, st := range states {
			for _, one := range v.values {
				narrowed := v
				narrowed.values = []value{one}
				next = append(next, st.with(narrowed))
			}
		}
		states = next
	}
	// The first value of the working folder is the one after all has gone well.
	expected, wrongDir := a.dir(states[0]), a.wrongDir
	r := follow(states[0])
	for _, st := range states[1:] {
		a.wrongDir = wrongDir || a.worked && a.dir(st) != expected
		r = a.either(r, follow(st))
	}
	a.wrongDir = wrongDir
	return r
}

// varying returns the variables that the nodes depend on and that have several
// values. One that is given a default, as in ${X:-a}, may also be unset.
func (a *analyzer) varying(st state, nodes []syntax.Node) (varying state) {
	consider := func(name string, defaulted bool) {
		if name == "PWD" && st.find(name) < 0 {
			name = workingDir
		} else if name == "*" || strings.Trim(name, "0123456789") == "" {
			name, defaulted = positional, false
		}
		v := a.lookup(st, name)
		if defaulted && slices.ContainsFunc(v.values, mayBeEmpty) && (len(varying) < 4 || st.find(name) >= 0) {
			v = v.or(nil)
		}
		if len(v.values) > 1 && varying.find(name) < 0 {
			varying = append(varying, v)
		}
	}
	consider(workingDir, false)
	consider("IFS", false)
	for _, node := range nodes {
		syntax.Walk(node, func(node syntax.Node) bool {
			if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil {
				consider(p.Param.Value, p.Exp != nil && defaults(p.Exp.Op))
			}
			if as, ok := node.(*syntax.Assign); ok && as.Name != nil && (as.Append || as.Index != nil) {
				consider(as.Name.Value, false)
			}
			_, nested := node.(*syntax.CmdSubst) // which forks for itself
			return !nested
		})
	}
	return varying
}

// mayBeEmpty reports whether a value is unknown through and through.
func mayBeEmpty(v value) bool {
	text := v.first()
	return text != "" && strings.Count(text, unknown.Text)+strings.Count(text, unknown.Words) == len(text)
}

// choices are the points in one statement at which a word may be one of
// several texts. The statement is followed once for each combination.
type choices struct {
	round, combinations int
}

func (a *analyzer) everyChoice(s *syntax.Stmt, st state, sc scope) result {
	outer := a.choices
	a.choices = choices{0, 1}
	r := a.compound(s, st, sc)
	for round, rounds := 1, a.choices.combinations; round < rounds; round++ {
		a.choices = choices{round, 1}
		r = a.either(r, a.compound(s, st, sc))
		rounds = max(rounds, a.choices.combinations)
	}
	a.choices = outer
	return r
}

// choose returns each of the texts in turn, or an unknown one if there are too many.
func (a *analyzer) choose(texts []string) string {
	c := &a.choices
	if c.combinations*len(texts) > maxForks || c.combinations == 0 {
		return unknown.Text
	}
	text := texts[c.round/c.combinations%len(texts)]
	c.combinations *= len(texts)
	return text
}
