// Package install puts planke into each host's settings, takes it out again,
// and finds out whether it is really on.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
)

// A Machine is where planke gets installed.
type Machine struct {
	Getenv  func(string) string
	Program string // planke's absolute path
	Dir     string // the folder that agents start in
	Project string // the root of its project

	NoSandbox bool // install leaves the sandbox out
}

// A Scope says whom an installation guards.
type Scope uint8

// The scopes.
const (
	User    Scope = iota // this user, in every folder
	Project              // whoever works in this project
)

// Self returns the path by which the running program was found. Unlike
// os.Executable it keeps symbolic links, which outlast an upgrade.
func Self() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath(os.Args[0]); err == nil && sameFile(found, self) {
		return filepath.Abs(found)
	}
	return self, nil
}

// Fleeting reports whether a program is one that `go run` has built, in a
// temporary folder or in the build cache. Both get deleted.
func Fleeting(program string) bool {
	folder := filepath.Base(filepath.Dir(program))
	hash, cached := strings.CutSuffix(folder, "-d")
	return cached && len(hash) == 64 || folder == "exe" && strings.Contains(program, "/go-build")
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// program returns what a hook is to start. A project's settings are shared, so
// they leave planke to PATH wherever that finds it.
func (m *Machine) program(scope Scope) string {
	if found, err := exec.LookPath("planke"); scope == Project && err == nil && sameFile(found, m.Program) {
		return "planke"
	}
	return m.Program
}

// folder returns the value of a variable or else a folder in the home folder,
// and "" if there is neither.
func (m *Machine) folder(variable, inHome string) string {
	if dir := m.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	if home := m.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, inHome)
	}
	return ""
}

// Short returns a path as a person would write it.
func (m *Machine) Short(path string) string {
	home := filepath.Clean(m.Getenv("HOME"))
	if rel, ok := strings.CutPrefix(path, m.Dir+"/"); ok && m.Dir != home {
		return rel
	}
	if rel, ok := strings.CutPrefix(path, home+"/"); ok {
		return "~/" + rel
	}
	return path
}

// A Host is an agent that planke can guard.
type Host struct {
	Name string
	Gaps []string // what planke cannot hold it to

	folder                func(*Machine) string // of the user's settings
	userFile, projectFile string
	format                format
	sandbox               sandboxSwitch // nil if the host has none

	// todo returns the step that installing leaves to the user, if any.
	todo func(*Machine, Scope) string
	// switchedOff returns the setting that keeps the host from using a sound
	// installation. inquire, if set, starts the host to find any other cause.
	switchedOff, inquire func(m *Machine, file string, scope Scope) *Problem
}

// A format is the way in which a host's file names planke.
type format interface {
	// with and without return a file's new content; nil stands for no file.
	with(path string, old []byte, program string, scope Scope) ([]byte, error)
	without(path string, old []byte) ([]byte, error)

	// program returns what the file starts, or "" if planke is not in it.
	program(path string, content []byte) (string, error)
	// probe starts the program as the host would, and checks that it answers.
	probe(program string, scope Scope) error
}

// Present reports whether the host seems to be in use on the machine.
func (h *Host) Present(m *Machine) bool {
	_, noProgram := exec.LookPath(h.Name)
	_, noFolder := os.Stat(h.folder(m))
	return noProgram == nil || noFolder == nil
}

// File returns the file that holds planke, or "" if there is no place for one.
func (h *Host) File(m *Machine, scope Scope) string {
	if scope == Project {
		return filepath.Join(m.Project, h.projectFile)
	}
	if dir := h.folder(m); dir != "" {
		return filepath.Join(dir, h.userFile)
	}
	return ""
}

// Todo returns the step that installing leaves to the user.
func (h *Host) Todo(m *Machine, scope Scope) string {
	if p := h.switchedOff(m, h.File(m, scope), scope); p != nil {
		return p.Cause + "; " + p.Fix
	}
	var step string
	if h.todo != nil {
		step = h.todo(m, scope)
	}
	return cmp.Or(step, "restart it if it is running")
}

// read returns nil for a file that does not exist.
func read(path string) ([]byte, error) {
	data, err := config.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Named returns the hosts with these names, or all if there are no names.
func Named(names []string) ([]*Host, error) {
	all := hosts()
	if len(names) == 0 {
		return all, nil
	}
	var named []*Host
	for _, name := range names {
		i := slices.IndexFunc(all, func(h *Host) bool { return strings.EqualFold(h.Name, name) })
		if i < 0 {
			return nil, fmt.Errorf("unknown host %q; the hosts are %s", name, strings.Join(Names(), ", "))
		}
		if !slices.Contains(named, all[i]) {
			named = append(named, all[i])
		}
	}
	return named, nil
}

// Names returns the names of all hosts.
func Names() (names []string) {
	for _, h := range hosts() {
		names = append(names, h.Name)
	}
	return names
}

func hosts() []*Host { return []*Host{openCode(), claude(), codex(), gemini(), copilot()} }
