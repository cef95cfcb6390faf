package shell

// What the filters of a pipeline make of the numbers and the file names that pass through them.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// filtered returns what a filter makes of its input. A number stays one, and
// what passes whole lines passes some of the files that they name.
func (a *analyzer) filtered(c *Command, sc scope) (text string, known bool) {
	switch in := sc.input; {
	case !in.known || len(c.Uses) > 0:
	case numeric(strings.TrimSpace(in.text)):
		return unknown.Number, (c.Program != "tr" || slices.Contains(c.Args, "-d")) && (c.Program != "xargs" || len(c.Args) == 1)
	case c.Program == "tr":
		return translated(c.Args[1:], in.text)
	case passesLines(c) && sc.lists():
		return a.someOf(in.lines(), c.Dir, nil), true
	}
	return "", false
}

// translated returns what tr prints if it puts one character for another.
func translated(args []string, text string) (string, bool) {
	if len(args) != 2 {
		return "", false
	}
	from, to := ansiC(args[0]), ansiC(args[1])
	return strings.ReplaceAll(text, from, to), len(from) == 1 && len(to) == 1 && ascii(from+to) && (!unknown.In(text) || from == "\n")
}

func passesLines(c *Command) bool {
	return slices.Contains([]string{"sort", "uniq", "head", "tail"}, c.Program) && len(c.Uses) == 0 && !gives(c, "-c")
}

// only reports whether a command has no options but those of the given letters and names.
func only(c *Command, letters string, names ...string) bool {
	return !slices.ContainsFunc(c.Words, func(w program.Word) bool {
		return w.Option && (len(w.Text) != 2 || !strings.Contains(letters, w.Text[1:])) && !slices.Contains(names, w.Text)
	})
}

// numbered returns what follows the number that begins each line of a
// command's output, as with grep -n and wc, or "".
func (a *analyzer) numbered(c *Command, in input) string {
	switch {
	case c.Program == "wc" && only(c, "lwcm"):
		return " "
	case c.Program == "du" && only(c, "skmb"):
		return "\t"
	case (c.Program == "grep" || c.Program == "rg") && gives(c, "-n") && only(c, "nimEFPewxv") && len(c.Uses) < 2 && (len(c.Uses) == 0 || !a.isFolder(absolute(c.Dir, c.Uses[0].Text))):
		return ":"
	case in.numbered != "" && passesLines(c):
		return in.numbered
	}
	return ""
}

// field returns the one field that cut or awk prints of each line.
func field(c *Command, in input) (text string, known bool) {
	separator, list := map[string]string{"cut": "\t", "awk": " "}[c.Program], ""
	for _, w := range c.Words {
		switch {
		case w.Is("-d") && c.Program == "cut", w.Is("-F"):
			separator = w.Value
		case w.Is("-f") && c.Program == "cut":
			list = w.Value
		case !w.Option && c.Program == "awk" && list == "" && strings.Contains(w.Text, "print"):
			list = strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(w.Text, " ", ""), "{print$"), "}")
		default:
			return unknown.Number, c.Program == "cut" && len(c.Uses) == 0 && in.known && numeric(strings.TrimSpace(in.text))
		}
	}
	n, ok := decimal(list)
	line := strings.TrimSuffix(in.text, "\n")
	switch {
	case n == 1 && in.numbered != "" && (in.numbered == separator || in.numbered == "\t" && separator == " " && c.Program == "awk"), in.known && numeric(strings.TrimSpace(line)) && (ok || c.Program == "cut"):
		return unknown.Number, true
	case !ok || n < 1 || !in.known || len(separator) != 1 || unknown.In(line+separator) || strings.Contains(line, "\n"):
		return "", false
	}
	fields := strings.Split(line, separator)
	if c.Program == "awk" && separator == " " {
		fields = strings.Fields(line)
	}
	return value(fields[min(n-1, len(fields)):]).first() + "\n", n <= len(fields)
}
