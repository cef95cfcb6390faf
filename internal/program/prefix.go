package program

// This file says which commands a pattern such as "git stash *" takes in.

import (
	"slices"
	"strings"
)

// Prefix returns the first of Plain, which say what the command does: git status,
// npm run build. If complete, no further words may follow: either no shorter part
// says what it does, as in python -c, or they could make it destructive. For a
// shell or an interpreter that reads its input, there is no prefix.
func (inv *Invocation) Prefix() (words []string, complete bool) {
	switch {
	case inv.inner != nil:
		return inv.launcherPrefix()
	case inv.exact, inv.Has(whole | Destructive | Global), inv.choosesHost():
		return inv.Plain, true
	case inv.Has(dry) && len(inv.Words) > 1 && inv.Words[0].Option && inv.Has(InShell): // command -v node
		return inv.Plain[:2], false
	case inv.Inline(), inv.Has(Shell) && inv.bare():
		return nil, false
	case inv.Has(Shell | Interpreter | Transparent | Runner | Remote):
		return inv.Plain, true
	}
	words = inv.Plain[:min(inv.head, len(inv.Plain))]
	if len(Risks(words)) > 0 {
		return inv.Plain, true
	}
	return words, false
}

// choosesHost reports whether further arguments could say which machine the command acts on. Whoever
// approves a copy to one server has not approved all servers.
func (inv *Invocation) choosesHost() bool {
	if inv.Has(NetworkClient) {
		return inv.head == 1 || len(inv.Hosts()) > 0 || inv.Has(hosts)
	}
	return inv.Has(hosts)
}

// launcherPrefix returns the launcher's own words, and then the prefix of the command that it starts.
func (inv *Invocation) launcherPrefix() ([]string, bool) {
	inner := inv.inner
	if inv.Has(packages) {
		inner = slices.Concat(unpackaged(inner[:1]), inner[1:])
	}
	words, complete := Parse(inner).Prefix()
	n := len(inv.Plain) - len(inner)
	if words == nil || n < 0 {
		return nil, false
	}
	// Here the launched command keeps the options that its own Plain leaves out.
	for n, words = n+1, words[1:]; n < len(inv.Plain) && len(words) > 0; n++ {
		if inv.Plain[n] == words[0] {
			words = words[1:]
		}
	}
	if complete || len(words) > 0 {
		return inv.Plain, true
	}
	return inv.Plain[:n], false
}

// Risks returns examples of the destructive commands that begin with words. If words
// are such a command themselves, they are the only example. A launcher that is not
// yet given its command has none.
func Risks(words []string) [][]string { return risks(words, maxRiskDepth) }

// maxRiskDepth is how many subcommands and launchers Risks follows.
const maxRiskDepth = 5

func risks(words []string, depth int) (examples [][]string) {
	p := newParser(words)
	p.parse()
	switch {
	case p.Has(Destructive):
		return [][]string{words}
	case depth == 0:
		return nil
	case p.inner != nil && p.last() != nil:
		inner := p.last().Args
		for _, example := range risks(inner, depth-1) {
			examples = append(examples, slices.Concat(words, example[len(inner):]))
		}
		return examples
	}
	for _, more := range p.riskyArguments() {
		if example := slices.Concat(words, more); Parse(example).Has(Destructive) {
			examples = append(examples, example)
		}
	}
	if p.wantsSub {
		for _, name := range p.entry.subNames() {
			// A subcommand such as docker container has all those of its program once more.
			if sub := p.entry.sub(name); sub.like == nil || !slices.Contains(p.entered, sub.like) {
				examples = append(examples, risks(append(slices.Clip(words), name), depth-1)...)
			}
		}
	}
	return examples
}

// riskyArguments returns the arguments that, by the entry, could make the command destructive.
func (p *parser) riskyArguments() (all [][]string) {
	const sql = "drop table t"
	for _, o := range p.knownOptions() {
		switch {
		case slices.Contains(o.values, rolePrompt):
			all = append(all, []string{o.names[0], sql})
		case o.effect == nil || o.effect.add&(Destructive|Irreversible) == 0:
		case o.values != nil && !o.optional:
			all = append(all, []string{o.names[0], "x"})
		default:
			all = append(all, o.names[:1])
		}
	}
	for _, o := range p.roles {
		switch o.role {
		case roleName:
			all = append(all, []string{"."})
		case rolePrompt:
			all = append(all, []string{"x", sql})
		}
	}
	for _, m := range p.markedNames() {
		for pattern := range strings.FieldsSeq(m.patterns) {
			if name := strings.Trim(pattern, "*:-"); m.mark&(Destructive|Irreversible) != 0 && p.entry.sub(name) == nil {
				all = append(all, []string{name})
			}
		}
	}
	if p.Has(NetworkClient) && !p.wantsSub {
		all = append(all, []string{"delete"})
	}
	return all
}

// knownOptions returns the options that may follow: those of the subcommand, and of the entries above it.
func (p *parser) knownOptions() (options []option) {
	for _, e := range append([]*entry{p.entry}, p.outer...) {
		for ; e != nil; e = e.like {
			options = append(options, e.options...)
		}
	}
	return options
}

// subNames returns the usual name of each subcommand.
func (e *entry) subNames() (names []string) {
	for ; e != nil; e = e.like {
		if e.subs == nil {
			continue
		}
		for _, row := range e.subs.rows {
			for spellings := range strings.SplitSeq(heading(row.source), ",") {
				if name, _, _ := strings.Cut(spellings, "|"); name[0] != '(' && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}
