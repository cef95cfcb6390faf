package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// A body follows the statements of a loop or function, and returns the state at their end.
type body func(state, scope) state

func (a *analyzer) body(stmts []*syntax.Stmt) body {
	return func(st state, sc scope) state { return a.after(a.list(stmts, st, sc)) }
}

// loop follows the rounds of a loop until the state at their start stays the same.
func (a *analyzer) loop(st state, sc scope, follow body) state {
	for i, changed := 0, true; changed; i++ {
		st, changed = a.widen(st, a.round(st, sc, follow), i)
	}
	return st
}

// round follows a body once, and returns the state at its end or at any break,
// continue or return in it.
func (a *analyzer) round(st state, sc scope, follow body) state {
	var exits []state
	outer := sc.exits
	sc.exits = &exits
	st = follow(st, sc)
	for _, exit := range exits {
		st = a.merge(st, exit)
	}
	if outer != nil && len(exits) > 0 { // break 2 and return leave the outer body too
		*outer = append(*outer, st)
	}
	return st
}

func (a *analyzer) forClause(clause *syntax.ForClause, st state, sc scope) state {
	follow := a.body(clause.Do)
	if header, ok := clause.Loop.(*syntax.CStyleLoop); ok {
		a.arithmetic(header.Init, &st, sc)
		return a.loop(st, sc, func(st state, sc scope) state {
			a.arithmetic(header.Cond, &st, sc)
			st = follow(st, sc)
			a.arithmetic(header.Post, &st, sc)
			return st
		})
	}
	each := clause.Loop.(*syntax.WordIter)
	items, computed := a.loopItems(each, &st, sc)
	if each.Name == nil { // zsh gives several items to as many names, so each may get any
		for _, name := range each.Names {
			st = a.assign(name.Value, value{""}, computed, st, sc)
			for _, item := range items {
				st = a.merge(st, a.assign(name.Value, value{oneWord(item)}, computed, st, sc))
			}
		}
		return a.loop(st, sc, follow)
	}
	return a.round(st, sc, func(st state, sc scope) state {
		for _, item := range items {
			once := func(st state, sc scope) state {
				return follow(a.assign(each.Name.Value, value{oneWord(item)}, computed, st, sc), sc)
			}
			if unknown.In(item) || clause.Select {
				st = a.loop(st, sc, once)
			} else {
				st = a.round(st, sc, once)
			}
		}
		return st
	})
}

func (a *analyzer) loopItems(each *syntax.WordIter, st *state, sc scope) (items value, computed bool) {
	sc.anyOrder = true
	x := a.expander(st, sc)
	if each.InPos.IsValid() || each.Lparen.IsValid() {
		items = x.fields(each.Items...)
	} else {
		items = x.variable(positional)
	}
	if len(items) == 0 { // a body that never runs is judged all the same
		items = value{unknown.Text}
	}
	return items, x.computed
}

// whileClause follows a loop. One that reads known lines is followed line by
// line, so that the fields of each stay together.
func (a *analyzer) whileClause(clause *syntax.WhileClause, st state, sc scope) state {
	inputs := []input{sc.input}
	var lines []string
	if sc.input.known && readsLines(clause) {
		a.spend(len(sc.input.text))
		lines = sc.input.lines()
	}
	byLine := len(lines) > 1 && len(lines) <= maxForks
	if byLine {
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
		})
	}
	if byLine { // at the end, read empties its variables
		sc.input.text = ""
		st = a.merge(st, a.after(a.stmt(firstOf(clause.Cond[0]), st, sc)))
	}
	return st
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

// firstOf returns the first command of a condition such as read x || [ -n "$x" ].
func firstOf(s *syntax.Stmt) *syntax.Stmt {
	if cmd, ok := s.Cmd.(*syntax.BinaryCmd); ok && cmd.Op == syntax.OrStmt {
		return cmd.X
	}
	return s
}
