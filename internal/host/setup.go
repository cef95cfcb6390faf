package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/state"
)

// A Scope says whom an installation guards.
type Scope uint8

// The scopes.
const (
	User    Scope = iota // this user, in every folder
	Project              // whoever works in this project
	System               // every user of this machine, through the host's managed settings
)

// Scopes returns every scope.
func Scopes() []Scope { return []Scope{User, Project, System} }

// Flag returns the option that names the scope, after a space, or "" for User.
func (s Scope) Flag() string {
	return [...]string{User: "", Project: " --project", System: " --system"}[s]
}

// An Entry is planke as one of a host's files names it.
type Entry struct {
	Program string
	Scope   Scope
	Sandbox bool   // commands are to run in the sandbox
	Results bool   // a hook for results is installed as well
	Name    string // by which the host knows the hook, where it needs one
}

// A Setup says how planke gets into a host's settings.
type Setup struct {
	// UserFile is in the host's UserDir, ProjectFile in the project, and SystemFile
	// in its SystemDir.
	UserFile, ProjectFile, SystemFile string

	// Format returns how that file names planke.
	Format func(Scope) Format

	// Extra, if set, returns the other files of an installation.
	Extra func(m *Machine, scope Scope) []File

	// Todo, if set, returns the step that installing leaves to the user.
	Todo func(Scope) string

	// SwitchedOff returns the setting that keeps the host from using a sound
	// installation. Inquire, if set, starts the host to find any other cause.
	SwitchedOff, Inquire func(m *Machine, in Installation) *Problem

	// Unsandboxed, if set, returns why the host's commands do not run in the sandbox,
	// or "". Without it the entries alone say.
	Unsandboxed func(m *Machine) string

	// Launch, if set, returns the arguments and the further variables with which
	// planke starts the host.
	Launch func(m *Machine, in Installation) (args, env []string, err error)

	// Gaps is what planke cannot hold the host to.
	Gaps []string
}

// A Format is the way in which a host's main file names planke.
type Format interface {
	// Parts returns what planke adds to the file. The first alone keeps the guard on.
	Parts() []Part
	// Find returns the file's entry, which has no Program if planke is not in it.
	Find(path string, content []byte) (Entry, error)
	// Probe starts the entry's program as the host would, and checks that it answers.
	Probe(Entry) error
}

// A Sealed format can tell that a file is as an earlier release wrote it.
type Sealed interface{ Intact(content []byte) bool }

// A Part is one thing that planke adds to a file. Its methods return the file's new
// content; nil stands for no file.
type Part interface {
	With(path string, content []byte, e Entry) ([]byte, error)
	Without(path string, content []byte) ([]byte, error)
}

// ForSandbox is a part that only the sandbox needs.
type ForSandbox struct{ Part }

// With takes the part out if the entry has no sandbox.
func (p ForSandbox) With(path string, content []byte, e Entry) ([]byte, error) {
	if !e.Sandbox {
		return p.Without(path, content)
	}
	return p.Part.With(path, content, e)
}

// A File is a file of a host's, and what planke adds to it.
type File struct {
	Path  string
	Parts []Part
}

func (f File) with(content []byte, e Entry) (_ []byte, err error) {
	for _, part := range f.Parts {
		if content, err = part.With(f.Path, content, e); err != nil {
			return nil, err
		}
	}
	return content, nil
}

func (f File) without(content []byte) (_ []byte, err error) {
	for _, part := range slices.Backward(f.Parts) {
		if content, err = part.Without(f.Path, content); err != nil {
			return nil, err
		}
	}
	return content, nil
}

// Present reports whether the host seems to be in use on the machine.
func (h *Host) Present(m *Machine) bool {
	_, noProgram := exec.LookPath(h.Name)
	_, noFolder := os.Stat(h.UserDir(m.Getenv))
	return noProgram == nil || noFolder == nil
}

// File returns the main file of an installation, or "" if there is no place for one.
func (h *Host) File(m *Machine, scope Scope) string {
	user := Below(h.UserDir(m.Getenv), h.Setup.UserFile)
	switch project := filepath.Join(m.Project, h.Setup.ProjectFile); {
	case scope == User:
		return user
	case scope == System:
		return filepath.Join(h.SystemDir(runtime.GOOS), h.Setup.SystemFile)
	case project != user:
		return project
	}
	return ""
}

// Files returns the files of an installation, the main one first.
func (h *Host) Files(m *Machine, scope Scope) ([]File, error) {
	files := []File{{h.File(m, scope), h.Setup.Format(scope).Parts()}}
	switch {
	case files[0].Path == "" && scope == Project:
		return nil, errors.New("the home folder is no project; leave out --project")
	case files[0].Path == "":
		return nil, errors.New("there is no home folder; set HOME")
	case h.Setup.Extra != nil:
		files = append(files, h.Setup.Extra(m, scope)...)
	}
	return files, nil
}

// Install returns the changes that put planke into the host, the main file's first.
func (h *Host) Install(m *Machine, scope Scope) ([]Change, error) {
	e := Entry{Program: m.program(scope), Scope: scope, Sandbox: !m.NoSandbox, Results: true, Name: newName(scope)}
	var found Entry
	return h.changes(m, scope, func(f File, c *Change) (err error) {
		if f.Path == h.File(m, scope) {
			if found, err = h.Setup.Format(scope).Find(f.Path, c.Old); err != nil {
				return err
			}
			if strings.HasPrefix(found.Name, namePrefix) {
				e.Name = found.Name
			}
		}
		if c.New, err = f.with(c.Old, e); err == nil && found.Program == "" {
			c.kept = state.Install{Folder: emptyFolder(c.Path, c.top)}
			c.kept.Splices, err = f.restoration(c.Old, e)
		}
		return err
	})
}

// Uninstall returns the changes that take planke out of the host.
func (h *Host) Uninstall(m *Machine, scope Scope) ([]Change, error) {
	return h.changes(m, scope, func(f File, c *Change) (err error) {
		if c.New, err = f.without(c.Old); err == nil && !bytes.Equal(c.Old, c.New) {
			c.New, c.top, c.kept = spliced(c.New, c.kept.Splices), cmp.Or(c.kept.Folder, c.top), state.Install{}
		}
		return err
	})
}

// changes returns a change for each file of an installation, which edit completes.
func (h *Host) changes(m *Machine, scope Scope, edit func(File, *Change) error) ([]Change, error) {
	files, err := h.Files(m, scope)
	if err != nil {
		return nil, err
	}
	changes := make([]Change, len(files))
	for i, f := range files {
		c := &changes[i]
		c.Path, c.top, c.store = f.Path, h.top(m, scope), state.Open(m.Getenv)
		c.kept, _ = c.store.Install(c.Path) // a damaged record is as good as none
		if c.Old, err = read(c.Path); err == nil {
			err = edit(f, c)
		}
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// top returns the folder that stays when an installation's files and folders go.
func (h *Host) top(m *Machine, scope Scope) string {
	switch dir := h.UserDir(m.Getenv); {
	case scope == Project:
		return m.Project
	case scope == System:
		return filepath.Dir(h.SystemDir(runtime.GOOS))
	case m.Home != "" && strings.HasPrefix(dir, m.Home+"/"):
		return m.Home
	default:
		return dir
	}
}

// Todo returns the step that installing leaves to the user.
func (h *Host) Todo(m *Machine, scope Scope) string {
	if in, ok := h.installation(m, scope); ok && in.Problem == nil {
		if p := h.Setup.SwitchedOff(m, in); p != nil {
			return p.Cause + "; " + p.Fix
		}
	}
	var step string
	if h.Setup.Todo != nil {
		step = h.Setup.Todo(scope)
	}
	return cmp.Or(step, "restart it if it is running")
}

// TrustTodo is the Todo of a host that loads a project's hooks only where it
// trusts the folder.
func TrustTodo(scope Scope) string {
	if scope == Project {
		return "start it here, and trust the folder when it asks"
	}
	return ""
}

// CheckShared returns an error unless every user can run the machine's planke, and
// only its administrator can replace it.
func (m *Machine) CheckShared() error {
	program, err := filepath.EvalSymlinks(m.Program)
	if err != nil {
		return err
	}
	for _, path := range append(Upward(program), Upward(filepath.Dir(m.Program))...) {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o001 == 0 || !ownedByRoot(info) {
			return fmt.Errorf("%s is not root's, or not open to every user; copy planke to /usr/local/bin and run that", path)
		}
	}
	return nil
}
