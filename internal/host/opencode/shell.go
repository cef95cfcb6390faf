package opencode

// OpenCode lets a plugin swap its shell, and still checks its own rules against
// the command as the model wrote it. The shell that it gets is a link to planke,
// with the real shell's path as the end of its own: OpenCode goes by the name.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/sandbox"
	"github.com/leitplanke/planke/internal/sandbox/plan"
)

const (
	callVariable  = "PLANKE_CALL"  // the request, less its command
	shellVariable = "PLANKE_SHELL" // the real shell, where the plugin learns it for each call
)

// realShell returns the shell that OpenCode runs, given the one that it is set to use.
func realShell(setting string) string {
	shell := cmp.Or(setting, os.Getenv("SHELL"))
	if name := filepath.Base(shell); name == "fish" || name == "nu" {
		shell = "bash"
	}
	return host.FindShell(shell)
}

// linkTo returns a program that behaves as a shell does, and that confines a command
// given the variables of [variablesFor].
func linkTo(shell string) (string, error) {
	link := host.Below(place.State(os.Getenv), host.ShellFolder, shell)
	if link == "" {
		return "", errors.New("the sandbox needs a folder for planke's state; set HOME or XDG_STATE_HOME")
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if target, _ := os.Readlink(link); target == self {
		return link, nil
	}
	fresh := fmt.Sprint(link, ".", os.Getpid())
	if errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(self, fresh), os.Rename(fresh, link)) != nil {
		return "", fmt.Errorf("the sandbox cannot make %s; set XDG_STATE_HOME to a writable folder", link)
	}
	return link, nil
}

// variablesFor returns the variables that tell the link how a command is to run.
func variablesFor(run plan.Request) map[string]string {
	run.Command = ""
	data, _ := json.Marshal(run) // it holds only strings and flags
	return map[string]string{callVariable: string(data)}
}

func standIn(args []string) error {
	_, shell, linked := strings.Cut(args[0], "/planke/"+host.ShellFolder+"/")
	if shell = "/" + shell; !linked || filepath.Base(shell) == "planke" {
		return nil
	}
	call := os.Getenv(callVariable)
	if call == "" { // the user's own command or terminal
		return syscall.Exec(shell, append([]string{shell}, args[1:]...), os.Environ())
	}
	shell = host.FindShell(cmp.Or(os.Getenv(shellVariable), shell))
	var run plan.Request
	err := errors.Join(json.Unmarshal([]byte(call), &run), os.Unsetenv(callVariable), os.Unsetenv(shellVariable))
	if err != nil {
		return fmt.Errorf("%s: %w", callVariable, err)
	}
	run.Command = args[len(args)-1]
	return sandbox.Exec(run, shell, append([]string{shell}, args[1:]...))
}
