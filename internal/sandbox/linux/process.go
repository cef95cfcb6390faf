package linux

import (
	"bytes"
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

// Program returns the path of the file that the process runs, or "" if it cannot be read.
func (p Process) Program() string {
	path, _ := os.Readlink(p.file("exe"))
	return path
}

func (p Process) status() string {
	data, _ := os.ReadFile(p.file("status"))
	return string(data)
}

// The fields of /proc/PID/stat, numbered as in proc(5).
const (
	statParent  = 4
	statGroup   = 5
	statStarted = 22
)

// stat returns one of those fields, or 0 if the process is gone.
func (p Process) stat(field int) uint64 {
	data, _ := os.ReadFile(p.file("stat"))
	// The second field is the program's name in parentheses, which may hold anything.
	fromThird := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if field-3 >= len(fromThird) {
		return 0
	}
	number, _ := strconv.ParseUint(fromThird[field-3], 10, 64)
	return number
}

// Started returns when the process started, in the kernel's ticks, or 0 if it is gone.
func (p Process) Started() uint64 { return p.stat(statStarted) }

// Group returns the id of the process's group.
func (p Process) Group() int { return int(p.stat(statGroup)) }

// Lineage returns the process, its parent and so on, as far as this process or
// else the first one. For a thread it begins with the thread's process.
func (p Process) Lineage() iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for self := Process(os.Getpid()); p > 0; {
			status := p.status()
			if p = Process(numberAfter(status, "Tgid", 10)); p <= 0 || !yield(p) || p == self {
				return
			}
			p = Process(numberAfter(status, "PPid", 10))
		}
	}
}

// Children returns the processes whose parent p is.
func (p Process) Children() []Process {
	return processes(func(other Process) bool { return Process(other.stat(statParent)) == p })
}

// InGroup returns the processes of a process group.
func InGroup(group int) []Process {
	return processes(func(p Process) bool { return p.Group() == group })
}

// processes returns those of the machine's processes that pass a test.
func processes(test func(Process) bool) (found []Process) {
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil && test(Process(pid)) {
			found = append(found, Process(pid))
		}
	}
	return found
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

// lineAfter returns the rest of the line that has a label, in a file such as status.
func lineAfter(text, label string) string {
	_, rest, _ := strings.Cut(text, "\n"+label+":\t")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

// numberAfter returns the number that follows a label, or 0.
func numberAfter(text, label string, base int) uint64 {
	number, _ := strconv.ParseUint(lineAfter(text, label), base, 64)
	return number
}
