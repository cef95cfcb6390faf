package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

func (a *analyzer) cd(name string, args []string, st state, sc scope) result {
	a.facts.ChangesDir = true
	physical := slices.Contains(args, "-P")
	args = operands(args)
	from, stack := a.dir(st), a.value(st, dirStack)
	target, after := unknown.Text, st
	switch {
	case name == "popd" && len(args) == 0 && len(stack) > 0 && !unknown.In(stack[0]):
		target, after = stack[0], st.set(dirStack, stack[1:]...)
	case name == "popd" || name == "pushd" && (len(args) == 0 || strings.HasPrefix(args[0], "+")):
	case len(args) == 0:
		target = a.value(st, "HOME").first()
	case args[0] == "-":
		target = a.value(st, "OLDPWD").first()
	case st.find("CDPATH") < 0 || strings.HasPrefix(args[0], "/") || strings.HasPrefix(args[0], "."):
		target = args[0]
	}
	if name == "pushd" {
		after = st.set(dirStack, append(value{from}, stack...)...)
	}
	to := absolute(from, strings.ReplaceAll(target, unknown.Words, unknown.Text))
	if !physical && !unknown.In(to) {
		to = path.Clean(to)
	}
	if sc.remote {
		return leaves(st)
	}
	a.spend(len(to))
	a.add(Effect{Kind: Name, Text: to, WrongDir: a.wrongDir && !path.IsAbs(target)})
	r := result{ok: after.set("OLDPWD", from).set(workingDir, to), failed: st, prints: name == "cd" && target != unknown.Text && !slices.Contains(args, "-")}
	if a.isFolder(to) || path.IsAbs(to) && len(a.origins(path.Clean(to))) > 0 || a.nesting == 1 && slices.Equal(a.value(st, exitsOnError), value{"on"}) && !sc.negated {
		r.failed = st.set(ended)
	}
	return r
}
