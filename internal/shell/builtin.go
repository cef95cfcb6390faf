package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// builtin follows a command that changes the shell's own state, and reports whether that is all it does.
func (a *analyzer) builtin(name string, args []string, st state, sc scope) (result, bool) {
	if sc.dialect == Zsh {
		if after, ok := a.zshBuiltin(name, args, st, sc); ok {
			return leaves(after), true
		}
		if name == "chdir" {
			name = "cd"
		}
	}
	switch name {
	case "cd", "pushd", "popd":
		return a.cd(name, args, st, sc), true
	case "break", "continue", "return":
		if sc.exits != nil { // outside a loop or function, the script goes on
			*sc.exits = append(*sc.exits, st)
			st = st.ended()
		}
	case "exit":
		st = st.ended()
	case "read", "mapfile", "readarray", "getopts":
		st = a.read(name, args, st, sc)
	case "printf":
		if !strings.HasPrefix(value(args).first(), "-v") {
			return result{}, false
		}
		st = a.printTo(args, st, sc)
	case "test", "[":
		a.checkNameAfter("-v", args, st, sc)
		return result{st, st, printed{known: true}}, true
	case "wait":
		a.checkNameAfter("-p", args, st, sc)
	case "unset":
		st = a.unset(args, st, sc)
	case "export", "declare", "typeset", "local", "readonly": // where the parser has not seen one, as in command export
		for _, arg := range args {
			st = a.declareWord(arg, sc.computed, st, sc)
		}
	case "let":
		a.evaluates(strings.Join(args, " "), sc.computed, st, sc)
	case "set":
		st = a.set(args, st, sc)
	case "shift":
		st = a.shift(args, st)
	case "shopt":
		sc.dialect = Bash // the names are bash's in any case
		st = a.setOptions(args, !slices.Contains(args, "-u"), st, sc)
	case "alias":
		for _, arg := range args {
			if alias, text, ok := strings.Cut(arg, "="); ok {
				st.aliases = st.aliases.set(alias, text)
			}
		}
	case "trap":
		if args = operands(args); len(args) > 1 {
			a.trap(args[0], args[1:], st, sc)
		}
	case "hash", "enable", "fc":
		if hasLetter(args, "pfse") || strings.Contains(strings.Join(args, ""), "=") {
			a.unknown(sc, name+" changes what a command's name stands for")
		}
	case "source", ".":
		file := value(args).first()
		stream := strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/")
		if stream && file != "/dev/null" {
			a.unknown(sc, "the shell runs the output of another command")
		}
		return result{}, false
	default:
		return result{}, false
	}
	return leaves(st), true
}

// operands returns what follows the options of a builtin.
func operands(args []string) []string {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		last := args[0] == "--"
		if args = args[1:]; last {
			break
		}
	}
	return args
}

// hasLetter reports whether an option of a builtin holds one of the letters.
func hasLetter(args []string, letters string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, letters)
	})
}

// checkNameAfter calls checkName on the value of an option.
func (a *analyzer) checkNameAfter(option string, args []string, st state, sc scope) {
	if i := slices.Index(args, option); i >= 0 && i+1 < len(args) {
		a.checkName(args[i+1], sc.computed, st, sc)
	}
}

func (a *analyzer) unset(args []string, st state, sc scope) state {
	for _, arg := range args {
		a.checkName(arg, sc.computed, st, sc)
		if st.functions.has(arg) {
			st.functions = st.functions.with(st.functions.get(arg).or(nil))
		}
		if array, _, indexed := strings.Cut(arg, "["); indexed {
			st = st.forgetElement(array)
		} else if syntax.ValidName(arg) && args[0] != "-f" {
			if st = a.assign(arg, nil, false, st, sc); st.vars.has(arg) {
				v := st.vars.get(arg)
				v.associative, v.mayBeAssociative = false, false
				st = st.with(v)
			}
		}
	}
	return st
}

// printTo follows printf -v NAME, or -vNAME.
func (a *analyzer) printTo(args []string, st state, sc scope) state {
	name, args := args[0][len("-v"):], args[1:]
	if name == "" && len(args) > 0 {
		name, args = args[0], args[1:]
	}
	a.checkName(name, sc.computed, st, sc)
	if text, known := printf(args); known && syntax.ValidName(name) {
		return a.assign(name, value{text}, sc.computed, st, sc)
	}
	return a.overwrite(st, sc, name)
}

func (a *analyzer) shift(args []string, st state) state {
	n, v := 1, a.lookup(st, positional)
	var err error
	if len(args) > 0 {
		n, err = strconv.Atoi(args[0])
	}
	before := v.values
	v.values = nil
	for _, old := range before {
		switch {
		case err != nil || n < 0 || old[:min(n, len(old))].uncounted():
			v = v.or(value{unknown.Words})
		case n > len(old):
			v = v.or(old)
		default:
			v = v.or(old[n:])
		}
	}
	return st.with(v)
}
