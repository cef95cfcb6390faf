package shell

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// prefix expands what only counts at the start of a word: ~, also after the = of
// NAME=~/x, and zsh's =command. It returns the pieces for that and the rest of
// the text. If whole, the text is all of the word.
func (x *expander) prefix(text string, whole bool) (pieces []piece, rest string) {
	if name, ok := strings.CutPrefix(text, "="); ok && x.sc.dialect == Zsh {
		switch {
		case !whole || strings.ContainsAny(name, `\/`):
			return nil, name
		case strings.Trim(name, "=~") != "":
			return []piece{{text: cmp.Or(x.lookPath(name), name)}}, ""
		}
	}
	if name, rest, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		pieces, text = []piece{{text: name + "="}}, "~"+rest
	}
	head, _, hasSlash := strings.Cut(text, "/")
	name, isTilde := strings.CutPrefix(head, "~")
	if complete := hasSlash || whole; !isTilde || !complete {
		return pieces, text
	}
	if dir, ok := x.tilde(name); ok {
		return append(pieces, piece{text: dir}), text[len(head):]
	}
	return pieces, text
}

// tilde returns the folder that ~name stands for.
func (x *expander) tilde(name string) (dir string, ok bool) {
	switch name {
	case "", x.Getenv("USER"):
		return x.variable("HOME").first(), true
	case "+":
		return x.st.dir(), true
	case "-":
		return x.variable("OLDPWD").first(), true
	case "root":
		return "/root", true
	}
	if x.sc.dialect == Zsh && x.st.vars.has(name) { // there a variable can name a folder
		return x.variable(name).first(), true
	}
	return "/home/" + name, syntax.ValidName(strings.NewReplacer("-", "", ".", "").Replace(name))
}
