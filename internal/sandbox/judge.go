package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/subject"
)

// A judge applies the rules that paths alone cannot express, and keeps track of
// what the kernel refuses so that it can be explained.
type judge struct {
	*layout
	level    linux.Level
	view     linux.Paths // as they should be
	enforced linux.Paths // as they are at the level
	notes    *notes

	mu       sync.Mutex
	made     map[string]bool // by this command, in places where that matters
	gone     map[string]bool // protected files that were let go
	blocked  []linux.Change
	hints    []string
	told     []string
	loads    bool // a program ran that could need what is hidden, as a search does not
	removers map[linux.Process]remover
}

func newJudge(l *layout, level linux.Level, notes *notes) *judge {
	return &judge{
		layout: l, level: level, view: l.paths.At(linux.Full), enforced: l.paths.At(level), notes: notes,
		made: map[string]bool{}, gone: map[string]bool{}, removers: map[linux.Process]remover{},
	}
}

// Change judges a change of a file.
func (j *judge) Change(p linux.Process, c linux.Change) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	place := j.view.Find(c.Path)
	switch {
	case j.gone[c.Path]:
	case place.Access == linux.Hide:
		return j.changeHidden(p, c, place)
	case place.Access == linux.Read && c.Op == linux.Remove && j.checkedOut(p, c.Path) && j.release(c.Path):
		return true
	case place.Access == linux.Read:
		j.block(p, c)
		return j.level == linux.Full // whose error says more
	case j.level == linux.Landlock && j.beyondLandlock(c):
		j.block(p, c)
		return false
	}
	if c.From != "" && c.Dir && !j.staysHidden(c) {
		return false
	}
	switch {
	case slices.Contains(j.scratch, place.Name) && !j.inside(place.Name):
		return true
	case slices.Contains(j.opened, place.Name) && !j.forNamed(p, c):
		j.block(p, c)
		return false
	case !j.mayEdit(p, c, place):
		return false
	case c.Op == linux.Remove && !c.Dir:
		return j.mayRemove(p, c.Path)
	case c.Op == linux.Create && !j.fresh(c.Path) && (c.From == "" || j.removable(c.From)):
		j.made[c.Path] = true
	}
	return true
}

// beyondLandlock reports whether the Landlock level stops a change that the full
// level would let through.
func (j *judge) beyondLandlock(c linux.Change) bool {
	return j.enforced.Find(c.Path).Access != linux.Write || c.Op != linux.Modify && j.enforced.Split(filepath.Dir(c.Path))
}

// changeHidden refuses to change a hidden file, except that a build may clear
// away the copy that an earlier build made.
func (j *judge) changeHidden(p linux.Process, c linux.Change, place linux.Path) bool {
	r, byRule := j.hidden[place.Name]
	if !byRule {
		j.block(p, c)
		return false
	}
	name, _ := j.project.Inside(c.Path)
	output := slices.ContainsFunc(strings.Split(filepath.Dir(name), "/"), func(dir string) bool {
		return slices.Contains([]string{"dist", "build", "out", "target", "tmp", ".next", ".nuxt", ".output", ".svelte-kit"}, dir)
	})
	if output && c.Path == place.Name && c.Op != linux.Move && j.disposable(filepath.Dir(c.Path), true) && j.release(c.Path) {
		return true
	}
	j.refuse(r, fmt.Sprintf("%s is hidden by %s, so it cannot be changed. %s", j.project.Short(c.Path), cite(r), giveUp))
	return false
}

// checkedOut reports whether git is removing a file of the guard that this
// command has had it track. Such a file must follow a checkout like any other.
func (j *judge) checkedOut(p linux.Process, name string) bool {
	return !j.sealed && withinAny(name, j.untracked) && isGit(p.Args()) && git.Open(j.project.Root, j.getenv).Tracked(name)
}

// release ends the protection of a file in the project that is about to be
// replaced or removed. To the command it is a mount point, which it cannot
// remove, but from outside it is a file.
func (j *judge) release(abs string) bool {
	name, _ := j.project.Inside(abs)
	root, err := os.OpenRoot(j.project.Root)
	if err != nil {
		return false
	}
	defer root.Close()
	j.gone[abs] = j.level < linux.Full || root.Remove(name) == nil
	return j.gone[abs]
}

// staysHidden reports whether the hidden files of a folder that is being moved
// would be hidden under their new names too.
func (j *judge) staysHidden(c linux.Change) bool {
	for name, r := range j.hidden {
		if !subject.Within(name, c.From) {
			continue
		}
		if moved := c.Path + name[len(c.From):]; !j.inside(moved) || !forbids(j.file(rule.Read, moved, false)) {
			j.refuse(r, fmt.Sprintf("%s holds a file that is hidden by %s, so it cannot be moved. %s", j.project.Short(c.From), cite(r), giveUp))
			return false
		}
	}
	return true
}

// forNamed reports whether a change concerns a path that the command names: the
// path itself, a folder on the way to it, or a new file of the program that was
// given it, such as that of sed -i.
func (j *judge) forNamed(p linux.Process, c linux.Change) bool {
	return withinAny(c.Path, j.named) || j.fresh(c.Path) || c.Op == linux.Create && slices.ContainsFunc(j.named, func(name string) bool {
		if subject.Within(name, c.Path) {
			return true
		}
		args := p.Args()
		return filepath.Dir(name) == filepath.Dir(c.Path) && len(args) > 0 && program.Parse(args).Traits&program.Shell == 0 &&
			slices.ContainsFunc(args, func(arg string) bool { return j.real(subject.Join(p.Dir(), arg)) == name })
	})
}

// mayEdit applies the edit rules where the paths could not.
func (j *judge) mayEdit(p linux.Process, c linux.Change, place linux.Path) bool {
	r := j.file(rule.Edit, c.Path, c.Dir)
	if r.Action != rule.Deny {
		return true
	}
	listed := slices.Contains(j.listed, place.Name)
	switch {
	case !j.inside(c.Path):
		if subject.Within(c.Path, j.real(j.git.CommonDir)) || listed && !forbids(r) {
			return true
		}
	case j.sealed && !listed && !j.disposable(c.Path, c.Dir) && (guarded(r) || !droppings(c.Path[len(j.project.Root):])):
		if filepath.Base(c.Path) == "__pycache__" {
			return false // Python does without
		}
	case catchAll(r):
		return true
	case guarded(r) && j.governs(c.Path) && !j.git.Tracked(c.Path) && !isGit(p.Args()):
	case !j.inline(p.Args()):
		return true
	}
	j.refuse(r, fmt.Sprintf("changing %s is denied by %s. %s", j.project.Short(c.Path), cite(r), giveUp))
	return false
}

// governs reports whether rules could come from a path. Those of a dependency or
// a test's fixture do not.
func (j *judge) governs(name string) bool {
	return slices.ContainsFunc(j.guard, func(guard string) bool { return subject.Within(name, guard) || subject.Within(guard, name) })
}

// fresh reports whether this command made a path, or a folder that holds it.
func (j *judge) fresh(name string) bool {
	for ; name != "/"; name = filepath.Dir(name) {
		if j.made[name] {
			return true
		}
	}
	return false
}
