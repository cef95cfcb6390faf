// Package git answers the few questions that planke has about a repository.
//
// Finding a worktree and its ignored and tracked files takes no other program.
// Git itself is asked for aliases, staged changes and objects, and to read an
// unusual index. It is never allowed to start a program of the repository.
package git

import (
	"os"
	"os/exec"
	"path/filepath"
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

	getenv func(string) string
	index  func() []entry
	idSize func() int
	ignore *Ignore
}

// Open returns the worktree at root.
func Open(root string, getenv func(string) string) *Repo {
	r := locate(root)
	r.ignore = NewIgnore(root, ".gitignore")
	r.ignore.everywhere = []string{filepath.Join(r.CommonDir, "info", "exclude"), userIgnoreFile(getenv)}
	r.getenv, r.index, r.idSize = getenv, sync.OnceValue(r.readIndex), sync.OnceValue(r.readIDSize)
	return r
}

// locate returns a Repo that knows only its folders.
func locate(root string) *Repo {
	r := &Repo{Root: root, Dir: filepath.Join(root, ".git")}
	r.Dir = pointer(r.Dir, "gitdir: ", r.Dir)
	r.CommonDir = commonDir(r.Dir)
	return r
}

func commonDir(dir string) string { return pointer(filepath.Join(dir, "commondir"), "", dir) }

// Dir returns the git folder of the worktree at root.
func Dir(root string) string { return locate(root).Dir }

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

// Owns reports whether the git folders really belong to this worktree, as those
// of a linked worktree or a submodule do. A .git file can point anywhere.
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
	return outer != "" && strings.HasPrefix(dir, resolved(Dir(outer))+"/modules/")
}

// Ignored reports whether the ignore files name an absolute path, or a folder
// that holds it. Such a file may be tracked all the same. Nothing in .git is
// ignored, whatever the patterns say.
func (r *Repo) Ignored(path string, isDir bool) bool { return r.ignore.Ignored(path, isDir) }

// Ignore returns the worktree's ignore files together with those of the given
// names, such as ripgrep's .rgignore, which take precedence.
func (r *Repo) Ignore(names ...string) *Ignore {
	ignore := NewIgnore(r.Root, append(names, ".gitignore")...)
	ignore.everywhere = r.ignore.everywhere
	return ignore
}

// Alias returns what an alias stands for in dir, or "".
func Alias(dir, name string, getenv func(string) string) string {
	return strings.TrimSpace(ask(dir, getenv, "config", "--get", "--", "alias."+name))
}

// pointer returns the path that a file holds after prefix, or else fallback.
func pointer(file, prefix, fallback string) string {
	target, ok := strings.CutPrefix(strings.TrimSpace(read(file)), prefix)
	if !ok || target == "" {
		return fallback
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

// ask returns what git prints, or "" if it fails.
func ask(dir string, getenv func(string) string, args ...string) string {
	out, _ := command(dir, getenv, args...).Output()
	return string(out)
}

// command prepares a run of git. The repository may be a stranger's, so what
// could make it start a program is off: the file monitor, and fetching the
// objects that a partial clone lacks.
func command(dir string, getenv func(string) string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor=", "-c", "safe.directory=*"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="}
	passed := []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}
	for _, name := range passed {
		if value := getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}
