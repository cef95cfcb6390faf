package shell

import (
	"errors"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// script follows a script, as far as it parses.
func (a *analyzer) script(source string, st state, sc scope) result {
	if strings.Contains(source, "\r") || strings.Contains(source, "\x00") {
		a.unreadable("the command holds a carriage return or NUL, which shells read in different ways")
	}
	stmts, err := a.parse(source, sc.dialect)
	for i := 0; err != nil && i < maxRespellings; i++ {
		offset := errorOffset(err)
		respelled, ok := quoteKey(source, offset)
		if !ok {
			respelled, ok = separateSubshells(source, offset)
		}
		if !ok {
			break
		}
		a.spend(16 * len(source))
		more, later := a.parse(respelled, sc.dialect)
		if later != nil && errorOffset(later) <= offset+len(respelled)-len(source) {
			break
		}
		source, stmts, err, sc.outermost = respelled, more, later, false
	}
	if sc.dialect == Zsh && strings.Contains(source, "!") {
		if respelled := dropClobbers(source, stmts); respelled != source {
			source = respelled
			stmts, err = a.parse(source, Zsh)
		}
	}
	if err != nil {
		a.unreadable("the command does not parse: %v", err)
	}
	sc.source = source
	return a.list(stmts, st, sc)
}

var parsers sync.Pool

// parse returns the statements before the first error.
func (a *analyzer) parse(source string, dialect Dialect) (stmts []*syntax.Stmt, err error) {
	if a.spend(len(source)); len(source) > MaxOperators && operators(source) > MaxOperators {
		a.giveUp("the command has more line ends, quotes and operators than the limit of %d", MaxOperators)
	}
	parser, ok := parsers.Get().(*syntax.Parser)
	if !ok {
		parser = syntax.NewParser()
	}
	defer parsers.Put(parser)
	syntax.Variant(dialect.variant())(parser)
	for stmt, err := range parser.StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			return stmts, err
		}
		stmts = append(stmts, stmt)
	}
	return stmts, nil
}

func operators(source string) (n int) {
	for _, c := range "\n;|&(`$<>\"'" {
		n += strings.Count(source, string(c))
	}
	return n
}

func errorOffset(err error) int {
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		return int(e.Pos.Offset())
	}
	if e, ok := errors.AsType[syntax.LangError](err); ok {
		return int(e.Pos.Offset())
	}
	return -1
}

// maxRespellings is how often a script is rewritten where bash accepts what the parser rejects.
const maxRespellings = 200

// quoteKey puts quotes around the array index at an offset. The parser takes it
// for arithmetic, and the key of an associative array, as in m[a.b], need not be.
func quoteKey(source string, offset int) (string, bool) {
	if offset < 0 || offset >= len(source) {
		return "", false
	}
	start := strings.LastIndexByte(source[:offset+1], '[') + 1
	key, rest, closed := strings.Cut(source[start:], "]")
	if start == 0 || !closed || start+len(key) < offset || strings.ContainsAny(key, "\"'`\\;&|()<>\n") {
		return "", false
	}
	before := strings.TrimRightFunc(source[:start-1], inName)
	assigned := strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, "+=")
	inExpansion := strings.HasSuffix(strings.TrimRight(before, "#!"), "${")
	return source[:start] + `"` + key + `"]` + rest, assigned || inExpansion
}

// separateSubshells puts a space into the last (( up to an offset, if it does not
// end in )). Bash reads that as two subshells, as in ((a); b), and the parser does not.
func separateSubshells(source string, offset int) (string, bool) {
	if offset < 0 {
		return "", false
	}
	start := strings.LastIndex(source[:min(offset+3, len(source))], "((")
	if start < 0 {
		return "", false
	}
	for start > 0 && source[start-1] == '(' {
		start--
	}
	depth := 0
	for i := start + 1; i < len(source)-1; i++ {
		switch c := source[i]; c {
		case '\\':
			i++
		case '\'', '"':
			i += 1 + strings.IndexByte(source[i+1:], c)
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return source[:start+1] + " " + source[start+1:], source[i+1] != ')'
			}
		}
	}
	return "", false
}

func (sc scope) text(from, to syntax.Pos) string {
	end := min(int(to.Offset()), len(sc.source))
	return sc.source[min(int(from.Offset()), end):end]
}

// A script that is made of other words may hold unknown parts. The parser takes
// only UTF-8, so each mark passes through it as a private character: this
// prefix, and the mark's low bits.
const hiddenMark = "\xf4\x8f\xbe"

func hideMarks(s string) string {
	for _, mark := range []string{unknown.File, unknown.Number, unknown.Words, unknown.Text} {
		s = strings.ReplaceAll(s, mark, hidden(mark))
	}
	return s
}

func restoreMarks(s string) string {
	if strings.Contains(s, hiddenMark) {
		for _, mark := range []string{unknown.File, unknown.Number, unknown.Words, unknown.Text} {
			s = strings.ReplaceAll(s, hidden(mark), mark)
		}
	}
	return s
}

func hidden(mark string) string { return hiddenMark + string([]byte{mark[0] & 0xbf}) }
