package shell

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/glob"
)

// A Disk is all that the analysis learns from outside the script and its
// variables. Paths are absolute.
type Disk interface {
	glob.Disk
	Stat(name string) (fs.FileInfo, error)
	ReadFile(name string) ([]byte, error)
	EvalSymlinks(name string) (string, error)

	// These answer for the repository around a folder, with "" if they cannot.
	GitRoot(dir string) string
	GitBranch(dir string) string
	GitAlias(dir, name string) string
	// GitIndex returns what the repository at a root tracks.
	GitIndex(root string) Index
}

// An Index says which files git tracks.
type Index interface {
	Tracked(file string) bool
	TracksIn(dir string) bool
}

type realDisk struct{ getenv func(string) string }

func (realDisk) Stat(name string) (fs.FileInfo, error)      { return os.Stat(name) }
func (realDisk) Lstat(name string) (fs.FileInfo, error)     { return os.Lstat(name) }
func (realDisk) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }
func (realDisk) ReadFile(name string) ([]byte, error)       { return os.ReadFile(name) }
func (realDisk) EvalSymlinks(name string) (string, error)   { return filepath.EvalSymlinks(name) }
func (realDisk) GitRoot(dir string) string                  { return git.Root(dir) }
func (realDisk) GitBranch(dir string) string                { return git.Branch(dir) }
func (d realDisk) GitAlias(dir, name string) string         { return git.Alias(dir, name, d.getenv) }
func (d realDisk) GitIndex(root string) Index               { return git.Open(root, d.getenv) }

func (a *analyzer) exists(abs string) bool {
	_, err := a.Disk.Lstat(abs)
	return err == nil
}

func (a *analyzer) isSymlink(abs string) bool {
	info, err := a.Disk.Lstat(abs)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// content returns what a file holds, unless it is no plain file, is larger than
// MaxSize, or is changed by the script before it is read.
func (a *analyzer) content(abs string) (text string, known bool) {
	info, err := a.Disk.Stat(abs)
	if err != nil || !info.Mode().IsRegular() || info.Size() > MaxSize {
		return "", false
	}
	if a.edited(func(path string) bool { return filepath.Clean(path) == filepath.Clean(abs) }) {
		return "", false
	}
	data, err := a.Disk.ReadFile(abs)
	a.spend(len(data))
	return string(data), err == nil
}
