package shell

// What ${X#a}, ${X/a/b}, ${X:1:2} and their kin make of a value.

import (
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

func (a *analyzer) change(elements value, f func(string) string) value {
	changed := make(value, len(elements))
	for i, element := range elements {
		a.spend(64 * min(len(element), maxTrimmed))
		changed[i] = f(element)
		a.computed = a.computed || unknown.In(changed[i]) && !unknown.In(element)
	}
	return changed
}

func (a *analyzer) replace(s, pattern, with string, all bool) string {
	if unknown.In(s+pattern) || glob.Has(pattern) || strings.IndexAny(pattern+"#", "#%") == 0 || strings.Contains(with, "&") {
		return unknown.Text
	}
	n := 1
	if all {
		n = strings.Count(s, glob.Unquote(pattern))
	}
	a.spend(n * len(with))
	return strings.Replace(s, glob.Unquote(pattern), with, n)
}

// replaceEnd applies ${X/#pattern/with} and ${X/%pattern/with}.
func replaceEnd(s, pattern, with string) string {
	op := syntax.RemLargeSuffix
	if strings.HasPrefix(pattern, "#") {
		op = syntax.RemLargePrefix
	}
	switch rest := operate(op, s, pattern[min(1, len(pattern)):]); {
	case rest == unknown.Text || strings.Contains(with, "&"):
		return unknown.Text
	case rest == s && !glob.Text(pattern[min(1, len(pattern)):], ""):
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
	case op == syntax.RemSmallSuffix && foundName(s) && strings.HasPrefix(pattern, "."): // without its ending, it stays in its folder
		return s[:unknown.Index(s)] + unknown.File
	case unknown.In(s+pattern) || len(s) > maxTrimmed:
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
func (a *analyzer) slice(p *syntax.ParamExp, elements value, all bool, st *state, sc scope) value {
	a.arithmetic(p.Slice.Offset, st, sc)
	a.arithmetic(p.Slice.Length, st, sc)
	text := elements.first()
	size, exact := len(text), ascii(text)
	if all {
		size, exact = len(elements), !strings.Contains(strings.Join(elements, ""), unknown.File)
	}
	from, plain := number(p.Slice.Offset)
	length, counted := number(p.Slice.Length)
	if !counted {
		length = size
	}
	// What is counted from the end, or past an element that is any number of words, is not known.
	plain = exact && (plain || p.Slice.Offset == nil) && (counted || p.Slice.Length == nil)
	if from < 0 {
		from += size
		plain = plain && !elements.uncounted()
	} else if p.Param.Value == positional {
		from-- // which counts from $0
	}
	to := from + min(length, size-from)
	if length < 0 {
		to = size + length
	}
	switch {
	case !plain || from < 0 || to < from:
	case !all:
		return value{text[from:to]}
	case !elements[:from].uncounted() && (!counted || !elements[:to].uncounted()):
		return elements[from:to:to]
	}
	if a.computed = true; all {
		return value{unknown.Words}
	}
	return value{unknown.Text}
}

func ascii(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}
