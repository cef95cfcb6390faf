package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// A state is the variables that a script has set. It is never changed in
// place, so branches can share one.
type state []variable

// Besides its variables, a state holds these, under names that no variable can have.
const (
	workingDir    = "."
	dirStack      = "+"
	positional    = "@"
	caselessMatch = "*nocasematch"
	dotGlob       = "*dotglob"
	caselessGlob  = "*nocaseglob"
	newInput      = "<" // set after exec has changed the shell's input
	ended         = "!" // set after exit, break, continue and return
	overflow      = "…" // set once there are more variables than are followed
	exitsOnError  = "-e"
	readonlyName  = "r "
	keyedName     = "A " // an associative array
	functionName  = "f "
	aliasName     = "a "
	integerName   = "i "
)

const (
	maxVariables = 256 // that are followed; any more are unknown
	maxValues    = 16  // that are followed for one variable; any more are unknown
	maxForks     = 256 // combinations of values in one command; with more, some variables are unknown
)

type variable struct {
	name     string
	values   []value // any of which it may have
	computed bool    // a value holds a command's output or input
	exported bool
	reach    program.Reach
}

// A value is the elements of an array. A plain variable has one, and one that
// is unset has none.
type value []string

func (v value) first() string {
	if len(v) == 0 {
		return ""
	}
	return v[0]
}

// uncounted reports whether the number of elements is known only at run time.
func (v value) uncounted() bool {
	return slices.ContainsFunc(v, func(s string) bool { return strings.Contains(s, unknown.Words) })
}

func (st state) find(name string) int {
	return slices.IndexFunc(st, func(v variable) bool { return v.name == name })
}

func (st state) with(v variable) state {
	i := st.find(v.name)
	if i < 0 && len(st) >= maxVariables && syntax.ValidName(v.name) && v.reach == program.Harmless {
		return st.set(overflow, "")
	}
	st = append(make(state, 0, len(st)+1), st...)
	if i < 0 {
		return append(st, v)
	}
	st[i] = v
	return st
}

func (st state) set(name string, elements ...string) state {
	return st.with(variable{name: name, values: []value{elements}})
}

func (st state) export(name string) state {
	i := st.find(name)
	if i < 0 {
		return st
	}
	v := st[i]
	v.exported = true
	return st.with(v)
}

// sourced returns the state after a file has been run that may set any variable.
func (st state) sourced() state {
	st = slices.Clone(st)
	for i, v := range st {
		if syntax.ValidName(v.name) && v.name != "IFS" && v.name != "OLDPWD" {
			st[i] = v.or(value{unknown.Text})
		}
	}
	return st
}

// unexported returns the state for a launcher that may not pass variables on.
func (st state) unexported() state {
	st = slices.Clone(st)
	for i := range st {
		st[i].exported = false
	}
	return st
}

// restore gives a variable back what it had in an earlier state.
func (st state) restore(name string, earlier state) state {
	if i := earlier.find(name); i >= 0 {
		return st.with(earlier[i])
	}
	return slices.DeleteFunc(slices.Clone(st), func(v variable) bool { return v.name == name })
}

// lookup returns a variable, with the value that it starts with if the script has not set it.
func (a *analyzer) lookup(st state, name string) variable {
	if i := st.find(name); i >= 0 {
		return st[i]
	}
	initial := value{unknown.Text}
	switch name {
	case workingDir:
		initial[0] = a.Dir
	case "PWD":
		return a.lookup(st, workingDir)
	case "IFS":
		initial[0] = " \t\n"
	case positional:
		initial[0] = unknown.Words
	case "?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "PPID", "BASHPID", "UID", "EUID", "EPOCHSECONDS", "PIPESTATUS", "OPTIND":
		initial[0] = unknown.Number
	case "HOME", "USER", "TMPDIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME":
		// The agent's shell has these as planke does. Any other may differ, or be a secret.
		if inherited := a.Getenv(name); inherited != "" && st.find(overflow) < 0 {
			initial[0] = inherited
		}
	default:
		if !syntax.ValidName(name) && name != "-" {
			initial = nil
		}
	}
	computed := name == "_" || name == "REPLY" || name == "BASH_REMATCH" || st.find(overflow) >= 0
	return variable{name: name, values: []value{initial}, computed: computed}
}

// value returns the one value of a variable, which is unknown if it has several.
func (a *analyzer) value(st state, name string) value {
	v := a.lookup(st, name)
	a.computed = a.computed || v.computed
	if len(v.values) > 1 {
		a.computed = true
		return value{unknown.Text}
	}
	return v.values[0]
}

func (a *analyzer) dir(st state) string {
	if st.find(workingDir) < 0 {
		return a.Dir
	}
	return a.value(st, workingDir).first()
}
