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
		// The walk comes to the earlier parts of the pipeline by itself.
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
	fromStdout := r.N == nil || r.N.Value == "1"
	return strings.Contains(op, ">") && op != ">&" && fromStdout && !strings.HasPrefix(w.written(r.Word), "/dev/")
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
		// The walk comes by itself to a nested statement that writes to another file.
		inner, ok := n.(*syntax.Stmt)
		separate := ok && inner != stmt && slices.ContainsFunc(inner.Redirs, w.toFile)
		return w.spend(1) && !separate
	})
}
