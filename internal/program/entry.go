package program

import (
	_ "embed" // for the data
	"fmt"
	"slices"
	"strings"
	"sync"
)

// The files are strings, and not an embed.FS, so that no call copies them.
var (
	//go:embed data/files.txt
	filesData string
	//go:embed data/launchers.txt
	launchersData string
	//go:embed data/git.txt
	gitData string
	//go:embed data/network.txt
	networkData string
	//go:embed data/languages.txt
	languagesData string
	//go:embed data/infrastructure.txt
	infrastructureData string
)

// An entry is what is known of a program or a subcommand. It is parsed when first used.
type entry struct {
	names  []string
	source string
	once   sync.Once

	effect
	options []option
	subs    []*entry
	is      []string // the command that this one amounts to
	err     error
}

// An effect is what an entry, or an option once given, says of the command.
type effect struct {
	operands []operand
	add      Trait
	remove   Trait
}

type operand struct {
	role    role
	repeats bool
}

type option struct {
	names    []string
	values   []role
	optional bool // the value must be attached, as in -i.bak or --color=never
	harmless bool
	effect
}

// index maps each program's name to the text of its entry.
var index = sync.OnceValue(func() map[string]string {
	sources := make(map[string]string, 1024)
	for _, data := range []string{filesData, launchersData, gitData, networkData, languagesData, infrastructureData} {
		for data != "" {
			var source string
			source, data = cutEntry(data, 0)
			if names, _, ok := strings.Cut(source, ": "); ok && source[0] != '#' {
				for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' || r == '|' }) {
					sources[name] = source
				}
			}
		}
	}
	return sources
})

// cutEntry cuts text after its first line and the lines indented below it.
func cutEntry(text string, depth int) (first, rest string) {
	end := 0
	for {
		n := strings.IndexByte(text[end:], '\n')
		if n < 0 {
			return text, ""
		}
		end += n + 1
		if next := text[end:]; len(next) <= depth || strings.Trim(next[:depth+1], "\t") != "" {
			return text[:end], next
		}
	}
}

var entries sync.Map // name to *entry

// lookup returns the entry for a program, or nil. A version at the end of the
// name, as in python3.12, does not count.
func lookup(name string) *entry {
	if e, ok := entries.Load(name); ok {
		return e.(*entry)
	}
	source, ok := index()[name]
	if !ok {
		if bare := strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.-"); bare != name {
			return lookup(bare)
		}
		return nil
	}
	for _, e := range newEntries(source) {
		if slices.Contains(e.names, name) {
			stored, _ := entries.LoadOrStore(name, e)
			return stored.(*entry)
		}
	}
	return nil
}

// newEntries returns an entry for each program or subcommand that source names.
func newEntries(source string) []*entry {
	names, _, _ := strings.Cut(strings.TrimLeft(source, "\t"), ": ")
	var list []*entry
	for aliases := range strings.SplitSeq(names, ",") {
		list = append(list, &entry{names: strings.Split(aliases, "|"), source: source})
	}
	return list
}

func (e *entry) parsed() *entry {
	e.once.Do(func() {
		depth := len(e.source) - len(strings.TrimLeft(e.source, "\t"))
		line, rest, _ := strings.Cut(e.source, "\n")
		_, line, _ = strings.Cut(line, ": ")
		e.parseLine(line)
		for rest != "" {
			line, rest = cutEntry(rest, depth+1)
			if first, _, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasSuffix(first, ":") {
				e.subs = append(e.subs, newEntries(line)...)
			} else {
				e.parseLine(line)
			}
		}
	})
	return e
}

func (e *entry) parseLine(line string) {
	for token := range strings.FieldsSeq(line) {
		is, ok := strings.CutPrefix(token, "+is=")
		switch {
		case ok:
			e.is = strings.Split(is, ",")
		case token[0] == '-' || token[0] == '~' || strings.Contains(token, "="):
			e.options = append(e.options, e.parseOption(token))
		default:
			e.parseEffect(&e.effect, token)
		}
	}
}

func (e *entry) parseOption(token string) option {
	var o option
	token, o.harmless = strings.CutPrefix(token, "~")
	token, effects, _ := strings.Cut(strings.TrimSuffix(token, "}"), "{")
	for item := range strings.FieldsFuncSeq(effects, func(r rune) bool { return r == ',' }) {
		e.parseEffect(&o.effect, item)
	}
	names, values, valued := strings.Cut(token, "=")
	o.names = strings.Split(names, "|")
	if valued {
		values, o.optional = strings.CutPrefix(values, "?")
		for name := range strings.SplitSeq(values, ",") {
			o.values = append(o.values, e.parseRole(name))
		}
	}
	return o
}

func (e *entry) parseEffect(to *effect, token string) {
	switch token[0] {
	case '+':
		to.add |= e.parseTrait(token[1:])
	case '-':
		to.remove |= e.parseTrait(token[1:])
	default:
		name, repeats := strings.CutSuffix(token, "*")
		to.operands = append(to.operands, operand{e.parseRole(name), repeats})
	}
}

// traitNames has the traits in the order of their bits.
var traitNames = [...]string{
	"transparent", "remote", "runner", "interpreter", "shell", "free", "loads", "utility", "numeric", "posix", "long", "gnu",
	"assigns", "packages", "hosts", "deep", "cwd", "filter", "inplace", "dry", "hidden", "ignores", "follows", "exact",
}

func (e *entry) parseTrait(name string) Trait {
	i := slices.Index(traitNames[:], name)
	if i < 0 {
		e.err = fmt.Errorf("%s: unknown trait %q", e.names[0], name)
		return 0
	}
	return 1 << i
}

func (e *entry) parseRole(name string) role {
	i := slices.Index(roleNames[:], name)
	if i < 0 && name != "" {
		e.err = fmt.Errorf("%s: unknown role %q", e.names[0], name)
	}
	return role(max(i, 0))
}

func (e *entry) sub(name string) *entry {
	for _, sub := range e.subs {
		if slices.Contains(sub.names, name) {
			return sub.parsed()
		}
	}
	return nil
}

// option returns the option of that name or, if abbreviations count, the only
// one that begins with it.
func (e *entry) option(name string, abbreviated bool) *option {
	var found *option
	for i := range e.options {
		o := &e.options[i]
		if slices.Contains(o.names, name) {
			return o
		}
		if abbreviated && slices.ContainsFunc(o.names, func(full string) bool { return strings.HasPrefix(full, name) }) {
			if found != nil {
				return e.option(name, false)
			}
			found = o
		}
	}
	return found
}
