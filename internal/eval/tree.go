package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	sieve   shell.Filter
	copies  bool // they are copied, which is denied where a search asks
	lenient bool // a catch-all ask about reading does not count: the grep tool has its own permission, and an unknown program may read nothing
}

// search checks the files below a path that a program would open.
func (c *checker) search(root subject.Path, s search) {
	if !root.IsDir {
		if _, forbidden := c.unreadable(root); s.lenient && !forbidden {
			c.external(root, false)
		} else if s.Pick("", false, never).Picked {
			c.read(root)
		}
		return
	}
	c.external(root, false)
	c.walk(root, s.Tree, rule.Read, func(file subject.Path, _ string, picked func() program.Choice) bool {
		if file.IsDir {
			return true
		}
		permission, v := rule.Read, c.judge(rule.Read, c.pathJudge(rule.Read, file))
		if _, inside := c.policy.Project.Inside(file.Real); !inside {
			if w := c.judge(rule.ExternalDirectory, c.externalJudge(file.Real, false, false)); w.action < v.action && (w.specific() || s.Follows) {
				permission, v = rule.ExternalDirectory, w
			}
		}
		if v.action == rule.Allow || v.action == rule.Ask && !v.specific() && s.lenient || v.guard() && packaged(root.Real, file.Real) {
			return true
		}
		if !picked().Picked || c.Hides != nil && c.Hides(file.Real) || secret(filepath.Base(file.Real)) && c.worktree().Tracked(file.Real) || c.sifted(file, s.sieve) {
			return true
		}
		if name := filepath.Base(file.Written); (!s.copies || picked().Unsure) && (v.action == rule.Deny || v.specific()) {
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
func (c *checker) editTree(root, from subject.Path, tree *program.Tree, sieve shell.Filter) {
	if !from.IsDir || (root == from || !root.Exists) && tree.Pick("", true, never) == (program.Choice{Picked: true, Enters: true}) {
		if root.IsDir = root.IsDir || from.IsDir; tree.Pick("", root.IsDir, never).Picked {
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
		if w, forbidden := c.unreadable(file); forbidden && w.action < v.action && !packaged(root.Real, file.Real) {
			permission, v = rule.Read, w
		}
		if _, inside := c.policy.Project.Inside(file.Real); !inside {
			if w := c.judge(rule.ExternalDirectory, c.externalJudge(file.Real, file.IsDir, true)); w.action < v.action && w.specific() {
				permission, v = rule.ExternalDirectory, w
			}
		}
		if v.action == rule.Allow || v.guard() && packaged(root.Real, file.Real) || !picked().Picked {
			return true
		}
		// To take every file for a match of grep -l would ask about the rule files each time.
		if (v.guard() || permission == rule.Read) && c.sifted(file, sieve) {
			return true
		}
		// A rule about the whole folder holds whichever files it comes to.
		if v.note = "it is in " + c.policy.Project.Short(root.Written) + ", which the command changes"; picked().Unsure &&
			v.rule.Rule != c.judge(rule.Edit, c.pathJudge(rule.Edit, root)).rule.Rule {
			v = v.unsure("the command may change this file")
		}
		c.addPath(permission, file, v)
		return v.action != rule.Deny && !v.might
	})
}

// maxSifted is the size of the largest file that a sieve gets to see.
const maxSifted = 1 << 20

// sifted reports whether a closer look leaves a file out. What may not be read
// counts as empty, and what is too large to look at stays in.
func (c *checker) sifted(file subject.Path, sieve shell.Filter) bool {
	large := false
	listed := sieve == nil || sieve(file.Real, func() []byte {
		info, err := os.Stat(file.Real)
		if _, forbidden := c.unreadable(file); forbidden || err != nil || !info.Mode().IsRegular() {
			return nil
		}
		if large = info.Size() > maxSifted; large {
			return nil
		}
		content, _ := os.ReadFile(file.Real)
		return content
	})
	return !listed && !large
}

// oddName reports whether a tree has a name that is more than a word to a shell.
func (c *checker) oddName(root subject.Path, tree *program.Tree) (odd bool) {
	c.walk(root, tree, "", func(_ subject.Path, name string, picked func() program.Choice) bool {
		odd = text.Quote(name) != name && picked().Picked
		return !odd
	})
	return odd || c.walked > MaxFiles
}

func never() bool { return false }

func (c *checker) worktree() *git.Repo {
	if c.repo == nil {
		c.repo = git.Open(c.policy.Project.Root, c.policy.getenv)
	}
	return c.repo
}
