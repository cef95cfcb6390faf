package program

// A Trait is a set of facts about a command. The README of the data explains each.
type Trait uint64

// The traits that say what kind of program it is.
const (
	Transparent Trait = 1 << iota // a launcher that needs no rule of its own
	Remote                        // what it runs has paths that are not ours
	Runner                        // runs commands in the project's environment
	Interpreter
	Shell
	Free    // needs no rule
	Loads   // runs the project's code
	Utility // works on files and text only
	Numeric // prints a number
	Runtime // an interpreter that a project's runner may stand for

	Signals    // sends signals to processes, as kill does
	Inspects   // looks at other processes' files and sockets, as lsof does
	Privileged // runs a command as another user, as sudo does
	Removes    // is rm, or one of its spellings
	PassesEnv  // hands its environment and its output on to what it runs, as xargs does
	NoFollow   // works on a symlink, and not on its target
	InShell    // what it runs stays in the shell, as with eval
	ClearsEnv  // takes variables from what it runs, as env -i does
	Filters    // prints some of the lines of its input, each unchanged

	// The marks, which say what is at stake. They are about the command itself,
	// and not about a command that it launches.

	ReadsOnly        // changes nothing, and runs nothing of the project
	ChangesOnlyFiles // at most reads and changes files; holds wherever ReadsOnly does
	Destructive      // discards work or data; holds wherever Irreversible does
	Irreversible     // does what undo cannot take back
	NetworkClient    // acts on another machine or on a daemon
	Global           // installs or sets up for the whole account or machine
	ThroughDaemon    // a daemon may change files for it, where the supervisor cannot see
	RewritesTree     // git changes files in the work tree; Uses has those that it names

	// The traits that only the parser needs.

	posix
	long
	gnu
	assigns
	packages
	hosts
	deep
	cwd
	filter
	inplace
	dry
	hidden
	ignores
	follows
	exact
	door
	short
	open
	whole
	scripts
	targets
	environment
	mirrors
	aliases
	pathspecs
	relocated
)

const (
	marks = ReadsOnly | ChangesOnlyFiles | Destructive | Irreversible | NetworkClient | Global |
		ThroughDaemon | RewritesTree

	// inherited are the traits that a subcommand takes over from the entry above it.
	inherited = marks | Utility | Loads | relocated | gnu | long | dry | inplace
)

// traitNames has each trait's name in the data.
var traitNames = [...]struct {
	trait Trait
	name  string
}{
	{Transparent, "transparent"},
	{Remote, "remote"},
	{Runner, "runner"},
	{Interpreter, "interpreter"},
	{Shell, "shell"},
	{Free, "free"},
	{Loads, "loads"},
	{Utility, "utility"},
	{Numeric, "numeric"},
	{Runtime, "runtime"},
	{Signals, "signals"},
	{Inspects, "inspects"},
	{Privileged, "privileged"},
	{Removes, "removes"},
	{PassesEnv, "passes"},
	{NoFollow, "nofollow"},
	{InShell, "inshell"},
	{ClearsEnv, "clears"},
	{Filters, "lines"},
	{ReadsOnly, "reads"},
	{ChangesOnlyFiles, "files"},
	{Destructive, "destructive"},
	{Irreversible, "irreversible"},
	{NetworkClient, "client"},
	{Global, "global"},
	{ThroughDaemon, "daemon"},
	{RewritesTree, "rewrites"},
	{posix, "posix"},
	{long, "long"},
	{gnu, "gnu"},
	{assigns, "assigns"},
	{packages, "packages"},
	{hosts, "hosts"},
	{deep, "deep"},
	{cwd, "cwd"},
	{filter, "piped"},
	{inplace, "inplace"},
	{dry, "dry"},
	{hidden, "hidden"},
	{ignores, "ignores"},
	{follows, "follows"},
	{exact, "exact"},
	{door, "door"},
	{short, "short"},
	{open, "open"},
	{whole, "whole"},
	{scripts, "scripts"},
	{targets, "targets"},
	{environment, "environment"},
	{mirrors, "mirrors"},
	{aliases, "aliases"},
	{pathspecs, "pathspecs"},
	{relocated, "relocated"},
}

// Has reports whether the command has any of the traits.
func (inv *Invocation) Has(traits Trait) bool { return inv.Traits&traits != 0 }
