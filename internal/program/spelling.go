package program

import "slices"

// A spelling is another command for the one at hand. Its arguments are those from Args[from] on.
type spelling struct {
	words []string
	from  int
	akin  bool
}

func (p *parser) spellAs(commands []spelling, from int) {
	for _, c := range commands {
		c.from = from
		same := func(s spelling) bool { return s.from == from && slices.Equal(s.words, c.words) }
		if !slices.ContainsFunc(p.spellings, same) {
			p.spellings = append(p.spellings, c)
		}
	}
}

// spellInFull adds a spelling by another subcommand, which is given all of its arguments.
func (p *parser) spellInFull(words ...string) {
	p.spellAs([]spelling{{words: append([]string{"PROGRAM"}, words...)}}, len(p.Args))
}

// writeSpellings adds the spellings to Also and Akin. A spelling of the same program keeps the
// options that stand before the subcommand.
func (p *parser) writeSpellings() {
	for _, a := range p.spellings {
		start := a.words[:1]
		if a.words[0] == "PROGRAM" {
			start = []string{p.Names[0]}
			for i := 1; i < min(a.from, p.isFrom); i++ {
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
