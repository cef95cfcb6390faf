package shell

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// A piece is a part of a word after variables and commands are replaced.
type piece struct {
	text  string
	kind  pieceKind
	parts bool // a new word begins with it, as between the elements of "$@"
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
	return a.join(a.pieces(word.Parts, bare, st, sc), func(p piece) string { return p.text })
}

// pattern returns a word as a glob.
func (a *analyzer) pattern(word *syntax.Word, st *state, sc scope) string {
	if word == nil {
		return ""
	}
	return a.join(a.pieces(word.Parts, bare, st, sc), piece.pattern)
}

func (p piece) pattern() string {
	if p.kind == quoted {
		return glob.Quote(p.text)
	}
	return strings.ReplaceAll(p.text, `\`, `\\`)
}

func (a *analyzer) join(pieces []piece, form func(piece) string) string {
	var b strings.Builder
	for _, p := range pieces {
		if a.spend(len(p.text)); p.parts {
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
			}
			pieces = append(pieces, piece{text: text})
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				pieces = append(pieces, piece{})
			}
			pieces = append(pieces, a.pieces(part.Parts, quoted, st, sc)...)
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
			pieces = append(pieces, piece{text: "*", kind: bare}) // which matches at least as much
		default:
			a.unreadable("planke does not know this kind of word")
		}
	}
	a.nesting--
	return pieces
}

// processFile is what <(…) becomes.
const processFile = "/dev/fd/63"

// substitute follows the commands in $(…) and returns their output.
func (a *analyzer) substitute(stmts []*syntax.Stmt, st state, sc scope) string {
	expands := a.expands
	sc.outputs = ""
	r := a.list(stmts, st, sc.subshell())
	a.computed, a.expands = true, expands || a.expands && r.prints
	if !r.prints {
		return unknown.Text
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

// unquoted appends text that stands outside quotes, where a backslash quotes any character.
func unquoted(pieces []piece, text string, kind pieceKind) []piece {
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found || after == "" {
			return append(pieces, piece{text: text, kind: kind})
		}
		pieces, text = append(pieces, piece{text: before, kind: kind}, piece{text: after[:1]}), after[1:]
	}
}

// unescape removes each backslash that stands before one of the characters.
func unescape(text, special string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(special, text[i+1]) >= 0 {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// ansiC reads the escapes of $'…' and of printf.
func ansiC(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if b.WriteString(before); !found || after == "" {
			return b.String() + text[len(before):]
		}
		c, rest := after[0], after[1:]
		digits, base, most := "0123456789abcdefABCDEF", 16, 0
		switch i := strings.IndexByte(`abeEfnrtv\'"?`, c); {
		case i >= 0:
			b.WriteByte("\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[i])
		case c == 'c':
			b.WriteString(unknown.Text)
		case '0' <= c && c <= '7':
			digits, base, most, rest = digits[:8], 8, 3, after
		case c == 'x' || c == 'u' || c == 'U':
			most = 2 << strings.IndexByte("xuU", c)
		default:
			b.WriteString(`\` + after[:1])
		}
		n := min(most, len(rest)-len(strings.TrimLeft(rest, digits)))
		if code, err := strconv.ParseUint(rest[:n], base, 31); err == nil && most > 3 {
			b.WriteRune(rune(code))
		} else if err == nil {
			b.WriteByte(byte(code))
		} else if most > 0 {
			b.WriteString(unknown.Text)
		}
		text = rest[n:]
	}
}

// split appends the fields that the pieces of one word become.
func (a *analyzer) split(fields []string, pieces []piece, st state, sc scope) []string {
	var pattern strings.Builder
	started := false
	finish := func() {
		if started {
			fields = a.glob(fields, pattern.String(), st, sc)
		}
		pattern.Reset()
		started = false
	}
	for _, p := range pieces {
		if a.spend(len(p.text)); p.parts {
			finish()
		}
		if p.kind == expanded {
			separators := a.value(st, "IFS")
			if separators == nil {
				separators = value{" \t\n"}
			}
			if p.text = strings.ReplaceAll(p.text, unknown.Text, unknown.Words); unknown.In(separators[0]) {
				p.text = unknown.Words
			}
			for !unknown.In(separators[0]) {
				i := strings.IndexAny(p.text, separators[0])
				if i < 0 {
					break
				}
				pattern.WriteString(piece{text: p.text[:i], kind: bare}.pattern())
				started = started || i > 0 || !strings.ContainsAny(p.text[i:i+1], " \t\n")
				finish()
				p.text = p.text[i+1:]
			}
		}
		pattern.WriteString(p.pattern())
		started = started || p.text != "" || p.kind == quoted
	}
	finish()
	return fields
}

// glob appends the files that a pattern matches, or else the pattern's text.
func (a *analyzer) glob(fields []string, pattern string, st state, sc scope) []string {
	a.spend(0)
	if dir := a.dir(st); glob.Has(pattern) && !sc.remote && !unknown.In(pattern) && (!unknown.In(dir) || pattern[0] == '/') {
		files, err := glob.Expand(dir, pattern, st.find(dotGlob) >= 0 || st.find("GLOBIGNORE") >= 0, &a.globs)
		if err != nil {
			a.giveUp("the command's globs look at more files than the limit of %d", MaxGlob)
		}
		if a.spend(64 * len(files)); len(files) > 0 {
			return append(fields, files...)
		}
	}
	// In a folder that is not known, .env* surely stands for .env too.
	if dir, name := path.Split(pattern); unknown.In(dir) && strings.HasPrefix(name, ".") && glob.Has(name) && !glob.Has(strings.TrimRight(name, "*")) {
		fields = append(fields, glob.Unquote(strings.TrimRight(pattern, "*")))
	}
	return append(fields, glob.Unquote(pattern))
}

// A script that is made of other words may hold unknown parts. The parser
// takes only UTF-8, so they pass through it as these private characters.
const hiddenMarks = "\U0010fffb\U0010fffc\U0010fffd\U0010fffa"

func hideMarks(s string) string {
	return strings.NewReplacer(unknown.Number, hiddenMarks[:4], unknown.Words, hiddenMarks[4:8], unknown.Text, hiddenMarks[8:12], unknown.File, hiddenMarks[12:]).Replace(s)
}

func restoreMarks(s string) string {
	if !strings.Contains(s, hiddenMarks[:3]) {
		return s
	}
	return strings.NewReplacer(hiddenMarks[:4], unknown.Number, hiddenMarks[4:8], unknown.Words, hiddenMarks[8:12], unknown.Text, hiddenMarks[12:], unknown.File).Replace(s)
}
