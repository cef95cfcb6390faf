package program

import (
	"slices"
	"strconv"
	"strings"
)

// maxSubs is how many subcommands are followed, since some may be repeated without end.
const maxSubs = 8

// subcommand reads an operand that stands where a subcommand does, and reports whether it is one.
func (p *parser) subcommand(word *Word) bool {
	sub := p.entry.subFor(word.Text)
	if sub != nil && len(p.subs) == maxSubs {
		p.add(Use{Kind: Obscures, Text: "subcommands nest deeper than the limit of " + strconv.Itoa(maxSubs)})
	} else if sub != nil {
		word.Names, word.Loose = sub.names, false
		p.Words = append(p.Words, *word)
		p.head, p.subs, p.subNames = p.next, append(p.subs, word.Arg), append(p.subNames, sub.names[0])
		p.assign()
		p.enter(sub)
		return true
	}
	other := p.entry.sub(otherSub)
	if word.Loose = word.Loose || strings.HasPrefix(word.Text, "+"); word.Loose { // cargo +nightly build
		if other != nil && p.guesses < maxGuesses {
			p.guesses++
			p.spellAs(other.is, word.Arg)
			if len(other.operands) > 0 && other.operands[0].role == roleCommand {
				p.Traits |= other.add & Remote
				p.start(roleCommand, p.Args[word.Arg:])
			}
		}
		return false
	}
	p.wantsSub = false
	if subcommandLike(word.Text) {
		p.head, p.subNames = p.next, append(p.subNames, word.Text)
	}
	if p.unlistedSub = other == nil && subcommandLike(word.Text); p.Has(aliases) {
		p.gitAlias(word.Text)
	}
	if other == nil && p.Has(posix) && p.roles == nil {
		other = &entry{names: []string{word.Text}}
	}
	if other != nil {
		p.assign()
		p.next-- // the word is the first of its arguments
		p.enter(other)
		p.next++
	}
	return false
}

const lowerCase = "abcdefghijklmnopqrstuvwxyz"

func subcommandLike(arg string) bool {
	return arg != "" && letter(arg[0]) && strings.Trim(arg, lowerCase+"0123456789-_:") == ""
}

// openEnded reports whether a further word could be any subcommand, task or
// command, as after git --version, make or env.
func (p *parser) openEnded() bool {
	return p.wantsSub || slices.ContainsFunc(p.roles, func(o operand) bool {
		lacksTask := o.role == roleTask && p.head <= p.isFrom
		return o.role == roleCommand || o.role == roleLine || lacksTask
	})
}

// asksAbout reports whether the program is only asked for its version or its help.
func (p *parser) asksAbout() bool {
	asksVersion := len(p.subs) == 0 && p.hasAny("--version", "-v")
	return asksVersion || p.hasAny("--help", "-h")
}
