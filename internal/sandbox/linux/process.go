package linux

import (
	"os"
	"strconv"
	"strings"
)

// A Process is the id of a confined thread that waits for the judge.
type Process int

func (p Process) file(name string) string { return "/proc/" + strconv.Itoa(int(p)) + "/" + name }

// Args returns the process's command line, or nil if it cannot be read.
func (p Process) Args() []string {
	data, _ := os.ReadFile(p.file("cmdline"))
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// Dir returns the process's working folder, or "" if it cannot be read.
func (p Process) Dir() string {
	dir, _ := os.Readlink(p.file("cwd"))
	return dir
}
