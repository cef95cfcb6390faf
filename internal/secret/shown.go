package secret

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/subject"
)

// FilesRead returns the files that a call's readers, such as cat, name.
func FilesRead(facts eval.Facts) (paths []string) {
	for _, c := range facts.Commands {
		for _, u := range c.Uses {
			if u.Kind == program.Reads && u.Tree == nil && c.Has(program.ReadsOnly) {
				paths = append(paths, subject.Join(c.Dir, u.Text))
			}
		}
	}
	return paths
}

// Shown returns a file and the name of a value that reading path would show, or
// two empty strings. With a pattern it is a search: only the lines that match
// count, and in a folder the files that git does not ignore.
func (f *Finder) Shown(path, pattern string) (file, name string) {
	f.Notice(path)
	set := f.Set()
	s := &search{
		enter: func(dir, name string) bool {
			return name != ".git" && !place.Dependencies(name) && !f.ignored(subject.Join(dir, name), true)
		},
		want: everything,
	}
	if pattern != "" {
		s.in(filepath.Clean(path), projectLimit)
	}
	matches, err := regexp.Compile("(?i)" + pattern)
	if err != nil { // in another dialect, it may match any line
		matches = regexp.MustCompile("")
	}
	for _, file := range append(s.files, path) {
		if file != path && f.ignored(file, false) {
			continue
		}
		if name := set.inFile(file, matches); name != "" {
			return filepath.Clean(file), name
		}
	}
	return "", ""
}

// inFile returns the name of the first value on a line that matches, or "".
func (s *Set) inFile(path string, lines *regexp.Regexp) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	const longestLine = 64 << 20
	scanner := bufio.NewScanner(f)
	scanner.Buffer(nil, longestLine)
	for scanner.Scan() {
		if found, _ := s.find(scanner.Bytes(), 0, true); len(found) > 0 && lines.Match(scanner.Bytes()) {
			return found[0].name
		}
	}
	return ""
}
