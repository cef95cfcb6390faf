package program

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An entry is what is known of a program or a subcommand. It never changes once it is parsed.
type entry struct {
	names []string
	effect
	options []option
	subs    *table
	like    *entry // it has the options and subcommands of this one too
	err     error

	code      *code
	downloads string // an ecosystem
	marked    []markedNames
}

// An effect is what an entry, or an option once given, says of the command.
type effect struct {
	operands []operand
	add      Trait
	remove   Trait
	is       []spelling
	input    role // of the standard input, or roleWord
}

// markedNames are the subcommands or tasks, below an entry, that have a mark.
type markedNames struct {
	mark     Trait
	patterns string // parted by blanks
}

type operand struct {
	role    role
	repeats bool
}

type option struct {
	names    []string
	values   []role
	optional bool // the value must be attached, as in -i.bak or --color=never
	longOnly bool // only the long name can have a value
	repeats  bool // it takes values up to the next option
	harmless bool
	effect   *effect // or nil
}

// The names of the subcommands that stand for any unlisted one, and for none at all.
const (
	otherSub = "(other)"
	noSub    = "(none)"
)

func newEntry(names []string, source string) *entry {
	e := &entry{names: names}
	depth := len(source) - len(strings.TrimLeft(source, "\t"))
	line, rest, _ := strings.Cut(source, "\n")
	_, line, _ = strings.Cut(line, ": ")
	e.parseLine(line)
	for rest != "" {
		if line, rest = cutEntry(rest, depth+1); heading(line) == "" {
			e.parseLine(line)
			continue
		}
		if e.subs == nil {
			e.subs = &table{}
		}
		e.subs.add(line)
	}
	if e.operands == nil && e.like != nil {
		e.operands = e.like.operands
	}
	return e
}

func (e *entry) parseLine(line string) {
	e.options = slices.Grow(e.options, strings.Count(line, " -")+strings.Count(line, "~"))
	for token := range strings.FieldsSeq(line) {
		key, value, hasValue := strings.Cut(token, "=")
		switch {
		case token[0] == '-', token[0] == '~', hasValue && token[0] != '+':
			e.options = append(e.options, e.parseOption(token))
		case key == "+like":
			e.parseLike(value)
		case key == "+code":
			e.parseCode(value)
		case key == "+downloads":
			e.downloads = value
		case hasValue && key != "+input" && !namesCommand(token):
			e.marked = append(e.marked, markedNames{e.parseTrait(key[1:]), strings.ReplaceAll(value, ",", " ")})
		default:
			e.parseEffect(&e.effect, token)
		}
	}
}

func (e *entry) parseCode(name string) {
	for _, c := range codes() {
		if c.name == name {
			e.code = &c
			return
		}
	}
	e.err = fmt.Errorf("%s: unknown code %q", e.names[0], name)
}

func namesCommand(token string) bool {
	return strings.HasPrefix(token, "+is=") || strings.HasPrefix(token, "+akin=")
}

func (e *entry) parseLike(command string) {
	words := strings.Split(command, ",")
	like := programs.find(words[0])
	for _, word := range words[1:] {
		like = like.sub(word)
	}
	if e.like = like; like == nil {
		e.err = fmt.Errorf("%s: no entry for %q", e.names[0], command)
		return
	}
	e.add |= like.add &^ Runtime
	e.remove |= like.remove
	e.code, e.downloads, e.input = cmp.Or(e.code, like.code), like.downloads, like.input
	e.marked = append(e.marked, like.marked...)
}

func (e *entry) parseOption(token string) option {
	var o option
	token, o.harmless = strings.CutPrefix(token, "~")
	token, effects, _ := strings.Cut(strings.TrimSuffix(token, "}"), "{")
	if effects != "" {
		o.effect = &effect{}
	}
	for effects != "" {
		item, rest, _ := strings.Cut(effects, ",")
		if namesCommand(item) {
			item, rest = effects, ""
		}
		e.parseEffect(o.effect, item)
		effects = rest
	}
	names, values, valued := strings.Cut(token, "=")
	o.names = strings.Split(names, "|")
	if valued {
		values, o.longOnly = strings.CutPrefix(values, "=")
		values, o.optional = strings.CutPrefix(values, "?")
		o.optional = o.optional || o.longOnly
		values, o.repeats = strings.CutSuffix(values, "*")
		for name := range strings.SplitSeq(values, ",") {
			o.values = append(o.values, e.parseRole(name))
		}
	}
	return o
}

func (e *entry) parseEffect(to *effect, token string) {
	switch {
	case namesCommand(token):
		key, command, _ := strings.Cut(token, "=")
		words := strings.Split(strings.ReplaceAll(command, "NAME", e.names[0]), ",")
		to.is = append(to.is, spelling{words: words, akin: key == "+akin"})
	case strings.HasPrefix(token, "+input="):
		to.input = e.parseRole(token[len("+input="):])
	case token[0] == '+':
		to.add |= e.parseTrait(token[1:])
	case token[0] == '!':
		to.remove |= e.parseTrait(token[1:])
	default:
		name, repeats := strings.CutSuffix(token, "*")
		to.operands = append(to.operands, operand{e.parseRole(name), repeats})
	}
}

func (e *entry) parseTrait(name string) Trait {
	for _, t := range &traitNames {
		if t.name == name {
			return t.trait
		}
	}
	e.err = fmt.Errorf("%s: unknown trait %q", e.names[0], name)
	return 0
}

func (e *entry) parseRole(name string) role {
	i := slices.Index(roleNames[:], name)
	if i < 0 && name != "" {
		e.err = fmt.Errorf("%s: unknown role %q", e.names[0], name)
	}
	return role(max(i, 0))
}

// sub returns the subcommand of that name, or nil. A nil entry has none.
func (e *entry) sub(name string) *entry {
	for ; e != nil; e = e.like {
		if sub := e.subs.find(name); sub != nil {
			return sub
		}
	}
	return nil
}

// subFor returns the subcommand that an argument names or abbreviates, or nil.
func (e *entry) subFor(arg string) *entry {
	if strings.HasPrefix(arg, "(") {
		return nil
	}
	sub := e.sub(arg)
	for ; sub == nil && e != nil && e.add&short != 0; e = e.like {
		sub = e.subs.complete(strings.ToLower(arg))
	}
	return sub
}

func (e *entry) hasSubs() bool {
	if e == nil {
		return false
	}
	return e.subs != nil || e.like.hasSubs()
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
	if found == nil && e.like != nil {
		return e.like.option(name, abbreviated)
	}
	return found
}
