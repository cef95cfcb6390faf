package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// maxTrimmed is the longest value whose prefix or suffix is matched against a pattern.
const maxTrimmed = 1024

func defaults(op syntax.ParExpOperator) bool {
	return op == syntax.DefaultUnset || op == syntax.DefaultUnsetOrNull || assigns(op) ||
		op == syntax.AlternateUnset || op == syntax.AlternateUnsetOrNull
}

func assigns(op syntax.ParExpOperator) bool {
	return op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull
}

// parameter expands $X and ${X…} into pieces of the kind.
func (a *analyzer) parameter(p *syntax.ParamExp, kind pieceKind, st *state, sc scope) []piece {
	if p.Param == nil {
		a.unreadable("planke does not know this kind of expansion")
		return nil
	}
	elements, all := a.elements(p, st, sc)
	if p.Param.Value != "HOME" && p.Param.Value != "PWD" {
		a.expands = a.expands || slices.ContainsFunc(elements, func(s string) bool { return len(s) > 1 || !unknown.In(s) })
	}
	if p.Slice != nil {
		elements = a.slice(p, elements, all, st, sc)
	}
	switch {
	case p.Length:
		elements = value{unknown.Number}
	case p.Excl && all && p.Slice == nil && a.value(*st, p.Param.Value).isTable():
		elements = a.value(*st, p.Param.Value).listed(0, sc)
	case p.Excl && all && p.Names == 0 && st.find(keyedName+p.Param.Value) < 0 && st.find(p.Param.Value) >= 0:
		elements = elements.indexes(sc)
	case p.Excl && (p.Names != 0 || all): // names or keys
		elements = value{unknown.Words}
	case p.Excl:
		name := elements.first()
		if elements = (value{unknown.Text}); syntax.ValidName(name) {
			elements = a.value(*st, name)
		} else {
			a.evaluates(name, *st, sc)
			a.computed = true
		}
	}
	if p.Repl != nil {
		old, with := a.pattern(p.Repl.Orig, st, sc), a.text(p.Repl.With, st, sc)
		anchored := !p.Repl.All && p.Repl.Orig != nil && strings.IndexAny(sc.text(p.Repl.Orig.Pos(), p.Repl.Orig.End()), "#%") == 0
		elements = a.change(elements, func(s string) string {
			if anchored {
				return replaceEnd(s, old, with)
			}
			return a.replace(s, old, with, p.Repl.All)
		})
	}
	if p.Exp != nil && defaults(p.Exp.Op) {
		return a.defaulted(p, elements, all, kind, st, sc)
	}
	if p.Exp != nil {
		operand := a.pattern(p.Exp.Word, st, sc)
		if p.Exp.Op == syntax.OtherParamOps && operand == "P" {
			a.unknown(sc, "${…@P} runs the commands in a variable's text")
		}
		elements = a.change(elements, func(s string) string { return operate(p.Exp.Op, s, operand) })
	}
	return toPieces(elements, all, kind)
}

// elements returns the value that an expansion starts from, and whether each
// element is a word of its own.
func (a *analyzer) elements(p *syntax.ParamExp, st *state, sc scope) (elements value, all bool) {
	name, index := p.Param.Value, "0"
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		name, index = positional, strconv.Itoa(n-1)
	} else if name == "@" || name == "*" {
		name, index = positional, name
	}
	if word, ok := p.Index.(*syntax.Word); ok && (word.Lit() == "@" || word.Lit() == "*") {
		index = word.Lit()
	} else if table := a.value(*st, name); table.isTable() {
		return a.entry(table, p, st, sc), false
	} else if p.Index != nil {
		index = unknown.Number
		if n, ok := a.subscript(name, p.Index, st, sc); ok {
			index = strconv.Itoa(n)
		}
	}
	if elements = a.value(*st, name); elements.isTable() {
		elements = elements.listed(1, sc)
	}
	vague := slices.IndexFunc(elements, func(s string) bool { return strings.Contains(s, unknown.Words) })
	if found := slices.IndexFunc(elements, func(s string) bool { return strings.Contains(s, unknown.File) }); found >= 0 && vague < 0 && p.Index != nil {
		vague = found + 1 // the word stands for any number of files
	}
	switch i, err := strconv.Atoi(index); {
	case index == "@" && len(elements) == 1 && elements[0] == unknown.Text:
		return value{unknown.Words}, true
	case index == "@":
		return elements, true
	case index == "*" && st.find("IFS") < 0:
		return value{a.join(toPieces(elements, true, quoted), piece.plain)}, false
	case i < 0 && vague < 0 && -i <= len(elements):
		return elements[len(elements)+i:][:1], false
	case err != nil || i < 0 || vague >= 0 && vague <= i || name == "0" && elements == nil || i > 0 && st.find(name) < 0:
		a.computed = a.computed || st.find(name) >= 0
		if elements == nil || p.Index == nil && vague >= 0 && name == positional {
			return value{unknown.Text}, false
		}
		return a.anyOf(elements), false
	case i < len(elements):
		return elements[i : i+1], false
	}
	return nil, false
}

func toPieces(elements value, all bool, kind pieceKind) []piece {
	if len(elements) == 0 && !all {
		return []piece{{kind: kind}}
	}
	pieces := make([]piece, len(elements))
	for i, element := range elements {
		pieces[i] = piece{text: element, kind: kind, parts: i > 0}
	}
	return pieces
}

// defaulted expands ${X:-word}, ${X:=word} and ${X:+word}.
func (a *analyzer) defaulted(p *syntax.ParamExp, elements value, all bool, kind pieceKind, st *state, sc scope) []piece {
	op := p.Exp.Op
	missing := len(elements) == 0 || elements[0] == "" && strings.HasPrefix(op.String(), ":")
	alternate := op == syntax.AlternateUnset || op == syntax.AlternateUnsetOrNull
	var word []piece
	if p.Exp.Word != nil {
		after := *st // what the word assigns holds only where it is used
		word = a.pieces(p.Exp.Word.Parts, kind, &after, sc)
		if len(elements) > 0 && unknown.Leads(elements[0]) {
			*st = a.merge(*st, after)
		} else if alternate != missing {
			*st = after
		}
	}
	switch {
	case alternate && len(elements) > 0 && unknown.Leads(elements[0]) && (st.find(p.Param.Value) < 0 || p.Index != nil || p.Excl || len(a.lookup(*st, p.Param.Value).values) > 1):
		return toPieces(value{unknown.Text}, false, kind)
	case alternate && missing:
		return toPieces(nil, false, kind)
	case !alternate && !missing:
		return toPieces(elements, all, kind)
	case assigns(op):
		assigned := value{a.join(word, piece.plain)}
		*st = a.assign(p.Param.Value, assigned, a.computed, *st, sc)
		return toPieces(assigned, false, kind)
	}
	return append(word, piece{kind: kind})
}
