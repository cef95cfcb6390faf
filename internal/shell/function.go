package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// A function is one definition. A state names it by its index in the analyzer.
type function struct {
	decl    *syntax.FuncDecl
	names   []string // zsh allows none or several
	state   state    // at its definition, as is scope
	scope   scope
	called  bool
	running int
}

func (a *analyzer) define(decl *syntax.FuncDecl, st state, sc scope) state {
	a.spend(len(a.functions) + stepSize*(len(st.vars)+len(st.functions))) // each definition keeps a state
	i := slices.IndexFunc(a.functions, func(f *function) bool { return f.decl == decl })
	if i < 0 {
		f := &function{decl: decl, state: st, scope: sc.subshell()}
		for _, name := range append(slices.Clip(decl.Names), decl.Name) {
			if name != nil {
				f.names = append(f.names, name.Value)
			}
		}
		i, a.functions = len(a.functions), append(a.functions, f)
	}
	if f := a.functions[i]; f.names == nil { // it runs at once
		args, from := a.expandFields(decl.Args, &st, sc)
		sc.computed, f.called = from.computed, true
		return a.enter(f, args, st, sc)
	}
	return a.naming(i, st)
}

// naming returns a state in which the names of the i-th function refer to it.
func (a *analyzer) naming(i int, st state) state {
	for _, name := range a.functions[i].names {
		st.functions = st.functions.set(name, strconv.Itoa(i))
	}
	return st
}

// callFunction follows each function that args[0] may name, and the program of
// that name if there may be none. A function that calls itself may never end,
// and may fork all the while, so such a call needs a rule.
func (a *analyzer) callFunction(args []string, c *Command, st state, sc scope) result {
	a.spendSteps(commandSteps + len(args))
	after, surely, recursive := st.ended(), true, false
	for _, definition := range st.functions.get(args[0]).values {
		index, err := strconv.Atoi(definition.first())
		if err != nil {
			after, surely = a.merge(after, st), false
			continue
		}
		f := a.functions[index]
		recursive = recursive || f.running > 0
		after = a.merge(after, a.enter(f, args[1:], st, sc))
	}
	if !surely {
		return a.command(args, c, after, sc)
	}
	c.Invocation, c.Program, c.Dir, c.Shown = program.Parse(args), args[0], st.dir(), sc.shown
	c.NeedsNoRule = !recursive || sc.uncalled
	a.add(Effect{Kind: Run, Command: sc.place(c)})
	return leaves(after)
}

// A local is a variable that a function declares, with the state just before.
type local struct {
	name    string
	outside state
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
	f.called = f.called || !sc.uncalled
	f.running++
	var locals []local
	sc.locals = &locals
	sc.source, sc.outermost, sc.dialect = f.scope.source, f.scope.outermost, f.scope.dialect
	after := a.round(st.withArguments(args, sc.computed), sc.subshell(), func(st state, sc scope) state {
		return a.after(a.stmt(f.decl.Body, st, sc))
	})
	f.running--
	// A local is not told apart from the variable outside, so afterwards either value may hold.
	for _, l := range locals {
		a.spend(8 * len(after.vars))
		after = a.merge(after, after.restore(l.name, l.outside))
		after = a.merge(after, after.restore(l.name, st)) // declare -i and -A change the state before it is kept
	}
	return after.restore(positional, st)
}

// A trap may run at any time after it is set, so every later state is merged into its own.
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

// finish follows the traps, and the functions that the script does not call,
// since the shell may outlive the script. What is unknown in such a function
// counts only if code that is not seen may call it.
func (a *analyzer) finish() {
	for len(a.traps) > 0 {
		t := a.traps[0]
		a.traps, a.start, a.end = a.traps[1:], t.start, t.end
		a.nested(t.script, t.state, t.scope)
	}
	for i := 0; i < len(a.functions); i++ {
		if f := a.functions[i]; !f.called {
			f.scope.uncalled = !a.sharesFunctions && !slices.ContainsFunc(f.names, a.calledUnseen)
			a.enter(f, []string{unknown.Words}, a.naming(i, f.state), f.scope)
		}
	}
}

// calledUnseen reports whether a function is one that the shell calls by
// itself, or takes the place of a program in a shell that outlives the script.
func (a *analyzer) calledUnseen(name string) bool {
	const hooks = "command_not_found_handle command_not_found_handler chpwd precmd preexec periodic zshexit " +
		"zsh_directory_name"
	a.spendSteps(commandSteps)
	isHook := slices.Contains(strings.Fields(hooks), name) || strings.HasPrefix(name, "TRAP")
	return isHook || program.Parse([]string{name}).Listed || a.lookPath(name) != ""
}

// sharesFunctions reports whether a command lets code that is not seen call the script's functions.
func sharesFunctions(args []string) bool {
	mayGive := func(letter string) bool {
		return hasLetter(args, letter) || slices.Contains(args, "allexport") || slices.ContainsFunc(args, unknown.Leads)
	}
	switch args[0] {
	case "source", ".":
		return len(args) > 1
	case "export", "declare", "typeset":
		return mayGive("f")
	case "set", "shopt":
		return mayGive("a")
	}
	return false
}
