package shell

// A branch is judged even if it cannot be taken. But where a test of a variable
// rules it out, that variable's value does not reach it: after
// [ "$f" = .env ] && continue, $f is not .env.

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// An outcome is the result of a test. Its values are ordered so that && takes
// the minimum of two outcomes, || takes the maximum, and ! negates one.
type outcome int8

const (
	fails outcome = iota - 1
	undecided
	holds
)

// decidable reports whether enough is known of a pattern and a text to compare them.
func decidable(pattern, text string, st state) bool {
	return !unknown.In(pattern+text) && !glob.Has(text) && len(pattern+text) <= maxMatched && !st.options.noCaseMatch
}

// matches compares a text with a pattern of * and ?.
func matches(pattern, text string, st state) outcome {
	switch {
	case pattern == "*":
		return holds
	case !decidable(pattern, text, st) || strings.ContainsAny(pattern, `[\`):
		return undecided
	case glob.Text(pattern, text):
		return holds
	}
	return fails
}

// testOutcome returns the outcome of a command if it is test or [.
func testOutcome(args []string, st state) outcome {
	switch last := len(args) - 1; {
	case args[0] == "test":
		args = args[1:]
	case args[0] == "[" && args[last] == "]":
		args = args[1:last]
	default:
		return undecided
	}
	switch {
	case len(args) == 2 && args[0] == "-z":
		return matches("", args[1], st)
	case len(args) == 2 && args[0] == "-n":
		return -matches("", args[1], st)
	case len(args) == 3 && isEquals(args[1]):
		return matches(glob.Quote(args[2]), args[0], st)
	case len(args) == 3 && args[1] == "!=":
		return -matches(glob.Quote(args[2]), args[0], st)
	}
	return undecided
}

func isEquals(op string) bool { return op == "=" || op == "==" }

// decided returns the result of a test with an outcome.
func decided(o outcome, test syntax.Node, st state) result {
	r := result{st, st, printed{known: true}}
	switch o {
	case holds:
		r.failed = st.ruledOutBy(test)
	case fails:
		r.ok = st.ruledOutBy(test)
	}
	return r
}

// ruledOutBy returns the state of a branch that a test does not take. The
// variables in the test become digits there, which no rule is about. Only
// variables that the script has set itself are trusted to decide.
func (st state) ruledOutBy(test syntax.Node) state {
	out, trusted := st, true
	syntax.Walk(test, func(node syntax.Node) bool {
		p, ok := node.(*syntax.ParamExp)
		switch {
		case !ok:
			return trusted
		case p.Param != nil && numeric(p.Param.Value):
			out = out.set(positional, slices.Repeat(value{unknown.Number}, 9)...)
		case p.Param != nil && st.vars.has(p.Param.Value):
			out = out.set(p.Param.Value, unknown.Number)
		default:
			trusted = false
		}
		out.flow = ruledOut
		return trusted
	})
	if !trusted {
		return st
	}
	return out
}

// test follows [[ … ]].
func (x *expander) test(expr syntax.TestExpr) outcome {
	x.descend()
	defer x.ascend()
	switch expr := expr.(type) {
	case *syntax.Word:
		return -matches("", x.text(expr), *x.st)
	case *syntax.ParenTest:
		return x.test(expr.X)
	case *syntax.UnaryTest:
		return x.unaryTest(expr)
	case *syntax.BinaryTest:
		return x.binaryTest(expr)
	}
	return undecided
}

func (x *expander) unaryTest(expr *syntax.UnaryTest) outcome {
	takesName := expr.Op == syntax.TsVarSet || expr.Op == syntax.TsRefVar
	if word, ok := expr.X.(*syntax.Word); ok && takesName {
		name, from := x.expandText(word, x.st, x.sc)
		x.checkName(name, from.computed, *x.st, x.sc)
		return undecided
	}
	switch o := x.test(expr.X); {
	case expr.Op == syntax.TsNempStr:
		return o
	case expr.Op == syntax.TsEmpStr, expr.Op == syntax.TsNot && !isAndOr(expr.X):
		return -o
	}
	return undecided
}

// isAndOr reports whether a test is made with && or ||. The parser gives these,
// and !, no order of precedence, so a mix of them is not decided.
func isAndOr(expr syntax.TestExpr) bool {
	binary, ok := expr.(*syntax.BinaryTest)
	if !ok {
		return false
	}
	return binary.Op == syntax.AndTest || binary.Op == syntax.OrTest
}

func (x *expander) binaryTest(expr *syntax.BinaryTest) outcome {
	left, leftIsWord := expr.X.(*syntax.Word)
	right, rightIsWord := expr.Y.(*syntax.Word)
	switch op := expr.Op.String(); {
	case !leftIsWord || !rightIsWord:
	case isEquals(op), op == "!=":
		text := x.text(left)
		o := matches(x.pattern(right), text, *x.st)
		if op == "!=" {
			return -o
		}
		return o
	case op == "=~":
		return x.matchesRegexp(right, x.text(left))
	case slices.Contains([]string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, op):
		x.operand(left, x.st, x.sc)
		x.operand(right, x.st, x.sc)
		return undecided
	}
	first := x.test(expr.X)
	skipped := *x.st
	second := x.test(expr.Y)
	*x.st = x.merge(*x.st, skipped) // the second test may not be made
	switch {
	case expr.Op == syntax.OrTest:
		return max(first, second)
	case expr.Op == syntax.AndTest && !isAndOr(expr.Y):
		return min(first, second)
	}
	return undecided
}

func (a *analyzer) caseClause(clause *syntax.CaseClause, st state, sc scope) result {
	text, from := a.expandText(clause.Word, &st, sc)
	skipped := st.ruledOutBy(clause.Word) // the state of an item that is not taken
	canSkip := !from.computed && skipped.flow == ruledOut
	done, earlier := st.ended(), fails
	for _, item := range clause.Items {
		this := a.matchesItem(item, text, &st, sc)
		start := st
		notTaken := this == fails || earlier == holds
		if notTaken && canSkip {
			start = skipped
		}
		next := a.after(a.list(item.Stmts, start, sc))
		done, earlier = a.merge(done, next), max(earlier, this)
		if item.Op != syntax.Break { // any of the next may follow
			st, canSkip = a.merge(st, next), false
		}
	}
	switch {
	case earlier == holds && canSkip:
		st = skipped
	case earlier == holds && clause.Items[len(clause.Items)-1].Patterns[0].Lit() == "*":
		return leaves(done)
	}
	return leaves(a.merge(done, st))
}

func (a *analyzer) matchesItem(item *syntax.CaseItem, text string, st *state, sc scope) outcome {
	matched := fails
	for _, word := range item.Patterns {
		x := a.expander(st, sc)
		o := matches(x.pattern(word), text, *st)
		if x.computed {
			o = undecided
		}
		matched = max(matched, o)
	}
	return matched
}
