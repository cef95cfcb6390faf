package git

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/glob"
)

// An Ignore is the ignore files of a folder and of the folders in it, read
// when first needed. It is safe for concurrent use.
type Ignore struct {
	root       string
	names      []string // the files of each folder, strongest first
	everywhere []string // the files that rank below all of those, strongest first

	mu    sync.Mutex
	lines map[string][]string
}

// NewIgnore returns the ignore files below root that have one of the names.
func NewIgnore(root string, names ...string) *Ignore {
	return &Ignore{root: root, names: names, lines: map[string][]string{}}
}

// Ignored reports whether an absolute path, or a folder that holds it, is named.
// Patterns never apply to .git and what is in it, although ".*" matches its name.
func (ig *Ignore) Ignored(path string, isDir bool) bool {
	if ig.inGitFolder(path) {
		return false
	}
	for ; strings.HasPrefix(path, ig.root+"/"); path, isDir = filepath.Dir(path), true {
		if ig.Names(path, isDir) {
			return true
		}
	}
	return false
}

// Names reports whether an absolute path itself is named.
func (ig *Ignore) Names(path string, isDir bool) bool {
	if !strings.HasPrefix(path, ig.root+"/") || ig.inGitFolder(path) {
		return false
	}
	for dir := path; dir != ig.root; {
		dir = filepath.Dir(dir)
		for _, name := range ig.names {
			if ignored, found := ig.last(dir+"/"+name, path[len(dir)+1:], isDir); found {
				return ignored
			}
		}
	}
	for _, file := range ig.everywhere {
		if ignored, found := ig.last(file, path[len(ig.root)+1:], isDir); found {
			return ignored
		}
	}
	return false
}

func (ig *Ignore) inGitFolder(path string) bool {
	return strings.Contains(strings.TrimPrefix(path, ig.root)+"/", "/.git/")
}

// last looks for the last line of an ignore file that matches name.
func (ig *Ignore) last(file, name string, isDir bool) (ignored, found bool) {
	for _, line := range slices.Backward(ig.read(file)) {
		if pattern, kept := strings.CutPrefix(line, "!"); glob.Ignore(pattern, name, isDir) {
			return !kept, true
		}
	}
	return false, false
}

func (ig *Ignore) read(file string) []string {
	ig.mu.Lock()
	defer ig.mu.Unlock()
	lines, ok := ig.lines[file]
	if !ok {
		for line := range strings.Lines(strings.TrimPrefix(read(file), "\ufeff")) {
			if line = strings.TrimRight(line, " \r\n"); line != "" && line[0] != '#' {
				lines = append(lines, line)
			}
		}
		ig.lines[file] = lines
	}
	return lines
}
