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
		}
		text = strings.Join(args, " ")
		return text + end, !strings.HasPrefix(text, "-") && !strings.Contains(text, `\`)
	case "printf":
		return printf(args)
	case "true", ":":
		return "", true
	case "sort", "uniq", "head", "tail", "tr", "xargs", "cut":
		return filtered(c, sc.input)
	case "curl":
		discards := func(w program.Word) bool { return w.Is("-o") && w.Value == "/dev/null" }
		return unknown.Number, slices.Contains(args, "%{http_code}") && slices.ContainsFunc(c.Words, discards)
	case "ls":
		listed := func(arg string) bool { return unknown.In(arg) || a.isFolder(absolute(c.Dir, arg)) }
		return strings.Join(args, "\n"), plain && len(args) > 0 && !slices.ContainsFunc(args, listed)
	case "cat":
		return sc.input.text, len(args) == 0 && sc.input.known
	case "pwd":
		return c.Dir, true
	case "git":
		if slices.Equal(args, []string{"rev-parse", "--show-toplevel"}) && !sc.remote && !unknown.In(c.Dir) {
			root := git.Root(c.Dir)
			return root, root != ""
		}
	case "which", "command", "type":
		looksUp := len(args) == 1 && plain && c.Program == "which" || len(args) == 2 && slices.Contains([]string{"-v", "-p", "-P"}, args[0])
		if looksUp && !strings.Contains(last, "/") {
			return cmp.Or(a.lookPath(last), "/"+unknown.Text+"/"+last), st.find(aliasName+last) < 0
		}
	case "basename":
		return path.Base(last), plain && len(args) == 1 && !unknown.In(last)
	case "dirname":
		return path.Dir(strings.TrimSuffix(last, "/")), plain && len(args) == 1 && !unknown.In(last) && !strings.Contains(last, "..")
	case "realpath", "readlink":
		return absolute(c.Dir, last), len(args) == 1 && c.Program == "realpath" || len(args) == 2 && args[0] == "-f"
	case "mktemp":
		return a.mktemp(c, st), !sc.remote
	case "date":
		if format, ok := strings.CutPrefix(last, "+"); ok {
			text = strings.NewReplacer("%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(format)
			for _, field := range "YymdHIMSsNjuw" {
				text = strings.ReplaceAll(text, "%"+string(field), unknown.Number)
			}
			return text, !strings.Contains(text, "%")
		}
	}
	return unknown.Number, c.Traits&program.Numeric != 0 && counts(c)
}

// filtered returns what a filter makes of its input. A number stays one, and
// what passes whole lines passes some of the files that find lists.
func filtered(c *Command, in input) (text string, known bool) {
	if !in.known || len(c.Uses) > 0 {
		return "", false
	}
	if numeric(strings.TrimSpace(in.text)) {
		return unknown.Number, (c.Program != "tr" || slices.Contains(c.Args, "-d")) && (c.Program != "xargs" || len(c.Args) == 1)
	}
	return in.text, strings.Contains(in.text, unknown.File) && !slices.Contains([]string{"tr", "xargs", "cut"}, c.Program)
}

// counts reports whether a program that can print a number surely prints
// nothing else. Given files, most print their names too.
func counts(c *Command) bool {
	switch c.Names[0] {
	case "expr":
		return !c.Opaque && !slices.ContainsFunc(c.Args[1:], func(arg string) bool { return !numeric(strings.Trim(arg, "+-*/%")) })
	case "seq", "stat":
		return !slices.ContainsFunc(c.Words, func(w program.Word) bool { return w.Option && w.Value != "%s" && w.Value != "%Y" })
	case "grep", "rg":
		return len(c.Uses) < 2 && (len(c.Uses) == 0 || c.Uses[0].Tree == nil || c.Uses[0].Implicit)
	}
	return !slices.ContainsFunc(c.Uses, func(use program.Use) bool { return use.Kind == program.Reads })
}

// printf returns the output of a format that has no other verb than %s.
func printf(args []string) (string, bool) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") || unknown.In(args[0]) || value(args).uncounted() || len(args[0])*len(args) > MaxSize {
		return "", false
	}
	texts := strings.Split(args[0], "%s")
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "%") }) {
		return "", false
	}
	var b strings.Builder
	for args = args[1:]; ; {
		for i, text := range texts {
			if i > 0 && len(args) > 0 {
				b.WriteString(args[0])
				args = args[1:]
			}
			b.WriteString(ansiC(text))
		}
		if len(args) == 0 || len(texts) == 1 {
			return b.String(), true
		}
	}
}
