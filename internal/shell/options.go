package shell

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// options are the shell's settings that change what a script does.
type options struct {
	dotGlob, noCaseGlob, noCaseMatch bool // on some branch
	errExit                          bool // on every branch
}

func (o options) merge(p options) options {
	return options{
		dotGlob:     o.dotGlob || p.dotGlob,
		noCaseGlob:  o.noCaseGlob || p.noCaseGlob,
		noCaseMatch: o.noCaseMatch || p.noCaseMatch,
		errExit:     o.errExit && p.errExit,
	}
}

// quietZshOptions change nothing that is followed, or are covered either way.
const quietZshOptions = "aliases allexport badpattern banghist beep clobber errreturn exec glob histexpand " +
	"interactive interactivecomments localoptions localtraps login monitor multios nomatch notify nullglob " +
	"cshnullglob numericglobsort pipefail rcs globalrcs shwordsplit unset verbose warncreateglobal xtrace"

// setOption turns an option on or off, given its name in the scope's dialect.
// Zsh has many that change how words expand, so one that is not known is unknown code.
func (a *analyzer) setOption(name string, on bool, st state, sc scope) state {
	if sc.dialect == Zsh {
		name = strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
		if rest, negated := strings.CutPrefix(name, "no"); negated && name != "nomatch" && name != "notify" {
			name, on = rest, !on
		}
	}
	switch name {
	case "dotglob", "globdots":
		st.options.dotGlob = on
	case "nocaseglob":
		st.options.noCaseGlob = on
	case "caseglob":
		st.options.noCaseGlob = !on
	case "nocasematch":
		st.options.noCaseMatch = on
	case "casematch":
		st.options.noCaseMatch = !on
	case "errexit":
		st.options.errExit = on
	default:
		turnsOffExtra := !on && strings.HasSuffix(name, "glob")
		if sc.dialect == Zsh && !turnsOffExtra && !slices.Contains(strings.Fields(quietZshOptions), name) {
			a.unknown(sc, "an option changes how zsh reads the commands after it")
		}
	}
	return st
}

// setLetters follows the letters of set -eu or set +e.
func (a *analyzer) setLetters(arg string, st state, sc scope) state {
	for _, letter := range arg[1:] {
		switch {
		case letter == 'e':
			st = a.setOption("errexit", arg[0] == '-', st, sc)
		case sc.dialect == Zsh && !strings.ContainsRune("acdfilmnosuvxCF", letter):
			st = a.setOption(unknown.Text, true, st, sc)
		}
	}
	return st
}

// set follows the builtin set: its options, and then the new $1, $2 and so on.
func (a *analyzer) set(args []string, st state, sc scope) state {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--" || arg == "-":
			return st.withArguments(args[i+1:], sc.computed)
		case !isSwitch(arg):
			return st.withArguments(args[i:], sc.computed)
		case strings.HasSuffix(arg, "o") && i+1 < len(args):
			i++
			st = a.setOption(args[i], arg[0] == '-', a.setLetters(arg, st, sc), sc)
		default:
			st = a.setLetters(arg, st, sc)
		}
	}
	return st
}

func isSwitch(arg string) bool { return strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") }

// setOptions follows shopt, setopt and unsetopt.
func (a *analyzer) setOptions(args []string, on bool, st state, sc scope) state {
	for _, arg := range args {
		if sc.dialect == Zsh || !isSwitch(arg) {
			st = a.setOption(arg, on, st, sc)
		}
	}
	return st
}

// startOptions follows the options that a new shell is started with, as in bash -O dotglob.
func (a *analyzer) startOptions(c *Command, st state, sc scope) state {
	if !c.Has(program.Shell) {
		return st
	}
	for _, w := range c.Words {
		switch long, isLong := strings.CutPrefix(w.Text, "--"); {
		case !w.Option || w.Theirs || long == "":
		case w.Valued && strings.EqualFold(w.Text[1:], "o"):
			st = a.setOption(w.Value, w.Text[0] == '-', st, sc)
		case isLong:
			st = a.setOption(long, true, st, sc)
		default:
			st = a.setLetters(w.Text, st, sc)
		}
	}
	st.options.errExit = false
	return st
}
