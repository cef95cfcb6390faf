package eval

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// MaxFiles is how many files and folders one call's searches, copies and removals may take in.
const MaxFiles = 500_000

// A treeFile is a file or folder that a walk has come to.
type treeFile struct {
	subject.Path
	root string // where the walk began, resolved
	name string // the path from there

	walker *walker
	above  program.Choice // for the folder that holds it; if that is picked, so is the file
}

// choice says what the program does with the file. That costs more to find out
// than what the rules say, so visitors ask last.
func (f treeFile) choice() program.Choice {
	if f.above.Picked {
		return program.Choice{Picked: true, Unsure: f.above.Unsure, Enters: true}
	}
	return f.walker.tree.Pick(f.name, f.IsDir, func() bool { return f.walker.ignored(f.name, f.IsDir) })
}

// inPackage reports whether the file is part of somebody else's package, or of
// git's own data. A .env in there is not the user's secret.
func (f treeFile) inPackage() bool {
	names := strings.Split(f.Real[min(len(filepath.Dir(f.root)), len(f.Real)):], "/")
	// A package is a folder in a folder of dependencies, and a file right beside the packages is none.
	above := len(names) - 2
	if f.IsDir {
		above++
	}
	return slices.Contains(names, ".git") || slices.ContainsFunc(names[:max(0, above)], place.Dependencies)
}

// A walker goes through the folders that a program would enter.
type walker struct {
	*checker
	tree       *program.Tree
	permission string              // that the visitor checks, or ""
	visit      func(treeFile) bool // says whether to go on

	root        string
	ignoreFiles []string // the program's own, beside git's
	ignore      *git.Ignore
	entered     map[string]bool // through symlinks
	reported    int             // how many files have got a check
	specific    bool            // one of those was by a specific rule, which safe mode does not answer
}

// walk visits what is below root. If the visitor checks a permission, the walk skips folders that
// no rule of it could be about, and asks if it reaches MaxFiles.
func (c *checker) walk(root subject.Path, tree *program.Tree, permission string, visit func(treeFile) bool) {
	w := walker{checker: c, tree: tree, permission: permission, visit: visit}
	w.ignoreFiles = []string{".rgignore", ".ignore"}
	w.start(root)
}

// walkAsGit is walk for git, which knows only its own ignore files.
func (c *checker) walkAsGit(root subject.Path, tree *program.Tree, permission string, visit func(treeFile) bool) {
	w := walker{checker: c, tree: tree, permission: permission, visit: visit}
	w.start(root)
}

func (w *walker) start(root subject.Path) {
	w.root, w.entered = root.Real, map[string]bool{root.Real: true}
	w.descend(treeFile{Path: root, root: root.Real, walker: w}, w.tree.Pick("", true, never))
	if w.walked > MaxFiles && w.permission != "" {
		w.addPath(w.permission, root, verdict{
			action: rule.Ask, rule: builtInRule("*", rule.Ask), mightDeny: true,
			note: "the folder holds more files than the limit of " + strconv.Itoa(MaxFiles),
		})
	}
}

// descend visits what is in a folder, if the program goes there. It reports whether to go on.
func (w *walker) descend(dir treeFile, choice program.Choice) bool {
	choice.Picked = choice.Picked && w.tree.Whole
	if enters := choice.Enters || choice.Picked; !enters || w.skips(dir) {
		return true
	}
	entries, _ := os.ReadDir(dir.Real) // what planke cannot list, the program cannot either
	if w.walked += len(entries); w.walked > MaxFiles {
		return false
	}
	for _, entry := range entries {
		file := dir.child(entry)
		file.above = choice
		if entry.Type()&fs.ModeSymlink != 0 && w.tree.Follows {
			if file.Path = w.resolve(file.Written); file.IsDir && w.entered[file.Real] {
				continue
			}
			w.entered[file.Real] = true
		}
		if !w.visit(file) {
			return false
		}
		if file.IsDir && !w.descend(file, file.choice()) {
			return false
		}
	}
	return true
}

func (f treeFile) child(entry fs.DirEntry) treeFile {
	path := subject.Path{Written: subject.Join(f.Written, entry.Name()), Exists: true, IsDir: entry.IsDir()}
	if path.Real = path.Written; f.Real != f.Written {
		path.Real = subject.Join(f.Real, entry.Name())
	}
	f.Path, f.name = path, strings.TrimPrefix(f.name+"/"+entry.Name(), "/")
	return f
}

// skips reports whether a folder lies in a package, and no rule could object to what is in it.
func (w *walker) skips(dir treeFile) bool {
	guarded := w.permission == rule.Edit && subject.Within(dir.Real, w.policy.gitFolder())
	if w.permission == "" || guarded || !dir.inPackage() {
		return false
	}
	reaches := func(l *list, i int) bool {
		return l.restrictive(i) && l.paths[i].MatchBy(unknown.MayMatch, dir.Real+"/"+unknown.Words)
	}
	restrictsAll := func(l *list, i int) bool { return l.catchAll(i) && !l.allowsAll(i) }
	return !w.some(w.permission, restrictsAll) && !w.some(w.permission, reaches) &&
		!w.some(rule.ExternalDirectory, reaches)
}

// ignored reports whether the program's ignore files name a path. Those of git count only in a worktree.
func (w *walker) ignored(name string, isDir bool) bool {
	if w.ignore == nil {
		w.ignore = git.NewIgnore(w.root, w.ignoreFiles...)
		if root := git.Root(w.root); root != "" {
			w.ignore = git.Open(root, w.policy.getenv).Ignore(w.ignoreFiles...)
		}
	}
	return w.ignore.Names(subject.Join(w.root, name), isDir)
}

// maxReported is how many files of one tree get a check before only a stricter one counts.
const maxReported = 3

// addFound records the verdict on a file of a tree, and reports whether a stricter one could follow.
func (c *checker) addFound(permission string, file treeFile, v verdict) (more bool) {
	more = v.action != rule.Deny && !v.mightDeny
	firstSpecific := v.specific() && !file.walker.specific
	if file.walker.reported++; !more || firstSpecific || file.walker.reported <= maxReported {
		c.addPath(permission, file.Path, v)
	}
	file.walker.specific = file.walker.specific || v.specific()
	return more
}
