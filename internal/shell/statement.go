package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A result is the states after a statement has succeeded and after it has
// failed, and what it has printed.
type result struct {
	ok, failed state
	printed
}

// leaves returns the result of a statement that leaves one state whether or not it fails.
func leaves(st state) result { return result{ok: st, failed: st} }

// inSubshell returns the result as the shell outside a subshell sees it, whose state is st.
func (r result) inSubshell(st state) result { return result{st, st, r.printed} }

func (a *analyzer) after(r result) state { return a.merge(r.ok, r.failed) }

func (a *analyzer) either(x, y result) result {
	return result{ok: a.merge(x.ok, y.ok), failed: a.merge(x.failed, y.failed)}
}

func (a *analyzer) list(stmts []*syntax.Stmt, st state, sc scope) result {
	if a.Lists {
		a.addLists(stmts, sc)
	}
	a.facts.HidesFailure = a.facts.HidesFailure || len(stmts) > 1
	r := leaves(st)
	for i, stmt := range stmts {
		before := r.printed
		if r = a.stmt(stmt, a.after(r), sc); i > 0 {
			r.printed = a.printedInTurn(before, r.printed, sc)
		}
		if a.nesting == 0 && sc.outermost && i+1 < len(stmts) { // a long script need not stay in memory
			stmts[i] = nil
			a.flush()
		}
	}
	return r
}

func (a *analyzer) stmt(s *syntax.Stmt, st state, sc scope) result {
	a.descend()
	a.spend(0)
	start, end := a.start, a.end
	if sc.outermost {
		a.start, a.end = int(s.Pos().Offset()), int(writtenEnd(s).Offset())
	}
	a.facts.note(s)
	sc.negated = s.Negated
	r := a.fork(s, st, sc)
	if s.Negated {
		r = result{r.failed, r.ok, printed{known: r.silent()}}
	}
	if inBackground(s) {
		r = leaves(st)
	} else if slices.ContainsFunc(s.Redirs, movesOutput) {
		r.printed = printed{known: discardsOutput(s.Redirs)}
	}
	for _, t := range a.traps {
		a.spend(0)
		t.state = a.merge(t.state, r.ok)
	}
	a.start, a.end = start, end
	a.ascend()
	return r
}

func inBackground(s *syntax.Stmt) bool { return s.Background || s.Disown }

// writtenEnd returns the end of a statement without its ; and here-documents.
func writtenEnd(s *syntax.Stmt) (end syntax.Pos) {
	if s.Cmd != nil {
		end = s.Cmd.End()
	}
	if len(s.Redirs) == 0 {
		return end
	}
	if last := s.Redirs[len(s.Redirs)-1].Word.End(); s.Cmd == nil || last.After(end) {
		return last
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
	sc, _ = a.redirect(s.Redirs, &st, sc)
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		if isPipe(cmd.Op) {
			return a.pipeline(cmd, st, sc)
		}
		return a.andOr(cmd, st, sc)
	case *syntax.Block:
		return a.list(cmd.Stmts, st, sc)
	case *syntax.Subshell:
		return a.list(cmd.Stmts, st, sc.subshell()).inSubshell(st)
	case *syntax.IfClause:
		return a.ifClause(cmd, st, sc)
	case *syntax.CaseClause:
		return a.caseClause(cmd, st, sc)
	case *syntax.WhileClause:
		st = a.whileClause(cmd, st, sc)
	case *syntax.ForClause:
		st = a.forClause(cmd, st, sc)
	case *syntax.RepeatClause:
		a.operand(cmd.Count, &st, sc)
		st = a.loop(st, sc, a.body(cmd.Do))
	case *syntax.TryClause:
		tried := a.merge(st, a.round(st, sc, a.body(cmd.Try.Stmts))) // an error may end it anywhere
		st = a.after(a.list(cmd.Always.Stmts, tried, sc))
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
		x := a.expander(&st, sc)
		outcome := x.test(cmd.X)
		if x.computed || len(s.Redirs) > 0 { // a redirection may fail
			outcome = undecided
		}
		return decided(outcome, cmd, st)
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

// flatten returns the statements of a pipeline or of an && and || list, and the
// operators between them. It does not recurse, since the tree is as deep as the list is long.
func flatten(cmd *syntax.BinaryCmd) (stmts []*syntax.Stmt, ops []syntax.BinCmdOperator) {
	for {
		stmts, ops = append(stmts, cmd.Y), append(ops, cmd.Op)
		left, ok := cmd.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left.Op) != isPipe(cmd.Op) || cmd.X.Negated || len(cmd.X.Redirs) > 0 {
			stmts = append(stmts, cmd.X)
			slices.Reverse(stmts)
			slices.Reverse(ops)
			return stmts, ops
		}
		cmd = left
	}
}

func isPipe(op syntax.BinCmdOperator) bool { return op == syntax.Pipe || op == syntax.PipeAll }

func (a *analyzer) pipeline(cmd *syntax.BinaryCmd, st state, sc scope) result {
	stmts, _ := flatten(cmd)
	a.facts.HidesFailure = true
	var r result
	var ran []string // the innermost command of each part
	for _, stmt := range stmts {
		first, part := len(a.effects), sc.subshell()
		_, simple := stmt.Cmd.(*syntax.CallExpr)
		part.captured, part.piped = !simple, sc.piped || sc.captured || stmt != cmd.Y
		if r = a.stmt(stmt, st, part); a.Lists {
			ran = append(ran, innermost(a.effects[first:]))
		}
		if r.known && r.private && sc.shown == "" {
			sc.shown = restoreMarks(sc.text(cmd.Pos(), writtenEnd(cmd.Y)))
		}
		r.private = r.private || sc.shown != "" // a filter passes the value on
		sc.input = input{piped: true, known: r.sure(), text: r.output, file: r.file, numbered: r.numbered}
	}
	if a.Lists {
		a.addPipeline(stmts, ran, sc)
	}
	// In zsh, and in bash with lastpipe, the last part runs in the shell itself.
	return r.inSubshell(a.merge(st, a.after(r)))
}

func (a *analyzer) andOr(cmd *syntax.BinaryCmd, st state, sc scope) result {
	stmts, ops := flatten(cmd)
	r := a.stmt(stmts[0], st, sc)
	for i, stmt := range stmts[1:] {
		if ops[i] == syntax.OrStmt {
			a.facts.HidesFailure = true
			next := a.stmt(stmt, r.failed, sc)
			r = result{a.merge(r.ok, next.ok), next.failed, a.printedByEither(r, next)}
			continue
		}
		next := a.stmt(stmt, r.ok, sc)
		both := a.printedInTurn(r.printed, next.printed, sc)
		if both.known && r.failed.flow == running {
			both.known, both.others = r.output == "", append(slices.Clip(both.others), failedSilently)
		}
		r = result{next.ok, a.merge(r.failed, next.failed), both}
	}
	return r
}

func (a *analyzer) ifClause(clause *syntax.IfClause, st state, sc scope) result {
	done := st.ended()
	for ; clause != nil; clause = clause.Else {
		r := a.list(clause.Cond, st, sc)
		done, st = a.merge(done, a.after(a.list(clause.Then, r.ok, sc))), r.failed
		if len(clause.Cond) == 0 { // else
			return leaves(done)
		}
	}
	return leaves(a.merge(done, st))
}
