package eval

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// MaxFiles is how many files and folders one call's searches, copies and removals may take in.
const MaxFiles = 500_000

// A search reads the files of a tree.
type search struct {
	*program.Tree
	copies bool // they are copied, which is denied where a search asks
	byTool bool // the grep tool has a permission of its own, so a catch-all ask about reading does not count
}

// search checks the files below a path that a program would open.
func (c *checker) search(root subject.Path, s search) {
	if !root.IsDir {
		if _, forbidden := c.unreadable(root); s.byTool && !forbidden {
			c.external(root, false)
		} else if s.Pick("", false, never).Picked {
			c.read(root)
		}
		return
	}
	c.external(root, false)
	_, inside := c.policy.Project.Inside(root.Real)
	c.walk(root, s.Tree, rule.Read, func(file subject.Path, _ string, picked func() program.Choice) bool {
		if file.IsDir {
			return true
		}
		permission, v := rule.Read, c.judge(rule.Read, c.pathJudge(rule.Read, file))
		if !inside || file.Real != file.Written {
			if _, inside := c.policy.Project.Inside(file.Real); !inside {
				if w := c.judge(rule.ExternalDirectory, c.externalJudge(file.Real, false, false)); w.action < v.action && (w.specific() || s.Follows) {
					permission, v = rule.ExternalDirectory, w
				}
			}
		}
		if v.action == rule.Allow || v.action == rule.Ask && !v.specific() && s.byTool || !picked().Picked ||
			c.Hides != nil && c.Hides(file.Real) || secret(filepath.Base(file.Real)) && c.worktree().Tracked(file.Real) {
			return true
		}
		if name := filepath.Base(file.Written); !s.copies && (v.action == rule.Deny || v.specific()) {
			if v = v.unsure("the search would open this file"); s.Hint != "" {
				if strings.HasPrefix(name, ".env") {
					name = ".env*"
				}
				v.note += "; leave it out with " + fmt.Sprintf(s.Hint, strings.ReplaceAll(name, "'", "?"))
			}
		}
		c.addPath(permission, file, v)
		return v.action != rule.Deny && !v.might
	})
}

// editTree checks the change of what a program picks below root. With from, it
// is the files of that folder which arrive in root.
func (c *checker) editTree(root, from subject.Path, tree *program.Tree) {
	if !from.IsDir || root == from && tree.Pick("", true, never) == (program.Choice{Picked: true, Enters: true}) {
		if tree.Pick("", root.IsDir, never).Picked {
			c.edit(root)
		}
	} else {
		c.external(root, true)
	}
	if !from.IsDir || !from.Exists {
		return
	}
	c.walk(from, tree, rule.Edit, func(file subject.Path, name string, picked func() program.Choice) bool {
		if root != from {
			if file.IsDir {
				return true
			}
			file = c.resolve(subject.Join(root.Written, name))
		}
		permission, v := rule.Edit, c.judge(rule.Edit, c.pathJudge(rule.Edit, file))
		if w, forbidden := c.unreadable(file); forbidden && w.action < v.action {
			permission, v = rule.Read, w
		}
		if _, inside := c.policy.Project.Inside(file.Real); !inside {
			if w := c.judge(rule.ExternalDirectory, c.externalJudge(file.Real, file.IsDir, true)); w.action < v.action && w.specific() {
				permission, v = rule.ExternalDirectory, w
			}
		}
		if v.action == rule.Allow || !picked().Picked {
			return true
		}
		if v.note = "it is in " + c.policy.Project.Short(root.Written) + ", which the command changes"; picked().Unsure {
			v = v.unsure("the command may change this file")
		}
		c.addPath(permission, file, v)
		return v.action != rule.Deny && !v.might
	})
}

func never() bool { return false }

func (c *checker) worktree() *git.Repo {
	if c.repo == nil {
		c.repo = git.Open(c.policy.Project.Root, c.policy.getenv)
	}
	return c.repo
}

// A visitor looks at one file or folder, given its name below the start, and
// says whether to go on. Whether the program picks it costs more to find out
// than what the rules say, so that is left to the visitor.
type visitor func(file subject.Path, name string, picked func() program.Choice) bool

// A walker goes through the folders that a program would enter.
type walker struct {
	*checker
	tree     *program.Tree
	visit    visitor
	ignore   *git.Ignore
	root     string
	entered  map[string]bool // through symlinks
	thorough bool
	reported int // the number of checks before the walk
}

// maxReported is how many files of one tree get a check of their own before only a stricter one counts.
const maxReported = 3

func (c *checker) walk(root subject.Path, tree *program.Tree, permission string, visit visitor) {
	w := walker{checker: c, tree: tree, visit: visit, root: root.Real, entered: map[string]bool{root.Real: true}, reported: len(c.checks)}
	specific := func(e rule.Entry) bool { return !e.CatchAll() && e.Action != rule.Allow }
	w.thorough = c.some(rule.Read, specific) || c.some(permission, specific) || c.some(rule.ExternalDirectory, specific)
	if choice := tree.Pick("", true, never); choice.Enters || choice.Picked && tree.Whole {
		if choice.Picked = choice.Picked && tree.Whole; !w.skips(root.Real) {
			w.folder(root, "", choice)
		}
	}
	if c.walked > MaxFiles {
		c.addPath(permission, root, verdict{
			action: rule.Ask, rule: builtInRule("*", rule.Ask), might: true,
			note: "the folder holds more files than the limit of " + strconv.Itoa(MaxFiles),
		})
	}
}

// skips reports whether a folder holds other people's packages, or git's own
// data, while only the guards could object. What is in there is neither the
// user's secret nor a rule file.
func (w *walker) skips(dir string) bool {
	switch filepath.Base(dir) {
	case "node_modules", "site-packages", ".git":
		return !w.thorough
	}
	return false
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
