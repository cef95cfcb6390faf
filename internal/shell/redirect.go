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

// inputOf returns what can be read from a descriptor.
func (sc scope) inputOf(number string, st state) input {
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
	if st.inputChanged {
		in = input{}
	}
	in.piped = true
	return in
}

// redirect adds the effects of redirections. It returns the scope of the command
// that has them, and the origin of their words.
func (a *analyzer) redirect(redirects []*syntax.Redirect, st *state, sc scope) (scope, origin) {
	if len(redirects) == 0 {
		return sc, origin{}
	}
	x, inner := a.expander(st, sc), sc
	hasInput := sc.input.piped
	for _, r := range redirects {
		number := descriptor(r)
		if name, ok := strings.CutPrefix(number, "{"); ok {
			*st = a.assign(strings.TrimSuffix(name, "}"), value{unknown.Number}, false, *st, sc)
		}
		var in input
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = input{known: true, text: x.document(r)}
		case syntax.WordHdoc:
			in = input{known: true, text: x.text(r.Word) + "\n"}
		default:
			for _, target := range x.fields(r.Word) {
				in = x.open(r, target, &inner)
			}
		}
		standard := number == "" || number == "0"
		worthKeeping := in.known || inner.opened != nil // it may hide a descriptor that is known
		switch {
		case standard && isInput(r):
			if sc.dialect == Zsh && hasInput { // zsh reads all of its inputs, one after the other
				in = input{piped: true}
			}
			inner.input, hasInput = in, true
		case number != "" && worthKeeping:
			inner.opened = &opened{number, in, inner.opened}
		}
	}
	return inner, x.origin
}

// open follows a redirection to or from one target, and returns what can be read there.
func (x *expander) open(r *syntax.Redirect, target string, inner *scope) input {
	isDescriptor := numeric(strings.TrimSuffix(target, "-"))
	switch {
	case r.Op == syntax.DplIn && isDescriptor:
		return inner.inputOf(target, *x.st)
	case r.Op == syntax.DplOut && isDescriptor:
		return input{}
	case target == processFile && x.process != "":
		return input{piped: true, known: true, text: x.process}
	}
	in := input{piped: strings.HasPrefix(target, "/dev/") && target != "/dev/null"}
	if subject.Device(target) {
		return in
	}
	kind := Edit
	if r.Op == syntax.RdrIn || r.Op == syntax.DplIn {
		kind = Read
	} else {
		x.facts.Writes = true
	}
	if url, ok := socketURL(target); ok {
		x.add(Effect{Kind: Fetch, Text: url})
	} else if !x.sc.remote {
		x.file(Effect{Kind: kind}, x.st.dir(), target)
	}
	inner.outputs += " " + operator(r) + " " + target
	x.spend(len(inner.outputs))
	in.file = absolute(x.st.dir(), target)
	return in
}

// socketURL returns the address that bash connects to for /dev/tcp/HOST/PORT.
func socketURL(target string) (url string, ok bool) {
	for _, protocol := range []string{"tcp", "udp"} {
		if address, ok := strings.CutPrefix(target, "/dev/"+protocol+"/"); ok {
			return protocol + "://" + strings.Replace(address, "/", ":", 1), true
		}
	}
	return "", false
}

func isInput(r *syntax.Redirect) bool { return r.Op.String()[0] == '<' }

// movesOutput reports whether a redirection changes what arrives on the standard output.
func movesOutput(r *syntax.Redirect) bool {
	onlyErrors := descriptor(r) == "2" && r.Op != syntax.DplOut
	return !isInput(r) && !onlyErrors
}

// discardsOutput reports whether redirections are >/dev/null, with or without 2>&1.
func discardsOutput(redirects []*syntax.Redirect) bool {
	first, rest := redirects[0], redirects[1:]
	if len(rest) > 0 && descriptor(rest[0]) == "2" {
		rest = rest[1:]
	}
	return operator(first) == ">" && first.Word.Lit() == "/dev/null" && len(rest) == 0
}

// operator returns a redirection's operator in its usual form.
func operator(r *syntax.Redirect) string {
	op := r.Op.String()
	if !isInput(r) {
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

// document returns the text of a here-document.
func (x *expander) document(r *syntax.Redirect) (text string) {
	if r.Hdoc == nil {
		return ""
	}
	if end := r.Word.Lit(); end == "" || strings.Contains(end, `\`) { // a quoted end word makes it plain text
		text = restoreMarks(r.Hdoc.Lit())
	} else {
		var pieces []piece
		for _, part := range r.Hdoc.Parts {
			if lit, ok := part.(*syntax.Lit); ok {
				pieces = append(pieces, piece{text: unescape(restoreMarks(lit.Value), "$`\\")})
			} else {
				pieces = append(pieces, x.pieces([]syntax.WordPart{part}, quoted)...)
			}
		}
		text = x.join(pieces, piece.plain)
	}
	if x.spend(len(text)); r.Op != syntax.DashHdoc {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(strings.TrimLeft(line, "\t"))
	}
	return b.String()
}
