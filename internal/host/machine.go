package host

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/place"
)

// A Machine is where planke gets installed, and the folder that agents start in.
type Machine struct {
	place.Place
	Getenv  func(string) string
	Program string // planke's absolute path

	NoSandbox bool // install leaves the sandbox out

	// Starting says that planke is about to start the host itself, with Args.
	Starting bool
	Args     []string
}

// NewMachine returns this machine, for agents that start in a folder.
func NewMachine(dir string) (*Machine, error) {
	program, err := self()
	return &Machine{Place: place.Find(dir, os.Getenv), Getenv: os.Getenv, Program: program}, err
}

// self returns the path by which the running program was found. Unlike
// os.Executable it keeps symbolic links, which outlast an upgrade.
func self() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath(os.Args[0]); err == nil && SameFile(found, program) {
		return filepath.Abs(found)
	}
	return program, nil
}

// Temporary reports whether a program is one that `go run` has built, in a
// temporary folder or in the build cache. Both get deleted.
func Temporary(program string) bool {
	folder := filepath.Base(filepath.Dir(program))
	hash, named := strings.CutSuffix(folder, "-d")
	inCache := named && len(hash) == 64
	inTemp := folder == "exe" && strings.Contains(program, "/go-build")
	return inCache || inTemp
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// program returns what a hook is to start. A project's settings are shared, so
// they leave planke to PATH wherever that finds it.
func (m *Machine) program(scope Scope) string {
	if found, err := exec.LookPath("planke"); scope == Project && err == nil && SameFile(found, m.Program) {
		return "planke"
	}
	return m.Program
}

// IsSelf reports whether a program that a project's settings name is this planke.
func (m *Machine) IsSelf(program string) bool {
	return program == "planke" || SameFile(program, m.Program)
}

// Short returns a path as a person would write it.
func (m *Machine) Short(path string) string {
	if rel, ok := strings.CutPrefix(path, m.Start+"/"); ok && m.Start != m.Home {
		return rel
	}
	if rel, ok := strings.CutPrefix(path, m.Home+"/"); ok && m.Home != "" {
		return "~/" + rel
	}
	return path
}

// Below joins names to a folder, or returns "" if the folder is unknown.
func Below(dir string, names ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Join(names...))
}

// read returns nil for a file that does not exist.
func read(path string) ([]byte, error) {
	data, err := config.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
