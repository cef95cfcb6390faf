package program

// How the parser reads options.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

func (p *parser) lookup(name string) *option {
	abbreviated := p.Has(gnu) && len(name) > 3 && name[1] == '-'
	if o := p.entry.option(name, abbreviated); o != nil {
		return o
	}
	for _, e := range slices.Backward(p.outer) {
		if o := e.option(name, false); o != nil {
			return o
		}
	}
	return nil
}

// option reads arg if it is an option, and reports whether it was.
func (p *parser) option(arg string) bool {
	if !p.closed && p.bourne() && p.shellOption(arg) {
		return true
	}
	isDash := arg == "-" && p.lookup(arg) != nil // env - is env -i
	tooShort := len(arg) < 2 && !isDash
	if p.closed || tooShort {
		return false
	}
	name, value, attached := strings.Cut(arg, "=")
	if arg[0] != '-' {
		// dd has if=FILE.
		if attached && name != "" {
			if o := p.lookup(name); o != nil {
				p.take(o, name, value, attached)
				return true
			}
		}
		return false
	}
	o := p.lookup(name)
	if o == nil && p.Has(long) && len(name) > 2 {
		o = p.lookup("-" + strings.TrimLeft(name, "-"))
	}
	// To a GNU program, -n=1 is -n with the value =1.
	keepsEquals := len(name) == 2 && attached && p.Has(gnu)
	isNumber := len(arg) > 1 && digit(arg[1]) && p.lookup(arg[:2]) == nil
	switch {
	case arg == "--":
		if o != nil {
			p.assign()
		}
		p.take(o, arg, "", false)
		p.closed, p.unlisted = !p.wantsSub && !p.Has(open), false
	case o != nil && !keepsEquals, arg[1] == '-', p.Has(long), !p.Listed, isNumber:
		p.take(o, name, value, attached)
	default:
		p.cluster(arg)
	}
	return true
}

func digit(c byte) bool  { return '0' <= c && c <= '9' }
func letter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// cluster reads one or more single-letter options, such as -rf or -n5.
func (p *parser) cluster(arg string) {
	first, before := len(p.Words), len(p.harmless)
	matters := func(w Word) bool {
		o := p.lookup(w.Text)
		return o == nil || !o.harmless
	}
	defer func() { // one letter that matters keeps them all
		if slices.ContainsFunc(p.Words[first:], matters) {
			p.harmless = p.harmless[:min(before, len(p.harmless))]
		}
	}()
	for i := 1; i < len(arg); i++ {
		name, rest := arg[:2], arg[i+1:]
		if i > 1 {
			name = "-" + arg[i:i+1]
		}
		o := p.lookup(name)
		if rest != "" && takesRest(o, rest) {
			p.take(o, name, rest, true)
			return
		}
		p.take(o, name, "", false)
	}
}

// takesRest reports whether what follows an option's letter is its value. The option is nil if it is unlisted.
func takesRest(o *option, rest string) bool {
	if o == nil {
		return !letter(rest[0]) && !digit(rest[0])
	}
	return o.values != nil && !o.longOnly
}

// take records an option, which is unlisted if o is nil, and reads its values.
func (p *parser) take(o *option, name, value string, attached bool) {
	start := p.next - 1
	p.Words = append(p.Words, Word{Text: name, Value: value, Valued: attached, Arg: start, Option: true})
	word := &p.Words[len(p.Words)-1]
	word.Global, word.Apart = p.wantsSub, p.wantsSub && p.Has(posix) && len(p.subs) == 0
	isOuter := slices.ContainsFunc(p.outer, func(e *entry) bool { return e.option(name, false) != nil })
	word.Local = p.isFrom > 1 && !isOuter
	p.Opaque = p.Opaque || unknown.In(name)
	if p.unlisted = o == nil && !attached; o == nil {
		p.negate(name)
		if attached {
			p.Opaque = p.Opaque || unknown.In(value)
			p.unlistedValue(name, value)
		} else if len(name) > 2 && letter(name[1]) && strings.ContainsAny(name[2:3], "/.") { // -o/tmp/x
			p.use(roleAny, name[2:])
		}
		return
	}
	word.Names, word.Off = o.names, o.values == nil && value == "false"
	if o.effect != nil && !word.Off {
		p.apply(o.effect)
	}
	for i, role := range o.values {
		if i > 0 || !attached {
			if p.next == len(p.Args) || !o.takesNext(role, p.Args[p.next]) {
				break
			}
			value = p.Args[p.next]
			p.next++
		}
		if i == 0 {
			word.Value, word.Valued = value, true
		}
		if role.rest() {
			p.dropHarmless()
			p.launch(role, value)
			return
		}
		p.use(role, value)
	}
	for ; o.repeats && p.next < len(p.Args) && !strings.HasPrefix(p.Args[p.next], "-"); p.next++ {
		p.Words = append(p.Words, Word{Text: p.Args[p.next], Arg: p.next, Loose: true})
		p.use(o.values[0], p.Args[p.next])
	}
	if o.harmless {
		for i := start; i < p.next; i++ {
			p.harmless = append(p.harmless, i)
		}
	}
}

// takesNext reports whether the option takes the next argument as its value in the role r.
func (o *option) takesNext(r role, next string) bool {
	isNumber := r == roleNumber && strings.Trim(next, "0123456789") == ""
	return !o.optional || isNumber
}

// negate takes back an earlier option that made the command harmless, as --no-dry-run does.
func (p *parser) negate(name string) {
	positive, ok := strings.CutPrefix(name, "--no-")
	if !ok || positive == "" {
		return
	}
	o := cmp.Or(p.lookup("--"+positive), p.lookup("-"+positive))
	if o == nil || o.effect == nil {
		return
	}
	p.Traits = p.Traits&^(o.effect.add&dry) | o.effect.remove&marks&p.entry.add
	p.withdrawn &^= o.effect.remove
	writes := slices.ContainsFunc(p.roles, func(o operand) bool { return o.role.writes() })
	if o.effect.operands != nil && slices.Equal(p.roles, o.effect.operands) && !writes {
		p.roles = p.entry.operands
	}
}
