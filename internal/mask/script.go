package mask

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/text"
)

const (
	maxScript = 256 << 10 // bytes
	maxDepth  = 3         // of scripts within arguments

	// maxPasses bounds how often each byte is looked at, which grows with nesting.
	maxPasses = 32
)

// Script masks a shell script, which stays one. Of a script that does not parse,
// or is too large or deep, it keeps only the first word, and reports false.
func (m *Masker) Script(script string) (masked string, whole bool) {
	m.budget = maxPasses * len(script)
	masked, whole = m.script(script, 0)
	if !whole {
		masked = m.hide(script)
		if n := span(script, isNameByte); n > 0 && strings.HasPrefix(script[n:], " ") {
			masked = m.text(script[:n]) + " " + masked
		}
	}
	m.kept.WriteString(masked)
	return masked, whole
}

// An edit replaces a part of a script.
type edit struct {
	start, end int
	with       string
}

// A walk collects the edits of one script.
type walk struct {
	*Masker
	source string
	depth  int
	edits  []edit
	body   *syntax.Word // of the latest here-document, which is hidden whole
}

func (m *Masker) script(source string, depth int) (string, bool) {
	if len(source) > maxScript || depth > maxDepth || !m.spend(len(source)) {
		return "", false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return "", false
	}
	w := walk{Masker: m, source: source, depth: depth}
	syntax.Walk(file, w.visit)

	// An outer edit swallows those within it.
	slices.SortStableFunc(w.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var b strings.Builder
	done := 0
	for _, e := range w.edits {
		if e.start >= done {
			b.WriteString(source[done:e.start] + e.with)
			done = e.end
		}
	}
	return b.String() + source[done:], m.spend(0)
}

func (m *Masker) spend(n int) bool {
	m.budget -= n
	return m.budget >= 0
}

func (w *walk) bounds(n syntax.Node) (start, end int) {
	end = min(int(n.End().Offset()), len(w.source))
	return min(int(n.Pos().Offset()), end), end
}

func (w *walk) written(n syntax.Node) string {
	start, end := w.bounds(n)
	w.spend(end - start)
	return w.source[start:end]
}

func (w *walk) replace(n syntax.Node, with string) {
	start, end := w.bounds(n)
	w.edits = append(w.edits, edit{start, end, with})
}

func (w *walk) hideWord(word *syntax.Word) {
	w.hide(w.written(word))
	w.replace(word, w.hide(w.value(word.Parts)))
}

// value returns a word without its quotes. Expansions stay as written.
func (w *walk) value(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(strings.ReplaceAll(w.value(part.Parts), `\"`, `"`))
		default:
			b.WriteString(w.written(part))
		}
	}
	return b.String()
}

func (w *walk) visit(n syntax.Node) bool {
	if !w.spend(0) {
		return false
	}
	switch n := n.(type) {
	case *syntax.Comment:
		w.replace(n, w.text(w.written(n)))
	case *syntax.Assign:
		switch {
		case n.Array != nil:
			w.replace(n.Array, "("+w.hide(w.written(n.Array))+")")
		case n.Value != nil && n.Naked: // export "A=b"
			w.arguments([]*syntax.Word{n.Value})
		case n.Value != nil && command(n.Value.Parts) != nil: // what runs belongs in the record
			for _, stmt := range command(n.Value.Parts).Stmts {
				w.hideOutput(stmt)
			}
		case n.Value != nil:
			w.hideWord(n.Value)
		}
	case *syntax.ParamExp:
		if n.Exp != nil && n.Exp.Word != nil && n.Param != nil && secretName(n.Param.Value) {
			w.hideWord(n.Exp.Word)
		}
	case *syntax.Redirect:
		w.redirect(n)
	case *syntax.Stmt:
		if slices.ContainsFunc(n.Redirs, w.toFile) {
			w.hideOutput(n)
		}
	case *syntax.BinaryCmd:
		// Earlier parts of the pipeline have their own turn.
		if inner, ok := n.X.Cmd.(*syntax.BinaryCmd); ok && isPipe(inner) && isPipe(n) {
			w.hideOutput(inner.Y)
		} else if isPipe(n) {
			w.hideOutput(n.X)
		}
	case *syntax.CallExpr:
		w.arguments(n.Args)
	case *syntax.Word: // wherever else one stands
		if n != w.body && !substitutes(n.Parts) {
			v := w.value(n.Parts)
			w.change(n, v, w.text(v))
		}
	}
	return true
}

// only returns the one part of a word, within any double quotes, or nil.
func only(parts []syntax.WordPart) syntax.WordPart {
	if len(parts) != 1 {
		return nil
	}
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok {
		return only(quoted.Parts)
	}
	return parts[0]
}

// command returns the substitution that is all of a word, or nil.
func command(parts []syntax.WordPart) *syntax.CmdSubst {
	subst, _ := only(parts).(*syntax.CmdSubst)
	return subst
}

// substitutes reports whether a word is nothing but an expansion, whose parts
// the walk reaches by itself.
func substitutes(parts []syntax.WordPart) bool {
	switch only(parts).(type) {
	case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ParamExp:
		return true
	}
	return false
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

func (w *walk) change(word *syntax.Word, value, masked string) {
	if masked != value {
		w.replace(word, text.Quote(masked))
	}
}

func (w *walk) redirect(r *syntax.Redirect) {
	switch {
	case r.Op == syntax.WordHdoc:
		w.hideWord(r.Word)
	case r.Hdoc != nil:
		// The body's extent takes in the line that ends it.
		w.body = r.Hdoc
		body := w.written(r.Hdoc)
		last := strings.LastIndexByte(body, '\n') + 1
		w.replace(r.Hdoc, w.hide(strings.TrimSpace(body[:last]))+"\n"+strings.ReplaceAll(w.value(r.Word.Parts), `\`, ""))
	}
}

func (w *walk) toFile(r *syntax.Redirect) bool {
	op := r.Op.String()
	return strings.Contains(op, ">") && op != ">&" && (r.N == nil || r.N.Value == "1") &&
		!strings.HasPrefix(w.written(r.Word), "/dev/")
}

// hideOutput hides what echo and printf send to a file or a pipe.
func (w *walk) hideOutput(stmt *syntax.Stmt) {
	syntax.Walk(stmt, func(n syntax.Node) bool {
		call, ok := n.(*syntax.CallExpr)
		if ok && len(call.Args) > 1 {
			if name := path.Base(w.value(call.Args[0].Parts)); name == "echo" || name == "printf" {
				for _, arg := range call.Args[1:] {
					w.hideWord(arg)
				}
			}
		}
		// A nested statement with a file of its own has its own turn.
		inner, ok := n.(*syntax.Stmt)
		return w.spend(1) && (!ok || inner == stmt || !slices.ContainsFunc(inner.Redirs, w.toFile))
	})
}

// arguments masks the words of a command.
func (w *walk) arguments(words []*syntax.Word) {
	var short string // the one-letter options that take a secret, by the programs seen so far
	var before, previous string
	for _, word := range words {
		v := w.value(word.Parts)
		masked := v
		name, rest, assigns := strings.Cut(v, "=")
		switch option := lastShort(previous); {
		case previous == "--header" || option == 'H' && strings.Contains(short, "H"):
			masked = w.header(v)
		case strings.HasPrefix(v, "-") && len(v) > 2 && v[1] != '-' && strings.Contains(short, v[1:2]):
			masked = v[:2] + w.header(v[2:]) // -pSECRET, -H'Name: value'
			if v[1] != 'H' {
				masked = v[:2] + w.hide(v[2:])
			}
		case !strings.HasPrefix(v, "-") && (secretOption(previous) || option != 0 && strings.IndexByte(short, option) >= 0),
			(before == "set" || before == "config") && secretName(previous):
			masked = w.hide(v)
		case assigns && name == "--header":
			masked = name + "=" + w.header(rest)
		case assigns && (secretOption(name) || variable(name) && name != "if" && name != "of" && option != 'c'):
			masked = name + "=" + w.hide(rest)
		case assigns && (name == "--env" || name == "--build-arg" || name == "--set" || name == "--from-literal" || name == "--var" || name == "-var"):
			key, value, _ := strings.Cut(rest, "=")
			masked = name + "=" + key + "=" + w.hide(value)
		case option == 'c' && assigns && variable(name) && (strings.Contains(name, ".") || !strings.Contains(v, " ")):
			masked = name + "=" + w.hide(rest) // git -c name=value
		case strings.ContainsAny(v, " \n") && !substitutes(word.Parts):
			// It may be a script for sh -c, eval or ssh.
			if inner, ok := w.script(v, w.depth+1); ok {
				masked = inner
			}
			masked = w.text(masked)
		case strings.Contains(short, "H") && !strings.Contains(v, "://") && strings.Contains(name, "?"):
			masked = w.location(v) // curl takes a URL without a scheme
		}
		if masked == Hidden {
			w.replace(word, Hidden)
		} else {
			w.change(word, v, masked)
		}
		if more := secretShorts(path.Base(v)); !strings.Contains(short, more) {
			short += more
		}
		before, previous = previous, v
	}
}

// header hides the value of an HTTP header.
func (w *walk) header(s string) string {
	name, value, ok := strings.Cut(s, ":")
	if !ok {
		return s
	}
	return name + ": " + w.hide(strings.TrimSpace(value))
}

// variable reports whether name can be that of a variable or a setting.
func variable(name string) bool {
	return name != "" && name[0] != '-' && span(name, isNameByte) == len(name)
}

func secretOption(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--no-") && span(word, isNameByte) == len(word) &&
		(secretName(word) || word == "--user" || word == "--proxy-user")
}

// lastShort returns the last letter of a word such as -sSH, and else 0.
func lastShort(word string) byte {
	if len(word) < 2 || len(word) > 6 || word[0] != '-' || word[1] == '-' {
		return 0
	}
	return word[len(word)-1]
}

// secretShorts returns the one-letter options after which a program, or a
// subcommand, takes a secret or (H) a header.
func secretShorts(program string) string {
	switch program {
	case "curl":
		return "HuUb"
	case "wget", "gh", "grpcurl", "ab", "hey":
		return "H"
	case "secret": // gh secret set NAME -b VALUE
		return "b"
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mongo", "mongosh", "sshpass", "login", "twine", "7z":
		return "p"
	case "redis-cli", "http", "https", "xh":
		return "a"
	case "zip", "unzip", "sqlcmd":
		return "P"
	case "ldapsearch", "ldapmodify":
		return "w"
	}
	return ""
}
