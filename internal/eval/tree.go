package eval

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/shell"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/text"
)

// A search reads the files of a tree.
type search struct {
	*program.Tree
	filter shell.Filter
	copies bool // they are copied, which is denied where a search asks

	// ignoresCatchAllAsk says that a catch-all ask about reading does not count: the grep
	// tool has its own permission, and an unknown program may read nothing.
	ignoresCatchAllAsk bool
}

// search checks the files below a path that a program would open.
func (c *checker) search(root subject.Path, s search) {
	if !root.IsDir {
		if _, forbidden := c.unreadable(root); s.ignoresCatchAllAsk && !forbidden {
			c.external(root, false)
		} else if s.Pick("", false, never).Picked {
			c.read(root)
		}
		return
	}
	c.external(root, false)
	c.walk(root, s.Tree, rule.Read, func(file treeFile) bool {
		if file.IsDir {
			return true
		}
		permission, v := rule.Read, c.pathVerdict(rule.Read, file.Path)
		if !c.inside(file.Real) {
			w := c.externalVerdict(file.Real, false, false)
			counts := w.specific() || s.Follows // else the root's check covers it
			if counts && w.action < v.action {
				permission, v = rule.ExternalDirectory, w
			}
		}
		switch {
		case v.action == rule.Allow, s.ignoresCatchAllAsk && !v.forbids(), v.byGuard() && file.inPackage():
			return true
		case !file.choice().Picked, c.hidden(file.Real), c.trackedDotenv(file.Real), c.filteredOut(file.Path, s.filter):
			return true
		}
		if surelyCopied := s.copies && !file.choice().Unsure; v.forbids() && !surelyCopied {
			v = v.asAsk("the search would open this file" + s.hint(filepath.Base(file.Written)))
		}
		return c.addFound(permission, file, v)
	})
}

// hint says how to leave a file out of the search.
func (s search) hint(name string) string {
	if s.Hint == "" {
		return ""
	}
	if strings.HasPrefix(name, ".env") {
		name = ".env*"
	}
	return "; leave it out with " + fmt.Sprintf(s.Hint, strings.ReplaceAll(name, "'", "?"))
}

func (c *checker) hidden(abs string) bool { return c.Hides != nil && c.Hides(abs) }

// trackedDotenv reports whether a file is a .env that git tracks, as Symfony's is.
func (c *checker) trackedDotenv(abs string) bool {
	return credential.IsDotenv(filepath.Base(abs)) && c.worktree(abs).Tracked(abs)
}

// stage checks the files that a git add of a whole folder would add to the repository.
func (c *checker) stage(root subject.Path, tree *program.Tree) {
	c.external(root, false)
	c.walkAsGit(root, tree, rule.Read, func(file treeFile) bool {
		v, forbidden := c.unreadable(file.Path)
		switch {
		case !forbidden, !v.specific(), v.byGuard() && file.inPackage():
			return true
		case !file.choice().Picked, c.hidden(file.Real), c.worktree(file.Real).Tracked(file.Real):
			return true
		}
		const note = "git add would stage this file; list it in .gitignore, or name the files to add"
		return c.addFound(rule.Read, file, v.asAsk(note))
	})
}

// editTree checks the change of what a program picks below root. If from is
// another folder, it is the files of that one which arrive in root.
func (c *checker) editTree(root, from subject.Path, e shell.Effect) {
	wholeFolder := e.Tree.Pick("", true, never) == program.Choice{Picked: true, Enters: true}
	inPlace := root == from
	merges := !inPlace && root.Exists // into a folder that is there already
	rootStays := !wholeFolder || merges
	root.IsDir = root.IsDir || from.IsDir
	switch {
	case from.IsDir && rootStays:
		c.external(root, true)
	case e.Tree.Pick("", root.IsDir, never).Picked:
		c.edit(root)
	}
	if !from.IsDir || !from.Exists {
		return
	}
	c.walk(from, e.Tree, rule.Edit, func(file treeFile) bool {
		if !inPlace {
			if file.IsDir {
				return true
			}
			file.Path, file.root = c.resolve(subject.Join(root.Written, file.name)), root.Real
		}
		permission, v := c.editVerdict(file)
		if v.action == rule.Allow || !file.choice().Picked || c.gitLeaves(e, file) {
			return true
		}
		// Without the filter, grep -l x | xargs sed -i would ask about the rule files each time.
		filterCounts := v.byGuard() || permission == rule.Read
		if filterCounts && c.filteredOut(file.Path, e.Filter) {
			return true
		}
		v.note = "it is in " + c.policy.Project.Short(root.Written) + ", which the command changes"
		// A rule about the whole folder holds whichever files the program comes to.
		if file.choice().Unsure && v.rule.Rule != c.pathVerdict(rule.Edit, root).rule.Rule {
			v = v.asAsk("the command may change this file")
		}
		return c.addFound(permission, file, v)
	})
}

// editVerdict returns the strictest verdict on changing a file of a tree, and its permission.
func (c *checker) editVerdict(file treeFile) (string, verdict) {
	foreign := file.inPackage() && !subject.Within(file.Real, c.policy.gitFolder())
	permission, v := rule.Edit, c.pathVerdict(rule.Edit, file.Path)
	if v.byGuard() && foreign {
		v = noObjection
	}
	if w, forbidden := c.unreadable(file.Path); forbidden && w.action < v.action && !file.inPackage() {
		permission, v = rule.Read, w
	}
	if !c.inside(file.Real) {
		if w := c.externalVerdict(file.Real, file.IsDir, true); w.action < v.action && w.specific() {
			permission, v = rule.ExternalDirectory, w
		}
	}
	return permission, v
}

// gitLeaves reports whether the effect is git's, and git leaves a file of its tree
// alone: git restore leaves what is ignored, and git clean what is tracked.
func (c *checker) gitLeaves(e shell.Effect, file treeFile) bool {
	if e.Command == nil || e.Command.Names[0] != "git" {
		return false
	}
	repo := c.worktree(file.Real)
	tracked := repo.Tracked(file.Real) || repo.TracksIn(file.Real)
	switch {
	case inGitFolder(file.Real):
		return true
	case e.ByGit && file.IsDir && !e.Tree.Pick(file.name+"/"+rule.Unnamed, false, never).Picked:
		return true // git changes files, and :!db/* leaves out all in db
	case e.ByGit:
		return !tracked && repo.Ignored(file.Real, file.IsDir)
	}
	return tracked && has(e.Command, "clean")
}

// maxFiltered is the size of the largest file that a filter gets to see.
const maxFiltered = 1 << 20

// filteredOut reports whether a filter on content, such as grep -l, leaves a file out. A file that
// may not be read counts as empty, and one that is too large stays in.
func (c *checker) filteredOut(file subject.Path, filter shell.Filter) bool {
	if filter == nil {
		return false
	}
	large := false
	listed := filter(file.Real, func() []byte {
		info, err := os.Stat(file.Real)
		if _, forbidden := c.unreadable(file); forbidden || err != nil || !info.Mode().IsRegular() {
			return nil
		}
		if large = info.Size() > maxFiltered; large {
			return nil
		}
		content, _ := os.ReadFile(file.Real)
		return content
	})
	return !listed && !large
}

// hasUnsafeName reports whether a file of a tree has a name that a shell would take for more than
// one plain word.
func (c *checker) hasUnsafeName(root subject.Path, tree *program.Tree) (odd bool) {
	c.walk(root, tree, "", func(file treeFile) bool {
		odd = text.Quote(file.name) != file.name && file.choice().Picked
		return !odd
	})
	return odd || c.walked > MaxFiles
}

func never() bool { return false }

// worktree returns the git worktree that a path belongs to. All of the project counts as one.
func (c *checker) worktree(abs string) *git.Repo {
	root := c.policy.Project.Root
	if !c.inside(abs) {
		root = cmp.Or(git.Root(abs), root)
	}
	if c.repo == nil || c.repo.Root != root {
		c.repo = git.Open(root, c.policy.getenv)
	}
	return c.repo
}
