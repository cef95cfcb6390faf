package shell

import (
	"path"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/unknown"
)

// followBranch tells a git push that names no branch which one is checked out.
func (a *analyzer) followBranch(c *Command) {
	for _, use := range c.Uses {
		switch use.Kind {
		case program.Switches:
			a.branch = use.Text
		case program.Pushes:
			branch := a.branch
			if dir := absolute(c.Dir, use.Dir); branch == "" && path.IsAbs(dir) && !unknown.In(dir) {
				branch = git.Branch(path.Clean(dir))
			}
			if branch != "" && !unknown.In(branch) {
				c.OnBranch(branch)
			}
		}
	}
}
