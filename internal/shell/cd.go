package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// cd follows cd, pushd and popd.
func (a *analyzer) cd(name string, args []string, st state, sc scope) result {
	if a.facts.ChangesDir = true; sc.remote {
		return leaves(st)
	}
	from, stack, after := st.dir(), st.dirStack.one(), st
	target := a.cdTarget(name, operands(args), st, sc)
	switch {
	case name == "pushd":
		after.dirStack = only(append(value{from}, stack...)...)
	case name == "popd" && len(args) == 0 && len(stack) > 0 && !unknown.In(stack[0]):
		target, after.dirStack = stack[0], only(stack[1:]...)
	}
	to := absolute(from, oneWord(target))
	if !slices.Contains(args, "-P") && !unknown.In(to) {
		to = path.Clean(to)
	}
	a.spend(len(to))
	a.add(Effect{Kind: Name, Text: to, WrongDir: a.wrongDir && !path.IsAbs(target)})
	after.dirs = only(to)
	silent := name == "cd" && target != unknown.Text && !slices.Contains(args, "-")
	r := result{after.set("OLDPWD", from), st, printed{known: silent}}
	copiedThere := path.IsAbs(to) && len(a.copiedTo(path.Clean(to))) > 0
	failureEnds := st.options.errExit && a.nesting == 1 && !sc.negated
	if a.isFolder(to) || copiedThere || failureEnds {
		r.failed = st.ended()
	}
	return r
}

// cdTarget returns the folder that the operands name, which is unknown if it comes from the stack.
func (a *analyzer) cdTarget(name string, args value, st state, sc scope) string {
	target := args.first()
	swapsTop := name == "pushd" && len(args) == 0
	fromStack := name == "popd" || strings.HasPrefix(target, "+") || swapsTop
	substitutes := sc.dialect == Zsh && len(args) == 2 // cd old new
	searched := st.vars.has("CDPATH") && !strings.HasPrefix(target, "/") && !strings.HasPrefix(target, ".")
	switch {
	case fromStack, substitutes:
		return unknown.Text
	case len(args) == 0:
		return a.value(st, "HOME").first()
	case target == "-":
		return a.value(st, "OLDPWD").first()
	case searched:
		return unknown.Text
	}
	return target
}
