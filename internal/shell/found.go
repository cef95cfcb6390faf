package shell

// The files that a program lists are not looked up one by one. One word stands
// for each of them, and a command that gets the word has an effect on a tree.

import (
	"os"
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

func (s Filter) and(other Filter) Filter {
	if s == nil {
		return other
	}
	return func(abs string, content func() []byte) bool {
		return s(abs, content) && (other == nil || other(abs, content))
	}
}

// stands returns a new word that stands for each of the files. Its marks spell a serial number.
func (a *analyzer) stands(found foundFiles) string {
	if a.found == nil {
		a.found = map[string]foundFiles{}
	}
	a.spend(64 * commandSteps)
	serial := strconv.FormatInt(int64(len(a.found)), 2)
	word := found.prefix + unknown.File + strings.ReplaceAll(strings.ReplaceAll(serial, "0", unknown.Number), "1", unknown.File)
	a.found[word] = found
	return word
}

// foundName reports whether a word is just the name of a found file, after a known folder.
func foundName(word string) bool {
	folder, name := path.Split(word)
	return !unknown.In(folder) && strings.HasPrefix(name, unknown.File) && numeric(strings.ReplaceAll(name, unknown.File, ""))
}

// eachFile returns a word for the files that a program takes of the folder in a use.
func (a *analyzer) eachFile(use *program.Use, dir string) string {
	a.spend(64 * len(a.found)) // each action of one find has every test to make
	return a.stands(foundIn(use, dir))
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
	if e.Kind != Name && (all || !unknown.In(found.folder)) {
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
			found.Tree, found.filter = perhaps(found.Tree), found.filter.and(filter)
			words = append(words, a.stands(found))
		case unknown.In(line):
			vague = true
		default:
			names = append(names, line)
		}
	}
	if len(names) > 0 {
		found, complete := named(names, dir)
		found.filter, vague = filter, vague || !complete
		words = append(words, a.stands(found))
	}
	if vague || words == nil {
		words = append(words, unknown.Text)
	}
	return strings.Join(words, "\n") + "\n"
}

// named returns a tree that may take each of the paths, and whether a walk meets them all.
func named(paths []string, dir string) (found foundFiles, complete bool) {
	prefix, _ := path.Split(strings.TrimSuffix(paths[0], "/"))
	for _, name := range paths {
		for !strings.HasPrefix(name, prefix) {
			prefix, _ = path.Split(prefix[:len(prefix)-1])
		}
	}
	choices := map[string]program.Choice{"": {Enters: true}}
	complete = !slices.ContainsFunc(paths, func(name string) bool {
		_, err := os.Lstat(absolute(dir, name))
		rest := path.Clean(name[len(prefix):])
		return err != nil || rest == "." || rest[0] == '/' || strings.HasPrefix(rest, "..")
	})
	for _, name := range paths {
		name = path.Clean(name[len(prefix):])
		choices[name] = program.Choice{Picked: true, Unsure: true, Enters: choices[name].Enters}
		for at := strings.LastIndexByte(name, '/'); at > 0 && !choices[name[:at]].Enters; at = strings.LastIndexByte(name[:at], '/') {
			above := choices[name[:at]]
			above.Enters = true
			choices[name[:at]] = above
		}
	}
	tree := &program.Tree{Follows: true, Pick: func(name string, _ bool, _ func() bool) program.Choice { return choices[name] }}
	return foundFiles{Tree: tree, folder: absolute(dir, prefix+"."), prefix: prefix}, complete
}
