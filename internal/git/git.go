// Package git answers the few questions that planke has about a repository.
//
// Finding a worktree and its ignored and tracked files takes no other program.
// Git itself is asked for aliases, and to read an unusual index.
package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Root returns the root of the worktree that holds the absolute path dir, or
// "" if there is none.
func Root(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// A Repo is a worktree as it was when first asked. It is safe for concurrent use.
type Repo struct {
	Root      string
	Dir       string // the worktree's own git folder
	CommonDir string // the git folder that linked worktrees share

	tracked func() []string // sorted
	ignore  *Ignore
}

// Open returns the worktree at root.
func Open(root string, getenv func(string) string) *Repo {
	r := locate(root)
	r.ignore = NewIgnore(root, ".gitignore")
	r.ignore.everywhere = []string{filepath.Join(r.CommonDir, "info", "exclude"), userIgnoreFile(getenv)}
	r.tracked = sync.OnceValue(func() []string {
		index := read(r.Dir + "/index")
		if names, ok := indexNames(index); ok || index == "" {
			return names
		}
		return strings.FieldsFunc(ask(root, getenv, "ls-files", "-z"), func(c rune) bool { return c == 0 })
	})
	return r
}

// locate returns a Repo that knows only its folders.
func locate(root string) *Repo {
	r := &Repo{Root: root, Dir: filepath.Join(root, ".git")}
	r.Dir = pointer(r.Dir, "gitdir: ", r.Dir)
	r.CommonDir = pointer(filepath.Join(r.Dir, "commondir"), "", r.Dir)
	return r
}

// MainWorktree returns the worktree that `git worktree add` has linked root to,
// or "" if there is none.
func MainWorktree(root string) string {
	r := locate(root)
	if r.Dir == r.CommonDir || !r.Owns() {
		return ""
	}
	common, _ := filepath.EvalSymlinks(r.CommonDir)
	if filepath.Base(common) != ".git" {
		return "" // a bare repository
	}
	return filepath.Dir(common)
}

// Tracked reports whether git tracks the file at an absolute path.
func (r *Repo) Tracked(path string) bool {
	name, inside := strings.CutPrefix(path, r.Root+"/")
	return inside && r.from(name) == name
}

// TracksIn reports whether git tracks a file below an absolute path.
func (r *Repo) TracksIn(dir string) bool {
	prefix, inside := strings.CutPrefix(dir+"/", r.Root+"/")
	return inside && strings.HasPrefix(r.from(prefix), prefix)
}

// from returns the first tracked name that does not sort before name, or "".
func (r *Repo) from(name string) string {
	files := r.tracked()
	if i, _ := slices.BinarySearch(files, name); i < len(files) {
		return files[i]
	}
	return ""
}

// Owns reports whether the git folders, which a .git file may claim to be
// anywhere, are this worktree's by git's own layout: that of a linked worktree
// or a submodule.
func (r *Repo) Owns() bool {
	resolved := func(path string) string {
		path, _ = filepath.EvalSymlinks(path)
		return path
	}
	dir, common := resolved(r.Dir), resolved(r.CommonDir)
	if dir != common {
		return filepath.Dir(dir) == common+"/worktrees" && read(common+"/HEAD") != "" &&
			resolved(pointer(dir+"/gitdir", "", "")) == resolved(r.Root+"/.git")
	}
	outer := Root(filepath.Dir(r.Root))
	return outer != "" && strings.HasPrefix(dir, resolved(pointer(outer+"/.git", "gitdir: ", outer+"/.git"))+"/modules/")
}

// Ignored reports whether the ignore files name an absolute path, or a folder
// that holds it. Such a file may be tracked all the same.
func (r *Repo) Ignored(path string, isDir bool) bool { return r.ignore.Ignored(path, isDir) }

// Ignore returns the worktree's ignore files, and above them those of the
// given names, as search programs have.
func (r *Repo) Ignore(names ...string) *Ignore {
	ignore := NewIgnore(r.Root, append(names, ".gitignore")...)
	ignore.everywhere = r.ignore.everywhere
	return ignore
}

// Branch returns the branch that is checked out in the absolute path dir, or "".
func Branch(dir string) string {
	root := Root(dir)
	if root == "" {
		return ""
	}
	_, branch, _ := strings.Cut(read(locate(root).Dir+"/HEAD"), "ref: refs/heads/")
	return strings.TrimSpace(branch)
}

// Alias returns what an alias stands for in dir, or "".
func Alias(dir, name string, getenv func(string) string) string {
	return strings.TrimSpace(ask(dir, getenv, "config", "--get", "--", "alias."+name))
}

// pointer returns the path that a file holds after prefix, or else otherwise.
func pointer(file, prefix, otherwise string) string {
	target, ok := strings.CutPrefix(strings.TrimSpace(read(file)), prefix)
	if !ok || target == "" {
		return otherwise
	}
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(filepath.Dir(file), target)
}

// maxFile is the size past which git, too, passes over an ignore file.
const maxFile = 100 << 20

// read returns the text of a regular file, or "".
func read(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return ""
	}
	data, _ := os.ReadFile(file)
	return unsafe.String(unsafe.SliceData(data), len(data)) // an index can be large
}

func userIgnoreFile(getenv func(string) string) string {
	if dir := getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", "ignore")
	}
	return filepath.Join(getenv("HOME"), ".config", "git", "ignore")
}

// ask returns what git prints, or "" if it fails. The repository may be a
// stranger's, so the one setting that makes these commands start a program is off.
func ask(dir string, getenv func(string) string, args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor=", "-c", "safe.directory=*"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value := getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	out, _ := cmd.Output()
	return string(out)
}
