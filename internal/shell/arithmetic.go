package shell

// Bash evaluates the text of a variable that it finds in arithmetic, and runs
// the commands in any subscript there: x='a[$(rm y)]'; echo $((x)). The parser
// sees none of that, so each text that reaches arithmetic must be shown to be plain.

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

const evaluatedLater = "bash would evaluate text that may hold a command"

func (a *analyzer) arithmetic(expr syntax.ArithmExpr, st *state, sc scope) {
	a.descend()
	switch expr := expr.(type) {
	case *syntax.Word:
		a.operand(expr, st, sc)
	case *syntax.ParenArithm:
		a.arithmetic(expr.X, st, sc)
	case *syntax.UnaryArithm:
		if a.arithmetic(expr.X, st, sc); expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			a.count(expr.X, st, sc)
		}
	case *syntax.BinaryArithm:
		if word, ok := expr.X.(*syntax.Word); !ok || expr.Op != syntax.Assgn || word.Lit() == "" {
			a.arithmetic(expr.X, st, sc)
		}
		a.arithmetic(expr.Y, st, sc)
		if op := expr.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
			a.count(expr.X, st, sc)
		}
	}
	a.nesting--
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
	return n, err == nil && (n == 0 || strings.TrimLeft(s, "+-")[0] != '0')
}

// operand expands a word whose text is then evaluated.
func (a *analyzer) operand(word *syntax.Word, st *state, sc scope) {
	computed := a.computed
	a.computed = false
	text := a.text(word, st, sc)
	if name, _, assigns := strings.Cut(text, "="); (assigns || strings.Contains(name, "++") || strings.Contains(name, "--")) &&
		syntax.ValidName(strings.Trim(name, " +-")) { // let "i = 1" "j++"
		defer func() { *st = a.assign(strings.Trim(name, " +-"), value{unknown.Number}, false, *st, sc) }()
	}
	a.evaluates(text, *st, sc)
	a.computed = computed
}

// count notes that arithmetic has set a variable.
func (a *analyzer) count(target syntax.ArithmExpr, st *state, sc scope) {
	word, ok := target.(*syntax.Word)
	if !ok {
		return
	}
	if syntax.ValidName(word.Lit()) {
		*st = a.assign(word.Lit(), value{unknown.Number}, false, *st, sc)
	} else if p, ok := word.Parts[0].(*syntax.ParamExp); ok && p.Index != nil && p.Param != nil {
		*st = a.disturb(p.Param.Value, *st)
	}
}

// evaluates notes that bash reads text as arithmetic or as a variable's name.
func (a *analyzer) evaluates(text string, st state, sc scope) {
	if !a.plain(text, a.computed, st, 0) {
		a.unknown(sc, evaluatedLater)
	}
}

// plain reports whether evaluating text runs nothing. What the script
// inherits counts as plain; what a command printed does not.
func (a *analyzer) plain(text string, computed bool, st state, depth int) bool {
	a.spend(len(text))
	if strings.ContainsAny(text, "$`") || depth > 8 || computed && unknown.Arbitrary(text) || strings.Contains(text, unknown.File) {
		return false
	}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return !syntax.ValidName("_" + string(r)) }) {
		if !syntax.ValidName(name) {
			continue
		}
		v := a.lookup(st, name)
		for _, value := range v.values {
			for _, element := range value {
				if element != name && !a.plain(element, v.computed, st, depth+1) {
					return false
				}
			}
		}
	}
	return true
}

// names checks a word that a builtin takes as a variable's name, which may have a subscript.
func (a *analyzer) names(word string, st state, sc scope) {
	if _, subscript, ok := strings.Cut(word, "["); ok {
		a.evaluates(subscript, st, sc)
	} else if unknown.In(word) && a.computed {
		a.unknown(sc, evaluatedLater)
	}
}

func numeric(s string) bool {
	return strings.Trim(strings.ReplaceAll(s, unknown.Number, ""), "0123456789") == ""
}
