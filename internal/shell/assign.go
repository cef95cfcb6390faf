package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// assign sets a variable. A value that is a command, such as that of
// GIT_PAGER, is followed here, for whichever program will start it.
func (a *analyzer) assign(name string, v value, computed bool, st state, sc scope) state {
	a.spend(8 * len(st.vars))
	reach := a.reach(name, v.first(), computed)
	if reach == program.Command && !unknown.In(v.first()) {
		later := sc
		later.covered, later.input, later.dialect = true, input{}, Bash
		a.nested(strings.TrimLeft(v.first(), "|"), st, later)
	}
	switch {
	case name == "PROMPT_COMMAND" || strings.HasSuffix(name, "_functions"):
		a.sharesFunctions = true
	case name == "PS4" || name == "PROMPT4":
		a.evaluatesPrompt(v, sc)
	case name == "BASH_ALIASES" || name == "BASH_CMDS":
		a.unknown(sc, evaluatedLater)
	case sc.dialect == Zsh:
		st = a.zshAssigned(name, v, computed, st, sc)
	}
	old := st.vars.get(name)
	integer := old.integer || name == "RANDOM" || name == "OPTIND" || name == "SECONDS"
	if integer && !v.unset() {
		a.evaluates(strings.Join(v, " "), computed, st, sc)
		v = value{unknown.Number}
	}
	after := st.with(variable{name: name, values: values{v}, computed: computed, reach: reach, attributes: old.attributes})
	if old.readonly {
		return a.merge(st, after)
	}
	return after
}

// reach says how far a variable's value changes what programs run.
func (a *analyzer) reach(name, text string, computed bool) program.Reach {
	reach := program.Variable(name, text)
	anything := computed && unknown.In(text)
	if reach == program.OtherCode && !anything && program.Variable(name, ".") == program.ProjectCode {
		return program.Variable(name, a.addedFolders(text))
	}
	return reach
}

// addedFolders returns the folders that a search path adds to the inherited one, from
// the start folder: PYTHONPATH=$PWD/src:$PYTHONPATH adds no more than PYTHONPATH=src.
func (a *analyzer) addedFolders(list string) string {
	folders := strings.Split(list, ":")
	for i, folder := range folders {
		if rest, inside := strings.CutPrefix(folder+"/", a.Dir+"/"); inside {
			folders[i] = "./" + rest
		} else if folder == unknown.Text {
			folders[i] = ""
		}
	}
	return strings.Join(folders, ":")
}

// assignment follows NAME=value in any of its forms.
func (a *analyzer) assignment(as *syntax.Assign, st state, sc scope) state {
	v, from := a.expandAssignment(as, &st, sc)
	return a.assign(as.Name.Value, v, from.computed, st, sc)
}

// expandAssignment returns the whole value that an assignment gives to its variable.
func (a *analyzer) expandAssignment(as *syntax.Assign, st *state, sc scope) (v value, from origin) {
	x := a.expander(st, sc)
	if st.vars.get(as.Name.Value).associative {
		v = x.assignedMap(as)
	} else {
		v = x.combined(as, x.assigned(as))
	}
	a.spendSteps(len(v))
	return v, x.origin
}

// assigned returns what stands after the = of an assignment.
func (x *expander) assigned(as *syntax.Assign) (v value) {
	if as.Array == nil {
		return value{x.text(as.Value)}
	}
	for _, elem := range as.Array.Elems {
		if elem.Index != nil {
			x.subscript(as.Name.Value, elem.Index)
			v = append(v, unknown.Words)
		}
		if elem.Value != nil {
			v = append(v, x.fields(elem.Value)...)
		}
	}
	return v
}

// combined returns the new elements with those of the old ones that the assignment leaves.
func (x *expander) combined(as *syntax.Assign, v value) value {
	name := as.Name.Value
	old := x.value(*x.st, name)
	if as.Append {
		old = x.variable(name)
	}
	isArray := as.Array != nil || as.Index != nil
	if isArray && slices.Equal(old, value{unknown.Text}) {
		old = value{unknown.Words} // it may have any number of elements
	}
	switch {
	case as.Index != nil:
		i, known := x.subscript(name, as.Index)
		known = known && !as.Append && x.sc.dialect != Zsh && i >= 0 && i < len(old)
		if !known || slices.ContainsFunc(old[:i], unknown.In) {
			return slices.Concat(value{unknown.Words}, old, v)
		}
		if v = slices.Concat(old[:i], v, old[i+1:]); anyWords(old[i]) {
			v = append(v, unknown.Words)
		}
		return v
	case as.Array != nil && as.Append:
		return slices.Concat(old, v)
	case as.Array != nil:
		return v
	case as.Append && x.sc.dialect == Zsh && len(old) > 1:
		return slices.Concat(old, v)
	case as.Append:
		v[0] = old.first() + v[0]
		x.spend(len(v[0]))
	case x.sc.dialect == Zsh:
		return v
	}
	return append(v, old[min(1, len(old)):]...) // bash sets the first element, and keeps the others
}

// assignDefaults follows each ${y:=v} in an assignment in front of a command. Unlike
// the assignment itself, it still holds after the command.
func (x *expander) assignDefaults(within syntax.Node, kind pieceKind) {
	syntax.Walk(within, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.DblQuoted:
			if kind != quoted {
				x.assignDefaults(node, quoted)
				return false
			}
		case *syntax.ParamExp:
			if hasDefault(node) && node.Param != nil {
				x.parameter(node, kind)
				return false
			}
		case *syntax.CmdSubst:
			return false
		}
		return true
	})
}

// overwrite gives each of the variables a value that is known only at run time.
func (a *analyzer) overwrite(st state, sc scope, names ...string) state {
	for _, name := range names {
		if name, _, _ = strings.Cut(name, "["); syntax.ValidName(name) {
			st = a.assign(name, value{unknown.Words}, true, st, sc)
		}
	}
	return st
}
