package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// hasDefault reports whether an expansion is ${X:-a}, ${X:=a} or ${X:+a}, with or without the colon.
func hasDefault(p *syntax.ParamExp) bool {
	return p.Exp != nil && strings.ContainsAny(p.Exp.Op.String(), "-=+")
}

// parameter expands $X and ${X…} into pieces of the kind.
func (x *expander) parameter(p *syntax.ParamExp, kind pieceKind) []piece {
	if p.Param == nil {
		x.unreadable("planke does not know this kind of expansion")
		return nil
	}
	x.spendSteps(commandSteps) // it is as much work as a command
	elements, all := x.elements(p, kind)
	if p.Param.Value != "HOME" && p.Param.Value != "PWD" {
		x.private = x.private || slices.ContainsFunc(elements, func(s string) bool { return len(s) > 1 || !unknown.In(s) })
	}
	if p.Slice != nil {
		elements = x.slice(p, elements, all)
	}
	if p.Length {
		elements = value{unknown.Number}
	} else if p.Excl {
		elements = x.indirect(p, elements, all)
	}
	for _, modifier := range p.Modifiers {
		elements = x.change(elements, func(s string) string { return modify(s, modifier.Value) })
	}
	switch {
	case p.Repl != nil:
		elements = x.replace(p.Repl, elements)
	case hasDefault(p):
		return x.withDefault(p, elements, all, kind)
	case p.Exp != nil:
		operand := x.pattern(p.Exp.Word)
		if p.Exp.Op == syntax.OtherParamOps && operand == "P" {
			x.unknown(x.sc, "${…@P} runs the commands in a variable's text")
		}
		elements = x.change(elements, func(s string) string { return operate(p.Exp.Op, s, operand) })
	}
	return toPieces(elements, all, kind)
}

// indirect expands ${!X}: an array's keys, the names with a prefix, or the variable that X names.
func (x *expander) indirect(p *syntax.ParamExp, elements value, all bool) value {
	name := p.Param.Value
	switch {
	case all && p.Slice == nil && x.variable(name).isMap():
		return x.variable(name).listed(keyColumn, x.sc)
	case all && p.Names == 0 && x.st.vars.has(name) && !x.st.vars.get(name).mayBeAssociative:
		return elements.indexes(x.sc)
	case all || p.Names != 0:
		return value{unknown.Words}
	case syntax.ValidName(elements.first()):
		return x.variable(elements.first())
	}
	x.evaluates(elements.first(), x.computed, *x.st, x.sc)
	x.computed = true
	return value{unknown.Text}
}

// elements returns the value that an expansion starts from, and whether each
// element is a word of its own.
func (x *expander) elements(p *syntax.ParamExp, kind pieceKind) (elements value, all bool) {
	name, index := p.Param.Value, "0"
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		name, index = positional, strconv.Itoa(n-1)
	} else if name == "@" || name == "*" {
		name, index = positional, name
	}
	zshArray := x.sc.dialect == Zsh && name != positional && len(x.variable(name)) > 1
	switch literal := literalIndex(p); {
	case literal == "@" || literal == "*":
		index = literal
	case zshArray && p.Index == nil && kind == quoted:
		index = "*"
	case zshArray && p.Index == nil:
		index = "@"
	case x.variable(name).isMap():
		return x.entry(x.variable(name), p), false
	case p.Index != nil:
		index = unknown.Number
		// Zsh counts from 1, and in a plain variable it counts characters.
		switch n, known := x.subscript(name, p.Index); {
		case !known:
		case x.sc.dialect != Zsh, zshArray && n < 0:
			index = strconv.Itoa(n)
		case zshArray && n > 0:
			index = strconv.Itoa(n - 1)
		}
	}
	if elements = x.variable(name); elements.isMap() {
		elements = elements.listed(elementColumn, x.sc)
	}
	switch {
	case index == "@" && slices.Equal(elements, value{unknown.Text}):
		return value{unknown.Words}, true
	case index == "@":
		return elements, true
	case index == "*" && !x.st.vars.has("IFS"):
		return value{x.join(toPieces(elements, true, quoted), piece.plain)}, false
	}
	return x.element(p, name, elements, index), false
}

func literalIndex(p *syntax.ParamExp) string {
	if word, ok := p.Index.(*syntax.Word); ok {
		return word.Lit()
	}
	return ""
}

// element returns one of the elements of a variable, or none if the index is past them.
func (x *expander) element(p *syntax.ParamExp, name string, elements value, index string) value {
	// From this element on, the indexes are not known.
	vague := slices.IndexFunc(elements, anyWords)
	files := slices.IndexFunc(elements, func(s string) bool { return strings.Contains(s, unknown.File) })
	if files >= 0 && vague < 0 && p.Index != nil {
		vague = files + 1 // the placeholder stands for any number of files
	}
	i, err := strconv.Atoi(index)
	if i < 0 && vague < 0 && -i <= len(elements) {
		i += len(elements)
	}
	set := x.st.vars.has(name)
	pastKnown := vague >= 0 && vague <= i
	placeUnknown := err != nil || i < 0 || pastKnown
	shellName := name == "0" && elements == nil
	inheritedElement := i > 0 && !set
	switch {
	case placeUnknown || shellName || inheritedElement:
		x.computed = x.computed || set
		someArgument := name == positional && p.Index == nil && vague >= 0
		if elements == nil || someArgument {
			return value{unknown.Text}
		}
		return x.anyOf(elements)
	case i < len(elements):
		return elements[i : i+1]
	}
	return nil
}

func toPieces(elements value, all bool, kind pieceKind) []piece {
	if len(elements) == 0 && !all {
		return []piece{{kind: kind}}
	}
	pieces := make([]piece, len(elements))
	for i, element := range elements {
		pieces[i] = piece{text: element, kind: kind, newWord: i > 0}
	}
	return pieces
}

// withDefault expands ${X:-word}, ${X:=word} and ${X:+word}.
func (x *expander) withDefault(p *syntax.ParamExp, elements value, all bool, kind pieceKind) []piece {
	name, op := p.Param.Value, p.Exp.Op.String()
	alternate, emptyCounts := strings.HasSuffix(op, "+"), strings.HasPrefix(op, ":")
	countsAsUnset := emptyCounts && elements.first() == ""
	missing := len(elements) == 0 || countsAsUnset
	mayBeMissing := unknown.Leads(elements.first())
	var word []piece
	if p.Exp.Word != nil {
		before := *x.st // what the word assigns holds only where it is used
		if word = x.pieces(p.Exp.Word.Parts, kind); mayBeMissing {
			*x.st = x.merge(before, *x.st)
		} else if alternate == missing {
			*x.st = before
		}
	}
	// A plain variable that may be missing is followed twice by fork, set and unset.
	forked := x.st.vars.has(name) && len(x.st.vars.get(name).values) == 1 && p.Index == nil && !p.Excl
	switch {
	case alternate && mayBeMissing && !forked:
		return toPieces(value{unknown.Text}, false, kind)
	case alternate && missing:
		return toPieces(nil, false, kind)
	case !alternate && !missing:
		return toPieces(elements, all, kind)
	case strings.HasSuffix(op, "="):
		assigned := value{x.join(word, piece.plain)}
		*x.st = x.assign(name, assigned, x.computed, *x.st, x.sc)
		return toPieces(assigned, false, kind)
	}
	return append(word, piece{kind: kind})
}
