// Package patch finds the files that a patch changes.
package patch

import (
	"strconv"
	"strings"
)

// Files returns the files that a patch in the form of OpenCode's and Codex's
// patch tools adds, updates, deletes or moves to. As there, blanks around a
// heading do not matter.
func Files(text string) []string {
	var files []string
	for line := range strings.Lines(text) {
		heading, file, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch heading {
		case "*** Add File", "*** Update File", "*** Delete File", "*** Move to":
			files = append(files, strings.TrimSpace(file))
		}
	}
	return files
}

// DiffFiles returns the files that a unified diff names, without the first
// strip folders of each.
func DiffFiles(text string, strip int) []string {
	var files []string
	add := func(name string, strip int) {
		name, _, _ = strings.Cut(strings.TrimRight(name, "\r\n"), "\t")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		if parts := strings.SplitN(name, "/", strip+1); name != "/dev/null" {
			files = append(files, parts[len(parts)-1])
		}
	}
	previous := ""
	for line := range strings.Lines(text) {
		if after, ok := strings.CutPrefix(line, "+++ "); ok && strings.HasPrefix(previous, "--- ") {
			add(previous[len("--- "):], strip)
			add(after, strip)
		}
		if names, ok := strings.CutPrefix(line, "diff --git "); ok {
			if i := strings.LastIndex(names, " b/"); i > 0 {
				add(names[:i], strip)
				add(names[i+1:], strip)
			}
		}
		previous = line
	}
	return files
}
