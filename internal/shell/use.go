package shell

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// uses adds the effects of what a program does with its arguments.
func (a *analyzer) uses(c *Command, st state, sc scope) result {
	r := leaves(st)
	inside := st // with the variables that the program sets for what it starts
	if len(st) > 0 && (!c.Needless || c.Names[0] == "env" && slices.ContainsFunc(c.Words, func(w program.Word) bool { return w.Names != nil && w.Option })) {
		inside = st.unexported()
	}
	for _, use := range c.Uses {
		if use.Kind == program.Taints {
			sc.taints = append(slices.Clip(sc.taints), use.Text)
		}
	}
	for i := range c.Uses {
		use := &c.Uses[i]
		dir := c.Dir
		if use.Dir != "" {
			dir = absolute(dir, use.Dir)
		}
		switch use.Kind {
		case program.Sets:
			name, _, _ := strings.Cut(use.Text, "=")
			inside = a.declareWord(use.Text, inside, sc).export(name)
		case program.Fetches:
			a.fetch(use.Text, sc)
		case program.Obscures:
			a.unknown(sc.startedBy(c, use), use.Text)
		case program.Runs, program.Interprets, program.Obeys, program.CallsAlias:
			if use.Dir != "" {
				inside = inside.set(workingDir, dir)
			}
			inner := a.launch(c, use, inside, sc.startedBy(c, use))
			if c.Needless {
				r.prints, r.output = inner.prints, inner.output
			}
			if c.Program == "eval" || c.Program == "command" || c.Program == "builtin" { // these stay in the shell
				r = inner
			}
		case program.Patches:
			a.patches(use, dir, sc)
		case program.WritesAlias:
			a.remember(use.Text, gitAlias{text: use.Args[0], inline: true})
		case program.Lists:
			r.prints, r.output = true, r.output+a.stands(use, dir)+"\n"
		default:
			if !sc.remote && (!use.Implicit || sc.input == input{}) {
				a.path(c, use, dir)
			}
		}
	}
	return r
}

func (a *analyzer) path(c *Command, use *program.Use, dir string) {
	// These work on a symlink, and not on its target.
	itself := slices.Contains([]string{"rm", "unlink", "readlink", "stat", "du"}, c.Names[0])
	switch use.Kind {
	case program.Names:
		a.file(Effect{Kind: Name, Itself: itself}, dir, use.Text)
	case program.Mentions:
		a.file(Effect{Kind: Mention}, dir, use.Text)
	case program.Reads:
		a.file(Effect{Kind: Read, Tree: use.Tree}, dir, use.Text)
	case program.Edits:
		a.file(Effect{Kind: Edit, Tree: use.Tree, Itself: itself}, dir, use.Text)
	case program.Makes:
		a.makes(dir, use.Text)
	case program.Copies, program.Moves, program.Links:
		replaces := use.Kind == program.Links && slices.ContainsFunc(c.Words, func(w program.Word) bool { return w.Is("-n") })
		_, notLink := os.Readlink(absolute(dir, use.Text))
		a.transfer(use, dir, replaces && notLink == nil)
	}
}

func (a *analyzer) fetch(url string, sc scope) {
	// curl expands braces itself.
	if before, after, found := strings.Cut(url, "{"); found && !strings.Contains(before, "?") {
		if url = before + unknown.Words; strings.Contains(after, "..") {
			url = subject.ParseURL(url).Origin() + "/" + unknown.Words
		}
	}
	if len(url) < len("file:") || !strings.EqualFold(url[:len("file:")], "file:") {
		a.add(Effect{Kind: Fetch, Text: url, Private: sc.shown != ""})
	} else if !sc.remote {
		a.add(Effect{Kind: Read, Text: subject.ParseURL(url).Decoded().Path()})
	}
}

// startedBy returns the scope of what c starts.
func (sc scope) startedBy(c *Command, use *program.Use) scope {
	sc.shown = c.Shown
	sc.runner = c.Traits&program.Runner != 0 || sc.runner && c.Needless
	sc.remote = sc.remote || c.Traits&program.Remote != 0 && !use.Door
	switch {
	case use.Door:
		sc.covered, sc.launcher, sc.runner, sc.outputs = false, nil, false, ""
		sc.input = input{piped: use.Kind == program.Interprets}
	case c.Needless:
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
		if script := sc.input.text; sc.input.known && (!sc.input.piped || !unknown.In(script)) {
			sc.input = input{}
			a.nested(script, newShell(st, nil), sc.subshell())
		}
	case use.Kind == program.Interprets && c.Program == "eval":
		return a.nested(use.Text, st, sc)
	case use.Kind == program.Interprets:
		if slices.Contains(c.Args, "dotglob") {
			st = st.set(dotGlob, "")
		}
		return a.nested(use.Text, newShell(st, use.Args), sc.subshell())
	case use.Feeds:
		a.feed(use, st, sc)
	default:
		args := use.Args
		if use.Tree != nil {
			word := a.stands(use, a.dir(st))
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
			return leaves(st)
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
	a.spend(len(a.effects) + len(a.found)*len(script))
	if sc.remote || slices.ContainsFunc(a.effects, func(e Effect) bool { return e.Kind == Edit }) {
		return false
	}
	rest, first := script, len(a.effects)
	for _, word := range slices.SortedFunc(maps.Keys(a.found), func(x, y string) int { return strings.Count(y, unknown.File) - strings.Count(x, unknown.File) }) {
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
func (a *analyzer) feed(use *program.Use, st state, sc scope) {
	words, known := []string{unknown.Words}, use.Exact && sc.input.known && !strings.ContainsAny(sc.input.text, `\'"`)
	if known {
		words = strings.Fields(strings.ReplaceAll(sc.input.text, "\x00", " "))
	}
	lines := []string{unknown.Text}
	if known {
		lines = strings.FieldsFunc(sc.input.text, func(r rune) bool { return r == '\n' || r == 0 })
	}
	sc.input = input{}
	if use.Text == "" {
		a.command(slices.Concat(use.Args, words), &Command{}, st, sc)
		for _, word := range words[min(1, len(words)):] { // with -n, any of them may come first
			a.command(append(slices.Clip(use.Args), word), &Command{}, st, sc)
		}
		return
	}
	for _, line := range lines {
		args := slices.Clone(use.Args)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], use.Text, strings.TrimSpace(line))
			a.spend(len(args[i]))
		}
		a.command(args, &Command{}, st, sc)
	}
}

func (a *analyzer) remember(name string, alias gitAlias) {
	if a.aliases == nil {
		a.aliases = map[string]gitAlias{}
	}
	a.aliases[name] = alias
}

// A gitAlias is inline if the script defines it, and then a side door.
type gitAlias struct {
	text   string
	inline bool
}

// callAlias follows a subcommand of git that may be an alias.
func (a *analyzer) callAlias(use *program.Use, st state, sc scope) {
	alias, ok := a.aliases[use.Text]
	if !ok && !sc.remote {
		a.spend(64 * MaxSteps / maxAliasLookups)
		dir := a.dir(st)
		if !path.IsAbs(dir) || !a.isFolder(dir) || a.folders[dir] {
			dir = a.Dir
		}
		alias.text = git.Alias(dir, use.Text, a.Getenv)
		a.remember(use.Text, alias)
	}
	if alias.text == "" {
		return
	}
	line, shell := strings.CutPrefix(alias.text, "!")
	if !shell {
		line = "git " + line
	}
	if alias.inline {
		sc.covered, sc.launcher = false, nil
	}
	a.nested(line+` "$@"`, st.set(positional, use.Args...), sc.subshell())
}

// maxAliasLookups is how often one script may make planke ask git for an alias.
const maxAliasLookups = 100
