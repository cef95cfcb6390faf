package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// A function is a definition. A state names it by its index in the analyzer.
type function struct {
	decl    *syntax.FuncDecl
	state   state // and scope, where it was defined
	scope   scope
	called  bool
	running int
}

func (a *analyzer) define(decl *syntax.FuncDecl, st state, sc scope) state {
	if decl.Name == nil {
		a.unreadable("a function has no name")
		return st
	}
	// Each definition keeps a state of its own.
	i := slices.IndexFunc(a.functions, func(f *function) bool { return f.decl == decl })
	if a.spend(len(a.functions) + 64*len(st)); i < 0 {
		i = len(a.functions)
		a.functions = append(a.functions, &function{decl: decl, state: st, scope: sc.subshell()})
	}
	return st.set(functionName+decl.Name.Value, strconv.Itoa(i))
}

// callFunction follows each function that args[0] may name. It reports whether
// it surely names one, and so no program.
func (a *analyzer) callFunction(args []string, st state, sc scope) (after state, surely bool) {
	i := st.find(functionName + args[0])
	if i < 0 {
		return st, false
	}
	after, surely = st.set(ended), true
	for _, definition := range st[i].values {
		index, err := strconv.Atoi(definition.first())
		if err != nil {
			after, surely = a.merge(after, st), false
			continue
		}
		after = a.merge(after, a.enter(a.functions[index], args[1:], st, sc))
	}
	return after, surely
}

// enter follows a function's body. A call from within itself is followed once,
// with unknown arguments.
func (a *analyzer) enter(f *function, args []string, st state, sc scope) state {
	if f.running > 1 {
		return st
	}
	if f.running == 1 {
		args = []string{unknown.Words}
	}
	f.called = f.called || !sc.idle
	f.running++
	sc.source, sc.outermost = f.scope.source, f.scope.outermost
	inside := st.with(variable{name: positional, values: []value{args}, computed: a.computed})
	after := a.round(inside, sc.subshell(), func(st state, sc scope) state { return a.after(a.stmt(f.decl.Body, st, sc)) })
	f.running--
	// What local has set is lost, and planke does not tell it from the rest: both may hold.
	for _, name := range a.locals(f) {
		after = a.merge(after, after.restore(name, st).restore(keyedName+name, st))
	}
	return after.restore(positional, st)
}

// locals returns the names that a function declares.
func (a *analyzer) locals(f *function) (names []string) {
	syntax.Walk(f.decl.Body, func(node syntax.Node) bool {
		a.spend(0)
		if decl, ok := node.(*syntax.DeclClause); ok && decl.Variant.Value != "export" {
			for _, assign := range decl.Args {
				if assign.Name != nil {
					names = append(names, assign.Name.Value)
				}
			}
		}
		return true
	})
	return names
}

// A trap may run at any time after it is set, so its state takes in every later one.
type trap struct {
	script     string
	state      state
	scope      scope
	start, end int
}

func (a *analyzer) trap(script string, signals []string, st state, sc scope) {
	a.traps = append(a.traps, &trap{script, st, sc.subshell(), a.start, a.end})
	// One that lets the script go on may change a variable between any two commands.
	resumes := slices.ContainsFunc(signals, func(signal string) bool { return signal != "EXIT" && signal != "0" })
	if resumes && !strings.Contains(script, "exit") {
		first := len(a.effects)
		_, changes := a.widen(st, a.after(a.nested(script, st, sc.subshell())), 0)
		if a.effects = a.effects[:first]; changes {
			a.unknown(sc, "a trap changes variables while the script runs")
		}
	}
}

// finish follows the traps, and the functions that the script does not call:
// the shell may outlive it. What is unknown in one counts only if something
// that is not seen may call it.
func (a *analyzer) finish() {
	for len(a.traps) > 0 {
		t := a.traps[0]
		a.traps, a.start, a.end = a.traps[1:], t.start, t.end
		a.nested(t.script, t.state, t.scope)
	}
	for i := 0; i < len(a.functions); i++ {
		if f := a.functions[i]; !f.called {
			name := f.decl.Name.Value
			f.scope.idle = !a.shared && !a.calledUnseen(name)
			a.enter(f, []string{unknown.Words}, f.state.set(functionName+name, strconv.Itoa(i)), f.scope)
		}
	}
}

// calledUnseen reports whether a function is one that the shell calls by
// itself, or takes the place of a program in a shell that outlives the script.
func (a *analyzer) calledUnseen(name string) bool {
	hooks := []string{"command_not_found_handle", "command_not_found_handler", "chpwd", "precmd", "preexec", "periodic", "zshexit"}
	a.spend(64 * commandSteps)
	return slices.Contains(hooks, name) || strings.HasPrefix(name, "TRAP") || program.Parse([]string{name}).Listed || a.lookPath(name) != ""
}

// shares reports whether a command lets code that is not seen call the script's functions.
func shares(args []string) bool {
	option := func(letters string) bool {
		return slices.ContainsFunc(args[1:], func(arg string) bool {
			return unknown.Leads(arg) || arg == "allexport" || strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, letters)
		})
	}
	switch args[0] {
	case "source", ".":
		return true
	case "export", "declare", "typeset":
		return option("f")
	case "set", "shopt":
		return option("a")
	}
	return false
}
