package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/unknown"
)

// builtin follows a command that changes the shell's own state, and reports whether args is one.
func (a *analyzer) builtin(args []string, st state, sc scope) (result, bool) {
	name, args := args[0], args[1:]
	switch name {
	case "cd", "pushd", "popd":
		return a.cd(name, args, st, sc), true
	case "break", "continue", "return":
		if sc.exits == nil { // outside a loop or function, the script goes on
			break
		}
		*sc.exits = append(*sc.exits, st)
		fallthrough
	case "exit":
		st = st.set(ended)
	case "read", "mapfile", "readarray", "getopts":
		st = a.read(name, args, st, sc)
	case "printf":
		if len(args) == 0 || !strings.HasPrefix(args[0], "-v") {
			return result{}, false
		}
		st = a.printTo(args, st, sc)
	case "wait", "test", "[":
		if i := slices.IndexFunc(args, func(arg string) bool { return arg == "-v" || arg == "-p" && name == "wait" }); i >= 0 && i+1 < len(args) {
			a.names(args[i+1], st, sc)
		}
		return result{ok: st, failed: st, prints: name != "wait"}, true
	case "unset":
		for _, arg := range args {
			a.names(arg, st, sc)
			if st = a.merge(st, st.restore(functionName+arg, nil)); syntax.ValidName(arg) && args[0] != "-f" {
				st = a.assign(arg, nil, false, st, sc).restore(keyedName+arg, nil)
			} else if array, _, ok := strings.Cut(arg, "["); ok && syntax.ValidName(array) {
				st = a.disturb(array, st)
			}
		}
	case "export", "declare", "typeset", "local", "readonly": // when the parser has not seen one, as in command export
		for _, arg := range args {
			st = a.declareWord(arg, st, sc)
		}
	case "let":
		a.evaluates(strings.Join(args, " "), st, sc)
	case "set":
		st = a.setArguments(args, st)
	case "shift":
		st = a.shift(args, st)
	case "shopt":
		st = st.globOptions(args, !slices.Contains(args, "-u"))
	case "alias":
		for _, arg := range args {
			if alias, text, ok := strings.Cut(arg, "="); ok {
				st = st.set(aliasName+alias, text)
			}
		}
	case "trap":
		if args = operands(args); len(args) > 1 {
			a.trap(args[0], args[1:], st, sc)
		}
	case "hash", "enable", "fc":
		if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "pfse") }) {
			a.unknown(sc, name+" changes what a command's name stands for")
		}
	case "source", ".":
		if len(args) > 0 && (strings.HasPrefix(args[0], "/dev/") || strings.HasPrefix(args[0], "/proc/")) && args[0] != "/dev/null" {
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

// printTo follows printf -v NAME, or -vNAME.
func (a *analyzer) printTo(args []string, st state, sc scope) state {
	name, args := args[0][len("-v"):], args[1:]
	if name == "" && len(args) > 0 {
		name, args = args[0], args[1:]
	}
	a.names(name, st, sc)
	if text, known := printf(args); known && syntax.ValidName(name) {
		return a.assign(name, value{text}, a.computed, st, sc)
	}
	return a.overwrite(name, st, sc)
}

// overwrite gives each of the variables a value that is known only at run time.
func (a *analyzer) overwrite(names string, st state, sc scope) state {
	for name := range strings.FieldsSeq(names) {
		if name, _, _ = strings.Cut(name, "["); syntax.ValidName(name) {
			st = a.assign(name, value{unknown.Words}, true, st, sc)
		}
	}
	return st
}

func (a *analyzer) setArguments(args []string, st state) state {
	for i, arg := range args {
		if strings.Contains(arg, "e") && (arg[0] == '+' || arg == "errexit") {
			st = st.set(exitsOnError)
		} else if strings.Contains(arg, "e") && arg[0] == '-' {
			st = st.set(exitsOnError, "on")
		}
		option := strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") || i > 0 && strings.HasSuffix(args[i-1], "o")
		if arg == "--" || arg == "-" {
			i++
		} else if option {
			continue
		}
		return st.with(variable{name: positional, values: []value{args[i:]}, computed: a.computed})
	}
	return st
}

func (a *analyzer) shift(args []string, st state) state {
	n, v := 1, a.lookup(st, positional)
	var err error
	if len(args) > 0 {
		n, err = strconv.Atoi(args[0])
	}
	values := v.values
	v.values = nil
	for _, old := range values {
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
