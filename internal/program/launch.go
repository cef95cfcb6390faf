package program

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// maxGuesses is how many possible starts of a launched command are followed.
const maxGuesses = 16

// launch takes first and all that follows it as what the program runs.
func (p *parser) launch(r role, first string) {
	args := p.Args[p.next-1:]
	if args[0] != first { // python -mpytest
		args = append([]string{first}, args[1:]...)
	} else if r == roleCommand || r == roleScript {
		p.inner = args
	}
	splits := func(arg string) bool { return strings.Contains(arg, unknown.Words) }
	if !p.Has(Remote) && slices.ContainsFunc(p.Args[1:p.next-1], splits) {
		p.add(Use{Kind: Obscures, Text: "an unquoted value, known only at run time, could hold the command"})
	}
	before := len(p.Words)
	if r == roleLine {
		p.launchedLine(args)
	} else {
		p.launched(args)
	}
	p.next, p.launchedWords = len(p.Args), len(p.Words)-before
	p.start(r, args)
}

// launched adds the words of a command. They are read as those of a program
// with no entry, but for the names of subcommands.
func (p *parser) launched(args []string) {
	at, name := p.next-1, path.Base(args[0])
	if n := len(p.Words); n == 0 || !p.Words[n-1].Valued || p.Words[n-1].Value != args[0] {
		names := []string{name}
		if p.Has(packages) {
			names = append(names, unpackaged(args[:1])[0])
		}
		p.Words = append(p.Words, Word{Text: args[0], Names: names, Arg: at, Theirs: true})
	}
	e := lookup(name)
	if p.Has(Remote) && e != nil && e.add&Shell != 0 && len(args) == 3 && among("-*c", args[1]) {
		args = append(args[:2:2], lineWords(args[2:])...)
	}
	for i, arg := range args[1:] {
		word := Word{Text: arg, Arg: min(at+1+i, len(p.Args)-1), Theirs: true}
		if previous := p.Words[len(p.Words)-1]; len(arg) > 1 && arg[0] == '-' {
			word.Option, word.Local = true, true
			word.Text, word.Value, word.Valued = strings.Cut(arg, "=")
		} else {
			word.Loose = previous.Option && !previous.Valued
			if sub := e.subFor(arg); sub != nil {
				word.Names, e = sub.names, sub
			} else if !word.Loose {
				e = nil
			}
		}
		p.Words = append(p.Words, word)
	}
}

// launchedLine adds the words of a line for a shell, which are the same whether
// it is quoted or not: ssh * rm * is about ssh host 'rm x'.
func (p *parser) launchedLine(args []string) {
	words := lineWords(args)
	if len(words) == 0 {
		words = args
	} else if len(args) == 1 && len(words) > 1 && args[0] == p.Args[len(p.Args)-1] &&
		!strings.ContainsAny(args[0], lineBreaks+"<>$'\"\\#") && !unknown.In(args[0]) {
		p.line = words
	}
	p.launched(words)
}

// lineBreaks are the characters at which a shell starts another command.
const lineBreaks = ";&|()`\n"

// lineWords parts a line at its blanks and operators. What it quotes in turn is no command, and stays one word.
func lineWords(args []string) []string {
	var words []string
	var quote byte
	line, start := strings.Join(args, " ")+" ", 0
	for i, c := range []byte(line) {
		switch {
		case quote != 0 && i < len(line)-1:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == ' ' || c == '\t' || strings.IndexByte(lineBreaks, c) >= 0:
			if i > start {
				words = append(words, line[start:i])
			}
			start = i + 1
		}
	}
	return words
}

// start records the command, script file or shell line that args make up.
func (p *parser) start(r role, args []string) {
	p.launching = true
	for _, arg := range args {
		p.Opaque = p.Opaque || unknown.In(arg)
	}
	if p.Has(packages) && r != roleLine {
		args = unpackaged(args)
	}
	if r == roleCommand && p.Has(Interpreter) { // python -m pip.__main__
		module, _, _ := strings.Cut(strings.TrimSuffix(args[0], ".__main__"), "._internal")
		args = append([]string{cmp.Or(module, args[0])}, args[1:]...)
	}
	switch {
	case r == roleLine:
		p.use(roleShell, strings.Join(args, " "))
	case r == roleScript:
		p.scriptFile(args)
	case p.Has(scripts) && among("format eval", args[0]): // rules deny these, and here they can only be scripts
		for _, arg := range args[1:] {
			p.path(roleAny, arg)
		}
	case p.Has(door):
		p.inner, p.exact = nil, true
		p.add(Use{Kind: Runs, Args: args, Door: true})
	default:
		p.add(Use{Kind: Runs, Args: args})
	}
}

// unpackaged returns a command without the version after its name, as in
// jest@29 or ruff==0.5, and without the -- that parts it from its arguments. A
// package such as netlify-cli gives way to its program.
func unpackaged(args []string) []string {
	args = slices.Clone(args)
	name := strings.LastIndexByte(args[0], '/') + 1
	if i := strings.IndexAny(args[0][name:], "@=<>[~"); i > 0 {
		args[0] = args[0][:name+i]
	}
	if name := packageProgram(args[0]); name != "" && !isTool(path.Base(args[0])) {
		args[0] = name
	}
	if i := slices.Index(args, "--"); i > 0 {
		args = slices.Delete(args, i, i+1)
	}
	return args
}

// scriptFile records a file that a shell or an interpreter runs, which is
// another way to start that file.
func (p *parser) scriptFile(args []string) {
	file := args[0]
	p.Traits &^= Transparent
	switch {
	case file == "-" || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/"):
		p.inner, p.launching = nil, false
		if p.Has(Shell) && file != "-" && file != "/dev/stdin" {
			p.add(Use{Kind: Obscures, Text: "the shell runs the output of another command"})
		}
	case unknown.In(path.Base(file)):
		if p.inner = nil; p.Has(Shell) && strings.HasPrefix(file, unknown.Words) {
			p.add(Use{Kind: Obscures, Text: "what the shell runs is known only at run time"})
		}
	case strings.Trim(path.Base(file), ".") == "": // a folder with no name to go by
		p.inner = nil
		p.path(roleAny, file)
	default:
		p.path(roleAny, file)
		p.add(Use{Kind: Runs, Args: asProgram(args)})
		return
	}
	for _, arg := range args[1:] {
		p.path(roleAny, arg)
	}
}

// asProgram returns the command that starts a script file by its path.
func asProgram(args []string) []string {
	if strings.Contains(args[0], "/") {
		return args
	}
	return append([]string{"./" + args[0]}, args[1:]...)
}

// Wrapped returns the command that this one is merely a way to start: that of a
// project's runner, or the script or module of an interpreter or a shell. There
// is none if the launcher is given more, as in uv run --env-file prod.env, for
// that may be the point. Nor is there for a lone name that may be a script's.
func (inv *Invocation) Wrapped() []string {
	elsewhere := inv.Has(Remote) && !inv.Has(environment)
	if inv.inner == nil || !inv.Has(Runner|Interpreter|Shell|environment) || elsewhere {
		return nil
	}
	loneName := len(inv.inner) == 1 || inv.inner[1] == "*"
	if loneName && inv.Has(scripts) {
		return nil
	}
	for _, w := range inv.Words {
		givesMore := w.Names == nil // an operand that is no subcommand
		if w.Option {
			givesMore = !among("-- -m -y --yes", w.Text)
		}
		if givesMore && w.Arg < len(inv.Args)-len(inv.inner) {
			return nil
		}
	}
	return inv.inner
}
