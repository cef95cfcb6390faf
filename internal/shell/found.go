package shell

// The files that a program such as find lists are not looked up one by one. One
// word, a placeholder, stands for them all, and a command that gets it has an
// effect on the whole tree.

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// A foundFiles is what a program such as find lists.
type foundFiles struct {
	*program.Tree
	folder string // absolute
	prefix string // what is printed before each name in the tree
	filter Filter
}

// A Filter reports whether a program lists a file, by more than its name.
type Filter func(abs string, content func() []byte) bool

func (f Filter) and(other Filter) Filter {
	switch {
	case f == nil:
		return other
	case other == nil:
		return f
	}
	return func(abs string, content func() []byte) bool { return f(abs, content) && other(abs, content) }
}

// placeholder returns a new word that stands for the files. It is made of marks, which spell a serial number.
func (a *analyzer) placeholder(found foundFiles) string {
	if a.found == nil {
		a.found = map[string]foundFiles{}
	}
	a.spendSteps(commandSteps)
	serial := strconv.FormatInt(int64(len(a.found)), 2)
	serial = strings.ReplaceAll(strings.ReplaceAll(serial, "0", unknown.Number), "1", unknown.File)
	word := found.prefix + unknown.File + serial
	a.found[word] = found
	return word
}

// isFoundName reports whether a word is just the name of a found file, after a known folder.
func isFoundName(word string) bool {
	folder, name := path.Split(word)
	serial, marked := strings.CutPrefix(name, unknown.File)
	return !unknown.In(folder) && marked && numeric(strings.ReplaceAll(serial, unknown.File, ""))
}

// eachFile returns a placeholder for the files that a use picks in its folder.
func (a *analyzer) eachFile(use *program.Use, dir string) string {
	a.spendSteps(len(a.found)) // each action of a find repeats all of its tests
	return a.placeholder(foundIn(use, dir))
}

func foundIn(use *program.Use, dir string) foundFiles {
	found := foundFiles{Tree: use.Tree, folder: absolute(dir, use.Text)}
	if !use.Implicit {
		found.prefix = strings.TrimSuffix(use.Text, "/") + "/"
	}
	return found
}

// foundFile adds an effect on the files that a word stands for, and reports
// whether that is all that the word can name.
func (a *analyzer) foundFile(e Effect, dir, word string) (all bool) {
	if !strings.Contains(word, unknown.File) {
		return false
	}
	if lines := strings.Split(word, "\n"); len(lines) > 1 { // "$(find a b)" may be any one of its lines
		for _, line := range lines {
			a.file(e, dir, line)
		}
		return true
	}
	found, all := a.found[word]
	if folder, name := path.Split(word); !all || found.prefix == "" {
		// A bare name may be put after any folder, where it need not exist yet.
		if found = a.found[name]; found.Tree == nil {
			return false
		}
		folder = absolute(dir, folder+".")
		all, found.folder = path.Clean(folder) == path.Clean(found.folder), folder
	}
	placeKnown := all || !unknown.In(found.folder)
	if placeKnown && e.Kind != Name {
		tree := *found.Tree
		tree.Whole = e.Tree != nil
		e.Tree, e.NoFollow, e.Filter = &tree, false, found.filter
		a.oneFile(e, dir, found.folder)
	}
	return all
}

// someOf returns lines that stand for those of the given ones that a filter
// lets pass, in any order. What names no file on the disk becomes unknown.
func (a *analyzer) someOf(lines []string, dir string, filter Filter) string {
	var words, names []string
	vague := false
	for _, line := range lines {
		a.spend(len(line))
		switch found, ok := a.found[line]; {
		case ok:
			found.Tree, found.filter = unsure(found.Tree), found.filter.and(filter)
			words = append(words, a.placeholder(found))
		case unknown.In(line):
			vague = true
		default:
			names = append(names, line)
		}
	}
	if len(names) > 0 {
		found, complete := a.treeOf(names, dir)
		found.filter, vague = filter, vague || !complete
		words = append(words, a.placeholder(found))
	}
	if vague || words == nil {
		words = append(words, unknown.Text)
	}
	return strings.Join(words, "\n") + "\n"
}

// treeOf returns a tree that may pick each of the paths, and whether all of them are on the disk below its folder.
func (a *analyzer) treeOf(paths []string, dir string) (found foundFiles, complete bool) {
	prefix, _ := path.Split(strings.TrimSuffix(paths[0], "/"))
	for _, name := range paths {
		for !strings.HasPrefix(name, prefix) {
			prefix, _ = path.Split(prefix[:len(prefix)-1])
		}
	}
	choices := map[string]program.Choice{"": {Enters: true}}
	complete = !slices.ContainsFunc(paths, func(name string) bool {
		rest := path.Clean(name[len(prefix):])
		return !a.exists(absolute(dir, name)) || rest == "." || rest[0] == '/' || strings.HasPrefix(rest, "..")
	})
	for _, name := range paths {
		name = path.Clean(name[len(prefix):])
		choices[name] = program.Choice{Picked: true, Unsure: true, Enters: choices[name].Enters}
		for above := path.Dir(name); above != "." && above != "/" && !choices[above].Enters; above = path.Dir(above) {
			choice := choices[above]
			choice.Enters = true
			choices[above] = choice
		}
	}
	pick := func(name string, _ bool, _ func() bool) program.Choice { return choices[name] }
	tree := &program.Tree{Follows: true, Pick: pick}
	return foundFiles{Tree: tree, folder: absolute(dir, prefix+"."), prefix: prefix}, complete
}
