// Package spec lists what each agent keeps where. It holds data only, so that
// the evaluator and the sandbox can know every host without naming one.
package spec

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// A Host is an agent that planke can guard.
//
// Plans, Output, Skills, Logins and ShellFiles hold paths or path patterns that
// may begin with $DIR (the host's [Host.UserDir]), $DATA (XDG_DATA_HOME), $TEMP
// or ~. [Paths] expands them.
type Host struct {
	Name  string // on planke's command line, and the name of its program
	Title string // for people

	// Folders are where it keeps settings, in a project and in the home folder.
	// The first is its own, and has the layout of its [Host.UserDir].
	Folders []Folder

	// Dir is the user's folder of settings, and ExtraDirVariable names another.
	Dir              Dir
	ExtraDirVariable string

	// LinuxDir and MacDir hold the settings that an administrator manages.
	LinuxDir, MacDir string

	// Launchers are files beside its folders from which it starts programs that
	// no hook sees, such as MCP servers. Changing one asks.
	Launchers []string

	Plans      []string // the files that an agent may write while it only plans
	Output     []string // where it leaves long results for the model to read
	Skills     []string // the user's skills, which the model reads
	Logins     []string // its own credentials
	ShellFiles []string // what its shell reads before each command

	// Keys are the variables that hold the keys of its model providers.
	Keys []string

	// CallChoosesDir says that a command starts in a folder that the call names,
	// and that was approved with it.
	CallChoosesDir bool
}

// A Folder is a folder of settings, such as .claude. Its lists hold the names of
// files and folders directly in it.
type Folder struct {
	Name string

	// Shared says that it also holds files of other programs, so that the folder
	// as a whole is not guarded.
	Shared bool

	// Guarded is where rules, agents, hooks, plugins or their variables load
	// from. Changing one is denied.
	Guarded []string

	// Launchers is where programs that no hook sees are named: MCP servers, and
	// skills and commands with inline shell. Changing one asks.
	Launchers []string
}

// A Dir is a folder that a variable can move. It is Below in the folder that
// Variable names, or else Default in the home folder.
type Dir struct{ Variable, Below, Default string }

// All returns every host. The caller must not change them.
func All() []*Host { return hosts }

// Named returns the host with a name, or nil.
func Named(name string) *Host {
	if i := slices.IndexFunc(hosts, func(h *Host) bool { return h.Name == name }); i >= 0 {
		return hosts[i]
	}
	return nil
}

// FolderNamed returns the folder of settings with a name such as ".claude", or nil.
func FolderNamed(name string) *Folder {
	for _, h := range hosts {
		for i := range h.Folders {
			if h.Folders[i].Name == name {
				return &h.Folders[i]
			}
		}
	}
	return nil
}

// UserDir returns the folder of the user's settings, or "" without a home folder.
func (h *Host) UserDir(getenv func(string) string) string {
	if dir := getenv(h.Dir.Variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, h.Dir.Below)
	}
	if home := getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, h.Dir.Default)
	}
	return ""
}

// UserDirs returns each folder of the user's that is laid out as Folders[0] is.
func (h *Host) UserDirs(getenv func(string) string) []string {
	dirs := []string{h.UserDir(getenv)}
	if h.ExtraDirVariable != "" {
		dirs = append(dirs, getenv(h.ExtraDirVariable))
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// SystemDir returns the folder of the managed settings, given runtime.GOOS.
func (h *Host) SystemDir(goos string) string {
	if goos == "darwin" {
		return h.MacDir
	}
	return h.LinuxDir
}

// Expand returns a path from one of the host's lists with its first part
// replaced. It stays as it is if it is relative, and begins with ~ if there is
// no home folder.
func (h *Host) Expand(path string, getenv func(string) string) string {
	first, rest, _ := strings.Cut(path, "/")
	home := cmp.Or(getenv("HOME"), "~")
	switch first {
	case "$DIR":
		first = cmp.Or(h.UserDir(getenv), "~/"+h.Dir.Default)
	case "$DATA":
		first = cmp.Or(getenv("XDG_DATA_HOME"), home+"/.local/share")
	case "$TEMP":
		first = cmp.Or(getenv("TMPDIR"), "/tmp")
	case "~":
		first = home
	}
	return filepath.Join(first, rest)
}

// Paths returns one list of every host, expanded:
//
//	spec.Paths(getenv, func(h *spec.Host) []string { return h.Plans })
func Paths(getenv func(string) string, list func(*Host) []string) (paths []string) {
	for _, h := range hosts {
		for _, path := range list(h) {
			paths = append(paths, h.Expand(path, getenv))
		}
	}
	return paths
}
