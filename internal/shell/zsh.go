package shell

// What zsh has beyond bash. Its common forms are followed. Of the rest, what can
// run code or widen a glob is unknown code, and what only changes text is unknown text.

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/glob"
	"github.com/leitplanke/planke/internal/unknown"
)

// zshFlags is the Op of a group that holds flags or qualifiers which are not followed.
const zshFlags = '#'

// zshPattern is like unquoted, but knows zsh's globs: (a|b), <1-9> and, at the end of
// a word, qualifiers such as (N).
func (x *expander) zshPattern(text string, kind pieceKind, last bool) (pieces []piece) {
	text = strings.ReplaceAll(text, "***/", "**/")
	for {
		start, end := zshGroup(text)
		if pieces = append(pieces, unquoted(text[:start], kind)...); start == end {
			return pieces
		}
		source, list := text[start:end], text[start+1:end-1]
		qualifies := last && end == len(text) && !strings.Contains(list, "|")
		switch {
		case text[start] == '<':
			pieces = append(pieces, x.group('*', list, source))
		case qualifies && onlyNarrows(list):
			pieces = append(pieces, piece{kind: bare, source: source})
		case !qualifies && !strings.ContainsAny(list, "#:(){}[]+"):
			pieces = append(pieces, x.group('@', list, source))
		default:
			pieces = append(pieces, x.group(zshFlags, list, source))
		}
		text = text[end:]
	}
}

// zshGroup returns where the first (…) or <…> of a text begins and ends, or else the text's length twice.
func zshGroup(text string) (start, end int) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '<' && depth == 0:
			if bounds, _, closed := strings.Cut(text[i+1:], ">"); closed && strings.Trim(bounds, "0123456789") == "-" {
				return i, i + len(bounds) + len("<>")
			}
		case c == '(':
			if depth++; depth == 1 {
				start = i
			}
		case c == ')' && depth > 0:
			if depth--; depth == 0 {
				return start, i + 1
			}
		}
	}
	return len(text), len(text)
}

// onlyNarrows reports whether glob qualifiers only pick and sort files by type,
// mode, size and age. A + that no digit follows names a function to run.
func onlyNarrows(qualifiers string) bool {
	for _, digit := range "0123456789" {
		qualifiers = strings.ReplaceAll(qualifiers, "+"+string(digit), "")
	}
	return strings.Trim(qualifiers, "-^,./@*=[]0123456789NFUGrwxoOnLlamcdkKMhs") == ""
}

// attachModifiers rewrites $f:h as ${f:h}. The parser takes the modifier for text.
func attachModifiers(parts []syntax.WordPart) []syntax.WordPart {
	for i := 1; i < len(parts); i++ {
		p, isParam := parts[i-1].(*syntax.ParamExp)
		lit, isLit := parts[i].(*syntax.Lit)
		if !isParam || !isLit || !p.Short {
			continue
		}
		modified, rest := *p, lit.Value
		for len(rest) > 1 && rest[0] == ':' && strings.IndexByte("htreluaAPcqQsg&", rest[1]) >= 0 {
			modified.Modifiers, rest = append(modified.Modifiers, &syntax.Lit{Value: rest[1:2]}), rest[2:]
		}
		if rest != lit.Value {
			parts = slices.Concat(parts[:i-1], []syntax.WordPart{&modified, &syntax.Lit{Value: rest}}, parts[i+1:])
		}
	}
	return parts
}

// modify applies a modifier such as the h of ${f:h}.
func modify(s, modifier string) string {
	switch {
	case modifier == "r" && isFoundName(s):
		return operate(syntax.RemSmallSuffix, s, ".*")
	case unknown.In(s):
	case modifier == "h":
		return path.Dir(strings.TrimSuffix(s, "/"))
	case modifier == "t":
		return path.Base(s)
	case modifier == "r":
		return strings.TrimSuffix(s, path.Ext(s))
	case modifier == "e":
		return strings.TrimPrefix(path.Ext(s), ".")
	case modifier == "l":
		return strings.ToLower(s)
	case modifier == "u":
		return strings.ToUpper(s)
	case modifier == "a" || modifier == "A" || modifier == "P": // the same file, by its absolute path
		return s
	}
	return unknown.Text
}

// zshParameter expands $X and ${X…} with zsh's flags and modifiers.
func (x *expander) zshParameter(p *syntax.ParamExp, kind pieceKind) (pieces []piece) {
	if p.Flags != nil && !onlyChangeText(p.Flags.Value) {
		x.unknown(x.sc, "a flag of a zsh expansion can run the commands in a variable's text")
	}
	for _, modifier := range p.Modifiers {
		if strings.ContainsAny(modifier.Value, "$`") {
			x.unknown(x.sc, evaluatedLater)
		}
	}
	for _, index := range p.Subscripts {
		x.arithmetic(index, x.st, x.sc)
	}
	if p.NestedParam != nil {
		pieces = x.pieces([]syntax.WordPart{p.NestedParam}, kind)
	}
	if p.Param == nil { // the operator's words may still run commands
		unnamed := *p
		unnamed.Param = &syntax.Lit{Value: "_"}
		x.parameter(&unnamed, kind)
	} else {
		pieces = x.parameter(p, kind)
	}
	switch {
	case p.IsSet, p.Length:
		return []piece{{text: unknown.Number}}
	case p.GlobSubst == syntax.OptOn:
		x.asPattern(pieces)
	case p.Split == syntax.OptOn:
		for i := range pieces {
			pieces[i].kind = expanded
		}
	default:
		x.mayStayWhole(pieces)
	}
	if p.Flags == nil && p.Param != nil && p.Subscripts == nil && p.RcExpand != syntax.OptOn {
		return pieces
	}
	// The result is not known, but is often much like the value, so that is judged too.
	if x.computed = true; x.pick(2) == 1 {
		return pieces
	}
	return []piece{{text: unknown.Words, kind: kind}}
}

// onlyChangeText reports whether the flags of ${(flags)x} do no more than split, join, sort or quote.
func onlyChangeText(flags string) bool {
	for flags != "" {
		flag := flags[0]
		flags = flags[1:]
		switch {
		case strings.IndexByte("sj", flag) >= 0 && flags != "": // with a text between two delimiters
			_, flags, _ = strings.Cut(flags[1:], flags[:1])
		case strings.IndexByte("@0aACcfFikLMnoOpqQtuUvwz-+", flag) < 0:
			return false
		}
	}
	return true
}

// asPattern follows ${~x}, whose value is a glob that can have qualifiers.
func (x *expander) asPattern(pieces []piece) {
	mayQualify := func(p piece) bool { return unknown.Arbitrary(p.text) || strings.Contains(p.text, "(") }
	if slices.ContainsFunc(pieces, mayQualify) {
		x.unknown(x.sc, "a variable's text is a zsh glob, which can run code")
	}
}

// mayStayWhole follows an unquoted variable in both ways. Zsh neither splits it nor
// matches it against files, unless the user's options say to do as bash does.
func (x *expander) mayStayWhole(pieces []piece) {
	separators := separatorsOf(x.variable("IFS"))
	comesApart := func(p piece) bool {
		if p.kind != expanded {
			return false
		}
		return glob.Has(p.text) || strings.ContainsAny(p.text, separators)
	}
	if !slices.ContainsFunc(pieces, comesApart) || x.pick(2) != 1 {
		return
	}
	for i, p := range pieces {
		if comesApart(p) {
			pieces[i].kind = quoted
		}
	}
}

// dropClobbers returns a script with a space in place of the ! of each >! and >>!,
// which the parser takes for the file's name.
func dropClobbers(source string, stmts []*syntax.Stmt) string {
	respelled := []byte(source)
	for _, stmt := range stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			if r, ok := node.(*syntax.Redirect); ok && strings.Contains(r.Op.String(), ">") {
				if at := int(r.OpPos.Offset()) + len(r.Op.String()); strings.HasPrefix(source[min(at, len(source)):], "!") {
					respelled[at] = ' '
				}
			}
			return true
		})
	}
	return string(respelled)
}

// zshAssigned follows what else changes when zsh assigns to one of its special variables.
func (a *analyzer) zshAssigned(name string, v value, computed bool, st state, sc scope) state {
	switch strings.TrimPrefix(name, "dis_") {
	case "path", "cdpath":
		return a.assign(strings.ToUpper(name), value{oneWord(strings.Join(v, ":"))}, computed, st, sc)
	case "argv":
		return st.withArguments(v, computed)
	case "functions", "aliases", "galiases", "saliases", "commands", "options", "nameddirs", "mapfile", "fpath", "FPATH",
		"module_path", "MODULE_PATH", "NULLCMD", "READNULLCMD":
		a.unknown(sc, "zsh's variable "+name+" changes what commands do")
	}
	return st
}

// zshBuiltin follows the builtins that only zsh has, or has in another form, and reports whether args is one.
func (a *analyzer) zshBuiltin(name string, args []string, st state, sc scope) (after state, ok bool) {
	switch name {
	case "setopt", "unsetopt":
		return a.setOptions(args, name == "setopt", st, sc), true
	case "integer", "float":
		for _, arg := range operands(args) {
			if target, _, _ := strings.Cut(arg, "="); syntax.ValidName(target) {
				v := a.lookup(st, target)
				v.integer = true
				st = st.with(v)
			}
			st = a.declareWord(arg, sc.computed, st, sc)
		}
		return st, true
	case "getln", "vared", "zparseopts", "zformat":
		return a.overwrite(st, sc, args...), true
	case "print":
		if hasLetter(args, "P") {
			a.evaluatesPrompt(args, sc)
		}
		if i := slices.Index(args, "-v"); i >= 0 && i+1 < len(args) {
			return a.overwrite(st, sc, args[i+1]), true
		}
	case "coproc": // the parser takes it for a program
		if len(args) > 0 {
			sc.input = input{piped: true}
			a.shellCommand(args, &Command{}, st, sc.subshell())
		}
		return st, true
	case "emulate":
		if other := operands(args); len(other) > 0 && !slices.Equal(other, []string{"zsh"}) {
			a.unknown(sc, "emulate changes how zsh reads commands")
		}
	case "alias", "functions":
		if hasLetter(args, "gsMc") && len(operands(args)) > 0 {
			a.unknown(sc, name+" changes what a word stands for")
		}
	case "autoload", "zmodload", "disable", "sched", "r", "zargs", "zmv", "zcp", "zln", "zpty", "zregexparse":
		a.unknown(sc, name+" has zsh run code that planke does not follow")
	}
	return st, false
}

// evaluatesPrompt notes text that is expanded as a prompt, which can run the commands in it.
func (a *analyzer) evaluatesPrompt(texts []string, sc scope) {
	if slices.ContainsFunc(texts, func(s string) bool { return strings.ContainsAny(s, "$`") }) {
		a.unknown(sc, evaluatedLater)
	}
}
