// Package place finds the folders that a call is about: where the agent started,
// its project, the home folder and planke's state. It also knows by name the
// folders of a project that a package manager or a build can make again.
package place

import (
	"path/filepath"

	"github.com/leitplanke/planke/internal/git"
)

// A Place holds the folders of one call. Each is an absolute path.
type Place struct {
	Start   string // where the agent was started, with symbolic links resolved
	Project string // the root of the git worktree or, without git, Start
	Git     bool   // Project is a git worktree

	Home  string // "" if there is none
	State string // "" if there is none
}

// Find returns the place of an agent that starts in a folder.
func Find(start string, getenv func(string) string) Place {
	p := Place{Start: Resolve(start), Home: Home(getenv), State: State(getenv)}
	if p.Project = git.Root(p.Start); p.Project != "" {
		p.Git = true
	} else {
		p.Project = p.Start
	}
	return p
}

// Resolve returns a folder's absolute path, without symbolic links if it exists.
func Resolve(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return dir
}

// Home returns $HOME, or "" if that is not an absolute path.
func Home(getenv func(string) string) string {
	if home := getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Clean(home)
	}
	return ""
}

// State returns $XDG_STATE_HOME/planke or else ~/.local/state/planke, and "" if
// neither variable holds an absolute path.
func State(getenv func(string) string) string {
	if dir := getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "planke")
	}
	if home := Home(getenv); home != "" {
		return filepath.Join(home, ".local", "state", "planke")
	}
	return ""
}
