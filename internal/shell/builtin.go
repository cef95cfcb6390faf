package shell

import (
	"path"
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
	case "printf", "wait", "test", "[":
		if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-v") || name == "wait" && arg == "-p" }); i >= 0 && (i == 0 || name != "printf") {
			target := strings.Join(append([]string{args[i][2:]}, args[i+1:min(i+2, len(args))]...), "")
			if a.names(target, st, sc); name == "printf" {
				if text, known := printf(args[min(2, len(args)):]); known && args[0] == "-v" && syntax.ValidName(target) {
					return leaves(a.assign(target, value{text}, a.computed, st, sc)), true
				}
				return leaves(a.overwrite(args[i][2:]+" "+strings.Join(args[1:min(2, len(args))], ""), st, sc)), true
			}
		}
		return result{}, false
	case "unset":
		for _, arg := range args {
			a.names(arg, st, sc)
			if st = a.merge(st, st.restore(functionName+arg, nil)); syntax.ValidName(arg) && args[0] != "-f" {
				st = a.assign(arg, nil, false, st, sc)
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
		if slices.Contains(args, "dotglob") {
			st = st.set(dotGlob, "")
		}
	case "alias":
		for _, arg := range args {
			if alias, text, ok := strings.Cut(arg, "="); ok {
				st = st.set(aliasName+alias, text)
			}
		}
	case "trap":
		if args = operands(args); len(args) > 1 {
			a.traps = append(a.traps, &trap{args[0], st, sc.subshell(), a.start, a.end})
			// One that lets the script go on may change a variable between any two commands.
			resumes := slices.ContainsFunc(args[1:], func(signal string) bool { return signal != "EXIT" && signal != "0" })
			if resumes && !strings.Contains(args[0], "exit") {
				first := len(a.effects)
				_, changes := a.widen(st, a.after(a.nested(args[0], st, sc.subshell())), 0)
				if a.effects = a.effects[:first]; changes {
					a.unknown(sc, "a trap changes variables while the script runs")
				}
			}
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

func (a *analyzer) cd(name string, args []string, st state, sc scope) result {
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
	a.add(Effect{Kind: Name, Text: to, Doubtful: a.doubtful && !path.IsAbs(target)})
	r := result{ok: after.set("OLDPWD", from).set(workingDir, to), failed: st}
	if a.isFolder(to) || a.nesting == 1 && slices.Equal(a.value(st, exitsOnError), value{"on"}) && !sc.negated {
		r.failed = st.set(ended)
	}
	return r
}

// read sets the variables that read, mapfile and getopts fill from their input.
func (a *analyzer) read(name string, args []string, st state, sc scope) state {
	var targets []string
	plain := name == "read"
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch last := arg[max(len(arg)-1, 0):]; {
		case !strings.HasPrefix(arg, "-") || len(arg) < 2:
			a.names(arg, st, sc)
			targets = append(targets, arg)
		case strings.Contains(arg, "C"):
			a.unknown(sc, name+" runs a callback")
		case strings.Contains("dinNpuOsc", last) && (name != "read" || last != "s") || name == "read" && last == "t":
			i++
			plain = plain && last != "u" && last != "n" && last != "N" && (last != "d" || i < len(args) && args[i] == "")
		case strings.Contains(arg, "a"):
			plain = false
		}
	}
	// One variable takes a whole line, and the lines of a known input are known.
	lines := strings.FieldsFunc(sc.input.text, func(r rune) bool { return r == '\n' || r == 0 })
	if plain && len(targets) == 1 && strings.Trim(a.value(st, "IFS").first(), " \t\n") == "" && sc.input.known && len(lines) > 0 && len(lines) < maxValues && !strings.Contains(sc.input.text, `\`) {
		after, blanks := st.set(ended), " \t"
		if separators := a.value(st, "IFS"); separators != nil && !strings.Contains(separators[0], " ") {
			blanks = ""
		}
		for _, line := range lines {
			after = a.merge(after, a.assign(targets[0], value{strings.Trim(line, blanks)}, true, st, sc))
		}
		if len(lines) > 1 && !unknown.In(sc.input.text) { // a later read may be at the end
			after = a.merge(after, st.set(targets[0], ""))
		}
		return after
	}
	return a.overwrite(strings.Join(targets, " ")+" OPTARG MAPFILE", st, sc)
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
		case err != nil || n < 0 || slices.ContainsFunc(old[:min(n, len(old))], func(s string) bool { return strings.Contains(s, unknown.Words) }):
			v = v.or(value{unknown.Words})
		case n > len(old):
			v = v.or(old)
		default:
			v = v.or(old[n:])
		}
	}
	return st.with(v)
}
