package shell

import (
	"fmt"
	"strings"
)

// An analyzer collects the effects of one script.
type analyzer struct {
	Env
	each    func(Effect)
	effects []Effect // those that have not been passed to each yet
	facts   Facts

	// About the statement that is being followed.
	start, end int
	wrongDir   bool // see Effect.WrongDir
	choices    choices

	// What counts against the limits.
	steps, nesting, globsLeft int

	// What the script has done so far, on any branch.
	ranProgram      bool // a program has run, which may have made folders
	sharesFunctions bool // code that is not seen may call the functions
	functions       []*function
	traps           []*trap
	gitAliases      map[string]gitAlias
	gitBranch       string                // the one last checked out
	found           map[string]foundFiles // by their placeholder
	made            madeFiles
}

// A scope is what a command inherits from the commands around it.
type scope struct {
	source    string // the text that the current syntax tree was parsed from
	dialect   Dialect
	outermost bool // offsets in source are those of the call

	input    input
	opened   *opened
	outputs  string // see Command.Outputs
	shown    string // see Command.Shown
	computed bool   // the arguments hold a command's output; see origin
	remote   bool   // paths are on another machine
	negated  bool   // the statement has a !

	captured bool // what is printed becomes a word
	piped    bool // what is printed goes down a pipeline
	anyOrder bool // the words are those of a for loop, so their order does not matter
	uncalled bool // within a function that nothing calls

	covered   bool // see Command.Covered
	byRunner  bool // the command is started by a project's runner
	launcher  *Command
	parent    *Command
	launchers int
	taints    []string

	// exits collects the states at break, continue and return.
	exits *[]state
	// locals collects what the innermost function declares.
	locals *[]local
}

// usesOutput reports whether the names of files that a command prints may reach another command.
func (sc scope) usesOutput() bool {
	passedOn := sc.captured || sc.piped
	return passedOn && !sc.remote
}

// place tells a command how it was started.
func (sc scope) place(c *Command) *Command {
	c.Covered, c.Launcher, c.Parent = sc.covered, sc.launcher, sc.parent
	return c
}

func (sc scope) subshell() scope {
	sc.exits = nil
	return sc
}

// An input is what a command can read from its standard input.
type input struct {
	piped bool // it comes from another command
	known bool // text holds what is read
	text  string
	file  string // it is the content of this file

	numbered string // see printed
}

func (in input) lines() []string {
	return strings.FieldsFunc(in.text, func(r rune) bool { return r == '\n' || r == 0 })
}

// gaveUp is the panic that unwinds an analysis which has met a limit.
type gaveUp struct{}

func analyze(env Env, size int, each func(Effect), run func(*analyzer, state)) (facts Facts) {
	if env.Disk == nil {
		env.Disk = realDisk{env.Getenv}
	}
	a := &analyzer{Env: env, each: each, end: size, globsLeft: MaxGlob, facts: Facts{Plain: true}}
	defer func() {
		if r := recover(); r != nil && r != (gaveUp{}) {
			panic(r)
		}
		a.flush()
		facts = a.facts
	}()
	run(a, state{dirs: only(env.Dir), dirStack: only()})
	a.finish()
	return a.facts
}

// flush passes on the effects so far. After it they can no longer be changed.
func (a *analyzer) flush() {
	for _, e := range a.effects {
		a.each(e)
	}
	a.effects = a.effects[:0]
}

func (a *analyzer) add(e Effect) {
	switch e.Kind {
	case Run:
		a.sharesFunctions = a.sharesFunctions || sharesFunctions(e.Command.Args)
	case Unknown, Unreadable:
		a.facts.Plain, a.facts.HidesFailure = false, true
	case Edit:
		a.made.note(e)
	}
	if len(a.made.temporary) > 0 && e.Kind >= Name && e.Kind <= Edit {
		a.spend(8 * len(a.made.temporary))
		e.Text = a.made.hideTemporary(e)
	}
	e.Start, e.End = a.start, a.end
	a.effects = append(a.effects, e)
}

// unknown notes that the script runs code which cannot be seen.
func (a *analyzer) unknown(sc scope, why string) {
	if sc.uncalled {
		return
	}
	a.sharesFunctions = true
	a.add(Effect{Kind: Unknown, Text: why, Command: sc.place(&Command{})})
}

func (a *analyzer) unreadable(format string, args ...any) {
	a.add(Effect{Kind: Unreadable, Text: fmt.Sprintf(format, args...)})
}

// giveUp ends the analysis.
func (a *analyzer) giveUp(format string, args ...any) {
	a.unreadable(format, args...)
	panic(gaveUp{})
}

const (
	stepSize     = 64 // the bytes of text that count as one step
	commandSteps = 6  // what a command costs beyond its words
)

// spend counts one step against MaxSteps, and more for a text of some size.
func (a *analyzer) spend(size int) {
	if a.steps += 1 + size/stepSize; a.steps > MaxSteps {
		a.giveUp("the command, with its loops and calls written out, is longer than the limit of %d words", MaxSteps)
	}
}

// spendSteps counts n steps against MaxSteps. A step is about the work of one word.
func (a *analyzer) spendSteps(n int) { a.spend(n * stepSize) }

// descend counts one level of nesting, until ascend is called.
func (a *analyzer) descend() {
	if a.nesting++; a.nesting > MaxNesting {
		a.giveUp("the command nests deeper than the limit of %d", MaxNesting)
	}
}

func (a *analyzer) ascend() { a.nesting-- }
