package shell

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// startedBy returns the scope of what c starts.
func (sc scope) startedBy(c *Command, use *program.Use) scope {
	sc.shown = c.Shown
	sc.runner = c.Traits&program.Runner != 0 || sc.runner && c.NeedsNoRule
	sc.remote = sc.remote || c.Traits&program.Remote != 0 && !use.Door
	switch {
	case use.Door:
		sc.covered, sc.launcher, sc.runner, sc.outputs = false, nil, false, ""
		sc.input = input{piped: use.Kind == program.Interprets}
	case c.NeedsNoRule:
		sc.launcher = c
	default:
		sc.covered = true
	}
	return sc
}

// launch follows what a program starts.
func (a *analyzer) launch(c *Command, use *program.Use, st state, sc scope) result {
	switch {
	case use.Kind == program.CallsAlias:
		a.callAlias(use, st, sc)
	case use.Kind == program.Obeys:
		if sc.input.piped {
			a.unknown(sc, "a shell runs the text that is piped into it")
		}
		if file := sc.input.file; file != "" && !sc.remote { // a rule about bash deploy.sh holds for bash < deploy.sh
			sc.input, sc.covered = input{}, true
			a.command([]string{c.Args[0], file}, &Command{}, st, sc)
		}
		if script := sc.input.text; sc.input.known && (!sc.input.piped || !unknown.In(script)) {
			sc.input = input{}
			a.nested(script, newShell(st, nil), sc.subshell())
		}
	case use.Kind == program.Interprets && c.Program == "eval":
		return a.nested(use.Text, st, sc)
	case use.Kind == program.Interprets:
		return a.nested(use.Text, newShell(st.globOptions(c.Args, true), use.Args), sc.subshell())
	case use.Feeds:
		return a.feed(use, st, sc)
	default:
		args := use.Args
		if use.Tree != nil {
			word := a.eachFile(use, a.dir(st))
			args = slices.Clone(args)
			for i := range args {
				args[i] = strings.ReplaceAll(args[i], program.Found(use.Text), word)
			}
		}
		return a.command(args, &Command{}, st, sc)
	}
	return leaves(st)
}

// newShell returns the state of a shell that is started with args as $0, $1
// and so on. It may or may not have the functions, and the variables that
// the script has not plainly exported.
func newShell(st state, args []string) state {
	st = slices.Clone(st)
	for i, v := range st {
		switch {
		case v.name == "IFS":
			st[i].values = []value{nil}
		case v.name != workingDir && v.name != newInput && v.name != overflow && !v.exported:
			st[i] = v.or(nil)
		}
	}
	if len(args) == 0 {
		return st.set(positional, unknown.Words)
	}
	st = st.with(variable{name: "0", values: []value{args[:1]}, computed: true})
	return st.with(variable{name: positional, values: []value{args[1:]}, computed: true})
}

// nested follows a script that is the value of a word.
func (a *analyzer) nested(script string, st state, sc scope) result {
	if unknown.Arbitrary(script) && !a.pastesNames(script, sc) {
		a.unknown(sc, "a shell runs text that is known only at run time")
		if len(strings.TrimSpace(script)) == 1 {
			return leaves(st.sourced())
		}
	}
	if unknown.In(script) {
		script = hideMarks(script)
	}
	sc.outermost = false
	return a.script(script, st, sc)
}

// pastesNames reports whether all that is unknown in a script is the names of
// found files, as in find -exec sh -c 'wc {}'. Those are on the disk, unless the
// script has changed it, and only a name that is more than a word is a danger.
func (a *analyzer) pastesNames(script string, sc scope) bool {
	a.spend(len(a.found) * len(script))
	if sc.remote || sc.idle || a.edited(func(string) bool { return true }) {
		return false
	}
	rest, first := script, len(a.effects)
	longestFirst := func(x, y string) int { return cmp.Or(len(path.Base(y))-len(path.Base(x)), strings.Compare(x, y)) }
	for _, word := range slices.SortedFunc(maps.Keys(a.found), longestFirst) {
		if found := a.found[word]; strings.Contains(rest, word) && !unknown.In(found.folder) {
			rest = strings.ReplaceAll(rest, word, "")
			a.unknown(sc, "the name of a file becomes part of a script")
			e := &a.effects[len(a.effects)-1]
			e.Tree, e.From = found.Tree, found.folder
		}
	}
	if unknown.Arbitrary(rest) {
		a.effects = a.effects[:first]
	}
	return len(a.effects) > first
}

// feed follows the command that xargs runs on the words of its input.
func (a *analyzer) feed(use *program.Use, st state, sc scope) result {
	words, lines := []string{unknown.Words}, []string{unknown.Text}
	if use.Exact && sc.input.known && !strings.ContainsAny(sc.input.text, `\'"`) {
		words = strings.Fields(strings.NewReplacer("\x00", " ", unknown.Text, unknown.Words).Replace(sc.input.text))
		lines = sc.input.lines()
	}
	sc.input = input{}
	if use.Text == "" {
		r := a.command(slices.Concat(use.Args, words), &Command{}, st, sc)
		for _, word := range words[min(1, len(words)):] { // with -n, any of them may come first
			a.command(append(slices.Clip(use.Args), word), &Command{}, st, sc)
		}
		return r.printing(st)
	}
	r := result{prints: true}
	for _, line := range lines {
		args := slices.Clone(use.Args)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], use.Text, strings.TrimSpace(line))
			a.spend(len(args[i]))
		}
		next := a.command(args, &Command{}, st, sc)
		if r.prints = r.prints && next.sure(); r.prints {
			r.output += next.output
			a.spend(len(r.output))
		}
	}
	return r.printing(st)
}
