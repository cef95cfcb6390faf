package shell

import (
	"os"
	"path"
	"strings"
)

// onPath returns the name of a program that is given by its path, if PATH
// gives the same file, and else the path.
func (a *analyzer) onPath(word, dir string) string {
	if !strings.Contains(word, "/") {
		return word
	}
	name := path.Base(word)
	if info, err := os.Stat(absolute(dir, word)); err == nil {
		if other, err := os.Stat(a.lookPath(name)); err == nil && os.SameFile(info, other) {
			return name
		}
	}
	return word
}

// lookPath returns the file that the agent's PATH gives for a name, or "".
func (a *analyzer) lookPath(name string) string {
	for folder := range strings.SplitSeq(a.Getenv("PATH"), ":") {
		if info, err := os.Stat(folder + "/" + name); err == nil && path.IsAbs(folder) && !info.IsDir() && info.Mode()&0o111 != 0 {
			return folder + "/" + name
		}
	}
	return ""
}
