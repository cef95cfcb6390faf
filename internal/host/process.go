package host

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Process is a running program, as Linux's /proc shows it.
type Process struct {
	Args []string
	dir  string
}

// Starter returns the program that started this one, leaving out the shells
// between. In a hook that is the host. It has no Args where there is no /proc.
func Starter() Process {
	p := processAt(strconv.Itoa(os.Getppid()))
	for len(p.Args) > 0 && isShell(p.Args) {
		p = p.parent()
	}
	return p
}

// isShell reports whether a process runs a script that it was given as an argument.
func isShell(args []string) bool {
	return len(args) > 2 && slices.Contains([]string{"sh", "bash", "dash", "zsh"}, filepath.Base(args[0]))
}

func processAt(pid string) Process {
	p := Process{dir: "/proc/" + pid}
	p.Args = p.list("cmdline")
	return p
}

// list reads a file of strings that each end in a NUL.
func (p Process) list(name string) []string {
	data, _ := os.ReadFile(p.dir + "/" + name)
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(data), "\x00"), "\x00")
}

// variables returns the environment with which the process was started.
func (p Process) variables() map[string]string {
	variables := map[string]string{}
	for _, entry := range p.list("environ") {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables
}

func (p Process) parent() Process {
	status, _ := os.ReadFile(p.dir + "/status")
	_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
	pid, _, _ := strings.Cut(rest, "\n")
	return processAt(pid)
}

// link returns the target of a link such as "cwd" or "fd/0", or "".
func (p Process) link(name string) string {
	target, _ := os.Readlink(p.dir + "/" + name)
	return target
}

// first returns the process that the user started, of a program that starts
// itself again.
func (p Process) first() Process {
	parent := p.parent()
	sameArguments := len(parent.Args) > 0 && slices.Contains(p.Args, parent.Args[len(parent.Args)-1])
	if sameArguments && parent.link("exe") == p.link("exe") {
		return parent.first()
	}
	return p
}

// OnTerminal reports whether the process reads from and writes to a terminal.
func (p Process) OnTerminal() bool {
	isTerminal := func(file string) bool {
		return strings.HasPrefix(file, "/dev/pts/") || strings.HasPrefix(file, "/dev/tty")
	}
	return isTerminal(p.link("fd/0")) && isTerminal(p.link("fd/1"))
}

// Options returns the value of each --name VALUE and --name=VALUE in a command line.
func Options(args []string, name string) (values []string) {
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if joined, ok := strings.CutPrefix(arg, name+"="); ok {
			values = append(values, joined)
		} else if arg == name && i+1 < len(args) {
			values = append(values, args[i+1])
		} else if arg == name {
			values = append(values, "")
		}
	}
	return values
}

// Option returns the last of a command line's [Options] with a name.
func Option(args []string, name string) (value string, given bool) {
	for _, value = range Options(args, name) {
		given = true
	}
	return value, given
}

// HasOption reports whether a command line has one of the options.
func HasOption(args []string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Options(args, name) != nil })
}
