package program

import (
	"cmp"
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
	spare     []int // those of harmless options, which are left out once an operand follows
	subs      []int // those of the subcommands
	amounts   []amount
	dir       string
	filters   []nameFilter
	scripts   []string // the program text given to sed or awk
	sources   []string // what is copied, moved or linked
	written   []string // the same as it is given, on another host too
	line      []string // the words of the last argument, if that is a line of mere words
	transfer  Kind
	into      string
	doubts    int  // how many operands may have been values, so that the command starts later
	guesses   int  // how many words have been taken for a possible start of the command
	foreign   int  // how many of the last Words are the launched command's
	wantsSub  bool // the next operand may be a subcommand
	closed    bool // no option can follow
	unlisted  bool // the last argument was an option that may take the next as its value
	lettered  bool // a shell has been given a short option
	assigning bool // the operands are getting their roles
	launching bool // it has named something to run
}

func (p *parser) parse() {
	p.next = 1
	p.enter(p.entry)
	switch p.Names[0] {
	case "find":
		p.find()
		p.settleMarks()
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
	if none := p.entry.sub(noSub); none != nil && p.wantsSub && len(p.operands) == 0 && !p.asksAbout() {
		p.amountTo(none.is, p.isFrom)
		p.Traits |= none.add
	}
	p.special()
	p.assign()
	p.curlSets()
	p.finish()
}

// enter makes e, a program or a subcommand, the one that reads what follows.
func (p *parser) enter(e *entry) {
	if e != p.entry && p.Traits&posix == 0 {
		p.outer = append(p.outer, p.entry)
	}
	p.Traits &= gnu | long | Utility | dry | inplace | marks
	if e.downloads != "" {
		p.downloads = strings.TrimSuffix(e.downloads, "none")
	}
	if e.add&targets != 0 && e.names[0] != "run" && !slices.ContainsFunc(e.operands, isTask) { // npm test
		p.target = e.names[0]
	}
	p.entry, p.roles, p.wantsSub, p.isFrom = e, nil, e.hasSubs(), p.next
	p.apply(&e.effect)
}

func (p *parser) apply(e *effect) {
	p.Traits = (p.Traits | e.add) &^ e.remove
	if e.operands != nil {
		p.roles = e.operands
	}
	p.input = cmp.Or(e.input, p.input)
	p.amountTo(e.is, p.isFrom)
}

// drop leaves the arguments from start to the last one read out of Plain.
func (p *parser) drop(start int) {
	for i := start; i < p.next; i++ {
		p.dropped = append(p.dropped, i)
	}
}

// dropSpare leaves out the harmless options so far. Those at the end of a
// command stay: as in OpenCode, npm test alone misses npm test --silent.
func (p *parser) dropSpare() {
	p.dropped, p.spare = append(p.dropped, p.spare...), p.spare[:0]
}

func (p *parser) operand(arg string) {
	word := Word{Text: arg, Arg: p.next - 1, Loose: p.unlisted, Closed: p.closed}
	p.unlisted = false
	p.dropSpare()
	if p.wantsSub && p.subcommand(&word) {
		return
	}
	if name, _, ok := strings.Cut(arg, "="); ok && p.Traits&assigns != 0 && name != "" && !unknown.In(name) {
		word.Loose = true
		p.Words = append(p.Words, word)
		p.use(roleEnv, arg)
		return
	}
	if n := len(p.operands); n < len(p.roles) && p.roles[n].role.rest() {
		if (word.Loose || p.doubts > 0) && p.next < len(p.Args) && p.guesses < maxGuesses {
			// Either this word starts the command, or it or an earlier one is a value and a later one does.
			if p.guesses++; !word.Loose {
				p.doubts--
			}
			p.Words = append(p.Words, word)
			p.start(p.roles[n].role, p.Args[word.Arg:])
			p.Traits &^= Transparent
			return
		}
		if p.guesses == maxGuesses {
			p.add(Use{Kind: Obscures, Text: "so many options are unknown that the command could start anywhere"})
		}
		p.launch(p.roles[n].role, arg)
		return
	}
	if !p.Listed && word.Arg == 1 && subcommandLike(arg) {
		p.head = 2
	}
	if word.Loose && !p.wantsSub {
		p.doubts++
	}
	p.closed = p.closed || p.Traits&posix != 0 && !p.wantsSub && p.doubts == 0
	p.operands = append(p.operands, len(p.Words))
	p.Words = append(p.Words, word)
}

// assign gives the operands their roles: those around the one that repeats
// take the first and the last operands.
func (p *parser) assign() {
	roles := p.roles
	repeats := slices.IndexFunc(roles, func(o operand) bool { return o.repeats })
	if repeats < 0 && slices.ContainsFunc(roles, func(o operand) bool { return o.role.writes() }) {
		p.setValuesAside(len(p.operands) - len(roles))
	}
	p.assigning = true
	spare := len(p.operands) - len(roles)
	for i, at := range p.operands {
		word, role := &p.Words[at], roleAny
		value := word.Loose // perhaps that of an unlisted option
		switch {
		case repeats >= 0 && i >= repeats && i <= max(repeats+spare, repeats):
			role = roles[repeats].role
			word.Loose = word.Loose || role.listed() && len(p.operands) > repeats+1
		case repeats >= 0 && i > repeats:
			role = roles[i-max(spare, 0)].role
		case i < len(roles):
			role = roles[i].role
		}
		if role == roleTask && (i == 0 || (repeats < 0 || i < repeats) && !value && subcommandLike(word.Text)) {
			p.head = max(p.head, word.Arg+1)
		}
		if role == roleTask && !value && p.target == "" {
			p.target = word.Text
		}
		if role == roleTask && value {
			role = roleAny
		}
		if role == roleKeyword {
			word.Names = []string{strings.ToUpper(word.Text), strings.ToLower(word.Text)}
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

// setValuesAside takes up to n operands, which are too many, for the values of
// the unlisted options before them, so that the others keep their roles.
func (p *parser) setValuesAside(n int) {
	for i := len(p.operands) - 1; i >= 0 && n > 0; i-- {
		if word := &p.Words[p.operands[i]]; word.Loose {
			p.use(roleAny, word.Text)
			p.operands[i] = -1
			n--
		}
	}
	p.operands = slices.DeleteFunc(p.operands, func(at int) bool { return at < 0 })
}

func (p *parser) finish() {
	if p.sources != nil {
		if p.into == "" && p.transfer == Links {
			p.into = "."
		}
		p.mirror()
		p.add(Use{Kind: p.transfer, Text: p.into, Args: p.sources, Tree: p.tree(p.sources...), Exact: p.Traits&exact != 0})
	}
	if !p.launching {
		p.Traits &^= Transparent
		p.setsOwn()
		if p.Traits&Shell != 0 {
			p.add(Use{Kind: Obeys})
		}
	}
	p.exact = p.exact || p.inner == nil && p.openEnded()
	p.spellAmounts()
	p.scriptEffects()
	if p.Traits&dry != 0 {
		p.Uses = slices.DeleteFunc(p.Uses, func(u Use) bool { return u.Kind != Names && u.Kind != Mentions && u.Kind != Reads && !u.Door })
		p.Traits &^= Transparent
		p.inner = nil
	}
	if p.dir != "" && len(p.subs) == 0 && p.head == 1 { // make -C sub is cd sub && make
		p.dropSpare()
	}
	p.settleMarks()
	p.leaveOut()
	if p.line != nil {
		p.Plain = slices.Concat(p.Plain[:len(p.Plain)-1], p.line)
	}
}

// setsOwn notes the variables that change what the program itself runs, as in make CC=x.
func (p *parser) setsOwn() {
	for i := range p.Uses {
		if name, value, _ := strings.Cut(p.Uses[i].Text, "="); p.Uses[i].Kind == Sets && (Variable(name, value) > ProjectCode || computes(name, value)) {
			p.add(Use{Kind: Taints, Text: name})
		}
	}
}

// computes reports whether make would run a command to get the value.
func computes(name, value string) bool {
	return strings.HasSuffix(name, "!") || strings.Contains(value, "$(shell") || strings.Contains(value, "${shell")
}

// leaveOut makes Plain, and turns head from a place in Args into one in Plain.
func (p *parser) leaveOut() {
	if len(p.dropped) == 0 {
		return
	}
	slices.Sort(p.dropped)
	p.dropped = slices.Compact(p.dropped)
	p.Plain = make([]string, 0, len(p.Args))
	for i, arg := range p.Args {
		if _, dropped := slices.BinarySearch(p.dropped, i); !dropped {
			p.Plain = append(p.Plain, arg)
		}
	}
	for i := range p.Words {
		_, p.Words[i].Unseen = slices.BinarySearch(p.dropped, p.Words[i].Arg)
	}
	before, _ := slices.BinarySearch(p.dropped, p.head)
	p.head -= before
}
