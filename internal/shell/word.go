package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// An origin says where the text of expanded words came from.
type origin struct {
	// computed says that the text holds a command's output or input. What is
	// unknown in it may then be anything, unlike an inherited variable, and a test
	// on it is not trusted to rule out a branch.
	computed bool
	// private says that the text holds a variable's value, which must not be shown.
	private bool
	// process is what the last <(…) prints, if that is known.
	process string
}

// An expander expands the words of one construct, and gathers their origin.
type expander struct {
	*analyzer
	st *state // a pointer, since ${X:=a} and arithmetic assign
	sc scope
	origin
}

func (a *analyzer) expander(st *state, sc scope) *expander {
	return &expander{analyzer: a, st: st, sc: sc}
}

// expandFields returns the arguments that words become.
func (a *analyzer) expandFields(words []*syntax.Word, st *state, sc scope) ([]string, origin) {
	x := a.expander(st, sc)
	fields := x.fields(words...)
	return fields, x.origin
}

// expandText returns what a word becomes where it is neither split nor matched against files.
func (a *analyzer) expandText(word *syntax.Word, st *state, sc scope) (string, origin) {
	x := a.expander(st, sc)
	text := x.text(word)
	return text, x.origin
}

// variable returns the one value of a variable, which is unknown if it has several.
func (x *expander) variable(name string) value {
	v := x.lookup(*x.st, name)
	x.computed = x.computed || v.computed || len(v.values) > 1
	return v.values.one()
}

// A piece is a part of a word after variables and commands are replaced.
type piece struct {
	text    string
	kind    pieceKind
	group   *glob.Group // the extended glob that the text, a *, stands for
	source  string      // of a group or of zsh's qualifiers, for where it is mere text
	newWord bool        // a word begins with it, as with each element of "$@"
}

type pieceKind uint8

const (
	quoted   pieceKind = iota
	bare               // written without quotes: its wildcards count
	expanded           // the result of an unquoted expansion: it is also split
)

func (x *expander) fields(words ...*syntax.Word) []string {
	fields := make([]string, 0, len(words))
	for _, word := range words {
		if text, ok := simple(word, x.sc.dialect); ok {
			x.spend(len(text))
			fields = append(fields, restoreMarks(text))
			continue
		}
		for _, word := range x.braces(word) {
			fields = x.split(fields, x.pieces(word.Parts, bare))
		}
	}
	return fields
}

// simple returns the text of a word that needs no expansion.
func simple(word *syntax.Word, dialect Dialect) (text string, ok bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	switch part := word.Parts[0].(type) {
	case *syntax.Lit:
		special := `\*?[{~`
		if dialect == Zsh {
			special += "=(<"
		}
		return part.Value, part.Value == "[" || !strings.ContainsAny(part.Value, special)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	}
	return "", false
}

func (x *expander) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return x.join(x.pieces(word.Parts, bare), piece.plain)
}

// pattern returns a word as a pattern for text. One with an extended glob is unknown.
func (x *expander) pattern(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	pieces := x.pieces(word.Parts, bare)
	if slices.ContainsFunc(pieces, func(p piece) bool { return p.source != "" }) {
		return unknown.Text
	}
	return x.join(pieces, piece.pattern)
}

func (p piece) plain() string { return cmp.Or(p.source, p.text) }

func (p piece) pattern() string {
	if p.kind == quoted {
		return glob.Quote(p.text)
	}
	return strings.ReplaceAll(p.text, `\`, `\\`)
}

// join makes one text of pieces, each in the given form.
func (a *analyzer) join(pieces []piece, form func(piece) string) string {
	var b strings.Builder
	for i, p := range pieces {
		a.spend(len(p.text))
		mayBeFirst := i > 0 && pieces[i-1].text == unknown.Words // the piece before may expand to nothing
		if p.newWord && !mayBeFirst {
			b.WriteByte(' ')
		}
		b.WriteString(form(p))
	}
	return oneWord(b.String())
}

// oneWord returns a text that is not split, so that its unknown parts stay within it.
func oneWord(s string) string { return strings.ReplaceAll(s, unknown.Words, unknown.Text) }

// pieces expands the parts of a word, or with kind quoted those within double quotes.
func (x *expander) pieces(parts []syntax.WordPart, kind pieceKind) (pieces []piece) {
	x.descend()
	defer x.ascend()
	if x.sc.dialect == Zsh {
		parts = attachModifiers(parts)
	}
	for i, part := range parts {
		lit, isLit := part.(*syntax.Lit)
		switch {
		case !isLit:
			pieces = append(pieces, x.part(part, kind)...)
		case kind == quoted:
			pieces = append(pieces, piece{text: unescape(restoreMarks(lit.Value), "$`\"\\")})
		default:
			text, last := restoreMarks(lit.Value), i == len(parts)-1
			if i == 0 {
				pieces, text = x.prefix(text, last)
			}
			if x.sc.dialect == Zsh {
				pieces = append(pieces, x.zshPattern(text, kind, last)...)
			} else {
				pieces = append(pieces, unquoted(text, kind)...)
			}
		}
	}
	if x.sc.uncalled { // unknown parts become digits, so that only the known text can match a rule
		for i := range pieces {
			pieces[i].text = strings.ReplaceAll(oneWord(pieces[i].text), unknown.Text, unknown.Number)
		}
	}
	return pieces
}

// part expands a part of a word that is more than plain text.
func (x *expander) part(part syntax.WordPart, kind pieceKind) []piece {
	resultKind := expanded
	if kind == quoted {
		resultKind = quoted
	}
	switch part := part.(type) {
	case *syntax.SglQuoted:
		return []piece{{text: x.singleQuoted(part, kind)}}
	case *syntax.DblQuoted:
		return x.doubleQuoted(part, kind)
	case *syntax.ParamExp:
		if x.sc.dialect == Zsh {
			return x.zshParameter(part, resultKind)
		}
		return x.parameter(part, resultKind)
	case *syntax.CmdSubst:
		return []piece{{text: x.substitute(part.Stmts, x.sc), kind: resultKind}}
	case *syntax.ProcSubst:
		inner := x.sc
		if part.Op == syntax.CmdOut {
			inner.input = input{piped: true}
		}
		if x.process = x.substitute(part.Stmts, inner); x.process == unknown.Text {
			x.process = ""
		}
		return []piece{{text: processFile}}
	case *syntax.ArithmExp:
		x.arithmetic(part.X, x.st, x.sc)
		return []piece{{text: unknown.Number}}
	case *syntax.ExtGlob:
		return []piece{x.group(part.Op.String()[0], part.Pattern.Value, part.Op.String()+part.Pattern.Value+")")}
	}
	x.unreadable("planke does not know this kind of word")
	return nil
}

// processFile is what <(…) becomes.
const processFile = "/dev/fd/63"

func (x *expander) singleQuoted(part *syntax.SglQuoted, kind pieceKind) string {
	text := restoreMarks(part.Value)
	if part.Dollar {
		text, _, _ = strings.Cut(ansiC(text), "\x00")
	} else if kind == quoted { // in "${X:-'a'}" the quotes are text, and protect nothing
		if text = "'" + text + "'"; strings.ContainsAny(text, "$`") {
			x.unknown(x.sc, evaluatedLater)
		}
	}
	return text
}

func (x *expander) doubleQuoted(part *syntax.DblQuoted, kind pieceKind) []piece {
	if len(part.Parts) == 0 {
		return []piece{{}}
	}
	pieces := x.pieces(part.Parts, quoted)
	for i, p := range pieces {
		if kind == quoted && strings.Contains(p.text, `\`) { // in "${X:-"a\b"}" bash drops the backslash
			pieces[i].text, x.computed = unknown.Text, true
		}
	}
	return pieces
}

// group returns the piece for an extended glob: a *, which matches at least as much.
func (x *expander) group(op byte, list, source string) piece {
	withoutAnchors := strings.ReplaceAll(list+"|", "$|", "") // as in [[ $x =~ (/|$) ]]
	if strings.ContainsAny(withoutAnchors, "$`") {
		x.unknown(x.sc, "an extended glob holds an expansion")
	}
	return piece{text: "*", kind: bare, group: &glob.Group{Op: op, List: list}, source: source}
}

// substitute follows the commands in $(…) and returns their output.
func (x *expander) substitute(stmts []*syntax.Stmt, sc scope) string {
	sc.outputs, sc.captured, sc.anyOrder = "", true, false
	r := x.list(stmts, *x.st, sc.subshell())
	isPWD := r.sure() && !unknown.In(r.output) && strings.TrimSuffix(r.output, "\n") == x.st.dir()
	if x.computed = x.computed || !isPWD; !r.known {
		return unknown.Text
	}
	if x.private = x.private || r.private; r.others != nil {
		r.output = x.choose(append([]string{r.output}, r.others...))
	}
	return strings.TrimRight(r.output, "\n")
}
