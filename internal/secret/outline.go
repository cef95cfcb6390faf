package secret

// Searching a large project takes longer than starting a command may. So a full
// search leaves an outline: the folders that held values or a package's manifest,
// beside which people put a new dotenv file. For a minute, later calls read only
// those and the top of the project.

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/walk"
)

const outlineAge = time.Minute

func (f *Finder) outlineKey() string { return f.sources.Project + " outline" }

// outline returns the folders of the latest outline, and whether it still holds.
// It is kept as its time and its folders, parted by NUL.
func (f *Finder) outline() (folders []string, fresh bool) {
	fields := strings.Split(string(state.Open(f.sources.Getenv).Cached(f.outlineKey())), "\x00")
	made, err := time.Parse(time.RFC3339, fields[0])
	return fields[1:], err == nil && time.Since(made).Abs() < outlineAge
}

// keepOutline stores the outline, given the files that a full search found.
func (f *Finder) keepOutline(found []string) {
	var folders []string
	for _, path := range found {
		if name := filepath.Base(path); walk.IsManifest(name) || isDotenvExample(name) || slices.Contains(f.watch, path) {
			folders = append(folders, filepath.Dir(path))
		}
	}
	slices.Sort(folders)
	fields := append([]string{time.Now().Format(time.RFC3339)}, slices.Compact(folders)...)
	state.Open(f.sources.Getenv).Cache(f.outlineKey(), []byte(strings.Join(fields, "\x00")))
}

// forgetOutline makes the next call search all of the project.
func (f *Finder) forgetOutline() {
	if _, fresh := f.outline(); fresh {
		state.Open(f.sources.Getenv).Cache(f.outlineKey(), nil)
	}
}
