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

// An outcome has three values, so that && is min, || is max and ! is minus.
type outcome int8

const (
	fails outcome = iota - 1
	undecided
	holds
)

// decidable reports whether enough is known of a pattern and a text to compare them.
func decidable(pattern, text string, st state) bool {
	return !unknown.In(pattern+text) && !glob.Has(text) && len(pattern+text) <= maxTrimmed && st.find(caselessMatch) < 0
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

// compares returns the outcome of test for its arguments.
func compares(args []string, st state) outcome {
	switch {
	case len(args) == 2 && args[0] == "-z":
		return matches("", args[1], st)
	case len(args) == 2 && args[0] == "-n":
		return -matches("", args[1], st)
	case len(args) == 3 && (args[1] == "=" || args[1] == "=="):
		return matches(glob.Quote(args[2]), args[0], st)
	case len(args) == 3 && args[1] == "!=":
		return -matches(glob.Quote(args[2]), args[0], st)
	}
	return undecided
}

// decided returns the result of a test, whose words have just been expanded.
func (a *analyzer) decided(o outcome, test syntax.Node, st state) result {
	r := result{ok: st, failed: st, prints: true}
	switch o {
	case holds:
		r.failed = a.ruledOut(test, st)
	case fails:
		r.ok = a.ruledOut(test, st)
	}
	return r
}

// ruledOut returns the state of a branch that a test does not take. The
// variables in it become digits, which no rule is about. Only what the script
// itself spells out is trusted to decide.
func (a *analyzer) ruledOut(test syntax.Node, st state) state {
	out, exact := st, !a.computed
	syntax.Walk(test, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ExtGlob:
			exact = false
		case *syntax.ParamExp:
			if exact = exact && node.Param != nil; !exact {
				break
			}
			if name := node.Param.Value; numeric(name) {
				out = out.set(positional, slices.Repeat(value{unknown.Number}, 9)...).set(ended, byTest)
			} else if exact = st.find(name) >= 0; exact {
				out = out.set(name, unknown.Number).set(ended, byTest)
			}
		}
		return exact
	})
	if !exact {
		return st
	}
	return out
}

// byTest is the value of ended in a state that a test has ruled out.
const byTest = "test"

func (st state) isRuledOut() bool {
	i := st.find(ended)
	return i >= 0 && st[i].values[0].first() == byTest
}

// test follows [[ … ]].
func (a *analyzer) test(expr syntax.TestExpr, st *state, sc scope) outcome {
	a.descend()
	defer func() { a.nesting-- }()
	switch expr := expr.(type) {
	case *syntax.Word:
		return -matches("", a.text(expr, st, sc), *st)
	case *syntax.ParenTest:
		return a.test(expr.X, st, sc)
	case *syntax.UnaryTest:
		if word, ok := expr.X.(*syntax.Word); ok && (expr.Op == syntax.TsVarSet || expr.Op == syntax.TsRefVar) {
			computed := a.computed
			a.computed = false
			a.names(a.text(word, st, sc), *st, sc)
			a.computed = computed
		} else if o := a.test(expr.X, st, sc); expr.Op == syntax.TsNempStr {
			return o
		} else if expr.Op == syntax.TsEmpStr || expr.Op == syntax.TsNot && !joins(expr.X) {
			return -o
		}
	case *syntax.BinaryTest:
		return a.binaryTest(expr, st, sc)
	}
	return undecided
}

// joins reports whether a test is made with && or ||. The parser gives these,
// and !, no order of precedence.
func joins(expr syntax.TestExpr) bool {
	binary, ok := expr.(*syntax.BinaryTest)
	return ok && (binary.Op == syntax.AndTest || binary.Op == syntax.OrTest)
}

func (a *analyzer) binaryTest(expr *syntax.BinaryTest, st *state, sc scope) outcome {
	x, isWord := expr.X.(*syntax.Word)
	y, also := expr.Y.(*syntax.Word)
	switch op := expr.Op.String(); {
	case isWord && also && (op == "=" || op == "==" || op == "!="):
		text := a.text(x, st, sc)
		if op == "!=" {
			return -matches(a.pattern(y, st, sc), text, *st)
		}
		return matches(a.pattern(y, st, sc), text, *st)
	case isWord && also && op == "=~":
		return a.searches(y, a.text(x, st, sc), st, sc)
	case isWord && also && slices.Contains([]string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, op):
		a.operand(x, st, sc)
		a.operand(y, st, sc)
		return undecided
	}
	first, second := a.test(expr.X, st, sc), a.test(expr.Y, st, sc)
	switch {
	case expr.Op == syntax.OrTest:
		return max(first, second)
	case expr.Op == syntax.AndTest && !joins(expr.Y):
		return min(first, second)
	}
	return undecided
}

func (a *analyzer) caseClause(clause *syntax.CaseClause, st state, sc scope) result {
	a.computed = false
	text := a.text(clause.Word, &st, sc)
	skipped := a.ruledOut(clause.Word, st)
	done, earlier := st.set(ended), fails
	for _, item := range clause.Items {
		this := fails
		for _, word := range item.Patterns {
			a.computed = false
			o := matches(a.pattern(word, &st, sc), text, st)
			if a.computed || slices.ContainsFunc(word.Parts, isExtGlob) {
				o = undecided
			}
			this = max(this, o)
		}
		from := st
		if (this == fails || earlier == holds) && skipped.isRuledOut() {
			from = skipped
		}
		next := a.after(a.list(item.Stmts, from, sc))
		done, earlier = a.merge(done, next), max(earlier, this)
		if item.Op != syntax.Break { // any of the next may follow
			st, skipped = a.merge(st, next), nil
		}
	}
	switch {
	case earlier == holds && skipped.isRuledOut():
		st = skipped
	case earlier == holds && endsInDefault(clause):
		return leaves(done)
	}
	return leaves(a.merge(done, st))
}

func isExtGlob(part syntax.WordPart) bool {
	_, ok := part.(*syntax.ExtGlob)
	return ok
}

func endsInDefault(clause *syntax.CaseClause) bool {
	return clause.Items[len(clause.Items)-1].Patterns[0].Lit() == "*"
}
