package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// assign sets a variable. A value that is a command, such as that of
// GIT_PAGER, is followed here, for whichever program will start it.
func (a *analyzer) assign(name string, v value, computed bool, st state, sc scope) state {
	a.spend(8 * len(st))
	reach := program.Variable(name, v.first())
	if reach == program.OtherCode && (!computed || !unknown.In(v.first())) && program.Variable(name, ".") == program.ProjectCode {
		reach = program.Variable(name, a.added(v.first()))
	}
	if reach == program.Command && !unknown.In(v.first()) {
		sc.covered, sc.input = true, input{}
		a.nested(strings.TrimLeft(v.first(), "|"), st, sc)
	}
	a.shared = a.shared || name == "PROMPT_COMMAND" || strings.HasSuffix(name, "_functions")
	if name == "PS4" && strings.ContainsAny(v.first(), "$`") || name == "BASH_ALIASES" || name == "BASH_CMDS" {
		a.unknown(sc, evaluatedLater)
	}
	if st.find(integerName+name) >= 0 || name == "RANDOM" || name == "OPTIND" || name == "SECONDS" {
		a.computed = computed
		a.evaluates(strings.Join(v, " "), st, sc)
		v = value{unknown.Number}
	}
	after := st.with(variable{name: name, values: []value{v}, computed: computed, reach: reach})
	if st.find(readonlyName+name) >= 0 {
		return a.merge(st, after)
	}
	return after
}

// assignment follows NAME=value in any of its forms.
func (a *analyzer) assignment(as *syntax.Assign, st state, sc scope) state {
	name := as.Name.Value
	a.computed = false
	var v value
	if st.keyed(name) {
		v = a.assignTable(as, &st, sc)
		return a.assign(name, v, a.computed, st, sc)
	}
	if as.Array == nil {
		v = value{a.text(as.Value, &st, sc)}
	} else {
		for _, elem := range as.Array.Elems {
			if elem.Index != nil {
				a.subscript(name, elem.Index, &st, sc)
				v = append(v, unknown.Words)
			}
			if elem.Value != nil {
				v = append(v, a.fields([]*syntax.Word{elem.Value}, &st, sc)...)
			}
		}
	}
	var old value
	if as.Append || as.Index != nil || as.Array == nil && st.find(name) >= 0 {
		computed := a.computed
		old = a.value(st, name)
		a.computed = a.computed && as.Append || computed
		if (as.Array != nil || as.Index != nil) && slices.Equal(old, value{unknown.Text}) {
			old = value{unknown.Words} // it may have any number of elements
		}
	}
	switch {
	case as.Index != nil:
		if i, ok := a.subscript(name, as.Index, &st, sc); ok && !as.Append && i >= 0 && i < len(old) && !unknown.In(strings.Join(old[:i], "")) {
			v = slices.Concat(old[:i], v, old[min(i+1, len(old)):])
			if strings.Contains(old[i], unknown.Words) {
				v = append(v, unknown.Words)
			}
		} else {
			v = slices.Concat(value{unknown.Words}, old, v)
		}
	case as.Append && as.Array != nil:
		v = slices.Concat(old, v)
	case as.Append:
		v[0] = old.first() + v[0]
		a.spend(len(v[0]))
		fallthrough
	case len(old) > 1:
		v = append(v, old[min(1, len(old)):]...)
	}
	a.spend(64 * len(v))
	return a.assign(name, v, a.computed, st, sc)
}

// added returns the folders that a search path adds to the inherited one, from
// the start folder: PYTHONPATH=$PWD/src:$PYTHONPATH adds no more than PYTHONPATH=src.
func (a *analyzer) added(list string) string {
	folders := strings.Split(list, ":")
	for i, folder := range folders {
		if rest, inside := strings.CutPrefix(folder+"/", a.Dir+"/"); inside {
			folders[i] = "./" + rest
		} else if folder == unknown.Text {
			folders[i] = ""
		}
	}
	return strings.Join(folders, ":")
}

// assignDefaults follows the ${y:=v} of y=${y:=v} in front of a command, which outlasts that command.
func (a *analyzer) assignDefaults(within syntax.Node, kind pieceKind, st *state, sc scope) {
	syntax.Walk(within, func(node syntax.Node) bool {
		if _, ok := node.(*syntax.DblQuoted); ok && kind != quoted {
			a.assignDefaults(node, quoted, st, sc)
			return false
		}
		if p, ok := node.(*syntax.ParamExp); ok && p.Exp != nil && defaults(p.Exp.Op) {
			a.parameter(p, kind, st, sc)
			return false
		}
		_, nested := node.(*syntax.CmdSubst)
		return !nested
	})
}

// declare follows export, declare, local and readonly.
func (a *analyzer) declare(s *syntax.Stmt, decl *syntax.DeclClause, st state, sc scope) state {
	args, options := []string{decl.Variant.Value}, ""
	for _, as := range decl.Args {
		if as.Name == nil {
			a.computed = false
			for _, word := range a.fields([]*syntax.Word{as.Value}, &st, sc) {
				args = append(args, word)
				if strings.HasPrefix(word, "-") && decl.Variant.Value != "export" {
					options += word
				}
				st = a.declareWord(word, st, sc)
			}
			continue
		}
		args = append(args, as.Name.Value)
		if st = a.declareName(decl.Variant.Value, options, as, st, sc); args[0] == "export" && args[1] != "-n" {
			st = st.export(as.Name.Value)
		}
	}
	c := &Command{Invocation: program.Parse(args), Program: args[0], Written: a.written(s, sc), NeedsNoRule: true}
	a.add(Effect{Kind: Run, Command: c})
	return st
}

// declareName follows one NAME or NAME=value, given the options before it.
func (a *analyzer) declareName(command, options string, as *syntax.Assign, st state, sc scope) state {
	name := as.Name.Value
	if strings.Contains(options, "i") {
		st = st.set(integerName+name, "")
	}
	if strings.Contains(options, "A") {
		st = st.set(keyedName+name, "")
	}
	switch {
	case as.Value != nil:
		for _, word := range a.braces(as.Value) { // which count here, unlike in a plain assignment
			each := *as
			each.Value = word
			st = a.assignment(&each, st, sc)
		}
	case !as.Naked:
		st = a.assignment(as, st, sc)
	case as.Index != nil:
		a.arithmetic(as.Index, &st, sc)
	case strings.Contains(options, "A") && st.find(name) < 0 && st.find(overflow) < 0:
		st = st.set(name, tableMark)
	case command != "export" && command != "readonly": // local x starts out unset
		st = st.with(a.lookup(st, name).or(nil))
	}
	if command == "readonly" || strings.Contains(options, "r") {
		st = st.set(readonlyName+name, "")
	}
	if strings.ContainsAny(options, "nluc") || strings.Contains(options, "a") && as.Value != nil {
		a.unknown(sc, "a variable is declared to stand for other text")
	}
	return st
}

// declareWord follows an argument such as "A=1", which is an assignment only once expanded.
func (a *analyzer) declareWord(word string, st state, sc scope) state {
	name, text, assigns := strings.Cut(word, "=")
	switch {
	case unknown.In(name):
		// It could set anything, PATH too.
		return st.with(variable{name: anyVariable, values: []value{{""}}, reach: program.OtherCode})
	case assigns && syntax.ValidName(name):
		return a.assign(name, value{text}, a.computed, st, sc)
	case assigns && syntax.ValidName(strings.TrimSuffix(name, "+")):
		return a.assign(strings.TrimSuffix(name, "+"), value{unknown.Text}, true, st, sc)
	}
	if a.names(word, st, sc); assigns && strings.HasPrefix(name, "BASH_FUNC_") {
		return st.with(variable{name: "BASH_FUNC", values: []value{{""}}, reach: program.OtherCode})
	}
	return st
}

// anyVariable is the taint of a variable whose name is known only at run time.
const anyVariable = "ENV"
