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
		return unknown.Number, (c.Program != "tr" || slices.Contains(c.Args, "-d")) && (c.Program != "xargs" || len(c.Args) == 1) &&
			(c.Program != "sed" && c.Program != "shuf" && c.Program != "tac" || passesLines(c))
	case c.Program == "tr":
		return translated(c.Args[1:], in.text)
	case passesLines(c) && sc.lists():
		return a.someOf(in.lines(), c.Dir, nil), true
	case dropsDot(c) && sc.lists():
		return a.undotted(in.lines())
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
	switch c.Program {
	case "sort", "uniq", "head", "tail":
		return len(c.Uses) == 0 && !gives(c, "-c")
	case "tac", "shuf":
		return len(c.Uses) == 0 && only(c, "n")
	case "sed": // 1,5p or /test/d
		script := sedScript(c)
		if len(script) > 2 && script[0] == '/' {
			_, script, _ = strings.Cut(strings.NewReplacer(`\\`, "", `\/`, "").Replace(script[1:]), "/")
		}
		return slices.Contains([]string{"p", "d", "q"}, strings.TrimLeft(script, "0123456789,$!"))
	}
	return false
}

// sedScript returns the program of a sed that has just one, and reads its input.
func sedScript(c *Command) string {
	if c.Program != "sed" || len(c.Uses) > 0 || !only(c, "nEre") || len(c.Args) > 4 {
		return ""
	}
	if scripts, _ := scriptsOf(c, operandsOf(c.Words)); len(scripts) == 1 {
		return scripts[0]
	}
	return ""
}

// dropsDot reports whether a command takes the ./ from each line that begins with it.
func dropsDot(c *Command) bool {
	script := strings.ReplaceAll(strings.ReplaceAll(sedScript(c), `\`, ""), "^", "")
	return len(script) > 1 && script == strings.ReplaceAll("s|./||", "|", script[1:2]) && !gives(c, "-n")
}

// undotted returns lines without the ./ that each must begin with.
func (a *analyzer) undotted(lines []string) (text string, known bool) {
	var b strings.Builder
	for _, line := range lines {
		rest, dotted := strings.CutPrefix(line, "./")
		if !dotted {
			return "", false
		}
		if found, ok := a.found[line]; ok {
			found.prefix = found.prefix[len("./"):]
			rest = a.stands(found)
		}
		a.spend(len(rest))
		b.WriteString(rest + "\n")
	}
	return b.String(), true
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
