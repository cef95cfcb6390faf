// Package atomicfile replaces files so that a reader sees the old content or
// the new, and shows what a change does.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/leitplanke/planke/internal/text"
)

// Write replaces or creates a file, and its folder. An existing file keeps its
// mode, and a symbolic link stays one: its target is written. A new file gets
// perm, and a new folder lets in those whom perm lets read.
func Write(path string, data []byte, perm fs.FileMode) error {
	path, err := target(path)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		switch {
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is not a regular file", path)
		case info.Mode()&0o222 == 0:
			return fmt.Errorf("%s is read-only", path)
		}
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700|perm|perm&0o044>>2); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, perm, renameio.WithTempDir(dir))
}

// target follows symbolic links, also to a file that does not exist yet.
func target(path string) (string, error) {
	for range 40 {
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil // not a link
		}
		if !filepath.IsAbs(link) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			link = filepath.Join(dir, link)
		}
		path = link
	}
	return "", fmt.Errorf("%s: too many symbolic links", path)
}

// A Change is new content for a file, worked out from its old content.
type Change struct {
	Path     string
	Old, New []byte // Old is empty for a new file
}

// Apply writes the change, unless the file no longer holds the old content.
func (c Change) Apply() error {
	if bytes.Equal(c.Old, c.New) {
		return nil
	}
	now, err := os.ReadFile(c.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !bytes.Equal(now, c.Old) {
		return fmt.Errorf("%s was changed meanwhile; try again", c.Path)
	}
	return Write(c.Path, c.New, 0o644)
}

// Diff returns a unified diff that is safe to print on a terminal, or "" if
// nothing changed.
func Diff(name string, old, changed []byte) string {
	_, lines, _ := strings.Cut(string(diff.Diff(name, old, name, changed)), "\n") // without its "diff" line
	var b strings.Builder
	for line := range strings.Lines(lines) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, cell := range cells {
			cells[i] = text.Escape(cell)
		}
		b.WriteString(strings.Join(cells, "\t") + "\n")
	}
	return b.String()
}
