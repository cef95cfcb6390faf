package sandbox

// Landlock grants only folders that exist, and the home folder cannot be granted
// whole. So for a new outside folder that the command names, as git worktree add
// ../wt does, an empty spare is granted beforehand, and is renamed when the command
// makes the folder. Making the folder itself early would change what cp -r does.

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// makeSpares makes the spare folders, and returns the paths that grant them.
func (j *judge) makeSpares() (paths plan.Paths) {
	for i, name := range j.plan.Named {
		name = plan.FirstMissing(name)
		_, err := os.Lstat(name)
		if err == nil || j.spares[name] != "" || !j.enforced.Split(filepath.Dir(name)) || !j.features.Supervised() {
			continue
		}
		spare := fmt.Sprintf("%s/.planke-%d-%d", filepath.Dir(name), os.Getpid(), i)
		if os.Mkdir(spare, 0o777) == nil {
			j.spares[name] = spare
			paths = append(paths, plan.Path{Name: spare, Access: plan.Write})
		}
	}
	return paths
}

// useSpare makes a folder out of its spare.
func (j *judge) useSpare(name string) error {
	spare := j.spares[name]
	delete(j.spares, name)
	j.enforced = append(j.enforced, plan.Path{Name: name, Access: plan.Write}).Sorted()
	return os.Rename(spare, name)
}
