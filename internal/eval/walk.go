package eval

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// MaxFiles is how many files and folders one call's searches, copies and removals may take in.
const MaxFiles = 500_000

// A visitor looks at one file or folder, given its name below the start, and
// says whether to go on. Whether the program picks it costs more to find out
// than what the rules say, so that is left to the visitor.
type visitor func(file subject.Path, name string, picked func() program.Choice) bool

// A walker goes through the folders that a program would enter.
type walker struct {
	*checker
	tree       *program.Tree
	visit      visitor
	ignore     *git.Ignore
	root       string
	entered    map[string]bool // through symlinks
	permission string
	reported   int // the number of checks before the walk
}

// maxReported is how many files of one tree get a check of their own before only a stricter one counts.
const maxReported = 3

// walk visits what is below root. If the visitor is after a permission, the
// walk leaves out what cannot matter to that, and asks if it meets the limit.
func (c *checker) walk(root subject.Path, tree *program.Tree, permission string, visit visitor) {
	w := walker{checker: c, permission: permission, tree: tree, visit: visit, root: root.Real, reported: len(c.checks)}
	w.entered = map[string]bool{root.Real: true}
	if choice := tree.Pick("", true, never); choice.Enters || choice.Picked && tree.Whole {
		if choice.Picked = choice.Picked && tree.Whole; !w.skips(root.Real) {
			w.folder(root, "", choice)
		}
	}
	if c.walked > MaxFiles && permission != "" {
		c.addPath(permission, root, verdict{
			action: rule.Ask, rule: builtInRule("*", rule.Ask), might: true,
			note: "the folder holds more files than the limit of " + strconv.Itoa(MaxFiles),
		})
	}
}

// packaged reports whether a path below root lies among other people's
// packages, or in git's own data. A .env in there is not the user's secret.
func packaged(root, abs string) bool {
	below := abs[min(len(filepath.Dir(root)), len(abs)):] + "/"
	return strings.Contains(below, "/node_modules/") || strings.Contains(below, "/site-packages/") || strings.Contains(below, "/.git/")
}

// skips reports whether a folder is packaged, and no rule could object to what is in it.
func (w *walker) skips(dir string) bool {
	could := func(catchAll bool) func(*list, int) bool {
		return func(l *list, i int) bool {
			if l.List[i].Action == rule.Allow || l.paths[i] == nil {
				return l.List[i].Action != rule.Allow && catchAll
			}
			return l.paths[i].MatchBy(unknown.MayMatch, dir+"/"+unknown.Words)
		}
	}
	return w.permission != "" && packaged(dir, dir) && !w.some(w.permission, could(true)) && !w.some(rule.ExternalDirectory, could(false))
}

// folder visits what is in a folder. If whole is picked, so is all of that.
func (w *walker) folder(dir subject.Path, prefix string, whole program.Choice) bool {
	entries, _ := os.ReadDir(dir.Real) // what planke cannot list, the program cannot either
	if w.walked += len(entries); w.walked > MaxFiles {
		return false
	}
	for _, entry := range entries {
		name := prefix + entry.Name()
		file := subject.Path{Written: subject.Join(dir.Written, entry.Name()), Exists: true, IsDir: entry.IsDir()}
		if file.Real = file.Written; dir.Real != dir.Written {
			file.Real = subject.Join(dir.Real, entry.Name())
		}
		if entry.Type()&fs.ModeSymlink != 0 && w.tree.Follows {
			if file = w.resolve(file.Written); file.IsDir && w.entered[file.Real] {
				continue
			}
			w.entered[file.Real] = true
		}
		picked := func() program.Choice {
			if whole.Picked {
				return program.Choice{Picked: true, Unsure: whole.Unsure, Enters: true}
			}
			return w.tree.Pick(name, file.IsDir, func() bool { return w.ignored(subject.Join(w.root, name), file.IsDir) })
		}
		more := w.visit(file, name, picked)
		if n := len(w.checks); more && n > w.reported+maxReported {
			w.checks = w.checks[:n-1]
		}
		if !more {
			return false
		}
		if !file.IsDir || w.skips(file.Real) {
			continue
		}
		choice := picked()
		if choice.Picked = choice.Picked && w.tree.Whole; (choice.Enters || choice.Picked) && !w.folder(file, name+"/", choice) {
			return false
		}
	}
	return true
}

// ignored reports whether ripgrep's ignore files name a path. Those of git count only in a worktree.
func (w *walker) ignored(abs string, isDir bool) bool {
	if w.ignore == nil {
		w.ignore = git.NewIgnore(w.root, ".rgignore", ".ignore")
		if root := git.Root(w.root); root != "" {
			w.ignore = git.Open(root, w.policy.getenv).Ignore(".rgignore", ".ignore")
		}
	}
	return w.ignore.Names(abs, isDir)
}
