package sandbox

// This file holds a denied rm, in any spelling, to what nobody will miss.

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// A remover is what is known of a process that removes files. One rm can have
// thousands of arguments, and removes as many files.
type remover struct {
	inline  bool
	git     bool
	gitsOwn bool        // another git has started it
	rule    eval.Reason // that denies it as a spelling of rm, or else one that allows
}

// maxRemovers bounds what is remembered over a server's life.
const maxRemovers = 10_000

func (j *judge) remover(p linux.Process) remover {
	r, known := j.removers[p]
	if known {
		return r
	}
	inv := running(p)
	r = remover{inline: j.inline(p), git: inv.Names[0] == "git", rule: eval.Reason{Action: rule.Allow}}
	if inv.Has(program.Removes) || r.git {
		r.rule = j.policy.Exec(inv.Args, p.Dir())
	}
	if len(j.removers) >= maxRemovers {
		clear(j.removers)
	}
	j.removers[p] = r
	return r
}

// mayRemove reports whether a change is no removal that the bash rules deny.
// Programs other than rm remove files as part of their work.
func (j *judge) mayRemove(p linux.Process, c linux.Change) bool {
	if c.Op != linux.Remove {
		return true
	}
	r := j.remover(p)
	if !r.inline && !plan.Forbids(r.rule) {
		return true
	}
	if repository := gitFolder(c.Path); repository != "" {
		if r.git || j.fresh(repository) || j.removable(filepath.Dir(repository)) {
			return true
		}
	} else if c.Dir || j.removable(c.Path) { // a folder can only be removed once it is empty
		return true
	}
	name := j.policy.Project.Short(c.Path)
	if r.inline {
		r.rule = j.policy.Exec([]string{"rm", name}, j.policy.Project.Root)
	}
	if plan.Forbids(r.rule) {
		j.refuse(r.rule, fmt.Sprintf("removing %s is denied by %s, which spares only temp files, what git ignores "+
			"and what this command made. %s", name, cite(r.rule), giveUp))
	}
	return !plan.Forbids(r.rule)
}

// gitFolder returns the .git that a path is or lies in, or "".
func gitFolder(name string) string {
	if i := strings.LastIndex(name+"/", "/.git/"); i >= 0 {
		return name[:i] + "/.git"
	}
	return ""
}

// removable reports whether nobody will miss a path.
func (j *judge) removable(name string) bool {
	if j.fresh(name) || j.inScratch(name) || j.policy.Ignored(name, false) {
		return true
	}
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&os.ModeSocket != 0
}
