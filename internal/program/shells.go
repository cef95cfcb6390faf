package program

// How bash and its kin read their own arguments.

import (
	"slices"
	"strings"
)

// bashOptions are the long options, which bash also takes with one dash before any short one.
const bashOptions = "debug debugger dump-po-strings dump-strings help init-file login noediting noprofile " +
	"norc posix pretty-print rcfile restricted verbose version"

// bourne reports whether the program is such a shell. Only their entry lists +o.
func (p *parser) bourne() bool { return p.Has(Shell) && p.lookup("+o") != nil }

// shellOption reads arg if it is an option with one - or +, and reports whether it was.
func (p *parser) shellOption(arg string) bool {
	if arg == "" || !strings.ContainsAny(arg[:1], "-+") || strings.HasPrefix(arg, "--") {
		return false
	}
	switch {
	case arg == "-":
		p.take(nil, arg, "", false)
		p.closed = true
	case !p.sawLetter && among(bashOptions, arg[1:]):
		p.take(p.lookup("-"+arg), "-"+arg, "", false)
	default:
		p.shellLetters(arg)
	}
	p.unlisted = false
	return true
}

// shellLetters reads options such as -euo. Only zsh and ksh take the rest of the word for the value of -o.
func (p *parser) shellLetters(arg string) {
	at, first := p.next-1, len(p.Words)
	for i := 1; i < len(arg); i++ {
		name, o := arg[:1]+arg[i:i+1], p.lookup("-"+arg[i:i+1])
		if arg[i] == 'o' && i+1 < len(arg) && among("zsh ksh mksh", p.Names[0]) {
			p.take(o, name, arg[i+1:], true)
			break
		}
		p.take(o, name, "", false)
	}
	p.sawLetter = p.sawLetter || len(p.Words) > first
	for i := first; i < len(p.Words); i++ {
		if p.Words[i].Arg = at; arg[0] == '+' {
			p.Words[i].Names = nil
		}
	}
}

// shell finds the script of -c, and whether -n stands.
func (p *parser) shell() {
	if slices.ContainsFunc(p.Words, func(w Word) bool {
		unlistedLong := w.Names == nil && len(w.Text) > 2
		mayRun := among("+* -i -o", w.Text) || unlistedLong
		return w.Option && !w.Theirs && mayRun
	}) {
		p.Traits &^= dry // any of these may undo it
	}
	if p.hasAny("-c", "+c") && len(p.operands) > 0 && p.roles[0].role == roleShell {
		args := p.operandTexts()
		p.use(roleShell, args[0])
		p.Uses[len(p.Uses)-1].Args, p.operands = args[1:], nil
	}
}
