package shell

import (
	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// A state is what is known of a shell at one point of a script, over all the
// branches that lead there.
type state struct {
	vars      table // those that the script has set
	functions table // each value is an index into analyzer.functions
	aliases   table
	dirs      values // the first is the working folder if all has gone well
	dirStack  values // of pushd
	options   options
	flow      flow

	inputChanged bool // exec has redirected the shell's own input
	overflowed   bool // the script has set more variables than are followed
}

// A flow says whether the shell reaches a point of the script. Code that it does not reach is
// judged all the same, but leaves no trace in the state.
type flow uint8

const (
	running  flow = iota
	ended         // by exit, break, continue or return
	ruledOut      // by a test
)

// positional is the name under which $1, $2 and so on are kept.
const positional = "@"

// maxVariables is how many variables are followed. Any more are unknown.
const maxVariables = 256

func (st state) ended() state {
	st.flow = ended
	return st
}

// dir returns the working folder, which is unknown if there are several.
func (st state) dir() string { return st.dirs.one().first() }

func (st state) with(v variable) state {
	ordinary := syntax.ValidName(v.name) && v.reach == program.Harmless && v.attributes == attributes{}
	if ordinary && len(st.vars) >= maxVariables && !st.vars.has(v.name) {
		st.overflowed = true
	} else {
		st.vars = st.vars.with(v)
	}
	return st
}

// set gives a variable one value, and keeps its attributes.
func (st state) set(name string, elements ...string) state {
	return st.with(variable{name: name, values: only(elements...), attributes: st.vars.get(name).attributes})
}

func (st state) withArguments(args []string, computed bool) state {
	return st.with(variable{name: positional, values: only(args...), computed: computed})
}

func (st state) export(name string) state {
	if !st.vars.has(name) {
		return st
	}
	v := st.vars.get(name)
	v.exported = true
	return st.with(v)
}

// sourced returns the state after a file has been run that may set any variable.
func (st state) sourced() state {
	st.vars = st.vars.change(func(v variable) variable {
		if !syntax.ValidName(v.name) || v.name == "IFS" || v.name == "OLDPWD" {
			return v
		}
		return v.or(value{unknown.Text})
	})
	return st
}

// unexported returns the state for a launcher that may not pass variables on.
func (st state) unexported() state {
	st.vars = st.vars.change(func(v variable) variable {
		v.exported = false
		return v
	})
	return st
}

// newShell returns the state of a shell that is started with args as $0, $1
// and so on. It may or may not have the functions, and the variables that
// the script has not plainly exported.
func (st state) newShell(args []string) state {
	inherited := func(v variable) variable {
		v.associative = false
		if v.name == "IFS" {
			v.values = only()
		} else if !v.exported {
			v = v.or(nil)
		}
		return v
	}
	st.vars, st.functions = st.vars.change(inherited), st.functions.change(inherited)
	st.aliases, st.dirStack = st.aliases.change(inherited), only()
	st.options.errExit = false
	if len(args) == 0 {
		return st.withArguments([]string{unknown.Words}, false)
	}
	return st.with(variable{name: "0", values: only(args[0]), computed: true}).withArguments(args[1:], true)
}

// restore gives a variable back what it had in an earlier state.
func (st state) restore(name string, earlier state) state {
	if earlier.vars.has(name) {
		return st.with(earlier.vars.get(name))
	}
	st.vars = st.vars.without(name)
	return st
}

// lookup returns a variable, with the value that it starts with if the script has not set it.
func (a *analyzer) lookup(st state, name string) variable {
	if i, ok := st.vars.search(name); ok {
		return st.vars[i]
	}
	initial := value{unknown.Text}
	switch name {
	case "PWD":
		return variable{name: name, values: st.dirs}
	case "IFS":
		initial[0] = defaultSeparators
	case positional:
		initial[0] = unknown.Words
	case "?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "PPID", "BASHPID", "UID", "EUID", "EPOCHSECONDS",
		"PIPESTATUS", "OPTIND":
		initial[0] = unknown.Number
	case "HOME", "USER", "TMPDIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME":
		// These are the same in the agent's shell as in planke. Any other may differ, or be a secret.
		if inherited := a.Getenv(name); inherited != "" && !st.overflowed {
			initial[0] = inherited
		}
	default:
		if !syntax.ValidName(name) && name != "-" {
			initial = nil
		}
	}
	computed := name == "_" || name == "REPLY" || name == "BASH_REMATCH" || st.overflowed
	return variable{name: name, values: values{initial}, computed: computed}
}

// value returns the one value of a variable, which is unknown if it has several.
func (a *analyzer) value(st state, name string) value { return a.lookup(st, name).values.one() }
