package shell

// A statement whose words can come out in several ways is followed once for each way.

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// maxForks is how often one statement is followed. Past that, some of its variables count as unknown.
const maxForks = 256

// fork follows a statement once for each combination of the working folders and
// the values of the variables in its words, and merges the results.
func (a *analyzer) fork(s *syntax.Stmt, st state, sc scope) result {
	nodes := ownWords(s)
	several := len(st.dirs) > 1 || slices.ContainsFunc(st.vars, func(v variable) bool { return len(v.values) > 1 })
	mayVary := func() bool { return several || strings.Contains(sc.text(s.Pos(), writtenEnd(s)), "${") }
	if len(nodes) == 0 || !mayVary() {
		return a.everyChoice(s, st, sc)
	}
	states := a.combinations(st, a.varying(st, nodes))
	expected, wrongDir := states[0].dir(), a.wrongDir
	r := a.everyChoice(s, states[0], sc)
	for _, st := range states[1:] {
		elsewhere := a.ranProgram && st.dir() != expected
		a.wrongDir = wrongDir || elsewhere
		r = a.either(r, a.everyChoice(s, st, sc))
	}
	a.wrongDir = wrongDir
	return r
}

// ownWords returns the parts of a statement that it expands itself, and not by way of a statement within it.
func ownWords(s *syntax.Stmt) (nodes []syntax.Node) {
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.TestClause:
		nodes = append(nodes, cmd)
	case *syntax.CaseClause:
		nodes = append(nodes, cmd.Word)
	case *syntax.ForClause:
		nodes = append(nodes, cmd.Loop)
	}
	for _, redirect := range s.Redirs {
		nodes = append(nodes, redirect)
	}
	return nodes
}

// combinations returns states that each have one working folder and one value
// for each of the variables, as far as maxForks allows.
func (a *analyzer) combinations(st state, varying []variable) []state {
	dirs := st.dirs.distinct()
	var forked []variable
	count := len(dirs)
	for _, v := range varying {
		if alternatives := v.values.distinct(); count*len(alternatives) <= maxForks {
			v.values, count = alternatives, count*len(alternatives)
			forked = append(forked, v)
		} else if !identical(v.values, st.vars.get(v.name).values) {
			st = st.with(v) // it may now be unset too
		}
	}
	var states []state
	for _, dir := range dirs {
		st.dirs = values{dir}
		states = append(states, st)
	}
	for _, v := range forked {
		var next []state
		for _, st := range states {
			for _, one := range v.values {
				narrowed := v
				narrowed.values = values{one}
				a.spend(8 * len(st.vars))
				next = append(next, st.with(narrowed))
			}
		}
		states = next
	}
	return states
}

// varying returns the variables that the nodes depend on and that have several
// values. One that is given a default, as in ${X:-a}, may also be unset.
func (a *analyzer) varying(st state, nodes []syntax.Node) (varying []variable) {
	const maxInherited = 4 // variables from outside the script that are tried both set and unset
	seen := map[string]bool{}
	consider := func(name string, hasDefault bool) {
		if name == "*" || strings.Trim(name, "0123456789") == "" {
			name, hasDefault = positional, false
		}
		isDir := name == "PWD" && !st.vars.has(name)
		if seen[name] || isDir {
			return
		}
		v := a.lookup(st, name)
		worthTrying := len(varying) < maxInherited || st.vars.has(name)
		if hasDefault && worthTrying && slices.ContainsFunc(v.values, mayBeEmpty) {
			v = v.or(nil)
		}
		if len(v.values) > 1 {
			varying, seen[name] = append(varying, v), true
		}
	}
	consider("IFS", false)
	for _, node := range nodes {
		syntax.Walk(node, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.ParamExp:
				if node.Param != nil {
					consider(node.Param.Value, hasDefault(node))
				}
			case *syntax.Assign:
				keepsOld := node.Append || node.Index != nil
				if keepsOld && node.Name != nil {
					consider(node.Name.Value, false)
				}
			case *syntax.CmdSubst: // its statements fork for themselves
				return false
			}
			return true
		})
	}
	return varying
}

// mayBeEmpty reports whether a value is nothing but unknown text.
func mayBeEmpty(v value) bool {
	text := v.first()
	return text != "" && strings.Count(text, unknown.Text)+strings.Count(text, unknown.Words) == len(text)
}

// choices counts the alternatives that come to light only while the words of a
// statement are expanded, such as the output of $(a || b).
type choices struct {
	round        int // which combination is being followed
	combinations int // how many have come to light in this round
}

// everyChoice follows a statement once for each combination of its choices.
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

// pick returns which of n alternatives to take in this round, or -1 if there are too many.
func (a *analyzer) pick(n int) int {
	c := &a.choices
	if c.combinations*n > maxForks || c.combinations == 0 {
		return -1
	}
	i := c.round / c.combinations % n
	c.combinations *= n
	return i
}

// choose returns each of the texts in its round, or an unknown one if there are too many.
func (a *analyzer) choose(texts []string) string {
	if i := a.pick(len(texts)); i >= 0 {
		return texts[i]
	}
	return unknown.Text
}
