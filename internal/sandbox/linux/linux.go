// Package linux confines a command with what Linux offers any user: mount and
// user namespaces, Landlock and seccomp. It knows nothing of rules.
//
// A [Plan] has two halves. Its paths are enforced by the kernel and hold against
// any program. Its [Judge] is asked through seccomp notification, which reads a
// call's arguments before the kernel does: that stops accidents, but a program
// that changes them in between gets past it.
//
// There is no PID namespace and no limit on signals, so that a server started
// by one command can be stopped by the next.
package linux

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/subject"
)

// A Level is how much of a plan this machine can enforce.
type Level uint8

// The levels, weakest first.
const (
	None     Level = iota // nothing is enforced
	Landlock              // writes are confined and the judge is asked, but nothing is hidden
	Full                  // the whole plan
)

func (l Level) String() string { return [...]string{"none", "landlock", "full"}[l] }

// MarshalText returns the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name, in any letter case.
func (l *Level) UnmarshalText(text []byte) error {
	for level := range Full + 1 {
		if strings.EqualFold(strings.TrimSpace(string(text)), level.String()) {
			*l = level
			return nil
		}
	}
	return fmt.Errorf(`unknown level %q; write "full", "landlock" or "none"`, text)
}

// An Access is what a command may do with a path and all that is below it.
type Access uint8

// The kinds of access, strictest first.
const (
	Hide  Access = iota // see Path.Text instead
	Read                // read only
	Write               // read and change
)

// A Path gives an access to a file or folder.
type Path struct {
	// Name is absolute, with no symlink before its last element. A path that
	// does not exist is skipped.
	Name   string
	Access Access

	// Text is what a hidden file holds. A hidden folder holds one file with it.
	Text string

	// Pin keeps the folders above Name from being renamed, which would move the
	// path out from under its access. Nothing can be renamed into or out of a
	// pinned folder either, only copied.
	Pin bool

	// FullOnly leaves the path out at the Landlock level. Landlock can except a
	// path from a writable folder only by granting the folder's other entries
	// one by one, after which nothing new can be made beside them.
	FullOnly bool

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

// At returns the paths that are enforced at a level, without repeats, and with
// each folder before what it holds.
func (ps Paths) At(level Level) Paths {
	ps = slices.DeleteFunc(slices.Clone(ps), func(p Path) bool { return p.FullOnly && level < Full })
	slices.SortStableFunc(ps, func(a, b Path) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.rank(), b.rank()))
	})
	return slices.CompactFunc(ps, func(a, b Path) bool { return a.Name == b.Name })
}

// Find returns the path that decides name, in paths that came from [Paths.At].
func (ps Paths) Find(name string) Path {
	for {
		i, ok := slices.BinarySearchFunc(ps, name, func(p Path, name string) int { return strings.Compare(p.Name, name) })
		if ok {
			return ps[i]
		}
		parent := filepath.Dir(name)
		if parent == name {
			return Path{Name: name, Access: Read}
		}
		name = parent
	}
}

// Split reports whether the folder dir holds a path that is not writable. At
// the Landlock level, nothing new can be made directly in such a folder.
func (ps Paths) Split(dir string) bool {
	return slices.ContainsFunc(ps, func(p Path) bool { return p.Access != Write && p.Name != dir && subject.Within(p.Name, dir) })
}

// A Plan is a command and its confinement.
type Plan struct {
	Program   string
	Args, Env []string
	Paths     Paths

	// Judge is asked before each exec and each change of a file,
	// one at a time, for as long as any process of the command lives.
	Judge Judge
}

// A Judge reports whether a process may go on with a system call. If not, the
// call fails with EACCES.
type Judge interface {
	// Exec is asked about programs that exist. argv[0] is the program's path.
	Exec(p Process, argv []string) bool
	// Change is asked about changes that could succeed outside the sandbox.
	Change(p Process, c Change) bool
}

// A Change is what a system call is about to do to a file or folder.
type Change struct {
	Op   Op
	Path string // absolute, with symlinks resolved as the call would
	Dir  bool   // whether Path is, or is to be, a folder
	From string // the old name of what a rename puts at Path
}

// An Op is a kind of change.
type Op uint8

// The kinds of change.
const (
	Create Op = iota
	Modify
	Remove
	Move // away from Path; a Create or Modify of the new name follows
)
