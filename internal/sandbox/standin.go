package sandbox

// The kernel's view of the paths is coarser than the rules. This file finds the
// allowed changes that it would refuse, which the supervisor then makes itself.

import (
	"path/filepath"
	"slices"
	"syscall"

	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// standIn returns the verdict on changes that are allowed.
func (j *judge) standIn(p linux.Process, changes []linux.Change) linux.Verdict {
	// Within a writable mount, a command can rename the folders above a covered file,
	// and the supervisor sees no covers. So it moves nothing out of a mount that has any.
	if first := changes[0]; j.features.Mounts && first.Op == linux.Move && !j.kernelStops(first) {
		return linux.Verdict{Perform: j.bringsInFromTemp(first)}
	}
	if !slices.ContainsFunc(changes, j.kernelStops) {
		return linux.Verdict{}
	}
	for _, c := range changes {
		if !j.mayStandIn(c) {
			j.block(p, c)
			return linux.Verdict{Errno: syscall.EROFS}
		}
	}
	for _, c := range changes {
		if arrives := changesFolder(c) && !takesAway(c); arrives && !j.ungranted.holds(c.Path) {
			j.ungranted.add(c.Path)
		}
	}
	return linux.Verdict{Perform: true}
}

// bringsInFromTemp reports whether a rename leads from a temp folder into the project,
// as that of an upload does. The kernel renames nothing from one mount to another.
func (j *judge) bringsInFromTemp(c linux.Change) bool {
	if c.Swap || j.plan.ReadOnly || !j.policy.Inside(c.To) {
		return false
	}
	from := j.view.Find(c.Path)
	return j.isScratch(from, c.Path) && !j.view.Split(from.Name) && j.view.Find(c.To).Access == plan.Write
}

// kernelStops reports whether the kernel would refuse a change. It knows only the
// paths that existed when the command began, and without mounts it cannot let a
// folder take new entries while some of its old ones stay read-only.
func (j *judge) kernelStops(c linux.Change) bool {
	if !j.features.ConfinesWrites() {
		return false
	}
	place := j.enforced.Find(c.Path)
	switch {
	case place.Access != plan.Write, j.ungranted.holds(c.Path):
		return true
	case !changesFolder(c):
		return false
	case j.features.Mounts && j.released[c.Path]: // it may be a mount point
		return true
	}
	folder := filepath.Dir(c.Path)
	if place.Name == c.Path && j.enforced.Find(folder).Access != plan.Write {
		return true
	}
	return !j.features.Mounts && j.enforced.Split(folder)
}

// changesFolder reports whether a change adds, removes or replaces an entry of its folder.
func changesFolder(c linux.Change) bool { return c.Op == linux.Create || takesAway(c) || c.From != "" }

// mayStandIn keeps up what is otherwise the kernel's to refuse: taking away a writable
// folder itself, such as the project, and moving what is read-only or hidden.
func (j *judge) mayStandIn(c linux.Change) bool {
	place := j.view.Find(c.Path)
	switch {
	case j.released[c.Path]:
		return true
	case c.Op == linux.Move && j.view.Split(c.Path), c.Swap:
		return false
	}
	folderIsOpen := !changesFolder(c) || j.view.Find(filepath.Dir(c.Path)).Access == plan.Write
	if place.Access == plan.Write && folderIsOpen {
		return true
	}
	return j.writableByRule(c, place)
}
