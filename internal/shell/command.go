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
	a.computed, a.expands = false, false
	args := a.fields(call.Args, &st, sc)
	computed, first := a.computed, len(a.effects)
	inner := a.redirect(s.Redirs, &st, sc)
	c := &Command{Written: a.written(s, sc)}
	if a.expands && inner.shown == "" {
		inner.shown = c.Written
	}
	c.Assigns = len(call.Assigns) > 0 || len(call.Args) > 0 && len(s.Redirs) > 0 && call.Pos().After(s.Redirs[0].Pos())
	for i := 0; len(args) > 0 && i < len(call.Assigns); i++ {
		a.assignDefaults(call.Assigns[i], expanded, &st, sc)
	}
	inside := st
	for _, assign := range call.Assigns {
		if inside = a.assignment(assign, inside, sc); len(args) > 0 {
			inside = inside.export(assign.Name.Value)
		}
	}
	if len(args) == 0 {
		if s.Cmd == nil && strings.Contains(inner.outputs[len(sc.outputs):], ">") {
			// As in OpenCode, a redirection alone is a command.
			c.Invocation, c.Covered, c.Launcher = program.Parse([]string{c.Written}), sc.covered, sc.launcher
			c.Program = c.Written
			a.add(Effect{Kind: Run, Command: c})
		}
		return leaves(inside)
	}
	a.computed = computed
	own := len(a.effects)
	r := a.shellCommand(args, c, inside, inner)
	if own > first && own < len(a.effects) { // show the command before its redirections
		run := a.effects[own]
		copy(a.effects[first+1:], a.effects[first:own])
		a.effects[first] = run
	}
	if r.prints && len(call.Assigns)+len(s.Redirs) == 0 {
		if args[0] == "test" {
			r = a.decided(compares(args[1:], st), call, r.ok)
		} else if args[0] == "[" && args[len(args)-1] == "]" {
			r = a.decided(compares(args[1:len(args)-1], st), call, r.ok)
		}
	}
	for _, assign := range call.Assigns {
		r.ok, r.failed = a.unprefixed(assign.Name.Value, st, r.ok), a.unprefixed(assign.Name.Value, st, r.failed)
	}
	if args[0] == "exec" && len(args) == 1 && (inner.input != sc.input || sc.opened != nil && inner.opened != sc.opened) {
		r = leaves(r.ok.set(newInput, ""))
	}
	return r
}

// unprefixed takes back an assignment in front of a command. An unset within
// the command may have reached the variable behind it too.
func (a *analyzer) unprefixed(name string, before, after state) state {
	restored := after.restore(name, before)
	if i := after.find(name); i >= 0 && slices.ContainsFunc(after[i].values, func(v value) bool { return v == nil }) {
		return restored.with(a.lookup(restored, name).or(nil))
	}
	return restored
}

func movesOutput(r *syntax.Redirect) bool {
	return r.Op.String()[0] != '<' && (descriptor(r) != "2" || r.Op == syntax.DplOut)
}

// discardsOutput reports whether redirections are >/dev/null, with or without 2>&1.
func discardsOutput(redirects []*syntax.Redirect) bool {
	first := redirects[0]
	return operator(first) == ">" && first.Word.Lit() == "/dev/null" && (len(redirects) == 1 || len(redirects) == 2 && descriptor(redirects[1]) == "2")
}

func (a *analyzer) written(s *syntax.Stmt, sc scope) string {
	start := s.Pos()
	if s.Negated && s.Cmd != nil {
		start = s.Cmd.Pos()
	}
	return restoreMarks(sc.text(start, writtenEnd(s)))
}

// shellCommand follows a command that the shell itself looks up: as an alias,
// a function, a builtin or a program.
func (a *analyzer) shellCommand(args []string, c *Command, st state, sc scope) result {
	if len(st) == 0 {
		return a.command(args, c, st, sc)
	}
	if i := st.find(aliasName + args[0]); i >= 0 {
		for _, alias := range st[i].values {
			if alias != nil {
				a.nested(alias[0]+` "$@"`, st.set(aliasName+args[0]).set(positional, args[1:]...), sc)
			}
		}
	}
	after, surely := a.callFunction(args, st, sc)
	if !surely {
		return a.command(args, c, after, sc)
	}
	c.Invocation, c.Program, c.Shown, c.NeedsNoRule = program.Parse(args), args[0], sc.shown, true
	a.add(Effect{Kind: Run, Command: c})
	return leaves(after)
}

// commandSteps is what a command costs beyond its words.
const commandSteps = 6

// command follows a builtin or a program. The caller has filled in what only the source tells of c.
func (a *analyzer) command(args []string, c *Command, st state, sc scope) result {
	if sc.launchers++; sc.launchers > MaxLaunchers {
		a.giveUp("commands start each other deeper than the limit of %d", MaxLaunchers)
	}
	if st.find(newInput) >= 0 && sc.input == (input{}) {
		sc.input.piped = true
	}
	if unknown.In(path.Base(args[0])) || strings.Contains(args[0], unknown.Words) {
		if unknown.Arbitrary(args[0]) || st.find(ended) < 0 { // and not the digits of a test that is ruled out
			a.unknown(sc, "the command's name is known only at run time")
		}
		if unknown.In(path.Base(args[0])) {
			return a.afterUnknown(args[1:], st, sc)
		}
	}
	a.spend(64 * (commandSteps + len(args)))
	c.Invocation, c.Dir = program.Parse(args), a.dir(st)
	c.Outputs, c.Shown, c.Covered, c.Launcher = sc.outputs, sc.shown, sc.covered, sc.launcher
	if c.Program = args[0]; !sc.remote {
		c.Program = a.onPath(args[0], c.Dir)
	}
	if !sc.input.piped {
		c.Input = sc.input.text
	}
	c.Taints = taints(c, st, sc)
	genuine := !strings.Contains(c.Program, "/")
	c.NeedsNoRule = genuine && c.Traits&(program.Free|program.Transparent) != 0
	if !sc.remote {
		a.followBranch(c)
	}
	if !runnersOwn(c, sc) {
		a.add(Effect{Kind: Run, Command: c})
	}
	if genuine {
		if r, ok := a.builtin(args, st, sc); ok {
			return r
		}
	}
	succeeds := c.Program == "mkdir" && !sc.remote && a.canMake(c)
	r := a.uses(c, st, sc)
	a.worked = a.worked || c.Traits&program.Free == 0 && c.Program != "echo"
	if succeeds {
		r.failed = st.set(ended)
	}
	if c.Program == "source" || c.Program == "." {
		if r = leaves(st); len(args) < 2 || !strings.HasSuffix(args[1], "bin/activate") { // a virtualenv sets only its own
			r = leaves(st.sourced())
		}
	}
	if genuine && !r.prints && len(c.Taints) == 0 {
		r.output, r.prints = a.output(c, st, sc)
		if sc.feeds {
			r.numbered = a.numbered(c, sc.input)
		}
	}
	return r
}

// afterUnknown follows the arguments of a command whose name is unknown. That
// may be nothing at all, or a launcher, as in $SUDO rm x.
func (a *analyzer) afterUnknown(args []string, st state, sc scope) result {
	for _, arg := range args {
		if !sc.remote && !unknown.In(arg) {
			a.file(Effect{Kind: Mention}, a.dir(st), arg)
		}
	}
	if len(args) > 0 && !unknown.In(args[0]) {
		sc.covered = true
		a.command(args, &Command{}, st, sc)
	}
	return leaves(st)
}

// gives reports whether a command has the option of that name.
func gives(c *Command, name string) bool {
	return slices.ContainsFunc(c.Words, func(w program.Word) bool { return w.Option && w.Is(name) })
}

// runnersOwn reports whether c is the interpreter that a project's runner starts.
func runnersOwn(c *Command, sc scope) bool { return sc.runner && c.Traits&program.Runtime != 0 }

func taints(c *Command, st state, sc scope) []string {
	names := slices.Clip(sc.taints)
	indifferent := c.Traits&(program.Loads|program.Utility) != 0 || c.Names[0] == "git" // to PYTHONPATH=src
	for _, v := range st {
		if v.reach > program.ProjectCode || v.reach == program.ProjectCode && !indifferent {
			names = append(names, v.name)
		}
	}
	for _, use := range c.Uses {
		if use.Kind == program.Taints {
			names = append(names, use.Text)
		}
	}
	return names
}
