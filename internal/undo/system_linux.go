package undo

import (
	"os"
	"strconv"

	"github.com/leitplanke/planke/internal/subject"
)

// clone leaves the work to io.Copy, whose copy_file_range shares blocks where
// the file system can.
func clone(string, *os.File) bool { return false }

// openForWriting returns the files in a project that its processes have open for
// writing, each with the id of one such process. A process is the project's if it
// works in one of its folders; reading every process's descriptors would take
// longer than a command's start.
func openForWriting(project string) map[string]int {
	files := map[string]int{}
	proc, err := os.Open("/proc")
	if err != nil {
		return files
	}
	defer proc.Close()
	entries, _ := proc.Readdirnames(-1)
	for _, name := range entries {
		if name[0] > '9' {
			continue
		}
		pid, _ := strconv.Atoi(name)
		if dir, _ := os.Readlink("/proc/" + name + "/cwd"); pid == os.Getpid() || !subject.Within(dir, project) {
			continue
		}
		for _, fd := range names("/proc/" + name + "/fd") {
			// The mode of a descriptor's link says how it was opened.
			link := stat("/proc/" + name + "/fd/" + fd)
			if link.Mode&0o200 != 0 && subject.Within(link.Target, project) {
				files[link.Target] = pid
			}
		}
	}
	return files
}
