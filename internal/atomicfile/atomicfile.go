// Package atomicfile replaces files so that a reader sees the old content or
// the new and no writer loses another's change, and shows what a change does.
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
	if err := makeFolder(dir, perm); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, perm, renameio.WithTempDir(dir))
}

func makeFolder(dir string, filePerm fs.FileMode) error {
	readers := filePerm & 0o044
	return os.MkdirAll(dir, 0o700|filePerm|readers>>2)
}

// Update reads a file, changes it and writes it as [Write] does, while no other
// Update can. The old content of a missing file is empty. If change fails or
// returns the old content, nothing is written.
//
// The lock is on the file's folder, so it leaves nothing in a user's project, and
// change must not update another file there.
func Update(path string, perm fs.FileMode, change func(old []byte) ([]byte, error)) error {
	path, err := target(path)
	if err != nil {
		return err
	}
	if err := makeFolder(filepath.Dir(path), perm); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := Lock(dir); err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	changed, err := change(old)
	if err != nil || bytes.Equal(old, changed) {
		return err
	}
	return Write(path, changed, perm)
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

// ErrChanged is the error for a [Change] whose file has changed since it was read.
var ErrChanged = errors.New("was changed meanwhile; try again")

// Apply writes the change through [Update]. A file that holds neither the old
// content nor the new is left alone, with [ErrChanged].
func (c Change) Apply() error {
	if bytes.Equal(c.Old, c.New) {
		return nil
	}
	return Update(c.Path, 0o644, func(now []byte) ([]byte, error) {
		if !bytes.Equal(now, c.Old) && !bytes.Equal(now, c.New) {
			return nil, fmt.Errorf("%s %w", c.Path, ErrChanged)
		}
		return c.New, nil
	})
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
