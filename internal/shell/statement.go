package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A result is the states after a statement has succeeded and after it has
// failed, and what it has printed, if that is known.
type result struct {
	ok, failed state
	prints     bool
	output     string

	others   []string // what it may print in place of output
	numbered string   // each line that it prints begins with a number and this
}

func leaves(st state) result { return result{ok: st, failed: st} }

func (a *analyzer) after(r result) state { return a.merge(r.ok, r.failed) }

func (a *analyzer) either(x, y result) result {
	return result{ok: a.merge(x.ok, y.ok), failed: a.merge(x.failed, y.failed)}
}

func (a *analyzer) list(stmts []*syntax.Stmt, st state, sc scope) result {
	if a.Lists {
		a.lists(stmts, sc)
	}
	a.facts.HidesFailure = a.facts.HidesFailure || len(stmts) > 1
	r := leaves(st)
	for i, stmt := range stmts {
		before := r
		if r = a.stmt(stmt, a.after(r), sc); i > 0 {
			r = a.printsAfter(before, r, sc)
		}
		if a.nesting == 0 && sc.outermost && i+1 < len(stmts) { // a long script need not stay in memory
			stmts[i] = nil
			a.flush()
		}
	}
	return r
}

func (a *analyzer) stmt(s *syntax.Stmt, st state, sc scope) (r result) {
	a.descend()
	a.spend(0)
	start, end := a.start, a.end
	if sc.outermost {
		a.start, a.end = int(s.Pos().Offset()), int(writtenEnd(s).Offset())
	}
	a.facts.note(s)
	sc.negated = s.Negated
	var nodes []syntax.Node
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
	if nodes == nil {
		r = a.everyChoice(s, st, sc)
	} else {
		r = a.fork(st, sc.text(s.Pos(), writtenEnd(s)), nodes, func(st state) result { return a.everyChoice(s, st, sc) })
	}
	if s.Negated {
		r.ok, r.failed, r.prints = r.failed, r.ok, r.sure() && r.output == ""
	}
	if s.Background {
		r = leaves(st)
	} else if slices.ContainsFunc(s.Redirs, movesOutput) {
		r = result{ok: r.ok, failed: r.failed, prints: discardsOutput(s.Redirs)}
	}
	for _, t := range a.traps {
		a.spend(0)
		t.state = a.merge(t.state, r.ok)
	}
	a.start, a.end = start, end
	a.nesting--
	return r
}

// writtenEnd returns the end of a statement without its ; and here-documents.
func writtenEnd(s *syntax.Stmt) (end syntax.Pos) {
	if s.Cmd != nil {
		end = s.Cmd.End()
	}
	if n := len(s.Redirs); n > 0 && (s.Cmd == nil || s.Redirs[n-1].Word.End().After(end)) {
		end = s.Redirs[n-1].Word.End()
	}
	return end
}

func (a *analyzer) compound(s *syntax.Stmt, st state, sc scope) result {
	switch cmd := s.Cmd.(type) {
	case nil:
		return a.call(s, &syntax.CallExpr{}, st, sc)
	case *syntax.CallExpr:
		return a.call(s, cmd, st, sc)
	}
	sc = a.redirect(s.Redirs, &st, sc)
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		return a.chain(cmd, st, sc)
	case *syntax.Block:
		return a.list(cmd.Stmts, st, sc)
	case *syntax.Subshell:
		return a.list(cmd.Stmts, st, sc.subshell()).printing(st)
	case *syntax.IfClause:
		return a.ifClause(cmd, st, sc)
	case *syntax.CaseClause:
		return a.caseClause(cmd, st, sc)
	case *syntax.WhileClause:
		return a.whileClause(cmd, st, sc)
	case *syntax.ForClause:
		return a.forClause(cmd, st, sc)
	case *syntax.FuncDecl:
		st = a.define(cmd, st, sc)
	case *syntax.DeclClause:
		st = a.declare(s, cmd, st, sc)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return a.stmt(cmd.Stmt, st, sc)
		}
	case *syntax.CoprocClause:
		sc.input = input{piped: true}
		a.stmt(cmd.Stmt, st, sc.subshell())
	case *syntax.TestClause:
		a.computed = false
		outcome := a.test(cmd.X, &st, sc)
		if len(s.Redirs) > 0 { // which may fail
			outcome = undecided
		}
		return a.decided(outcome, cmd, st)
	case *syntax.ArithmCmd:
		a.arithmetic(cmd.X, &st, sc)
	case *syntax.LetClause:
		for _, expr := range cmd.Exprs {
			a.arithmetic(expr, &st, sc)
		}
	default:
		a.unreadable("planke does not know this kind of statement")
	}
	return leaves(st)
}

func (sc scope) subshell() scope {
	sc.exits = nil
	return sc
}

// links returns the statements of a pipeline or of an && and || list, and the
// operators between them. The tree leans to the left, as deep as the list is long.
func links(cmd *syntax.BinaryCmd) (stmts []*syntax.Stmt, ops []syntax.BinCmdOperator) {
	for {
		stmts, ops = append(stmts, cmd.Y), append(ops, cmd.Op)
		left, ok := cmd.X.Cmd.(*syntax.BinaryCmd)
		if !ok || pipe(left.Op) != pipe(cmd.Op) || cmd.X.Negated || len(cmd.X.Redirs) > 0 {
			stmts = append(stmts, cmd.X)
			slices.Reverse(stmts)
			slices.Reverse(ops)
			return stmts, ops
		}
		cmd = left
	}
}

func pipe(op syntax.BinCmdOperator) bool { return op == syntax.Pipe || op == syntax.PipeAll }

func (a *analyzer) chain(cmd *syntax.BinaryCmd, st state, sc scope) result {
	stmts, ops := links(cmd)
	if slices.ContainsFunc(ops, func(op syntax.BinCmdOperator) bool { return op != syntax.AndStmt }) {
		a.facts.HidesFailure = true
	}
	if pipe(cmd.Op) {
		var r result
		var ran []string // what each part comes down to
		for _, stmt := range stmts {
			first, part := len(a.effects), sc.subshell()
			_, simple := stmt.Cmd.(*syntax.CallExpr)
			part.captured, part.feeds = !simple, sc.feeds || sc.captured || stmt != cmd.Y
			if r = a.stmt(stmt, st, part); a.Lists {
				ran = append(ran, innermost(a.effects[first:]))
			}
			if r.prints && a.expands && sc.shown == "" {
				sc.shown = restoreMarks(sc.text(cmd.Pos(), writtenEnd(cmd.Y)))
			}
			a.expands = a.expands || r.prints && sc.shown != "" // a filter passes the value on
			sc.input = input{piped: true, known: r.sure(), text: r.output, numbered: r.numbered}
		}
		if a.Lists {
			a.pipeline(stmts, ran, sc)
		}
		// In zsh, and in bash with lastpipe, the last part runs in the shell itself.
		r.ok = a.merge(st, a.after(r))
		r.failed = r.ok
		return r
	}
	r := a.stmt(stmts[0], st, sc)
	for i, stmt := range stmts[1:] {
		if ops[i] == syntax.AndStmt {
			next := a.printsAfter(r, a.stmt(stmt, r.ok, sc), sc)
			if next.prints && r.failed.find(ended) < 0 {
				next.prints, next.others = r.output == "", append(slices.Clip(next.others), failedSilently)
			}
			next.failed = a.merge(r.failed, next.failed)
			r = next
		} else {
			next := a.stmt(stmt, r.failed, sc)
			r = a.printsEither(r, next, result{ok: a.merge(r.ok, next.ok), failed: next.failed})
		}
	}
	return r
}

func (a *analyzer) ifClause(clause *syntax.IfClause, st state, sc scope) result {
	done := st.set(ended)
	for ; clause != nil; clause = clause.Else {
		r := a.list(clause.Cond, st, sc)
		done, st = a.merge(done, a.after(a.list(clause.Then, r.ok, sc))), r.failed
		if len(clause.Cond) == 0 { // else
			return leaves(done)
		}
	}
	return leaves(a.merge(done, st))
}
