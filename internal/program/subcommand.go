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
		p.head, p.subs = p.next, append(p.subs, word.Arg)
		p.assign()
		p.enter(sub)
		return true
	}
	other := p.entry.sub(otherSub)
	if word.Loose = word.Loose || strings.HasPrefix(word.Text, "+"); word.Loose { // cargo +nightly build
		if other != nil && p.guesses < maxGuesses {
			p.guesses++
			p.amountTo(other.is, word.Arg)
			if len(other.operands) > 0 && other.operands[0].role == roleCommand {
				p.Traits |= other.add & Remote
				p.start(roleCommand, p.Args[word.Arg:])
			}
		}
		return false
	}
	p.wantsSub = false
	if subcommandLike(word.Text) {
		p.head = p.next
	}
	if p.Names[0] == "git" && p.entry.names[0] == "git" {
		p.gitAlias(word.Text)
	}
	if other == nil && p.Traits&posix != 0 && p.roles == nil {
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

func subcommandLike(arg string) bool {
	return arg != "" && letter(arg[0]) && strings.Trim(arg, "abcdefghijklmnopqrstuvwxyz0123456789-_:") == ""
}

// openEnded reports whether a further word could be any subcommand, task or
// command, as after git --version, make or env.
func (p *parser) openEnded() bool {
	return p.wantsSub || slices.ContainsFunc(p.roles, func(o operand) bool {
		return o.role == roleCommand || o.role == roleLine || o.role == roleTask && p.head <= p.isFrom
	})
}

// asksAbout reports whether the program is only asked for its version or its help.
func (p *parser) asksAbout() bool {
	return p.has("--version") || p.has("-v") || p.has("--help") || p.has("-h")
}

// An amount is another command for the one at hand. Its arguments are those from Args[from] on.
type amount struct {
	words []string
	from  int
	akin  bool
}

func (p *parser) amountTo(commands []amount, from int) {
	for _, c := range commands {
		c.from = from
		if !slices.ContainsFunc(p.amounts, func(a amount) bool { return a.from == from && slices.Equal(a.words, c.words) }) {
			p.amounts = append(p.amounts, c)
		}
	}
}

// spellAmounts adds them to Also and Akin. A spelling of the same program keeps the
// options that stand before the subcommand.
func (p *parser) spellAmounts() {
	for _, a := range p.amounts {
		start := a.words[:1]
		if a.words[0] == "PROGRAM" {
			start = []string{p.Names[0]}
			for i := 1; i < a.from; i++ {
				if !slices.Contains(p.subs, i) {
					start = append(start, p.Args[i])
				}
			}
		}
		command := slices.Concat(start, a.words[1:], p.Args[a.from:])
		to := &p.Also
		if a.akin || a.words[0] == "PROGRAM" {
			to = &p.Akin
		}
		same := func(c []string) bool { return slices.Equal(c, command) }
		if !same(p.Args) && !slices.ContainsFunc(*to, same) {
			*to = append(*to, command)
		}
	}
}
