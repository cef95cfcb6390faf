package linux

import (
	"iter"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// A Process is the id of a process or of one of its threads.
type Process int

func (p Process) file(name string) string { return "/proc/" + strconv.Itoa(int(p)) + "/" + name }

// Args returns the process's command line, or nil if it cannot be read.
func (p Process) Args() []string {
	data, _ := os.ReadFile(p.file("cmdline"))
	if len(data) == 0 {
		return nil
	}
	// A program that sets its title fills the rest with NULs.
	return strings.Split(strings.TrimRight(string(data), "\x00"), "\x00")
}

// Dir returns the process's working folder, or "" if it cannot be read.
func (p Process) Dir() string {
	dir, _ := os.Readlink(p.file("cwd"))
	return dir
}

// Lineage returns the process, its parent and so on, as far as this process or
// else the first one. For a thread it begins with the thread's process.
func (p Process) Lineage() iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for self := Process(os.Getpid()); p > 0; {
			data, _ := os.ReadFile(p.file("status"))
			if p = Process(numberAfter(string(data), "\nTgid:")); p <= 0 || !yield(p) || p == self {
				return
			}
			p = Process(numberAfter(string(data), "\nPPid:"))
		}
	}
}

// Children returns the processes whose parent p is.
func (p Process) Children() (children []Process) {
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			data, _ := os.ReadFile(Process(pid).file("status"))
			if numberAfter(string(data), "\nPPid:") == int(p) {
				children = append(children, Process(pid))
			}
		}
	}
	return children
}

// KillDescendants ends all that this process has started or adopted.
func KillDescendants() {
	self := Process(os.Getpid())
	for children := self.Children(); len(children) > 0; children = self.Children() {
		for _, child := range children {
			if syscall.Kill(int(child), syscall.SIGKILL) != nil {
				return // it has become another user's
			}
			Child(child).Reap()
		}
	}
}

// numberAfter returns the number on the line of text that begins with a label, or 0.
func numberAfter(text, label string) int {
	_, rest, _ := strings.Cut(text, label)
	line, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.Atoi(strings.TrimSpace(line))
	return number
}
