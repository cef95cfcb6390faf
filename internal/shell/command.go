package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// call follows a simple command.
func (a *analyzer) call(s *syntax.Stmt, call *syntax.CallExpr, st state, sc scope) result {
	args, from := a.expandFields(call.Args, &st, sc)
	redirections := len(a.effects)
	inner, redirected := a.redirect(s.Redirs, &st, sc)
	c := &Command{Written: written(s, sc)}
	private := from.private || redirected.private
	if inner.computed = from.computed; private && inner.shown == "" {
		inner.shown = c.Written
	}
	redirectsFirst := len(call.Args) > 0 && len(s.Redirs) > 0 && call.Pos().After(s.Redirs[0].Pos())
	c.Assigns = len(call.Assigns) > 0 || redirectsFirst
	if len(args) == 0 {
		for _, assign := range call.Assigns {
			st = a.assignment(assign, st, sc)
		}
		if s.Cmd == nil && strings.Contains(inner.outputs[len(sc.outputs):], ">") {
			// As in OpenCode, a redirection alone is a command.
			c.Invocation, c.Program = program.Parse([]string{c.Written}), c.Written
			a.add(Effect{Kind: Run, Command: sc.place(c)})
		}
		return leaves(st)
	}
	r := a.withPrefixes(call.Assigns, st, sc, func(st state) result {
		defer a.moveUp(len(a.effects), redirections)
		return a.shellCommand(args, c, st, inner)
	})
	if bare := len(call.Assigns)+len(s.Redirs) == 0; bare && r.known && !from.computed {
		if outcome := testOutcome(args, st); outcome != undecided {
			r = decided(outcome, call, r.ok)
		}
	}
	reopens := sc.opened != nil && inner.opened != sc.opened
	changesInput := inner.input != sc.input || reopens
	if changesInput && slices.Equal(args, []string{"exec"}) {
		r.ok.inputChanged = true
		r = leaves(r.ok)
	}
	r.private = r.private || private
	return r
}

// moveUp moves an effect to an earlier place, so that a command is shown before its redirections.
func (a *analyzer) moveUp(from, to int) {
	if from < len(a.effects) {
		e := a.effects[from]
		copy(a.effects[to+1:], a.effects[to:from])
		a.effects[to] = e
	}
}

// withPrefixes follows a command with the assignments in front of it, which hold for it alone.
func (a *analyzer) withPrefixes(assigns []*syntax.Assign, st state, sc scope, follow func(state) result) result {
	for _, assign := range assigns {
		a.expander(&st, sc).assignDefaults(assign, expanded)
	}
	inside := st
	for _, assign := range assigns {
		inside = a.assignment(assign, inside, sc).export(assign.Name.Value)
	}
	takeBack := func(name string, after state) state {
		restored := after.restore(name, st)
		// An unset within the command may have reached the variable behind the prefix too.
		if after.vars.has(name) && slices.ContainsFunc(after.vars.get(name).values, value.unset) {
			return restored.with(a.lookup(restored, name).or(nil))
		}
		return restored
	}
	r := follow(inside)
	for _, assign := range assigns {
		r.ok, r.failed = takeBack(assign.Name.Value, r.ok), takeBack(assign.Name.Value, r.failed)
	}
	return r
}

func written(s *syntax.Stmt, sc scope) string {
	start := s.Pos()
	if s.Negated && s.Cmd != nil {
		start = s.Cmd.Pos()
	}
	return restoreMarks(sc.text(start, writtenEnd(s)))
}

// shellCommand follows a command that the shell itself looks up: as an alias,
// a function, a builtin or a program.
func (a *analyzer) shellCommand(args []string, c *Command, st state, sc scope) result {
	name := args[0]
	if st.aliases.has(name) {
		inside := st.withArguments(args[1:], false)
		inside.aliases = st.aliases.without(name)
		for _, alias := range st.aliases.get(name).values {
			if !alias.unset() {
				a.nested(alias[0]+` "$@"`, inside, sc)
			}
		}
	}
	if !st.functions.has(name) {
		return a.command(args, c, st, sc)
	}
	return a.callFunction(args, c, st, sc)
}

// command follows a builtin or a program. The caller has filled in what only the source tells of c.
func (a *analyzer) command(args []string, c *Command, st state, sc scope) result {
	if sc.launchers++; sc.launchers > MaxLaunchers {
		a.giveUp("commands start each other deeper than the limit of %d", MaxLaunchers)
	}
	if st.inputChanged && sc.input == (input{}) {
		sc.input.piped = true
	}
	nameUnknown := unknown.In(path.Base(args[0]))
	if nameUnknown || anyWords(args[0]) {
		if unknown.Arbitrary(args[0]) || st.flow == running { // digits from ruledOutBy stand for no command
			a.unknown(sc, "the command's name is known only at run time")
		}
		if nameUnknown {
			return a.afterUnknown(args[1:], st, sc)
		}
	}
	a.spendSteps(commandSteps + len(args))
	a.describe(sc.place(c), args, st, sc)
	if !sc.byRunner || !c.Has(program.Runtime) { // a runner's own interpreter needs no rule beyond the runner's
		a.add(Effect{Kind: Run, Command: c})
	}
	if c.byName() {
		if r, ok := a.builtin(args[0], args[1:], st, sc); ok {
			return r
		}
	}
	succeeds := !sc.remote && a.surelyMakes(c)
	r := a.uses(c, st, sc)
	if !c.Has(program.Free) && args[0] != "echo" {
		a.ranProgram = true
	}
	if succeeds {
		r.failed = st.ended()
	}
	if args[0] == "source" || args[0] == "." {
		return leaves(afterSource(args[1:], st))
	}
	if c.byName() && !r.known && len(c.Taints) == 0 {
		r.printed = a.prints(c, st, sc)
	}
	return r
}

// describe fills in a command.
func (a *analyzer) describe(c *Command, args []string, st state, sc scope) {
	c.Dir, c.Program = st.dir(), args[0]
	c.Outputs, c.Shown = sc.outputs, sc.shown
	if c.Invocation = parseCommand(args); !sc.remote {
		a.findProgram(c)
		c.OnDisk(func(name string) bool { return a.exists(absolute(c.Dir, name)) && !a.isBranch(c.Dir, name) })
		a.followBranch(c)
	}
	if mayBeIrreversible(c) {
		c.Traits = c.Traits&^(program.ReadsOnly|program.ChangesOnlyFiles) | program.Irreversible | program.Destructive
	}
	if !sc.input.piped {
		c.Input = sc.input.text
	}
	if sc.input != (input{}) && c.ReadsInput() {
		c.Uses = append(c.Uses, c.InputUses(a.inputText(sc.input))...)
	}
	c.Taints = taints(c, st, sc)
	c.NeedsNoRule = c.byName() && c.Has(program.Free|program.Transparent)
	noteListing(c)
}

// mayBeIrreversible reports whether an operand that is known only at run time could
// make the command irreversible, as in php artisan $X. It tries the usual names of such subcommands.
func mayBeIrreversible(c *Command) bool {
	const usualNames = "deploy publish destroy delete drop reset prune flush migrate:fresh db:drop doctrine:database:drop"
	if !c.Listed || !c.Opaque || c.Has(program.Utility|program.Free|program.Irreversible) {
		return false
	}
	i := slices.IndexFunc(c.Words, func(w program.Word) bool { return !w.Option && !w.Theirs && unknown.Leads(w.Text) })
	if i < 0 {
		return false
	}
	args := slices.Concat(c.Names[:1], c.Args[1:])
	for name := range strings.FieldsSeq(usualNames) {
		if args[c.Words[i].Arg] = name; program.Parse(args).Has(program.Irreversible) {
			return true
		}
	}
	return false
}

// inputText returns what a command reads from its input, with unknown text for what cannot be seen.
func (a *analyzer) inputText(in input) string {
	if in.known {
		return in.text
	}
	if text, known := a.content(in.file); known {
		return text
	}
	return unknown.Text
}

// byName reports whether the command is the one that its name stands for, and no look-alike such as ./git.
func (c *Command) byName() bool { return !strings.Contains(c.Program, "/") }

// gives reports whether a command has an option of one of the names.
func (c *Command) gives(names ...string) bool {
	return slices.ContainsFunc(c.Words, func(w program.Word) bool { return w.Option && slices.ContainsFunc(names, w.Is) })
}

// givesOnly reports whether a command has no options but those of the given letters and names.
func (c *Command) givesOnly(letters string, names ...string) bool {
	return !slices.ContainsFunc(c.Words, func(w program.Word) bool {
		listedLetter := len(w.Text) == 2 && strings.Contains(letters, w.Text[1:])
		return w.Option && !listedLetter && !slices.Contains(names, w.Text)
	})
}

func (c *Command) operands() (texts []string) {
	for _, w := range c.Words {
		if !w.Option {
			texts = append(texts, w.Text)
		}
	}
	return texts
}

// afterUnknown follows the arguments of a command whose name is unknown. That
// may be nothing at all, or a launcher, as in $SUDO rm x.
func (a *analyzer) afterUnknown(args []string, st state, sc scope) result {
	for _, arg := range args {
		if !sc.remote && !unknown.In(arg) {
			a.file(Effect{Kind: Mention}, st.dir(), arg)
		}
	}
	if len(args) > 0 && !unknown.In(args[0]) {
		sc.covered = true
		a.command(args, &Command{}, st, sc)
	}
	return leaves(st)
}

// afterSource returns the state after source. A virtualenv's activate sets only its own variables.
func afterSource(args value, st state) state {
	if strings.HasSuffix(args.first(), "bin/activate") {
		return st
	}
	return st.sourced()
}

func taints(c *Command, st state, sc scope) []string {
	names := slices.Clip(sc.taints)
	least := program.ProjectCode
	if c.Has(program.Loads | program.Utility) { // PYTHONPATH=src changes nothing for these
		least++
	}
	for _, v := range st.vars {
		if v.reach >= least {
			names = append(names, v.name)
		}
	}
	return append(names, ownTaints(c)...)
}

// ownTaints returns the command's options that change what it runs.
func ownTaints(c *Command) (names []string) {
	for _, use := range c.Uses {
		if use.Kind == program.Taints {
			names = append(names, use.Text)
		}
	}
	return names
}
