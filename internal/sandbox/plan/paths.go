package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/subject"
)

// An Access is what a command may do with a path and all that is below it.
type Access uint8

// The kinds of access, strictest first.
const (
	Hide  Access = iota // opening it fails
	Read                // read only
	Write               // read and change
)

// A Path gives an access to a file or folder.
type Path struct {
	// Name is absolute, with no symlink before its last element. The kernel is
	// not told of a path that does not exist.
	Name   string
	Access Access

	// Socket marks a hidden socket, or a folder of them, that leads out of the sandbox.
	Socket bool

	// Copy is a read-only file's own text, where the command is to see the file
	// as its user's.
	Copy string

	// Pin keeps the folders above Name from being renamed, which would move the
	// path out from under its access. Nothing can be renamed into or out of a
	// pinned folder either, only copied.
	Pin bool

	// NeedsMount leaves the path to the supervisor where there are no mounts.
	// Without them, a path can be excepted from a writable folder only by granting
	// the folder's other entries one by one, after which only the supervisor can
	// make anything new beside them.
	NeedsMount bool

	// Judged always leaves the path to the supervisor, which makes exceptions.
	Judged bool

	// Fallback makes the path give way to any other of the same name.
	Fallback bool
}

func (p Path) rank() Access {
	if p.Fallback {
		return Write + 1
	}
	return p.Access
}

// Paths are the accesses of a plan. The deepest path above a file decides, of
// equal ones the strictest. Where there is none, the file is read-only.
type Paths []Path

// Sorted returns the paths without repeats, and with each folder before what it holds.
func (ps Paths) Sorted() Paths {
	ps = slices.Clone(ps)
	slices.SortStableFunc(ps, func(a, b Path) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.rank(), b.rank()))
	})
	return slices.CompactFunc(ps, func(a, b Path) bool { return a.Name == b.Name })
}

// Enforced returns, sorted, the paths that the kernel enforces by itself.
func (ps Paths) Enforced(mounts bool) Paths {
	return slices.DeleteFunc(slices.Clone(ps), func(p Path) bool {
		if p.NeedsMount && !mounts {
			return true
		}
		return p.Judged
	}).Sorted()
}

// Find returns the path that decides a clean absolute name, in sorted paths.
func (ps Paths) Find(name string) Path {
	for {
		i, ok := slices.BinarySearchFunc(ps, name, func(p Path, name string) int { return strings.Compare(p.Name, name) })
		if ok {
			return ps[i]
		}
		if len(name) <= 1 {
			return Path{Name: name, Access: Read}
		}
		name = name[:max(strings.LastIndexByte(name, '/'), 1)]
	}
}

// Split reports whether the folder dir holds a path that is not writable.
// Without mounts, the kernel lets nothing new be made directly in such a folder.
func (ps Paths) Split(dir string) bool {
	return slices.ContainsFunc(ps, func(p Path) bool {
		return p.Access != Write && p.Name != dir && subject.Within(p.Name, dir)
	})
}

// WithinAny reports whether name is one of dirs or lies below one.
func WithinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return subject.Within(name, dir) })
}
