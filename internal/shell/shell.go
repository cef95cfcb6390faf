// Package shell reduces a script to its effects: the commands that it runs,
// the files and URLs that it uses, and what cannot be known. It runs nothing
// and knows nothing of rules.
//
// The script is followed as bash would run it, down every branch. Variables and
// the working folder have a set of possible values, and what is known only at
// run time carries the marks of package unknown.
package shell

import (
	"fmt"
	"strings"

	"github.com/leitplanke/planke/internal/program"
)

// The limits. Past one, the script has an Unreadable effect that names it.
const (
	MaxSize      = 8 << 20   // bytes of one script
	MaxOperators = 1 << 20   // line ends, quotes and operators of one script, on each of which the parser spends memory
	MaxNesting   = 200       // blocks, substitutions and function calls within each other
	MaxLaunchers = 32        // commands that start each other
	MaxBraces    = 10_000    // words from one brace expansion
	MaxGlob      = 200_000   // files that the globs of one script look at
	MaxSteps     = 2_000_000 // words of one script, with loops and calls written out
)

// A Kind is a sort of effect.
type Kind uint8

// The kinds. For all that are about files, Text is an absolute path that is
// not yet clean, or else begins with an unknown part.
const (
	Run     Kind = iota // runs Command
	Name                // names a path
	Mention             // may open a path, if it exists
	Read
	Edit
	Stage      // git adds the files that Tree picks to its index
	Rewrite    // git rewrites the work tree of the folder Text, and names no path
	Fetch      // fetches the URL in Text
	Pipeline   // Text is commands joined by |
	List       // Text is commands joined by ;, &, && or ||
	Unknown    // runs what cannot be known; Text says why
	Unreadable // the script itself cannot be followed; Text says why
)

// An Effect is one thing that a script may do.
type Effect struct {
	Kind Kind
	Text string

	// Command is what runs. For Unknown it tells how the unknown was started.
	Command *Command

	// Tree, if Text is a folder, is the part of it that is read or edited too.
	// With From, it is that folder's files that arrive in Text. An Unknown with
	// both holds only if a name in that tree is more than a word to a shell.
	Tree *program.Tree
	From string
	// Filter, if set, takes a closer look at a file that Tree is unsure of.
	Filter Filter
	// Copies says that what is read is copied, and not searched.
	Copies bool
	// NoFollow says that if Text is a symlink, its target is left alone.
	NoFollow bool
	// WrongDir says that the effect is in the wrong folder, where the script
	// is only if a cd before it has failed or has been skipped.
	WrongDir bool
	// ByGit says that git itself makes the change, as it rewrites the work tree.
	ByGit bool
	// Private says that Text holds a variable's value.
	Private bool

	// Start and End are the byte offsets of the cause in the outermost script.
	Start, End int
}

// A Command is a simple command, or one that a launcher starts.
type Command struct {
	*program.Invocation

	// Program is the first word, without its folder if PATH gives the same file.
	Program string
	// Written is the source text, without here-documents. A command that
	// stands in a launcher's arguments has none.
	Written string
	// Outputs are the redirections from and to files, each behind a space.
	Outputs string
	// Input is the here-document or here-string that the command is given.
	Input string
	Dir   string

	// Taints are the variables and options that change what the command runs.
	Taints []string
	// Assigns says that Written begins with an assignment or a redirection.
	Assigns bool
	// Shown, if the arguments hold a variable's value, is the source text to
	// show in their place.
	Shown string

	// NeedsNoRule says that no allow is needed: the command is part of the shell,
	// or a launcher that changes nothing.
	NeedsNoRule bool
	// Covered says that the command was started by a launcher that needs an
	// allow itself. Launcher is the innermost of those that need none.
	Covered  bool
	Launcher *Command
}

// An Env is where a script starts.
type Env struct {
	Dir     string // absolute
	Getenv  func(string) string
	Dialect Dialect // of the shell that runs the script
	// IgnoreCase says that the disk finds a program under any letter case: RM is rm.
	IgnoreCase bool

	// Lists asks for the effects of the kinds Pipeline and List.
	Lists bool
}

// Analyze calls each with the effects of a script, in order, and returns its facts.
func Analyze(script string, env Env, each func(Effect)) Facts {
	return analyze(env, len(script), each, func(a *analyzer) {
		if len(script) > MaxSize {
			a.giveUp("the command is longer than the limit of %d MiB", MaxSize>>20)
		}
		a.script(script, nil, scope{outermost: true})
	})
}

// AnalyzeArgs is Analyze for a program that starts with no shell.
func AnalyzeArgs(args []string, env Env, each func(Effect)) Facts {
	return analyze(env, 0, each, func(a *analyzer) { a.command(args, &Command{}, nil, scope{}) })
}

// An analyzer collects the effects of one script.
type analyzer struct {
	Env
	each       func(Effect)
	effects    []Effect // that each has yet to get
	start, end int      // of the statement at hand

	facts Facts

	steps, globs, nesting int
	computed              bool // the word at hand holds a command's output
	wrongDir              bool // see Effect.WrongDir
	shared                bool // code that is not seen may call the functions
	worked                bool // a program has run, which may have made folders
	expands               bool // the word at hand holds a variable's value

	choices       choices // of the statement at hand
	processOutput string  // of the latest <(…), if known

	functions []*function
	traps     []*trap
	aliases   map[string]gitAlias
	branch    string                // the git branch that the script has last checked out
	found     map[string]foundFiles // by the word that stands for each file
	links     [][2]string           // the symlinks that the script makes, and their targets
	folders   map[string]bool       // the folders that the script makes
	made      madeFiles
}

// A scope is what a command inherits from the commands around it.
type scope struct {
	source    string // the text that the tree at hand was parsed from
	outermost bool   // offsets in source are those of the call

	input   input
	opened  *opened
	outputs string
	shown   string // see Command.Shown
	remote  bool   // paths are not ours
	negated bool   // the statement at hand has a !

	captured bool // what is printed becomes a word
	feeds    bool // what is printed goes down a pipeline
	anyOrder bool // the words at hand are those of a for loop
	idle     bool // within a function that nothing calls

	covered   bool
	runner    bool // the command is started by a project's runner
	launcher  *Command
	launchers int
	taints    []string

	// exits collects the states at break, continue and return.
	exits *[]state
}

// lists reports whether the names of files that are printed can come to be used.
func (sc scope) lists() bool { return !sc.remote && (sc.captured || sc.feeds) }

// An input is what a command can read from its standard input.
type input struct {
	piped bool // from another command
	known bool // it is text
	text  string
	file  string // or else it is this file

	numbered string // see result
}

func (in input) lines() []string {
	return strings.FieldsFunc(in.text, func(r rune) bool { return r == '\n' || r == 0 })
}

type gaveUp struct{}

func analyze(env Env, size int, each func(Effect), run func(*analyzer)) (facts Facts) {
	a := &analyzer{Env: env, each: each, end: size, globs: MaxGlob, effects: make([]Effect, 0, 3)}
	a.facts.Plain = true
	defer func() {
		facts = a.facts
		if r := recover(); r != nil && r != (gaveUp{}) {
			panic(r)
		}
		a.flush()
	}()
	run(a)
	a.finish()
	return a.facts
}

// flush hands on the effects so far, which nothing can take back any more.
func (a *analyzer) flush() {
	for _, e := range a.effects {
		a.each(e)
	}
	a.effects = a.effects[:0]
}

func (a *analyzer) add(e Effect) {
	if e.Kind == Run && len(e.Command.Args) > 1 {
		a.shared = a.shared || shares(e.Command.Args)
	}
	if e.Kind == Unknown || e.Kind == Unreadable {
		a.facts.Plain, a.facts.HidesFailure = false, true
	}
	if e.Kind == Edit {
		a.made.note(e)
	}
	if len(a.made.temporary) > 0 && e.Kind >= Name && e.Kind <= Edit {
		a.spend(8 * len(a.made.temporary))
		e.Text = a.made.anonymous(e)
	}
	e.Start, e.End = a.start, a.end
	a.effects = append(a.effects, e)
}

func (a *analyzer) unknown(sc scope, why string) {
	if sc.idle {
		return
	}
	a.shared = true
	a.add(Effect{Kind: Unknown, Text: why, Command: &Command{Covered: sc.covered, Launcher: sc.launcher}})
}

func (a *analyzer) unreadable(format string, args ...any) {
	a.add(Effect{Kind: Unreadable, Text: fmt.Sprintf(format, args...)})
}

// giveUp ends the analysis.
func (a *analyzer) giveUp(format string, args ...any) {
	a.unreadable(format, args...)
	panic(gaveUp{})
}

// spend counts the work of one word, or of a text of some size.
func (a *analyzer) spend(size int) {
	if a.steps += 1 + size/64; a.steps > MaxSteps {
		a.giveUp("the command, with its loops and calls written out, is longer than the limit of %d words", MaxSteps)
	}
}

// descend counts one level of nesting, which the caller takes back.
func (a *analyzer) descend() {
	if a.nesting++; a.nesting > MaxNesting {
		a.giveUp("the command nests deeper than the limit of %d", MaxNesting)
	}
}
