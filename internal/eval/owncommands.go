package eval

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// guardCommand adds to v the guard of planke's own subcommands.
func (l *list) guardCommand(s *spelled, v verdict) verdict {
	if !l.guards || s.Names[0] != "planke" {
		return v
	}
	name, sure := userOnlySubcommand(s.Invocation)
	if name == "" {
		return v
	}
	g := guard{ownGuard, "planke " + unknown.Show(name) + " *", "this command is the user's, and not for agents",
		func(pattern string) bool { return strings.Contains(pattern, "planke "+name) }}
	v = g.apply(l, v, func(i int) bool { return matcher{list: l, s: s}.matches(i, s.plain) })
	if !sure && v.byGuard() {
		return v.asAsk("the subcommand is known only at run time")
	}
	return v
}

// userOnlySubcommand returns the subcommand of planke if it changes rules, hooks or state,
// or shows what undo keeps, and else "". If it only may, sure is false.
func userOnlySubcommand(inv *program.Invocation) (name string, sure bool) {
	has := func(option string) bool {
		return slices.ContainsFunc(inv.Words, func(w program.Word) bool { return w.Option && w.Text == option })
	}
	// An option such as --help=false takes back what its name says.
	takenBack := slices.ContainsFunc(inv.Words, func(w program.Word) bool {
		return w.Option && w.Valued && w.Names == nil
	})
	operands := slices.DeleteFunc(slices.Clone(inv.Words), func(w program.Word) bool { return w.Option })
	for i, word := range operands {
		own, onlyHelps := false, has("--help") && !takenBack
		switch word.Text {
		case "trust", "init", "console", "hook", "review", "undo", "redo":
			own = true
		case "start":
			own, onlyHelps = true, onlyHelps && i == len(operands)-1 // what follows the host is the host's
		case "install", "uninstall":
			own = !has("--dry-run") || takenBack
		case "auto":
			own = i+1 < len(operands)
		case "grants":
			own = slices.ContainsFunc(operands[i+1:], changesGrants)
		case "run":
			own, onlyHelps = has("--auto"), false
		case "lint", "suggest":
			own = has("--fix") || has("--write")
			if !own && inv.Opaque {
				return word.Text, false
			}
		}
		switch {
		case own && !onlyHelps:
			return word.Text, true
		case unknown.In(word.Text):
			return word.Text, false
		case !word.Loose: // it is the subcommand, and no option's value
			return "", false
		}
	}
	return "", false
}

func changesGrants(w program.Word) bool {
	switch w.Text {
	case "add", "save", "revoke":
		return true
	}
	return w.Text != "list" && !w.Loose
}
