package program

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A parser reads one command line by its program's entry.
type parser struct {
	*Invocation
	entry   *entry   // the program, or the innermost subcommand so far
	entered []*entry // the program and its subcommands
	outer   []*entry // those above entry whose options still count
	roles   []operand
	next    int // the index in Args of what is not yet read
	isFrom  int // where the arguments of entry begin

	operands  []int    // the indexes in Words of the operands that have no role yet
	dropped   []int    // the indexes in Args of what Plain leaves out
	harmless  []int    // those of harmless options, which are left out once an operand follows
	subs      []int    // those of the subcommands
	subNames  []string // the usual name of each, and the name of an unlisted one
	spellings []spelling
	filters   []nameFilter
	scripts   []string // the program text given to sed or awk
	sources   []string // what is copied, moved or linked
	written   []string // the same as it is given, on another host too
	line      []string // the words of the last argument, if that is a line of mere words
	transfer  Kind
	into      string
	withdrawn Trait // the marks that the data has taken back, as for --dry-run

	maybeValues   int // how many operands may have been values, so that the command starts later
	guesses       int // how many words have been taken for a possible start of the command
	launchedWords int // how many of the last Words are the launched command's

	wantsSub     bool // the next operand may be a subcommand
	unlistedSub  bool // the entry does not list the subcommand, so its roles may not fit
	closed       bool // no option can follow
	unlisted     bool // the last argument was an option that may take the next as its value
	sawLetter    bool // a shell has been given a short option
	assigning    bool // the operands are getting their roles
	launching    bool // it has named something to run
	guessedWrong bool // see OnDisk
}

func newParser(args []string) *parser {
	name := path.Base(args[0])
	inv := &Invocation{Args: args, Plain: args, head: 1, Words: make([]Word, 0, len(args)-1)}
	p := &parser{Invocation: inv, entry: lookup(name), next: 1}
	if inv.Listed = p.entry != nil; inv.Listed {
		inv.Names = p.entry.names
	} else {
		inv.Names, p.entry = []string{name}, &entry{}
		if sub, ok := strings.CutPrefix(name, "git-"); ok {
			inv.Also = append(inv.Also, append([]string{"git", sub}, args[1:]...))
		}
	}
	return p
}

func (p *parser) parse() {
	p.enter(p.entry)
	p.runCodes(func(c *code) func(*parser) { return c.start })
	for p.next < len(p.Args) {
		arg := p.Args[p.next]
		p.next++
		if !p.option(arg) {
			p.operand(arg)
		}
	}
	if none := p.entry.sub(noSub); none != nil && p.wantsSub && len(p.operands) == 0 && !p.asksAbout() {
		p.entered = append(p.entered, none)
		p.apply(&none.effect)
	}
	if p.Has(Shell) {
		p.shell()
	}
	p.runCodes(func(c *code) func(*parser) { return c.adjust })
	p.assign()
	p.runCodes(func(c *code) func(*parser) { return c.end })
	p.finish()
}

// runCodes runs one step of each code that the program or a subcommand names.
func (p *parser) runCodes(step func(*code) func(*parser)) {
	for i, e := range p.entered {
		if e.code == nil || step(e.code) == nil {
			continue
		}
		if !slices.ContainsFunc(p.entered[:i], func(above *entry) bool { return above.code == e.code }) {
			step(e.code)(p)
		}
	}
}

// enter makes e, a program or a subcommand, the one that reads what follows.
func (p *parser) enter(e *entry) {
	if e != p.entry && !p.Has(posix) {
		p.outer = append(p.outer, p.entry)
	}
	p.Traits &= inherited
	p.downloads = cmp.Or(e.downloads, p.downloads)
	if e.add&targets != 0 && !slices.ContainsFunc(e.operands, isTask) { // npm test
		p.tasks = append(p.tasks, e.names[0])
	}
	p.entry, p.roles, p.wantsSub, p.isFrom = e, nil, e.hasSubs(), p.next
	p.entered = append(p.entered, e)
	p.apply(&e.effect)
}

func (p *parser) apply(e *effect) {
	p.Traits = (p.Traits | e.add) &^ e.remove
	p.withdrawn = (p.withdrawn&^(e.add&^Irreversible) | e.remove) & marks
	if e.operands != nil {
		p.roles = e.operands
	}
	p.input = cmp.Or(e.input, p.input)
	p.spellAs(e.is, p.isFrom)
}

// drop leaves the arguments from start to the last one read out of Plain.
func (p *parser) drop(start int) {
	for i := start; i < p.next; i++ {
		p.dropped = append(p.dropped, i)
	}
}

// dropHarmless leaves out the harmless options so far. Those at the end of a
// command stay: as in OpenCode, npm test alone misses npm test --silent.
func (p *parser) dropHarmless() {
	p.dropped, p.harmless = append(p.dropped, p.harmless...), p.harmless[:0]
}

func (p *parser) finish() {
	if p.sources != nil {
		if p.into == "" && p.transfer == Links {
			p.into = "."
		}
		p.mirror()
		p.add(Use{Kind: p.transfer, Text: p.into, Args: p.sources, Tree: p.tree(p.sources...), Exact: p.Has(exact)})
	}
	if !p.launching {
		p.Traits &^= Transparent
		p.setsOwn()
		if p.Has(Shell) {
			p.add(Use{Kind: Obeys})
		}
	}
	if p.inner == nil && p.openEnded() && !p.Has(dry) {
		p.exact = true
	}
	p.writeSpellings()
	if p.Has(dry) {
		p.Uses = slices.DeleteFunc(p.Uses, func(u Use) bool {
			return u.Kind != Names && u.Kind != Mentions && u.Kind != Reads && !u.Door
		})
		p.Traits &^= Transparent
		p.inner = nil
	}
	if p.settleMarks(); p.onlyInforms() {
		p.inform()
	}
	if p.dir != "" && len(p.subs) == 0 && p.head == 1 { // make -C sub is cd sub && make
		p.dropHarmless()
	}
	p.leaveOut()
	if p.line != nil {
		p.Plain = slices.Concat(p.Plain[:len(p.Plain)-1], p.line)
	}
}

// setsOwn notes the variables that change what the program itself runs, as in make CC=x.
func (p *parser) setsOwn() {
	for _, use := range p.Uses {
		name, value, _ := strings.Cut(use.Text, "=")
		if use.Kind != Sets {
			continue
		}
		if Variable(name, value) > ProjectCode || computes(name, value) {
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
