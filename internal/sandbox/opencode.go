package sandbox

// OpenCode lets a plugin swap its shell, and still checks its own rules against
// the command as the model wrote it. The shell that it gets is a link to planke,
// with the real shell's path as the end of its own: OpenCode goes by the name.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/leitplanke/planke/internal/state"
)

const (
	linkFolder = "/shell"

	callVariable  = "PLANKE_CALL"  // the request, less its command
	shellVariable = "PLANKE_SHELL" // the real shell, where the plugin learns it for each call
)

// Shell returns a program that behaves as shell does, and that confines a command
// given the variables of [Request.Env]. If shell is "", it stands for the one
// that OpenCode would choose.
func Shell(getenv func(string) string, shell string) (string, error) {
	dir := state.Dir(getenv)
	if dir == "" {
		return "", errors.New("the sandbox needs a folder for planke's state; set HOME or XDG_STATE_HOME")
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	link := dir + linkFolder + findShell([]string{"fish", "nu"}, cmp.Or(shell, getenv("SHELL")))
	if target, _ := os.Readlink(link); target == self {
		return link, nil
	}
	fresh := fmt.Sprint(link, ".", os.Getpid())
	if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(self, fresh), os.Rename(fresh, link)); err != nil {
		return "", fmt.Errorf("the sandbox cannot make %s; set XDG_STATE_HOME to a writable folder", link)
	}
	return link, nil
}

// findShell returns the path of a shell, unless a host does not take it.
func findShell(unfit []string, shell string) string {
	for _, name := range []string{shell, "bash"} {
		if path, err := exec.LookPath(name); err == nil && filepath.IsAbs(path) && !slices.Contains(unfit, filepath.Base(path)) {
			return path
		}
	}
	return "/bin/sh"
}

// Env returns the variables that tell a [Shell] whose command it runs.
func (r Request) Env() map[string]string {
	r.Command = ""
	data, _ := json.Marshal(r) // it holds only strings
	return map[string]string{callVariable: string(data)}
}

// linkedShell returns the shell that this process stands for, if it was started
// through a link of [Shell].
func linkedShell() (shell string, ok bool) {
	_, shell, ok = strings.Cut(os.Args[0], "/planke"+linkFolder+"/")
	return "/" + shell, ok && filepath.Base(shell) != "planke"
}

func openCodeShell(shell string) error {
	call := os.Getenv(callVariable)
	if call == "" { // the user's own command or terminal
		return syscall.Exec(shell, append([]string{shell}, os.Args[1:]...), os.Environ())
	}
	shell = findShell(nil, cmp.Or(os.Getenv(shellVariable), shell))
	var req Request
	if err := errors.Join(json.Unmarshal([]byte(call), &req), os.Unsetenv(callVariable), os.Unsetenv(shellVariable)); err != nil {
		return fmt.Errorf("%s: %w", callVariable, err)
	}
	req.Command = os.Args[len(os.Args)-1]
	return Exec(req, shell, append([]string{shell}, os.Args[1:]...))
}
