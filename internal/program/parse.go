package program

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// A parser reads one command line by its program's entry.
type parser struct {
	*Invocation
	entry  *entry   // the program, or the innermost subcommand so far
	outer  []*entry // the entries above it whose options still count
	roles  []operand
	next   int // the index in Args of what is not yet read
	isFrom int // where the arguments of entry begin

	operands  []int // the indexes in Words of the operands that have no role yet
	dropped   []int // the indexes in Args of what Plain leaves out
	dir       string
	filters   []nameFilter
	scripts   []string // the program text given to sed or awk
	sources   []string // what is copied, moved or linked
	transfer  Kind
	target    string
	wantsSub  bool // the next operand may be a subcommand
	closed    bool // no option can follow
	unlisted  bool // the last argument was an option that may take the next as its value
	assigning bool // the operands are getting their roles
	launching bool // it has named something to run
}

func (p *parser) parse() {
	p.next = 1
	p.enter(p.entry.parsed())
	switch p.Names[0] {
	case "find":
		p.find()
		return
	case "tar":
		p.unbundle()
	}
	for p.next < len(p.Args) {
		arg := p.Args[p.next]
		p.next++
		if !p.option(arg) {
			p.operand(arg)
		}
	}
	p.special()
	p.assign()
	p.finish()
}

// enter makes e, a program or a subcommand, the one that reads what follows.
func (p *parser) enter(e *entry) {
	if e != p.entry && p.Traits&posix == 0 {
		p.outer = append(p.outer, p.entry)
	}
	p.Traits &= gnu | long | Utility | dry
	p.entry, p.roles, p.wantsSub, p.isFrom = e, nil, len(e.subs) > 0, p.next
	p.apply(&e.effect)
}

func (p *parser) apply(e *effect) {
	p.Traits = p.Traits&^e.remove | e.add
	if e.operands != nil {
		p.roles = e.operands
	}
}

func (p *parser) lookup(name string) *option {
	abbreviated := p.Traits&gnu != 0 && len(name) > 3 && name[1] == '-'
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
	if p.closed || len(arg) < 2 {
		return false
	}
	name, value, attached := strings.Cut(arg, "=")
	if arg[0] != '-' {
		// dd has if=FILE, and shells have +o.
		if attached != (arg[0] == '+') && name != "" {
			if o := p.lookup(name); o != nil {
				p.take(o, name, value, attached)
				return true
			}
		}
		return false
	}
	o := p.lookup(name)
	if o == nil && p.Traits&long != 0 && len(name) > 2 {
		o = p.lookup("-" + strings.TrimLeft(name, "-"))
	}
	switch {
	case arg == "--":
		if o != nil {
			p.assign()
		}
		p.take(o, arg, "", false)
		p.closed, p.unlisted = !p.wantsSub, false
	case o != nil && (len(name) > 2 || !attached || p.Traits&gnu == 0), arg[1] == '-', p.Traits&long != 0, !p.Listed, digit(arg[1]) && p.lookup(arg[:2]) == nil:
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
	for i := 1; i < len(arg); i++ {
		name, rest := arg[:2], arg[i+1:]
		if i > 1 {
			name = "-" + arg[i:i+1]
		}
		o := p.lookup(name)
		if rest != "" && (o != nil && o.values != nil || o == nil && !letter(rest[0]) && !digit(rest[0])) {
			p.take(o, name, rest, true)
			return
		}
		p.take(o, name, "", false)
	}
}

// take records an option, which is unlisted if o is nil, and reads its values.
func (p *parser) take(o *option, name, value string, attached bool) {
	start := p.next - 1
	p.Words = append(p.Words, Word{Text: name, Value: value, Valued: attached, Arg: start, Option: true, Global: p.wantsSub})
	word := &p.Words[len(p.Words)-1]
	word.Local = p.isFrom > 1 && !slices.ContainsFunc(p.outer, func(e *entry) bool { return e.option(name, false) != nil })
	p.Opaque = p.Opaque || unknown.In(name)
	if p.unlisted = o == nil && !attached; o == nil {
		if attached {
			p.use(roleAny, value)
		}
		return
	}
	word.Names = o.names
	p.apply(&o.effect)
	for i, role := range o.values {
		if i > 0 || !attached {
			if o.optional || p.next == len(p.Args) {
				break
			}
			value = p.Args[p.next]
			p.next++
		}
		if i == 0 {
			word.Value, word.Valued = value, true
		}
		if role.rest() {
			p.launch(role, value)
			return
		}
		p.use(role, value)
	}
	if o.harmless {
		p.drop(start)
	}
}

// drop leaves the arguments from start to the last one read out of Plain.
func (p *parser) drop(start int) {
	p.Words[len(p.Words)-1].Unseen = true
	for i := start; i < p.next; i++ {
		p.dropped = append(p.dropped, i)
	}
}

func (p *parser) operand(arg string) {
	word := Word{Text: arg, Arg: p.next - 1, Loose: p.unlisted, Closed: p.closed}
	p.unlisted = false
	if p.wantsSub {
		if sub := p.entry.sub(arg); sub != nil {
			word.Names, word.Loose = sub.names, false
			p.Words = append(p.Words, word)
			p.head = p.next - len(p.dropped)
			p.assign()
			p.enter(sub)
			return
		}
		if !word.Loose && !strings.HasPrefix(arg, "+") { // cargo +nightly build
			p.unlistedSub(arg)
		} else {
			word.Loose = true
		}
	}
	if name, _, ok := strings.Cut(arg, "="); ok && p.Traits&assigns != 0 && name != "" && !unknown.In(name) {
		word.Loose = true
		p.Words = append(p.Words, word)
		p.use(roleEnv, arg)
		return
	}
	if n := len(p.operands); n < len(p.roles) && p.roles[n].role.rest() {
		if word.Loose && p.next < len(p.Args) {
			// Either this word starts the command, or it is a value and a later one does.
			p.Words = append(p.Words, word)
			p.start(p.roles[n].role, p.Args[word.Arg:])
			p.Traits &^= Transparent
			return
		}
		p.launch(p.roles[n].role, arg)
		return
	}
	if !p.Listed && word.Arg == 1 && subcommandLike(arg) {
		p.head = 2
	}
	p.closed = p.closed || p.Traits&posix != 0 && !p.wantsSub && !word.Loose
	p.operands = append(p.operands, len(p.Words))
	p.Words = append(p.Words, word)
}

func subcommandLike(arg string) bool {
	return arg != "" && letter(arg[0]) && strings.Trim(arg, "abcdefghijklmnopqrstuvwxyz0123456789-_:") == ""
}

// unlistedSub notes that arg, which has no entry, stands where a subcommand does.
func (p *parser) unlistedSub(arg string) {
	p.wantsSub = false
	if subcommandLike(arg) {
		p.head = p.next - len(p.dropped)
	}
	if p.Names[0] == "git" && p.entry.names[0] == "git" {
		p.gitAlias(arg)
	}
	if p.Traits&posix != 0 && p.roles == nil {
		p.enter(&entry{names: []string{arg}})
	}
}

// launch takes first and all that follows it as what the program runs.
func (p *parser) launch(r role, first string) {
	args := p.Args[p.next-1:]
	if args[0] != first { // python -mpytest
		args = append([]string{first}, args[1:]...)
	} else if r == roleCommand || r == roleScript {
		p.inner = args
	}
	if p.Traits&Remote == 0 && slices.ContainsFunc(p.Args[1:p.next-1], func(s string) bool { return strings.Contains(s, unknown.Words) }) {
		p.add(Use{Kind: Obscures, Text: "an unquoted value, known only at run time, could hold the command"})
	}
	if n := len(p.Words); n == 0 || !p.Words[n-1].Valued || p.Words[n-1].Value != first {
		p.Words = append(p.Words, Word{Text: first, Names: []string{path.Base(first)}, Arg: p.next - 1})
	}
	for i, arg := range args[1:] { // read as those of a program with no entry
		word := Word{Text: arg, Arg: p.next + i}
		if previous := p.Words[len(p.Words)-1]; len(arg) > 1 && arg[0] == '-' {
			word.Option, word.Local = true, true
			word.Text, word.Value, word.Valued = strings.Cut(arg, "=")
		} else {
			word.Loose = previous.Option && !previous.Valued
		}
		p.Words = append(p.Words, word)
	}
	p.next = len(p.Args)
	p.start(r, args)
}

// assign gives the operands their roles: those around the one that repeats
// take the first and the last operands.
func (p *parser) assign() {
	roles := p.roles
	p.assigning = true
	repeats := slices.IndexFunc(roles, func(o operand) bool { return o.repeats })
	spare := len(p.operands) - len(roles)
	for i, at := range p.operands {
		word, role := &p.Words[at], roleAny
		switch {
		case repeats >= 0 && i >= repeats && i <= max(repeats+spare, repeats):
			role = roles[repeats].role
			word.Loose = word.Loose || role.file() && len(p.operands) > repeats+1
		case repeats >= 0 && i > repeats:
			role = roles[i-max(spare, 0)].role
		case i < len(roles):
			role = roles[i].role
		}
		if role == roleTask && p.head <= max(p.isFrom-len(p.dropped), 1) {
			p.head = word.Arg + 1 - len(p.dropped)
		}
		p.use(role, word.Text)
	}
	if repeats >= 0 && len(p.operands) <= repeats && p.Traits&cwd != 0 && (p.Traits&deep != 0 || roles[repeats].role != roleRead) {
		n := len(p.Uses)
		if p.use(roles[repeats].role, "."); len(p.Uses) > n {
			p.Uses[n].Implicit = p.Traits&filter != 0
		}
	}
	p.operands, p.assigning = nil, false
}

func (p *parser) finish() {
	if p.sources != nil {
		if p.target == "" && p.transfer == Links {
			p.target = "."
		}
		p.add(Use{Kind: p.transfer, Text: p.target, Args: p.sources, Tree: p.tree(), Exact: p.Traits&exact != 0})
	}
	if !p.launching {
		p.Traits &^= Transparent
		if p.Traits&Shell != 0 {
			p.add(Use{Kind: Obeys})
		}
	}
	if p.entry.is != nil {
		p.Also = append(p.Also, slices.Concat(p.entry.is, p.Args[p.isFrom:]))
	}
	p.scriptEffects()
	if p.Traits&dry != 0 {
		p.Uses = slices.DeleteFunc(p.Uses, func(u Use) bool { return u.Kind != Names && u.Kind != Mentions && u.Kind != Reads && !u.Door })
		p.Traits &^= Transparent
		p.inner = nil
	}
	if p.dropped != nil {
		p.Plain = make([]string, 0, len(p.Args))
		for i, arg := range p.Args {
			if _, dropped := slices.BinarySearch(p.dropped, i); !dropped {
				p.Plain = append(p.Plain, arg)
			}
		}
	}
}

// given returns the last option that has the name, or nil.
func (p *parser) given(name string) *Word {
	for i := len(p.Words) - 1; i >= 0; i-- {
		if w := &p.Words[i]; w.Option && w.Is(name) {
			return w
		}
	}
	return nil
}

func (p *parser) has(name string) bool { return p.given(name) != nil }

// operandTexts returns the operands that have no role yet.
func (p *parser) operandTexts() []string {
	texts := make([]string, len(p.operands))
	for i, at := range p.operands {
		texts[i] = p.Words[at].Text
	}
	return texts
}
