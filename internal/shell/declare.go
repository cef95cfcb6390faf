package shell

// The builtins export, declare, typeset, local and readonly.

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// A declaration is one of these commands while it is followed. The shell
// expands all its words before it assigns any, so in export a=1 b=$a the $a is
// the old one.
type declaration struct {
	args    []string            // the command, without the assigned values
	options string              // the option letters that have been read so far
	pending []func(state) state // what is done once all words are expanded
}

func (d *declaration) has(letters string) bool { return strings.ContainsAny(d.options, letters) }

func (d *declaration) apply(st state) state {
	for _, step := range d.pending {
		st = step(st)
	}
	d.pending = nil
	return st
}

func (a *analyzer) declare(s *syntax.Stmt, decl *syntax.DeclClause, st state, sc scope) state {
	d := &declaration{args: []string{decl.Variant.Value}}
	for _, as := range decl.Args {
		if as.Name != nil {
			st = a.declareName(d, as, st, sc)
			continue
		}
		words, from := a.expandFields([]*syntax.Word{as.Value}, &st, sc)
		for _, word := range words {
			if d.args = append(d.args, word); strings.HasPrefix(word, "-") {
				d.options += word
			}
			d.pending = append(d.pending, func(st state) state { return a.declareWord(word, from.computed, st, sc) })
		}
	}
	if d.args[0] != "export" && sc.locals != nil {
		for _, name := range d.args[1:] {
			*sc.locals = append(*sc.locals, local{name, st})
		}
	}
	st = d.apply(st)
	c := &Command{Invocation: program.Parse(d.args), Program: d.args[0], Written: written(s, sc), NeedsNoRule: true}
	c.Dir = st.dir()
	noteListing(c)
	a.add(Effect{Kind: Run, Command: sc.place(c)})
	return st
}

// declareName follows one NAME or NAME=value.
func (a *analyzer) declareName(d *declaration, as *syntax.Assign, st state, sc scope) state {
	command, name := d.args[0], as.Name.Value
	later := func(step func(state) state) { d.pending = append(d.pending, step) }
	if as.Append && slices.Contains(d.args[1:], name) {
		st = d.apply(st) // it adds to the value that this command has just given
	}
	d.args = append(d.args, name)
	isNew := !st.vars.has(name) && !st.overflowed
	if d.has("iA") {
		v := a.lookup(st, name)
		v.integer, v.associative = v.integer || d.has("i"), v.associative || d.has("A")
		v.mayBeAssociative = v.mayBeAssociative || v.associative
		st = st.with(v)
	}
	switch {
	case !as.Naked:
		words := []*syntax.Word{as.Value}
		if as.Value != nil && sc.dialect == Bash {
			words = a.braces(as.Value) // braces expand here, unlike in a plain assignment
		}
		for _, word := range words {
			each := *as
			each.Value = word
			v, from := a.expandAssignment(&each, &st, sc)
			if as.Append { // each word adds to the last
				st = a.assign(name, v, from.computed, st, sc)
			} else {
				later(func(st state) state { return a.assign(name, v, from.computed, st, sc) })
			}
		}
	case as.Index != nil:
		a.arithmetic(as.Index, &st, sc)
	case d.has("A") && isNew:
		st = st.set(name, mapMark)
	case command != "export" && command != "readonly": // local x starts out unset
		later(func(st state) state { return st.with(a.lookup(st, name).or(nil)) })
	}
	if command == "readonly" || d.has("r") {
		later(func(st state) state {
			v := a.lookup(st, name)
			v.readonly = true
			return st.with(v)
		})
	}
	textAsArray := d.has("a") && as.Value != nil
	standsForOther := d.has("nlucTLRZ") || textAsArray
	switch {
	case command == "export" && !d.has("n"):
		later(func(st state) state { return st.export(name) })
	case command != "export" && standsForOther:
		a.unknown(sc, "a variable is declared to stand for other text")
	}
	return st
}

// anyVariable is the taint of a variable whose name is known only at run time.
const anyVariable = "ENV"

// declareWord follows an argument such as "A=1", which is an assignment only once expanded.
func (a *analyzer) declareWord(word string, computed bool, st state, sc scope) state {
	name, text, assigns := strings.Cut(word, "=")
	switch {
	case unknown.In(name): // it could set anything, PATH too
		return st.with(variable{name: anyVariable, values: only(""), reach: program.OtherCode})
	case assigns && syntax.ValidName(name):
		return a.assign(name, value{text}, computed, st, sc)
	case assigns && syntax.ValidName(strings.TrimSuffix(name, "+")):
		return a.assign(strings.TrimSuffix(name, "+"), value{unknown.Text}, true, st, sc)
	}
	if a.checkName(word, computed, st, sc); assigns && strings.HasPrefix(name, "BASH_FUNC_") {
		return st.with(variable{name: "BASH_FUNC", values: only(""), reach: program.OtherCode})
	}
	return st
}

// noteListing makes a builtin that prints variables a spelling of env and printenv, which needs a rule.
func noteListing(c *Command) {
	args := c.Args[1:]
	names := slices.DeleteFunc(slices.Clone(args), isSwitch)
	var lists bool
	switch c.Args[0] {
	case "set":
		lists = len(args) == 0
	case "compgen":
		lists = hasLetter(args, "ve") || slices.Contains(args, "variable") || slices.Contains(args, "export")
	case "export", "declare", "typeset", "readonly":
		prints := len(names) == 0 || hasLetter(args, "pm")
		lists = prints && !hasLetter(args, "fF") // -f and -F list functions, not variables
	}
	if !lists {
		return
	}
	c.NeedsNoRule = false
	c.Also = append(c.Also, []string{"env"}, append([]string{"printenv"}, names...))
}
