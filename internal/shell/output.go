package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// output returns what a command prints, for the few that scripts use to make words.
func (a *analyzer) output(c *Command, st state, sc scope) (text string, known bool) {
	args := c.Args[1:]
	last := c.Args[len(c.Args)-1]
	plain := !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || unknown.Leads(arg) })
	switch c.Program {
	case "echo":
		end := "\n"
		if len(args) > 0 && args[0] == "-n" {
			args, end = args[1:], ""
		} else if len(args) > 0 && args[0] == "-e" {
			text = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(strings.Join(args[1:], " "))
			return text + end, !strings.HasPrefix(text, "-") && !strings.Contains(text, `\`)
		}
		text = strings.Join(args, " ")
		return text + end, !strings.HasPrefix(text, "-") && !strings.Contains(text, `\`)
	case "printf":
		return printf(args)
	case "true", ":":
		return "", true
	case "sort", "uniq", "head", "tail", "tac", "shuf", "sed", "tr", "xargs":
		return a.filtered(c, sc)
	case "cut", "awk":
		return field(c, sc.input)
	case "tee":
		return sc.input.text, sc.input.known
	case "grep", "egrep", "rg":
		if text, known = a.searched(c, sc); known {
			return text, true
		}
	case "jq":
		filter := func(arg string) bool { return arg == "length" || strings.HasSuffix(arg, "| length") }
		i := slices.IndexFunc(c.Words, func(w program.Word) bool { return !w.Option })
		return unknown.Number, i >= 0 && filter(c.Words[i].Text) && !strings.Contains(c.Words[i].Text, "#") && !gives(c, "-f")
	case "curl":
		discards := func(w program.Word) bool { return w.Is("-o") && w.Value == "/dev/null" }
		return unknown.Number, slices.Contains(args, "%{http_code}") && slices.ContainsFunc(c.Words, discards)
	case "ls":
		return a.listing(c, sc)
	case "cat":
		return sc.input.text, len(args) == 0 && sc.input.known
	case "pwd":
		return c.Dir + "\n", true
	case "git":
		return a.gitOutput(c, sc)
	case "whoami", "hostname":
		return unknown.File + "\n", len(args) == 0
	case "which", "command", "type":
		looksUp := len(args) == 1 && plain && c.Program == "which" || len(args) == 2 && slices.Contains([]string{"-v", "-p", "-P"}, args[0])
		if looksUp && !strings.Contains(last, "/") {
			return cmp.Or(a.lookPath(last), "/"+unknown.Text+"/"+last) + "\n", st.find(aliasName+last) < 0
		}
	case "basename":
		if foundName(value(args).first()) {
			return unknown.File + "\n", true
		}
		if !plain || len(args) == 0 || len(args) > 2 || slices.ContainsFunc(args, unknown.Arbitrary) {
			return "", false
		}
		if text = path.Base(args[0]); len(args) == 2 && text != last {
			text = strings.TrimSuffix(text, last)
		}
		return text + "\n", true
	case "dirname":
		return path.Dir(strings.TrimSuffix(last, "/")) + "\n", plain && len(args) == 1 && !unknown.Arbitrary(last) && !strings.Contains(last, "..")
	case "realpath", "readlink":
		return absolute(c.Dir, last) + "\n", len(args) == 1 && c.Program == "realpath" || len(args) == 2 && args[0] == "-f"
	case "uuidgen":
		return unknown.Number, true
	case "mktemp":
		return a.mktemp(c, st) + "\n", !sc.remote
	case "date":
		if last == "-I" || last == "-Iseconds" {
			return unknown.Number, true // with signs between the digits
		}
		if format, ok := strings.CutPrefix(last, "+"); ok {
			text = strings.NewReplacer("%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%3N", "%N").Replace(format)
			for _, field := range "YymdHIMSsNjuwUVWGgaAbBZ" {
				text = strings.ReplaceAll(text, "%"+string(field), unknown.Number)
			}
			return text + "\n", !strings.Contains(text, "%")
		}
	}
	return unknown.Number, c.Traits&program.Numeric != 0 && counts(c)
}

// gitOutput returns what git prints. A branch's name is as harmless as a found
// file's: one word, no option, and no way out of a folder.
func (a *analyzer) gitOutput(c *Command, sc scope) (text string, known bool) {
	switch args := c.Args[1:]; strings.Join(args, " ") {
	case "rev-parse --show-toplevel":
		if sc.remote || unknown.In(c.Dir) {
			return "", false
		}
		root := git.Root(c.Dir)
		return root + "\n", root != ""
	case "branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD":
		return unknown.File + "\n", true
	default:
		// Hex digits are as harmless as digits. What is no revision, rev-parse prints as it is.
		command, last := value(args).first(), c.Args[len(c.Args)-1]
		if command == "merge-base" || command == "rev-parse" && len(operandsOf(c.Words)) == 2 && only(c, "", "--short") && strings.HasPrefix(last, "HEAD") && !c.Opaque {
			return unknown.Number, true
		}
	}
	return a.gitFiles(c, sc)
}

// counts reports whether a program that can print a number surely prints
// nothing else. Given files, most print their names too.
func counts(c *Command) bool {
	switch c.Names[0] {
	case "expr":
		return !c.Opaque && !slices.ContainsFunc(c.Args[1:], func(arg string) bool { return !numeric(strings.Trim(arg, "+-*/%")) })
	case "seq", "stat":
		return !slices.ContainsFunc(c.Words, func(w program.Word) bool { return w.Option && w.Text != "-w" && w.Value != "%s" && w.Value != "%Y" })
	case "grep", "rg":
		return len(c.Uses) < 2 && (len(c.Uses) == 0 || c.Uses[0].Tree == nil || c.Uses[0].Implicit)
	}
	return !slices.ContainsFunc(c.Uses, func(use program.Use) bool { return use.Kind == program.Reads })
}

// printf returns the output of a format that has no other verbs than %s and %d.
func printf(args []string) (string, bool) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") || unknown.In(args[0]) || value(args).uncounted() || len(args[0])*len(args) > MaxSize {
		return "", false
	}
	texts := strings.Split(args[0], "%")
	var b strings.Builder
	for args = args[1:]; ; {
		b.WriteString(ansiC(texts[0]))
		for _, text := range texts[1:] {
			arg := value(args).first()
			rest, ok := strings.CutPrefix(text, "s")
			if !ok {
				if rest, ok = strings.CutPrefix(strings.TrimLeft(text, "0123456789"), "d"); !ok || text[0] != '0' && text[0] != 'd' || !numeric(arg) {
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
