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
	sc.shown, sc.parent = c.Shown, c
	stillByRunner := sc.byRunner && c.NeedsNoRule
	sc.byRunner = c.Has(program.Runner) || stillByRunner
	if c.Has(program.Remote) && !use.Door {
		sc.remote = true
	}
	if !c.Has(program.InShell | program.Free) {
		sc.dialect = DialectOf(c.Program)
	}
	switch {
	case use.Door:
		sc.covered, sc.launcher, sc.byRunner, sc.outputs = false, nil, false, ""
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
		a.callGitAlias(use, st, sc)
	case use.Kind == program.Obeys:
		a.runInput(c, st, sc)
	case use.Kind == program.Interprets && c.Has(program.InShell):
		return a.nested(use.Text, st, sc)
	case use.Kind == program.Interprets:
		return a.nested(use.Text, a.startOptions(c, st.newShell(use.Args), sc), sc.subshell())
	case use.Feeds:
		return a.feed(use, st, sc)
	case use.Tree != nil:
		return a.command(replaceAll(use.Args, program.Found(use.Text), a.eachFile(use, st.dir())), &Command{}, st, sc)
	default:
		return a.command(use.Args, &Command{}, st, sc)
	}
	return leaves(st)
}

func replaceAll(args []string, old, with string) []string {
	replaced := make([]string, len(args))
	for i, arg := range args {
		replaced[i] = strings.ReplaceAll(arg, old, with)
	}
	return replaced
}

// runInput follows a shell that reads its script from its input.
func (a *analyzer) runInput(c *Command, st state, sc scope) {
	in := sc.input
	sc.input = input{}
	if in.piped {
		a.unknown(sc, "a shell runs the text that is piped into it")
	}
	switch {
	case in.file != "" && !sc.remote: // a rule about bash deploy.sh holds for bash < deploy.sh
		sc.covered = true
		a.command([]string{c.Args[0], in.file}, &Command{}, st, sc)
	case in.piped && unknown.In(in.text): // reported as unknown above
	case in.known:
		a.nested(in.text, a.startOptions(c, st.newShell(nil), sc), sc.subshell())
	}
}

// nested follows a script that is the value of a word.
func (a *analyzer) nested(script string, st state, sc scope) result {
	if unknown.Arbitrary(script) && !a.holdsOnlyFoundNames(script, sc) {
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

// holdsOnlyFoundNames reports whether all that is unknown in a script is the names
// of found files, as in find -exec sh -c 'wc {}'. Those are on the disk, unless the
// script has changed it. It adds an effect that holds if one has special characters.
func (a *analyzer) holdsOnlyFoundNames(script string, sc scope) bool {
	a.spend(len(a.found) * len(script))
	if sc.remote || sc.uncalled || len(a.made.edits) > 0 {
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
		return r.inSubshell(st)
	}
	all := printed{known: true}
	for _, line := range lines {
		a.spend(len(use.Args) * len(line))
		next := a.command(replaceAll(use.Args, use.Text, strings.TrimSpace(line)), &Command{}, st, sc)
		if all.known = all.known && next.sure(); all.known {
			all.output += next.output
			a.spend(len(all.output))
		}
	}
	return result{st, st, all}
}
