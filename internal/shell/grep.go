package shell

// What grep and rg print, where that is the names of files.

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

func listsMatches(c *Command) bool { return c.gives("-l", "--files-with-matches") }

func listsOthers(c *Command) bool {
	short := c.Program != "rg" && c.gives("-L") // to rg, -L means to follow symlinks
	return short || c.gives("--files-without-match")
}

// searched returns the files that a search prints: with -l some of those that
// it opens, and else the lines of its input that pass.
func (a *analyzer) searched(c *Command, sc scope) (text string, known bool) {
	if !sc.usesOutput() || c.gives("-f") {
		return "", false
	}
	re, _ := expressionOf(c, c.operands())
	uses, filter := c.Uses, re.filter(c)
	switch at := slices.Index(c.Args, "--files"); {
	case at > 0:
		uses, filter = program.Parse(slices.Replace(slices.Clone(c.Args), at, at+1, "-e", "")).Uses, nil
	case len(uses) == 0, uses[0].Implicit && sc.input != input{}:
		return a.narrowed(c, re, sc.input)
	case !listsMatches(c) && !listsOthers(c):
		return "", false
	}
	var files []string
	for i := range uses {
		use := &uses[i]
		switch _, found := a.found[use.Text]; {
		case use.Kind != program.Reads, !found && unknown.In(absolute(c.Dir, use.Text)):
			return "", false
		case !found && use.Tree != nil && a.isFolder(absolute(c.Dir, use.Text)):
			found := foundIn(use, c.Dir)
			found.Tree, found.filter = both(found.Tree, &program.Tree{Pick: someFiles}), filter
			text += a.listed(found)
			a.spend(len(text))
		case found && use.Tree != nil && c.Program != "rg": // grep -r goes into the folders among them
			return "", false
		default:
			files = append(files, use.Text)
		}
	}
	if files != nil {
		text += a.someOf(files, c.Dir, filter)
	}
	return text, text != ""
}

func someFiles(_ string, isDir bool, _ func() bool) program.Choice {
	return program.Choice{Picked: !isDir, Unsure: true, Enters: true}
}

// narrowed returns the lines that pass grep. A placeholder is narrowed to the files whose names pass.
func (a *analyzer) narrowed(c *Command, re expression, in input) (text string, known bool) {
	if !in.known || !c.givesOnly("vEFPeiwxz", "--") {
		return "", false
	}
	compiled, inverts := re.compile(), c.gives("-v")
	if a.spend(stepSize*len(re.source) + len(in.text)); compiled == nil {
		return a.someOf(in.lines(), c.Dir, nil), true
	}
	var b strings.Builder
	for _, line := range in.lines() {
		switch found, ok := a.found[line]; {
		case ok:
			found.Tree = both(found.Tree, &program.Tree{Pick: func(name string, _ bool, _ func() bool) program.Choice {
				matches := compiled.MatchString(strings.TrimSuffix(found.prefix+name, "/"))
				return program.Choice{Picked: matches != inverts, Enters: true}
			}})
			b.WriteString(a.placeholder(found) + "\n")
		case unknown.In(line):
			b.WriteString(unknown.Text + "\n")
		case compiled.MatchString(line) != inverts:
			b.WriteString(line + "\n")
		}
	}
	return b.String(), b.Len() > 0
}
