package program

// This file reads operands, and gives them their roles.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

func (p *parser) operand(arg string) {
	word := Word{Text: arg, Arg: p.next - 1, Loose: p.unlisted, Closed: p.closed}
	p.unlisted = false
	p.dropHarmless()
	if p.wantsSub && p.subcommand(&word) {
		return
	}
	if name, _, ok := strings.Cut(arg, "="); ok && p.Has(assigns) && name != "" && !unknown.In(name) {
		word.Loose = true
		p.Words = append(p.Words, word)
		p.use(roleEnv, arg)
		return
	}
	if n := len(p.operands); n < len(p.roles) && p.roles[n].role.rest() {
		p.startsCommand(p.roles[n].role, word)
		return
	}
	if !p.Listed && word.Arg == 1 && subcommandLike(arg) {
		p.head = 2
	}
	if word.Loose && !p.wantsSub {
		p.maybeValues++
	}
	if p.Has(posix) && !p.wantsSub && p.maybeValues == 0 {
		p.closed = true
	}
	p.operands = append(p.operands, len(p.Words))
	p.Words = append(p.Words, word)
}

// startsCommand reads the operand that stands where a launched command begins.
func (p *parser) startsCommand(r role, word Word) {
	mayBeValue := word.Loose || p.maybeValues > 0
	if mayBeValue && p.next < len(p.Args) && p.guesses < maxGuesses {
		// Either this word starts the command, or it or an earlier one is a value and a later one does.
		if p.guesses++; !word.Loose {
			p.maybeValues--
		}
		p.Words = append(p.Words, word)
		p.start(r, p.Args[word.Arg:])
		p.Traits &^= Transparent
		return
	}
	if p.guesses == maxGuesses {
		p.add(Use{Kind: Obscures, Text: "so many options are unknown that the command could start anywhere"})
	}
	p.launch(r, word.Text)
}

// assign gives the operands their roles: those around the one that repeats
// take the first and the last operands.
func (p *parser) assign() {
	roles := p.roles
	repeats := slices.IndexFunc(roles, func(o operand) bool { return o.repeats })
	if repeats < 0 && slices.ContainsFunc(roles, func(o operand) bool { return o.role.writes() }) {
		p.setValuesAside(len(p.operands) - len(roles))
	}
	extra := max(0, len(p.operands)-len(roles))
	if repeats >= 0 && roles[repeats].role == roleAny && len(p.operands) < len(roles) {
		extra = -1 // any* may take nothing, so that a lone operand of ffmpeg is its output
	}
	for i, at := range p.operands {
		word, r := &p.Words[at], roleAny
		mayBeValue := word.Loose
		repeated := repeats >= 0 && i >= repeats && i <= repeats+extra
		switch {
		case repeated:
			r = roles[repeats].role
			if r.listed() && len(p.operands) > repeats+1 {
				word.Loose = true
			}
		case repeats >= 0 && i >= repeats:
			r = roles[i-extra].role
		case i < len(roles):
			r = roles[i].role
		}
		if r == roleTask {
			r = p.task(word, i == 0, repeated, mayBeValue)
		}
		if r == roleKeyword {
			word.Names = []string{strings.ToUpper(word.Text), strings.ToLower(word.Text)}
			p.tasks = append(p.tasks, word.Names[1])
		}
		if r == roleWord && p.unlistedSub && !p.Has(Remote) {
			r = roleAny
		}
		if mayBeValue {
			p.afterOption(at, r)
		}
		p.useOperand(r, word.Text)
	}
	if repeats >= 0 && len(p.operands) <= repeats && p.Has(cwd) {
		p.useFolder(roles[repeats].role)
	}
	p.operands = nil
}

// task reads an operand in the role of a task, and returns the role that it really has.
func (p *parser) task(word *Word, first, repeated, mayBeValue bool) role {
	namesCommand := !repeated && !mayBeValue && subcommandLike(word.Text)
	if first || namesCommand {
		p.head = max(p.head, word.Arg+1)
	}
	p.tasks = append(p.tasks, word.Text)
	mayBePath := !first && !repeated && !namesCommand
	if mayBeValue || mayBePath {
		return roleAny
	}
	return roleTask
}

// afterOption notes that the operand Words[at] may be the value of an unlisted option before it.
func (p *parser) afterOption(at int, r role) {
	if at > 0 && p.Words[at-1].Option && p.Words[at-1].Names == nil && !p.Words[at-1].Valued {
		p.afterUnlisted(p.Words[at-1].Text, p.Words[at].Text, r)
	}
}

// useOperand is use for an operand, to which traits such as +deep apply.
func (p *parser) useOperand(r role, arg string) {
	p.assigning = true
	p.use(r, arg)
	p.assigning = false
}

// useFolder gives the current folder to a program that works on it when it is given no path.
func (p *parser) useFolder(r role) {
	if r == roleRead && !p.Has(deep) {
		return
	}
	n := len(p.Uses)
	if p.useOperand(r, "."); len(p.Uses) > n {
		p.Uses[n].Implicit = p.Has(filter)
	}
}

// setValuesAside takes up to n operands, which are too many, for the values of
// the unlisted options before them, so that the others keep their roles.
func (p *parser) setValuesAside(n int) {
	for i := len(p.operands) - 1; i >= 0 && n > 0; i-- {
		if at := p.operands[i]; p.Words[at].Loose {
			p.afterOption(at, roleAny)
			p.use(roleAny, p.Words[at].Text)
			p.operands[i] = -1
			n--
		}
	}
	p.operands = slices.DeleteFunc(p.operands, func(at int) bool { return at < 0 })
}
