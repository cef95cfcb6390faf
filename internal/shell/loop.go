package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// loop follows the rounds of a loop until the state at their start stays the same.
func (a *analyzer) loop(st state, sc scope, round func(state, scope) state) result {
	for i, changed := 0, true; changed; i++ {
		st, changed = a.widen(st, a.round(st, sc, round), i)
	}
	return leaves(st)
}

// round follows one round of a loop, or a function's body, and returns the
// state at its end or at any break, continue or return in it.
func (a *analyzer) round(st state, sc scope, body func(state, scope) state) state {
	var exits []state
	outer := sc.exits
	sc.exits = &exits
	st = body(st, sc)
	for _, exit := range exits {
		st = a.merge(st, exit)
	}
	if outer != nil && len(exits) > 0 { // they may leave more than this loop
		*outer = append(*outer, st)
	}
	return st
}

func (a *analyzer) forClause(clause *syntax.ForClause, st state, sc scope) result {
	body := func(st state, sc scope) state { return a.after(a.list(clause.Do, st, sc)) }
	each, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		header := clause.Loop.(*syntax.CStyleLoop)
		a.arithmetic(header.Init, &st, sc)
		return a.loop(st, sc, func(st state, sc scope) state {
			a.arithmetic(header.Cond, &st, sc)
			st = body(st, sc)
			a.arithmetic(header.Post, &st, sc)
			return st
		})
	}
	a.computed = false
	items := a.value(st, positional)
	if each.InPos.IsValid() {
		list := sc
		list.anyOrder = true
		items = a.fields(each.Items, &st, list)
	}
	computed := a.computed
	if len(items) == 0 { // a body that never runs is judged all the same
		items = value{unknown.Text}
	}
	var exits []state
	inner := sc
	inner.exits = &exits
	for _, item := range items {
		item := strings.ReplaceAll(item, unknown.Words, unknown.Text)
		once := func(st state, sc scope) state {
			return body(a.assign(each.Name.Value, value{item}, computed, st, sc), sc)
		}
		if unknown.In(item) || clause.Select {
			st = a.loop(st, inner, once).ok
		} else {
			st = a.round(st, inner, once)
		}
	}
	for _, exit := range exits {
		st = a.merge(st, exit)
	}
	if sc.exits != nil && len(exits) > 0 {
		*sc.exits = append(*sc.exits, st)
	}
	return leaves(st)
}

// whileClause follows a loop. One that reads known lines is followed line by
// line, so that the fields of each stay together.
func (a *analyzer) whileClause(clause *syntax.WhileClause, st state, sc scope) result {
	inputs := []input{sc.input}
	var lines []string
	if sc.input.known && readsLines(clause) {
		a.spend(len(sc.input.text))
		lines = sc.input.lines()
	}
	reads := len(lines) > 1 && len(lines) <= maxForks
	if reads {
		inputs = nil
		for _, line := range lines {
			inputs = append(inputs, input{piped: sc.input.piped, known: true, text: line})
		}
	}
	for _, in := range inputs {
		st = a.loop(st, sc, func(st state, sc scope) state {
			cond := sc
			cond.input = in
			r := a.list(clause.Cond, st, cond)
			if clause.Until {
				r.ok, r.failed = r.failed, r.ok
			}
			*sc.exits = append(*sc.exits, r.failed)
			return a.after(a.list(clause.Do, r.ok, sc))
		}).ok
	}
	if reads { // at the end, read empties its variables
		sc.input.text = ""
		st = a.merge(st, a.after(a.stmt(firstOf(clause.Cond[0]), st, sc)))
	}
	return leaves(st)
}

// readsLines reports whether a loop begins with a read of one line.
func readsLines(clause *syntax.WhileClause) bool {
	if len(clause.Cond) != 1 {
		return false
	}
	call, ok := firstOf(clause.Cond[0]).Cmd.(*syntax.CallExpr)
	delimits := func(w *syntax.Word) bool { return strings.HasPrefix(w.Lit(), "-") && strings.Contains(w.Lit(), "d") }
	return ok && len(call.Args) > 0 && call.Args[0].Lit() == "read" && !slices.ContainsFunc(call.Args, delimits)
}

// firstOf returns the read of read x || [ -n "$x" ].
func firstOf(s *syntax.Stmt) *syntax.Stmt {
	if cmd, ok := s.Cmd.(*syntax.BinaryCmd); ok && cmd.Op == syntax.OrStmt {
		return cmd.X
	}
	return s
}
