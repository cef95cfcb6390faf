package shell

// The shell evaluates the text of a variable that it finds in arithmetic, and runs
// the commands in any subscript there: x='a[$(rm y)]'; echo $((x)). The parser
// sees none of that, so each text that reaches arithmetic must be shown to be harmless.

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

const evaluatedLater = "the shell would evaluate text that may hold a command"

func (a *analyzer) arithmetic(expr syntax.ArithmExpr, st *state, sc scope) {
	a.descend()
	defer a.ascend()
	switch expr := expr.(type) {
	case *syntax.Word:
		a.operand(expr, st, sc)
	case *syntax.ParenArithm:
		a.arithmetic(expr.X, st, sc)
	case *syntax.FlagsArithm:
		a.arithmetic(expr.X, st, sc)
	case *syntax.CallArithm:
		for _, arg := range expr.Args {
			a.arithmetic(arg, st, sc)
		}
	case *syntax.UnaryArithm:
		if a.arithmetic(expr.X, st, sc); expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			a.setsNumber(expr.X, st, sc)
		}
	case *syntax.BinaryArithm:
		if word, ok := expr.X.(*syntax.Word); !ok || expr.Op != syntax.Assgn || word.Lit() == "" {
			a.arithmetic(expr.X, st, sc)
		}
		a.arithmetic(expr.Y, st, sc)
		if op := expr.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
			a.setsNumber(expr.X, st, sc)
		}
	}
}

// number returns the value of an expression that is a plain number.
func number(expr syntax.ArithmExpr) (int, bool) {
	switch expr := expr.(type) {
	case *syntax.Word:
		return decimal(expr.Lit())
	case *syntax.UnaryArithm:
		n, ok := number(expr.X)
		return -n, ok && expr.Op == syntax.Minus
	}
	return 0, false
}

func decimal(s string) (int, bool) {
	n, err := strconv.Atoi(s)
	octal := n != 0 && strings.HasPrefix(strings.TrimLeft(s, "+-"), "0")
	return n, err == nil && !octal
}

// operand expands a word whose text is then evaluated.
func (a *analyzer) operand(word *syntax.Word, st *state, sc scope) {
	text, from := a.expandText(word, st, sc)
	a.evaluates(text, from.computed, *st, sc)
	target, _, assigns := strings.Cut(text, "=") // as in let "i = 1" "j++"
	assigns = assigns || strings.Contains(target, "++") || strings.Contains(target, "--")
	if name := strings.Trim(target, " +-"); assigns && syntax.ValidName(name) {
		*st = a.assign(name, value{unknown.Number}, false, *st, sc)
	}
}

// setsNumber notes that arithmetic has set a variable.
func (a *analyzer) setsNumber(target syntax.ArithmExpr, st *state, sc scope) {
	word, ok := target.(*syntax.Word)
	if !ok {
		return
	}
	if syntax.ValidName(word.Lit()) {
		*st = a.assign(word.Lit(), value{unknown.Number}, false, *st, sc)
	} else if p, ok := word.Parts[0].(*syntax.ParamExp); ok && p.Index != nil && p.Param != nil {
		*st = st.forgetElement(p.Param.Value)
	}
}

// evaluates notes that the shell reads text as arithmetic or as a variable's name.
func (a *analyzer) evaluates(text string, computed bool, st state, sc scope) {
	if !a.harmless(text, computed, st, 0) {
		a.unknown(sc, evaluatedLater)
	}
}

// harmless reports whether evaluating text runs nothing. What the script
// inherits counts as harmless; what a command printed does not.
func (a *analyzer) harmless(text string, computed bool, st state, depth int) bool {
	const maxDepth = 8 // of variables that name each other
	a.spend(len(text))
	anything := computed && unknown.Arbitrary(text)
	if anything || strings.ContainsAny(text, "$`") || strings.Contains(text, unknown.File) || depth > maxDepth {
		return false
	}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inName(r) }) {
		if !syntax.ValidName(name) {
			continue
		}
		v := a.lookup(st, name)
		for _, element := range slices.Concat(v.values...) {
			if element != name && !a.harmless(element, v.computed, st, depth+1) {
				return false
			}
		}
	}
	return true
}

// inName reports whether a character can be part of a variable's name.
func inName(r rune) bool { return syntax.ValidName("_" + string(r)) }

// checkName follows a word that a builtin takes as a variable's name, which may have a subscript.
func (a *analyzer) checkName(word string, computed bool, st state, sc scope) {
	if _, subscript, ok := strings.Cut(word, "["); ok {
		a.evaluates(subscript, computed, st, sc)
	} else if unknown.In(word) && computed {
		a.unknown(sc, evaluatedLater)
	}
}

// numeric reports whether a text is nothing but digits, known or not.
func numeric(s string) bool {
	return strings.Trim(strings.ReplaceAll(s, unknown.Number, ""), "0123456789") == ""
}
