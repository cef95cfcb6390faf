package shell

// What ${X#a}, ${X/a/b}, ${X:1:2} and the like make of a value.

import (
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// maxMatched is the longest text that is matched against a pattern.
const maxMatched = 1024

// change applies f to each element.
func (x *expander) change(elements value, f func(string) string) value {
	changed := make(value, len(elements))
	for i, element := range elements {
		x.spendSteps(min(len(element), maxMatched))
		if changed[i] = f(element); unknown.In(changed[i]) && !unknown.In(element) {
			x.computed = true
		}
	}
	return changed
}

// replace applies ${X/pattern/with}.
func (x *expander) replace(r *syntax.Replace, elements value) value {
	pattern, with := x.pattern(r.Orig), x.text(r.With)
	anchored := !r.All && r.Orig != nil && strings.IndexAny(x.sc.text(r.Orig.Pos(), r.Orig.End()), "#%") == 0
	return x.change(elements, func(s string) string {
		switch {
		case strings.Contains(with, "&"): // which may stand for the match
			return unknown.Text
		case anchored:
			return replaceEnd(s, pattern, with)
		case unknown.In(s+pattern) || glob.Has(pattern) || pattern == "" || strings.IndexAny(pattern, "#%") == 0:
			return unknown.Text
		}
		n := 1
		if r.All {
			n = strings.Count(s, glob.Unquote(pattern))
		}
		x.spend(n * len(with))
		return strings.Replace(s, glob.Unquote(pattern), with, n)
	})
}

// replaceEnd applies ${X/#pattern/with} and ${X/%pattern/with}.
func replaceEnd(s, anchored, with string) string {
	if unknown.In(anchored) {
		return unknown.Text
	}
	op, pattern := syntax.RemLargeSuffix, anchored[min(1, len(anchored)):]
	if strings.HasPrefix(anchored, "#") {
		op = syntax.RemLargePrefix
	}
	switch rest := operate(op, s, pattern); {
	case rest == unknown.Text:
		return unknown.Text
	case rest == s && !glob.Text(pattern, ""):
		return s
	case op == syntax.RemLargePrefix:
		return with + rest
	default:
		return rest + with
	}
}

// operate applies one of #, ##, %, %%, ^, ^^, ,, and :? to a value.
func operate(op syntax.ParExpOperator, s, pattern string) string {
	switch {
	case op == syntax.ErrorUnset || op == syntax.ErrorUnsetOrNull:
		return s
	case op == syntax.RemSmallSuffix && isFoundName(s) && strings.HasPrefix(pattern, "."):
		return s[:unknown.Index(s)] + unknown.File // without its ending, a file stays in its folder
	case unknown.In(s+pattern) || len(s) > maxMatched:
		return unknown.Text
	case op == syntax.UpperAll && pattern == "":
		return strings.ToUpper(s)
	case op == syntax.UpperFirst && pattern == "" && ascii(s):
		return strings.ToUpper(s[:min(1, len(s))]) + s[min(1, len(s)):]
	case op == syntax.LowerAll && pattern == "":
		return strings.ToLower(s)
	}
	prefix := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
	if !prefix && op != syntax.RemSmallSuffix && op != syntax.RemLargeSuffix {
		return unknown.Text
	}
	for n := range len(s) + 1 {
		if op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix {
			n = len(s) - n
		}
		if prefix && glob.Text(pattern, s[:n]) {
			return s[n:]
		}
		if !prefix && glob.Text(pattern, s[len(s)-n:]) {
			return s[:len(s)-n]
		}
	}
	return s
}

// slice applies ${X:offset:length} to a text, or with all to the elements of an array.
func (x *expander) slice(p *syntax.ParamExp, elements value, all bool) value {
	x.arithmetic(p.Slice.Offset, x.st, x.sc)
	x.arithmetic(p.Slice.Length, x.st, x.sc)
	text := elements.first()
	size, known := len(text), ascii(text)
	if all {
		size, known = len(elements), !strings.Contains(strings.Join(elements, ""), unknown.File)
	}
	from, offsetKnown := numberOr(p.Slice.Offset, 0)
	length, lengthKnown := numberOr(p.Slice.Length, size)
	known = known && offsetKnown && lengthKnown
	// What is counted from the end, or past an element that is any number of words, is not known.
	if from < 0 {
		from += size
		known = known && !elements.uncounted()
	} else if p.Param.Value == positional {
		from-- // a slice of $@ counts from $0, not from $1
	}
	to := from + min(length, size-from)
	if length < 0 {
		to = size + length
	}
	switch {
	case !known || from < 0 || to < from:
	case !all:
		return value{text[from:to]}
	case !elements[:to].uncounted(), p.Slice.Length == nil && !elements[:from].uncounted():
		return elements[from:to:to]
	}
	if x.computed = true; all {
		return value{unknown.Words}
	}
	return value{unknown.Text}
}

// numberOr is like number, with a default for an expression that is left out.
func numberOr(expr syntax.ArithmExpr, missing int) (int, bool) {
	if expr == nil {
		return missing, true
	}
	return number(expr)
}

func ascii(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}
