// Package program knows what programs do with their arguments.
//
// The knowledge is data, in the folder data, whose README gives the format. Where
// the format cannot say what a program does, its entry names a piece of code.
// Arguments may hold the marks of package unknown. Nothing here does I/O.
package program

import (
	"slices"
)

// An Invocation is a command line, read as its program reads it.
type Invocation struct {
	Args   []string // as given, with the program first
	Names  []string // the program's names, the usual one first
	Listed bool     // the program has an entry
	Traits Trait

	// Plain is Args without the options that change nothing, such as git's
	// --no-pager, and without those that Uses reports as Taints. A quoted line
	// of mere words, as in ssh host 'ls -l', is parted into them.
	Plain []string

	// Words are the options and operands in Args[1:].
	Words []Word

	// Also are other commands that this one amounts to, as unlink does to rm.
	Also [][]string

	// Akin are such commands for which only a rule counts that names more than
	// the program. So pip install is to uv pip install: people deny pip * to have
	// uv used. So too are the program's own other ways to say the same.
	Akin [][]string

	Uses []Use

	// Opaque says that an unknown part lies outside the arguments that are mere text.
	Opaque bool

	head  int      // how many of Plain name the command
	inner []string // the command that it launches, at the end of Plain
	exact bool     // no prefix of the command says what it does

	dir       string // that the program has changed to, or ""
	downloads string
	tasks     []string // the operands that are tasks
	guess     pathGuess
	hosts     []string // those that are named other than in a URL
	input     role     // of its standard input, or roleWord
	database  string   // the file that its SQL works on
}

// A pathGuess is the parser's guess at whether an operand is a path. It is one if file exists.
type pathGuess struct {
	file   string
	isPath bool
}

// A Word is one option or operand. Each letter of -rf is a Word.
type Word struct {
	Text  string   // an option without its value, or an operand
	Names []string // every name of a listed option or subcommand
	Value string
	Arg   int // the index in Args

	Option bool
	Valued bool // the option has a Value
	Off    bool // the option is a switch, and its Value turns it off
	Global bool // the option stands before a subcommand
	Apart  bool // it is Global, and after the subcommand its name would mean something else, as git's -C does
	Local  bool // the option belongs to a subcommand or to a launched command, not to the program
	Unseen bool // Plain leaves the option out
	Theirs bool // the word belongs to a launched command
	Loose  bool // the operand may be an option's value, or is one of a list of files
	Closed bool // the operand follows --, and so is no option whatever it holds
}

// Is reports whether name is one of the word's names.
func (w *Word) Is(name string) bool { return w.Text == name || slices.Contains(w.Names, name) }

// A Kind is a way to use an argument.
type Kind uint8

// The kinds. Text is the path, URL or script unless noted.
const (
	Names    Kind = iota // names a path, and leaves it unopened
	Mentions             // may open a path, if it exists
	Reads
	Edits
	Makes   // creates a folder, unless it exists
	Copies  // copies Args to Text
	Moves   // moves Args to Text
	Links   // makes Text a symlink to Args
	Lists   // prints the paths in the folder Text that Tree picks
	Patches // applies the patch in Text, or on its input, with as many folders stripped as one of Args says
	Fetches
	Runs        // runs Args; with Feeds, on words from its input, in place of Text or else at the end
	Interprets  // runs a shell script, with Args as $0, $1 and so on
	Obeys       // runs the shell script on its input
	Sets        // sets the variable in Text, NAME=value, for what it runs
	Taints      // changes what the program itself runs; Text names the setting
	CallsAlias  // runs the git alias Text on Args
	WritesAlias // defines the git alias Text as Args[0]
	Switches    // checks out the git branch Text
	Pushes      // pushes the git branch that is checked out; see OnBranch
	Stages      // adds the file Text, or those in it that Tree picks, to git's index
	MayEdit     // gives Text to an option that the entry does not list, and that may write there
	Obscures    // does what cannot be known; Text says why
)

// A Use is one thing that an invocation does.
type Use struct {
	Kind Kind
	Text string
	Args []string
	Dir  string // where the program has changed to, or ""
	Tree *Tree  // if Text or Args are folders, the part of them that is used too

	Door     bool // the command runs through a side door, which no allow for the program covers
	Feeds    bool // see Runs; if also Exact, blanks or line ends part the words
	Implicit bool // the path is a default, used only when no input is piped in; for git, the whole work tree
	Exact    bool // Text is the new name, also if it is a folder
}

// Parse reads a command line, which must not be empty.
func Parse(args []string) *Invocation {
	p := newParser(args)
	p.parse()
	return p.Invocation
}

// OnDisk settles whether an operand is a path, as docs may be in git checkout docs.
// The path that exists is given is relative to the command's folder, or absolute.
func (inv *Invocation) OnDisk(exists func(path string) bool) {
	if inv.guess.file != "" && exists(inv.guess.file) != inv.guess.isPath {
		p := newParser(inv.Args)
		p.guessedWrong = true
		p.parse()
		*inv = *p.Invocation
	}
}

// Alike returns Args with the options that Plain leaves out in their other
// spellings: -F x, --filter x and --filter=x.
func (inv *Invocation) Alike() [][]string {
	var short, long, joined []string
	next := 0
	for _, w := range inv.Words {
		arg := inv.Args[w.Arg]
		standsAlone := arg == w.Text || arg == w.Text+"="+w.Value
		if !w.Option || !w.Unseen || len(w.Names) < 2 || w.Arg < next || !standsAlone {
			continue
		}
		before, name := inv.Args[next:w.Arg], w.Names[len(w.Names)-1]
		short = append(append(short, before...), w.Names[0])
		long = append(append(long, before...), name)
		joined = append(append(joined, before...), name)
		if next = w.Arg + 1; w.Valued {
			short, long = append(short, w.Value), append(long, w.Value)
			if joined[len(joined)-1] += "=" + w.Value; arg == w.Text {
				next++
			}
		}
	}
	if next == 0 {
		return nil
	}
	rest := inv.Args[next:]
	return [][]string{append(short, rest...), append(long, rest...), append(joined, rest...)}
}

// OnlyParses reports whether the program is a shell that checks a script's syntax, and runs none of it.
func (inv *Invocation) OnlyParses() bool { return inv.Has(Shell) && inv.Has(dry) }

// Inline reports whether the program is an interpreter that runs code from its
// arguments or its input, and not from a file.
func (inv *Invocation) Inline() bool {
	if !inv.Has(Interpreter) || inv.Has(ReadsOnly) {
		return false
	}
	fromInput := !slices.ContainsFunc(inv.Uses, func(u Use) bool { return u.Kind == Runs }) && inv.bare()
	return inv.exact || fromInput
}

// bare reports whether the program is given nothing to work on but its input.
func (inv *Invocation) bare() bool {
	return !slices.ContainsFunc(inv.Words, func(w Word) bool {
		isOperand := !w.Option && len(w.Text) > 1
		return isOperand || w.Valued || len(w.Text) > 2
	})
}
