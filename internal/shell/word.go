package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// A piece is a part of a word after variables and commands are replaced.
type piece struct {
	text  string
	kind  pieceKind
	group *syntax.ExtGlob // that the text, a *, stands for
	parts bool            // a new word begins with it, as between the elements of "$@"
}

type pieceKind uint8

const (
	quoted   pieceKind = iota
	bare               // written without quotes: its wildcards count
	expanded           // the result of an unquoted expansion: it is also split
)

// fields returns the arguments that words become.
func (a *analyzer) fields(words []*syntax.Word, st *state, sc scope) []string {
	fields := make([]string, 0, len(words))
	for _, word := range words {
		if text, ok := simple(word); ok {
			a.spend(len(text))
			fields = append(fields, restoreMarks(text))
			continue
		}
		for _, word := range a.braces(word) {
			fields = a.split(fields, a.pieces(word.Parts, bare, st, sc), *st, sc)
		}
	}
	return fields
}

// simple returns the text of a word that needs no expansion.
func simple(word *syntax.Word) (text string, ok bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	switch part := word.Parts[0].(type) {
	case *syntax.Lit:
		return part.Value, part.Value == "[" || !strings.ContainsAny(part.Value, `\*?[{~`)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	}
	return "", false
}

// text returns what a word becomes where it is neither split nor matched
// against files, as in an assignment.
func (a *analyzer) text(word *syntax.Word, st *state, sc scope) string {
	if word == nil {
		return ""
	}
	return a.join(a.pieces(word.Parts, bare, st, sc), piece.plain)
}

// pattern returns a word as a glob.
func (a *analyzer) pattern(word *syntax.Word, st *state, sc scope) string {
	if word == nil {
		return ""
	}
	return a.join(a.pieces(word.Parts, bare, st, sc), piece.pattern)
}

func (p piece) plain() string { return p.text }

func (p piece) pattern() string {
	if p.kind == quoted {
		return glob.Quote(p.text)
	}
	return strings.ReplaceAll(p.text, `\`, `\\`)
}

func (a *analyzer) join(pieces []piece, form func(piece) string) string {
	var b strings.Builder
	for i, p := range pieces {
		if a.spend(len(p.text)); p.parts && (i == 0 || pieces[i-1].text != unknown.Words) { // which may be no word at all
			b.WriteByte(' ')
		}
		if len(pieces) == 1 && !p.parts {
			return strings.ReplaceAll(form(p), unknown.Words, unknown.Text)
		}
		b.WriteString(form(p))
	}
	return strings.ReplaceAll(b.String(), unknown.Words, unknown.Text)
}

// pieces expands the parts of a word, or with kind quoted those within double quotes.
func (a *analyzer) pieces(parts []syntax.WordPart, kind pieceKind, st *state, sc scope) (pieces []piece) {
	a.descend()
	result := quoted
	if kind != quoted {
		result = expanded
	}
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := restoreMarks(part.Value)
			if kind == quoted {
				pieces = append(pieces, piece{text: unescape(text, "$`\"\\")})
				continue
			}
			if i == 0 {
				pieces, text = a.tilde(pieces, text, len(parts) == 1, *st)
			}
			pieces = unquoted(pieces, text, kind)
		case *syntax.SglQuoted:
			text := restoreMarks(part.Value)
			if part.Dollar {
				text, _, _ = strings.Cut(ansiC(text), "\x00")
			} else if kind == quoted { // in "${X:-'a'}" the quotes are text, and protect nothing
				if text = "'" + text + "'"; strings.ContainsAny(text, "$`") {
					a.unknown(sc, evaluatedLater)
				}
			}
			pieces = append(pieces, piece{text: text})
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				pieces = append(pieces, piece{})
			}
			for _, p := range a.pieces(part.Parts, quoted, st, sc) {
				if kind == quoted && strings.Contains(p.text, `\`) { // in "${X:-"a\b"}" bash drops it
					p.text, a.computed = unknown.Text, true
				}
				pieces = append(pieces, p)
			}
		case *syntax.ParamExp:
			pieces = append(pieces, a.parameter(part, result, st, sc)...)
		case *syntax.CmdSubst:
			pieces = append(pieces, piece{text: a.substitute(part.Stmts, *st, sc), kind: result})
		case *syntax.ProcSubst:
			inner := sc
			if part.Op == syntax.CmdOut {
				inner.input = input{piped: true}
			}
			if a.processOutput = a.substitute(part.Stmts, *st, inner); a.processOutput == unknown.Text {
				a.processOutput = ""
			}
			pieces = append(pieces, piece{text: processFile})
		case *syntax.ArithmExp:
			a.arithmetic(part.X, st, sc)
			pieces = append(pieces, piece{text: unknown.Number})
		case *syntax.ExtGlob:
			if strings.ContainsAny(part.Pattern.Value, "$`") {
				a.unknown(sc, "an extended glob holds an expansion")
			}
			pieces = append(pieces, piece{text: "*", kind: bare, group: part}) // which matches at least as much
		default:
			a.unreadable("planke does not know this kind of word")
		}
	}
	for i := 0; sc.idle && i < len(pieces); i++ { // digits match no rule that the rest of the word does not
		pieces[i].text = strings.ReplaceAll(strings.ReplaceAll(pieces[i].text, unknown.Words, unknown.Number), unknown.Text, unknown.Number)
	}
	a.nesting--
	return pieces
}

// processFile is what <(…) becomes.
const processFile = "/dev/fd/63"

// substitute follows the commands in $(…) and returns their output.
func (a *analyzer) substitute(stmts []*syntax.Stmt, st state, sc scope) string {
	computed, expands := a.computed, a.expands
	sc.outputs, sc.captured, sc.anyOrder = "", true, false
	r := a.list(stmts, st, sc.subshell())
	isPWD := r.sure() && !unknown.In(r.output) && strings.TrimSuffix(r.output, "\n") == a.dir(st)
	a.computed, a.expands = computed || !isPWD, expands || a.expands && r.prints
	if !r.prints {
		return unknown.Text
	}
	if r.others != nil {
		r.output = a.choose(append([]string{r.output}, r.others...))
	}
	return strings.TrimRight(r.output, "\n")
}

// tilde expands the ~ at the start of a word, or after the = of NAME=~/x.
func (a *analyzer) tilde(pieces []piece, text string, whole bool, st state) ([]piece, string) {
	if name, rest, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		pieces, text = append(pieces, piece{text: name + "="}), "~"+rest
	}
	user, _, slash := strings.Cut(text, "/")
	if !strings.HasPrefix(user, "~") || !slash && !whole || strings.Contains(user, `\`) {
		return pieces, text
	}
	var dir string
	switch name := user[1:]; name {
	case "", a.Getenv("USER"):
		dir = a.value(st, "HOME").first()
	case "+":
		dir = a.dir(st)
	case "-":
		dir = a.value(st, "OLDPWD").first()
	case "root":
		dir = "/root"
	default:
		if !syntax.ValidName(strings.NewReplacer("-", "", ".", "").Replace(name)) {
			return pieces, text
		}
		dir = "/home/" + name
	}
	return append(pieces, piece{text: dir}), text[len(user):]
}
