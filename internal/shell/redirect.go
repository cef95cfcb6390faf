package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// An opened is a descriptor beside the standard input, as in done 3< <(ls).
type opened struct {
	number string
	input  input
	outer  *opened
}

// from returns what can be read from a descriptor.
func (sc scope) from(number string, st state) input {
	in := input{}
	if number == "0" {
		in = sc.input
	}
	for o := sc.opened; o != nil; o = o.outer {
		if o.number == number {
			in = o.input
			break
		}
	}
	if st.find(newInput) >= 0 {
		in = input{}
	}
	in.piped = true
	return in
}

// redirect adds the effects of redirections, and returns the scope of the command that has them.
func (a *analyzer) redirect(redirects []*syntax.Redirect, st *state, sc scope) scope {
	inner := sc
	for _, r := range redirects {
		in := input{}
		if name, ok := strings.CutPrefix(descriptor(r), "{"); ok {
			*st = a.assign(strings.TrimSuffix(name, "}"), value{unknown.Number}, false, *st, sc)
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = input{known: true, text: a.document(r, st, sc)}
		case syntax.WordHdoc:
			in = input{known: true, text: a.text(r.Word, st, sc) + "\n"}
		default:
			for _, target := range a.fields([]*syntax.Word{r.Word}, st, sc) {
				if (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && numeric(strings.TrimSuffix(target, "-")) {
					if r.Op == syntax.DplIn {
						in = inner.from(target, *st)
					}
					continue
				}
				if in.piped = strings.HasPrefix(target, "/dev/") && target != "/dev/null"; target == processFile && a.processOutput != "" {
					in.known, in.text = true, a.processOutput
				} else if !subject.Device(target) {
					a.open(r, target, *st, sc)
					in.file = absolute(a.dir(*st), target)
					inner.outputs += " " + operator(r) + " " + target
					a.spend(len(inner.outputs))
				}
			}
		}
		if op := r.Op.String(); op[0] == '<' && (descriptor(r) == "" || descriptor(r) == "0") {
			inner.input = in
		} else if descriptor(r) != "" && (in.known || inner.opened != nil) {
			inner.opened = &opened{descriptor(r), in, inner.opened}
		}
	}
	return inner
}

// operator returns a redirection's operator in its usual form.
func operator(r *syntax.Redirect) string {
	op := r.Op.String()
	if op == ">|" || op == ">&" || op == "&>" || op == "&>>" {
		op = strings.Trim(op, "|&")
	}
	if descriptor(r) == "1" {
		return op
	}
	return descriptor(r) + op
}

func descriptor(r *syntax.Redirect) string {
	if r.N == nil {
		return ""
	}
	return r.N.Value
}

// open adds the effect of a redirection from or to a file.
func (a *analyzer) open(r *syntax.Redirect, target string, st state, sc scope) {
	a.facts.Writes = a.facts.Writes || r.Op != syntax.RdrIn && r.Op != syntax.DplIn
	for _, protocol := range []string{"tcp", "udp"} {
		if address, ok := strings.CutPrefix(target, "/dev/"+protocol+"/"); ok {
			a.add(Effect{Kind: Fetch, Text: protocol + "://" + strings.Replace(address, "/", ":", 1)})
			return
		}
	}
	kind := Edit
	if r.Op == syntax.RdrIn || r.Op == syntax.DplIn {
		kind = Read
	}
	if !sc.remote {
		a.file(Effect{Kind: kind}, a.dir(st), target)
	}
}

// document returns the text of a here-document.
func (a *analyzer) document(r *syntax.Redirect, st *state, sc scope) (text string) {
	if r.Hdoc == nil {
		return ""
	}
	if end := r.Word.Lit(); end == "" || strings.Contains(end, `\`) { // a quoted end word makes it plain text
		text = restoreMarks(r.Hdoc.Lit())
	} else {
		var pieces []piece
		for i, part := range r.Hdoc.Parts {
			if lit, ok := part.(*syntax.Lit); ok {
				pieces = append(pieces, piece{text: unescape(restoreMarks(lit.Value), "$`\\")})
			} else {
				pieces = append(pieces, a.pieces(r.Hdoc.Parts[i:i+1], quoted, st, sc)...)
			}
		}
		text = a.join(pieces, piece.plain)
	}
	a.spend(len(text))
	if r.Op == syntax.DashHdoc {
		var b strings.Builder
		for line := range strings.Lines(text) {
			b.WriteString(strings.TrimLeft(line, "\t"))
		}
		return b.String()
	}
	return text
}
