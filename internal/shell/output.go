package shell

// What a command prints, for the few that scripts use to make words.

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

func (a *analyzer) prints(c *Command, st state, sc scope) (p printed) {
	if p.output, p.known = a.output(c, st, sc); !sc.piped {
		return p
	}
	p.numbered = a.numbered(c, sc.input)
	if c.Program == "cat" && len(c.Args) == 2 && len(c.Uses) == 1 && !sc.remote {
		p.file = absolute(c.Dir, c.Args[1])
	}
	return p
}

func (a *analyzer) output(c *Command, st state, sc scope) (text string, known bool) {
	args := c.Args[1:]
	switch c.Program {
	case "echo":
		return echo(args)
	case "printf":
		return printf(args)
	case "true", ":":
		return "", true
	case "sort", "uniq", "head", "tail", "tac", "shuf", "sed", "tr", "xargs":
		return a.filtered(c, sc)
	case "cut", "awk":
		return column(c, sc.input)
	case "tee":
		return sc.input.text, sc.input.known
	case "cat":
		return sc.input.text, len(args) == 0 && sc.input.known
	case "grep", "egrep", "rg":
		if text, known = a.searched(c, sc); known {
			return text, true
		}
	case "ls":
		return a.listing(c, sc)
	case "git":
		return a.gitOutput(c, sc)
	case "pwd":
		return c.Dir + "\n", true
	case "whoami", "hostname":
		return unknown.File + "\n", len(args) == 0
	case "which", "command", "type":
		return a.located(c, st)
	case "basename", "dirname", "realpath", "readlink":
		return pathOutput(c)
	case "mktemp":
		return a.mktemp(c, st) + "\n", !sc.remote
	case "date":
		return date(c.Args[len(c.Args)-1])
	}
	return unknown.Number, printsNumber(c)
}

func echo(args []string) (string, bool) {
	text, end := strings.Join(args, " "), "\n"
	switch value(args).first() {
	case "-n":
		text, end = strings.Join(args[1:], " "), ""
	case "-e":
		text = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(strings.Join(args[1:], " "))
	}
	return text + end, !strings.HasPrefix(text, "-") && !strings.Contains(text, `\`)
}

// printf returns the output of a format that has no other verbs than %s and %d.
func printf(args value) (string, bool) {
	format := args.first()
	if len(args) == 0 || strings.HasPrefix(format, "-") || unknown.In(format) || args.uncounted() ||
		len(format)*len(args) > MaxSize {
		return "", false
	}
	texts := strings.Split(format, "%")
	var b strings.Builder
	for args = args[1:]; ; {
		b.WriteString(ansiC(texts[0]))
		for _, text := range texts[1:] {
			arg := args.first()
			rest, isString := strings.CutPrefix(text, "s")
			if !isString {
				var isNumber bool
				rest, isNumber = strings.CutPrefix(strings.TrimLeft(text, "0123456789"), "d")
				if padsWithBlanks := strings.IndexAny(text, "123456789") == 0; !isNumber || padsWithBlanks || !numeric(arg) {
					return "", false
				}
				arg = unknown.Number
			}
			b.WriteString(arg + ansiC(rest))
			args = args[min(1, len(args)):]
		}
		if len(args) == 0 || len(texts) == 1 {
			return b.String(), true
		}
	}
}

func mayBeOption(arg string) bool { return strings.HasPrefix(arg, "-") || unknown.Leads(arg) }

// located returns what which NAME and command -v NAME print.
func (a *analyzer) located(c *Command, st state) (string, bool) {
	args, name := c.Args[1:], c.Args[len(c.Args)-1]
	bare := c.Program == "which" && len(args) == 1 && !mayBeOption(name)
	withOption := len(args) == 2 && slices.Contains([]string{"-v", "-p", "-P"}, args[0])
	if looksUp := bare || withOption; !looksUp || strings.Contains(name, "/") || st.aliases.has(name) {
		return "", false
	}
	return cmp.Or(a.lookPath(name), "/"+unknown.Text+"/"+name) + "\n", true
}

// pathOutput returns what basename, dirname, realpath and readlink -f print.
func pathOutput(c *Command) (text string, known bool) {
	args := value(c.Args[1:])
	name, last := args.first(), c.Args[len(c.Args)-1]
	spelledOut := !slices.ContainsFunc(args, mayBeOption) && !slices.ContainsFunc(args, unknown.Arbitrary)
	oneOrTwo := len(args) == 1 || len(args) == 2
	switch {
	case c.Program == "basename" && isFoundName(name):
		text = unknown.File
	case c.Program == "basename" && spelledOut && oneOrTwo:
		if text = path.Base(name); len(args) == 2 && text != last {
			text = strings.TrimSuffix(text, last)
		}
	case c.Program == "dirname" && spelledOut && len(args) == 1 && !strings.Contains(name, ".."):
		text = path.Dir(strings.TrimSuffix(name, "/"))
	case c.Program == "realpath" && len(args) == 1, len(args) == 2 && name == "-f":
		text = absolute(c.Dir, last)
	default:
		return "", false
	}
	return text + "\n", true
}

func date(arg string) (text string, known bool) {
	if arg == "-I" || arg == "-Iseconds" {
		return unknown.Number, true // with signs between the digits
	}
	format, ok := strings.CutPrefix(arg, "+")
	text = strings.NewReplacer("%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%3N", "%N").Replace(format)
	for _, field := range "YymdHIMSsNjuwUVWGgaAbBZ" {
		text = strings.ReplaceAll(text, "%"+string(field), unknown.Number)
	}
	return text + "\n", ok && !strings.Contains(text, "%")
}

// gitOutput returns what git prints. A branch's name is as harmless as a found
// file's: one word, no option, and no way out of a folder.
func (a *analyzer) gitOutput(c *Command, sc scope) (text string, known bool) {
	args := value(c.Args[1:])
	switch strings.Join(args, " ") {
	case "rev-parse --show-toplevel":
		if sc.remote || unknown.In(c.Dir) {
			return "", false
		}
		root := a.Disk.GitRoot(c.Dir)
		return root + "\n", root != ""
	case "branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD":
		return unknown.File + "\n", true
	}
	// A commit's hash is as harmless as a number. Only HEAD counts, since rev-parse
	// prints an argument unchanged if it is no revision.
	parsesHead := args.first() == "rev-parse" && len(c.operands()) == 2 && c.givesOnly("", "--short") &&
		strings.HasPrefix(args[len(args)-1], "HEAD") && !c.Opaque
	if parsesHead || args.first() == "merge-base" {
		return unknown.Number, true
	}
	return a.gitFiles(c, sc)
}

// printsNumber reports whether a command surely prints a number and nothing else.
func printsNumber(c *Command) bool {
	hasWord := func(test func(w program.Word) bool) bool { return slices.ContainsFunc(c.Words, test) }
	switch c.Names[0] {
	case "uuidgen":
		return true
	case "jq":
		filter := value(c.operands()).first()
		counts := filter == "length" || strings.HasSuffix(filter, "| length")
		return counts && !strings.Contains(filter, "#") && !c.gives("-f")
	case "curl":
		return slices.Contains(c.Args, "%{http_code}") &&
			hasWord(func(w program.Word) bool { return w.Is("-o") && w.Value == "/dev/null" })
	}
	if !c.Has(program.Numeric) {
		return false
	}
	switch c.Names[0] {
	case "expr":
		isText := func(arg string) bool { return !numeric(strings.Trim(arg, "+-*/%")) }
		return !c.Opaque && !slices.ContainsFunc(c.Args[1:], isText)
	case "seq", "stat":
		return !hasWord(func(w program.Word) bool { return w.Option && w.Text != "-w" && w.Value != "%s" && w.Value != "%Y" })
	case "grep", "rg":
		namedFolder := func(use program.Use) bool { return use.Tree != nil && !use.Implicit }
		return len(c.Uses) <= 1 && !slices.ContainsFunc(c.Uses, namedFolder)
	}
	// Given files, most print their names too.
	return !slices.ContainsFunc(c.Uses, func(use program.Use) bool { return use.Kind == program.Reads })
}
