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
	workingDir   = "."
	dirStack     = "+"
	positional   = "@"
	dotGlob      = "*."
	newInput     = "<" // set after exec has changed the shell's input
	ended        = "!" // set after exit, break, continue and return
	overflow     = "…" // set once there are more variables than are followed
	exitsOnError = "-e"
	readonlyName = "r "
	keyedName    = "A " // an associative array
	functionName = "f "
	aliasName    = "a "
	integerName  = "i "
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

// merge returns the state after either of two branches.
func (a *analyzer) merge(x, y state) state {
	switch {
	case len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0]), y.find(ended) >= 0:
		return x
	case x.find(ended) >= 0:
		return y
	}
	a.spend(8 * (len(x) + len(y)))
	merged := make(state, 0, max(len(x), len(y)))
	for i, v := range slices.Concat(x, y) {
		if i >= len(x) && x.find(v.name) >= 0 {
			continue
		}
		one, other := a.lookup(x, v.name), a.lookup(y, v.name)
		v.values, v.computed, v.reach = one.values, one.computed || other.computed, max(one.reach, other.reach)
		v.exported = one.exported && other.exported
		for _, value := range other.values {
			v = v.or(value)
		}
		merged = append(merged, v)
	}
	return merged
}

// or adds a possible value.
func (v variable) or(other value) variable {
	if len(v.values) >= maxValues {
		other, v.computed = value{unknown.Words}, true
	}
	if !slices.ContainsFunc(v.values, func(have value) bool { return slices.Equal(have, other) }) {
		v.values = append(slices.Clip(v.values), other)
	}
	return v
}

// widen returns a state that holds at the start of every later round of a
// loop, given the states before and after one, and whether that is a new one.
func (a *analyzer) widen(before, after state, round int) (widened state, changed bool) {
	widened = a.merge(before, after)
	for _, v := range widened {
		if old := a.lookup(before, v.name); len(v.values) != len(old.values) || v.computed != old.computed || v.reach != old.reach {
			if changed = true; round > 1 {
				v.computed = true
				v = v.or(value{unknown.Words})
				for len(v.values) <= maxValues { // full, so that it cannot grow again
					v.values = append(slices.Clip(v.values), v.values[len(v.values)-1])
				}
				widened = widened.with(v)
			}
		}
	}
	return widened, changed
}

// fork calls follow once for each combination of values that the variables in
// the nodes may have, and merges the results.
func (a *analyzer) fork(st state, source string, nodes []syntax.Node, follow func(state) result) result {
	if !strings.Contains(source, "${") && !slices.ContainsFunc(st, func(v variable) bool { return len(v.values) > 1 }) {
		return follow(st)
	}
	states := []state{st}
	for _, v := range a.varying(st, nodes) {
		values := slices.CompactFunc(slices.Clone(v.values), slices.Equal)
		if len(states)*len(values) > maxForks {
			continue
		}
		var next []state
		for _, st := range states {
			for _, one := range values {
				narrowed := v
				narrowed.values = []value{one}
				next = append(next, st.with(narrowed))
			}
		}
		states = next
	}
	// The first value of the working folder is the one after all has gone well.
	expected, doubtful := a.dir(states[0]), a.doubtful
	r := follow(states[0])
	for _, st := range states[1:] {
		a.doubtful = doubtful || a.worked && a.dir(st) != expected
		r = a.either(r, follow(st))
	}
	a.doubtful = doubtful
	return r
}

// varying returns the variables that the nodes depend on and that have several
// values. One that is given a default, as in ${X:-a}, may also be unset.
func (a *analyzer) varying(st state, nodes []syntax.Node) (varying state) {
	consider := func(name string, defaulted bool) {
		if name == "PWD" && st.find(name) < 0 {
			name = workingDir
		} else if name == "*" || strings.Trim(name, "0123456789") == "" {
			name, defaulted = positional, false
		}
		v := a.lookup(st, name)
		if defaulted && v.values[0].first() == unknown.Text && len(varying) < 4 {
			v = v.or(nil)
		}
		if len(v.values) > 1 && varying.find(name) < 0 {
			varying = append(varying, v)
		}
	}
	consider(workingDir, false)
	consider("IFS", false)
	for _, node := range nodes {
		syntax.Walk(node, func(node syntax.Node) bool {
			if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil {
				consider(p.Param.Value, p.Exp != nil && defaults(p.Exp.Op))
			}
			_, nested := node.(*syntax.CmdSubst) // which forks for itself
			return !nested
		})
	}
	return varying
}
