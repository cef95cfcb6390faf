package shell

// What the filters of a pipeline make of the numbers and the file names that pass through them.

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// filtered returns what a filter makes of its input. A number stays one, and
// what passes whole lines passes some of the files that find lists.
func filtered(c *Command, in input) (text string, known bool) {
	if !in.known || len(c.Uses) > 0 {
		return "", false
	}
	if numeric(strings.TrimSpace(in.text)) {
		return unknown.Number, (c.Program != "tr" || slices.Contains(c.Args, "-d")) && (c.Program != "xargs" || len(c.Args) == 1)
	}
	return in.text, strings.Contains(in.text, unknown.File) && passesLines(c)
}

func passesLines(c *Command) bool {
	return slices.Contains([]string{"sort", "uniq", "head", "tail"}, c.Program) && len(c.Uses) == 0 && !gives(c, "-c")
}

// only reports whether a command has no options but those of the given letters.
func only(c *Command, letters string) bool {
	return !slices.ContainsFunc(c.Words, func(w program.Word) bool {
		return w.Option && (len(w.Text) != 2 || !strings.Contains(letters, w.Text[1:]))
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

// searched returns the files that a search prints: with -l some of those in
// its folders, and else those of its input that pass.
func (a *analyzer) searched(c *Command, sc scope) (text string, known bool) {
	switch {
	case sc.remote || !sc.captured && !sc.feeds:
		return "", false
	case sc.input.known:
		return a.narrowed(c, sc.input)
	case !gives(c, "-l") || c.Opaque || gives(c, "-f") || sc.input != input{}:
		return "", false
	}
	for _, use := range c.Uses {
		// To take every file of the project for a match would ask about the rule files each time.
		abs := path.Clean(absolute(c.Dir, use.Text))
		if use.Kind != program.Reads || use.Tree == nil || unknown.In(abs) || subject.Within(a.Dir, abs) || !a.isFolder(abs) || len(a.coming(abs)) > 0 {
			return "", false
		}
		use.Tree = both(use.Tree, &program.Tree{Pick: func(_ string, isDir bool, _ func() bool) program.Choice {
			return program.Choice{Picked: !isDir, Unsure: true, Enters: true}
		}})
		// A rule about the whole folder surely holds, which the second word sees to.
		text += a.stands(&use, c.Dir) + "\n" + use.Text + "/" + unknown.Number + "\n"
	}
	return text, text != ""
}

// expression returns the patterns of grep as one, if they mean the same to package regexp.
func expression(c *Command) *regexp.Regexp {
	var patterns []string
	for _, w := range c.Words {
		if !w.Option || w.Is("-e") {
			patterns = append(patterns, cmp.Or(w.Value, w.Text))
		}
	}
	pattern := strings.Join(patterns, "\n")
	if c.Program == "grep" && !gives(c, "-E") { // in a basic expression, backslashes work the other way round
		if strings.Contains(pattern, "[") && strings.ContainsAny(pattern, "|()+?") {
			return nil
		}
		pattern = strings.NewReplacer(`\|`, "|", `\(`, "(", `\)`, ")", "|", "[|]", "(", "[(]", ")", "[)]", "+", "[+]", "?", "[?]").Replace(pattern)
	}
	if len(pattern) > maxTrimmed || strings.ContainsAny(strings.NewReplacer(`\.`, "", `\/`, "").Replace(pattern), `\{`) {
		return nil
	}
	if gives(c, "-i") {
		pattern = "(?i)" + pattern
	}
	re, _ := regexp.Compile(strings.ReplaceAll(pattern, "\n", "|"))
	return re
}

// narrowed returns the found files whose names pass grep.
func (a *analyzer) narrowed(c *Command, in input) (text string, known bool) {
	if !strings.Contains(in.text, unknown.File) || !only(c, "vEei") || len(c.Uses) > 0 && !c.Uses[0].Implicit {
		return "", false
	}
	re := expression(c)
	if re == nil {
		return "", false
	}
	inverts := gives(c, "-v")
	for _, word := range in.lines() {
		found, ok := a.found[word]
		if !ok && strings.HasSuffix(word, unknown.Number) {
			text += word + "\n"
			continue
		} else if !ok {
			return "", false
		}
		folder, _, _ := strings.Cut(word, unknown.File)
		passes := &program.Tree{Pick: func(name string, _ bool, _ func() bool) program.Choice {
			return program.Choice{Picked: re.MatchString(strings.TrimSuffix(folder+name, "/")) != inverts, Enters: true}
		}}
		narrow := a.stands(&program.Use{Text: folder, Tree: both(found.Tree, passes)}, c.Dir)
		a.found[narrow] = foundFiles{a.found[narrow].Tree, found.folder}
		text += narrow + "\n"
	}
	return text, true
}
