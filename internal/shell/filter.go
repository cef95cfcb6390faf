package shell

// What the filters of a pipeline make of the numbers and the file names that pass through them.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

func (in input) isNumber() bool { return in.known && numeric(strings.TrimSpace(in.text)) }

// filtered returns what a filter makes of its input.
func (a *analyzer) filtered(c *Command, sc scope) (text string, known bool) {
	switch in := sc.input; {
	case !in.known || len(c.Uses) > 0:
	case in.isNumber():
		return unknown.Number, keepsNumber(c)
	case c.Program == "tr":
		return translated(c.Args[1:], in.text)
	case passesLines(c) && sc.usesOutput():
		return a.someOf(in.lines(), c.Dir, nil), true
	case dropsDot(c) && sc.usesOutput():
		return a.withoutDots(in.lines())
	}
	return "", false
}

// keepsNumber reports whether a filter that is given a number prints one.
func keepsNumber(c *Command) bool {
	switch c.Program {
	case "tr":
		return slices.Contains(c.Args, "-d")
	case "xargs":
		return len(c.Args) == 1
	case "sed", "shuf", "tac":
		return passesLines(c)
	}
	return true
}

// translated returns what tr prints if it puts one character for another.
func translated(args []string, text string) (string, bool) {
	if len(args) != 2 {
		return "", false
	}
	from, to := ansiC(args[0]), ansiC(args[1])
	hidden := unknown.In(text) && from != "\n" // an unknown part may hold the character
	return strings.ReplaceAll(text, from, to), len(from) == 1 && len(to) == 1 && ascii(from+to) && !hidden
}

// passesLines reports whether a command prints some of the lines of its input, each unchanged.
func passesLines(c *Command) bool {
	switch c.Program {
	case "sort", "uniq", "head", "tail":
		return len(c.Uses) == 0 && !c.gives("-c")
	case "tac", "shuf":
		return len(c.Uses) == 0 && c.givesOnly("n")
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
	if c.Program != "sed" || len(c.Uses) > 0 || !c.givesOnly("nEre") || len(c.Args) > 4 {
		return ""
	}
	if scripts, _ := scriptsOf(c, c.operands()); len(scripts) == 1 {
		return scripts[0]
	}
	return ""
}

// dropsDot reports whether a command takes the ./ from each line that begins with it.
func dropsDot(c *Command) bool {
	script := strings.ReplaceAll(strings.ReplaceAll(sedScript(c), `\`, ""), "^", "")
	return len(script) > 1 && script == strings.ReplaceAll("s|./||", "|", script[1:2]) && !c.gives("-n")
}

// withoutDots returns lines without the ./ that each must begin with.
func (a *analyzer) withoutDots(lines []string) (text string, known bool) {
	var b strings.Builder
	for _, line := range lines {
		rest, dotted := strings.CutPrefix(line, "./")
		if !dotted {
			return "", false
		}
		if found, ok := a.found[line]; ok {
			found.prefix = found.prefix[len("./"):]
			rest = a.placeholder(found)
		}
		a.spend(len(rest))
		b.WriteString(rest + "\n")
	}
	return b.String(), true
}

// numbered returns what follows the number that begins each line of a
// command's output, as with grep -n and wc, or "".
func (a *analyzer) numbered(c *Command, in input) string {
	switch c.Program {
	case "wc":
		if c.givesOnly("lwcm") {
			return " "
		}
	case "du":
		if c.givesOnly("skmb") {
			return "\t"
		}
	case "grep", "rg":
		searchesFolder := len(c.Uses) == 1 && a.isFolder(absolute(c.Dir, c.Uses[0].Text))
		namesFiles := len(c.Uses) > 1 || searchesFolder
		if c.gives("-n") && c.givesOnly("nimEFPewxv") && !namesFiles {
			return ":"
		}
	}
	if in.numbered != "" && passesLines(c) {
		return in.numbered
	}
	return ""
}

// column returns the one field that cut or awk prints of each line.
func column(c *Command, in input) (text string, known bool) {
	isCut := c.Program == "cut"
	separator, list, simple := columnOptions(c, isCut)
	n, single := decimal(list)
	if !simple {
		return unknown.Number, isCut && len(c.Uses) == 0 && in.isNumber()
	}
	atBlanks := !isCut && separator == " "
	splitsAtTab := atBlanks && in.numbered == "\t"
	splitsAfterNumber := in.numbered == separator || splitsAtTab
	numberFirst := in.numbered != "" && splitsAfterNumber
	staysNumber := single || isCut
	line := strings.TrimSuffix(in.text, "\n")
	switch {
	case n == 1 && numberFirst, in.isNumber() && staysNumber:
		return unknown.Number, true
	case !single || n < 1 || !in.known || len(separator) != 1:
		return "", false
	case unknown.In(line+separator) || strings.Contains(line, "\n"):
		return "", false
	}
	fields := strings.Split(line, separator)
	if atBlanks {
		fields = strings.Fields(line)
	}
	return value(fields[min(n-1, len(fields)):]).first() + "\n", n <= len(fields)
}

// columnOptions reads cut -d SEPARATOR -f LIST and awk -F SEPARATOR '{print $LIST}'.
// The command is simple if it has no other words.
func columnOptions(c *Command, isCut bool) (separator, list string, simple bool) {
	if separator = " "; isCut {
		separator = "\t"
	}
	for _, w := range c.Words {
		switch {
		case isCut && w.Is("-d"), w.Is("-F"):
			separator = w.Value
		case isCut && w.Is("-f"):
			list = w.Value
		case !isCut && !w.Option && list == "" && strings.Contains(w.Text, "print"):
			list = strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(w.Text, " ", ""), "{print$"), "}")
		default:
			return "", "", false
		}
	}
	return separator, list, true
}
