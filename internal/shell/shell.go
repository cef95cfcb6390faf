// Package shell works out what a script would do: the commands that it runs,
// the files and URLs that it uses, and what cannot be known. It knows nothing
// of rules, and runs no part of the script. It does look at the disk, and it
// starts git to look up an alias; all of that goes through [Disk].
//
// The script is followed as bash or zsh would run it, down every branch.
// Variables and the working folder each have a set of possible values, and text
// that is known only at run time holds the marks of package unknown.
package shell

import "github.com/leitplanke/planke/internal/program"

// The limits. Past one, the script has an Unreadable effect that names it.
const (
	MaxSize      = 8 << 20   // bytes of one script
	MaxOperators = 1 << 20   // line ends, quotes and operators of one script, each of which costs the parser memory
	MaxNesting   = 200       // blocks, substitutions and function calls within each other
	MaxLaunchers = 32        // commands that start each other
	MaxBraces    = 10_000    // words from one brace expansion
	MaxGlob      = 200_000   // files that the globs of one script look at
	MaxSteps     = 2_000_000 // words of one script, with loops and calls written out
)

// A Kind is a sort of effect.
type Kind uint8

// The kinds. From Name to Rewrite, Text is an absolute path that is not yet
// clean, or else begins with an unknown part.
const (
	Run        Kind = iota // runs Command
	Name                   // names a path without opening it
	Mention                // may open a path, if it exists
	Read                   // reads a file
	MayEdit                // may change a file: it is given to an option that planke does not know
	Edit                   // creates, changes or removes a file
	Stage                  // adds the files that Tree picks to git's index
	Rewrite                // has git rewrite the work tree around a folder, with no path named
	Fetch                  // fetches the URL in Text
	Pipeline               // Text is commands joined by |
	List                   // Text is commands joined by ;, &, && or ||
	Unknown                // runs what cannot be known; Text says why
	Unreadable             // the script itself cannot be followed; Text says why
)

// An Effect is one thing that a script may do.
type Effect struct {
	Kind Kind
	Text string

	// Command is the command that runs, or whose argument the path is. For
	// Unknown it only tells how the unknown code was started.
	Command *Command

	// Tree is set if the effect reaches into the folder Text, and picks the files
	// that it reaches. With From, those are the files of From, which arrive in
	// Text. An Unknown with both holds only if the name of one of those files has
	// characters that are special to a shell.
	Tree *program.Tree
	From string
	// Filter, if set, decides about a file that Tree is unsure of.
	Filter Filter
	// Copies says that what is read is copied, and not searched.
	Copies bool
	// NoFollow says that if Text is a symlink, its target is left alone.
	NoFollow bool
	// WrongDir says that the effect happens only if an earlier cd has failed or
	// has been skipped.
	WrongDir bool
	// ByGit says that git makes the change, as it rewrites the work tree.
	ByGit bool
	// Private says that Text holds a variable's value, which must not be shown.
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
	// Outputs are the redirections from and to files, each after a space.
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

	// NeedsNoRule says that the command is part of the shell, or is a launcher
	// that changes nothing.
	NeedsNoRule bool
	// Covered says that the command was started by a launcher that needs a rule
	// itself. Launcher is the innermost of those that need none.
	Covered  bool
	Launcher *Command
	// Parent is the command that started this one in any way, or nil.
	Parent *Command
}

// An Env is where a script starts.
type Env struct {
	Dir     string // absolute
	Getenv  func(string) string
	Dialect Dialect // of the shell that runs the script
	Disk    Disk    // the real one if nil

	// IgnoreCase says that the disk finds a program under any letter case: RM is rm.
	IgnoreCase bool
	// Lists asks for the effects of the kinds Pipeline and List.
	Lists bool
}

// Analyze calls each with the effects of a script, in order, and returns its facts.
func Analyze(script string, env Env, each func(Effect)) Facts {
	return analyze(env, len(script), each, func(a *analyzer, st state) {
		if len(script) > MaxSize {
			a.giveUp("the command is longer than the limit of %d MiB", MaxSize>>20)
		}
		a.script(script, st, scope{outermost: true, dialect: env.Dialect})
	})
}

// AnalyzeArgs is Analyze for a program that starts with no shell.
func AnalyzeArgs(args []string, env Env, each func(Effect)) Facts {
	return analyze(env, 0, each, func(a *analyzer, st state) { a.command(args, &Command{}, st, scope{}) })
}
