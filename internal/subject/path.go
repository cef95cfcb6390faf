// Package subject puts paths and URLs into the form that rules see.
package subject

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"
)

// A Project is where paths are judged from.
type Project struct {
	Root string // the worktree's root, or the start folder, with symlinks resolved
	Home string

	// IgnoresCase reports whether the project's file system does.
	IgnoresCase func() bool
}

// NewProject returns the project at an absolute root.
func NewProject(root, home string) *Project {
	p := &Project{Root: "/", Home: home}
	p.Root = p.Resolve(root).Real
	p.IgnoresCase = sync.OnceValue(func() bool {
		dir, name := filepath.Split(p.Root)
		other, err := os.Lstat(dir + strings.Map(unicode.SimpleFold, name))
		if err != nil || !strings.ContainsFunc(name, unicode.IsLetter) {
			return false
		}
		info, err := os.Lstat(p.Root)
		return err == nil && os.SameFile(info, other)
	})
	return p
}

// A Path is a file or folder, which need not exist.
type Path struct {
	Written string // absolute and clean, with symlinks left as they are
	Real    string // with symlinks resolved
	Exists  bool
	IsDir   bool
}

// MaxPath is the length past which the kernel takes no path.
const MaxPath = 4096

// maxLinks is how many symlinks Linux follows in one path.
const maxLinks = 40

// Resolve follows an absolute path as the kernel would. Unlike
// filepath.EvalSymlinks it also resolves a path that does not exist yet,
// such as a new file behind a symlink.
func (p *Project) Resolve(abs string) Path {
	path := Path{Written: filepath.Clean(abs), Real: "/", Exists: true, IsDir: true}
	if len(abs) > MaxPath { // which only a shell takes, and cleans first
		if abs = path.Written; len(abs) > MaxPath {
			return Path{Written: abs, Real: abs}
		}
	}
	rest := abs
	if name, ok := within(p.Root, abs); ok {
		path.Real, rest = p.Root, name
	}
	return p.follow(path, rest)
}

// Below is Resolve for a name in a folder that is resolved already.
func (p *Project) Below(folder Path, name string) Path {
	if folder.Written = filepath.Join(folder.Written, name); !folder.IsDir {
		return Path{Written: folder.Written, Real: filepath.Join(folder.Real, name)}
	}
	return p.follow(folder, name)
}

// follow goes on from path.Real, a folder that exists.
func (p *Project) follow(path Path, rest string) Path {
	// A path that reaches the root through a symlink is written from the root.
	_, rooted := within(p.Root, path.Written)
	missing, links := 0, 0
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		switch name {
		case "", ".":
			continue
		case "..":
			path.Real, missing = filepath.Dir(path.Real), max(missing-1, 0)
			path.Exists, path.IsDir = missing == 0, missing == 0
			continue
		}
		if missing > 0 && !strings.Contains(rest, "..") {
			path.Real = filepath.Join(path.Real, name, rest)
			break
		}
		next := Join(path.Real, name)
		info, err := os.Lstat(next)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 && links < maxLinks {
			target, _ := os.Readlink(next)
			if links, rest = links+1, target+"/"+rest; filepath.IsAbs(target) {
				path.Real = "/"
			}
			continue
		}
		if err != nil {
			missing++
		}
		path.Real, path.Exists, path.IsDir = next, err == nil, err == nil && info.IsDir()
		if !rooted && next == p.Root {
			if written := filepath.Join(next, rest); strings.HasSuffix(path.Written, written[min(len(next), len(written)):]) {
				path.Written, rooted = written, true
			}
		}
	}
	return path
}

// Join returns name as seen from dir. It leaves .. alone, whose meaning
// depends on symlinks.
func Join(dir, name string) string {
	switch {
	case strings.HasPrefix(name, "/"):
		return name
	case dir == "/":
		return dir + name
	}
	return dir + "/" + name
}

// Within reports whether name is dir or lies below it. Both must be clean.
func Within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// within returns the path from dir to abs, if abs is dir or lies below it.
func within(dir, abs string) (name string, ok bool) {
	switch {
	case abs == dir:
		return ".", true
	case !Within(abs, dir):
		return "", false
	}
	return abs[len(strings.TrimSuffix(dir, "/"))+1:], true
}

// Inside returns the path from the project's root to a clean absolute path,
// if that lies in the project.
func (p *Project) Inside(abs string) (name string, ok bool) { return within(p.Root, abs) }

// Short returns a clean absolute path as a message shows it.
func (p *Project) Short(abs string) string {
	if name, ok := p.Inside(abs); ok {
		return name
	}
	if name, ok := within(p.Home, abs); ok && len(p.Home) > 1 {
		return filepath.Join("~", name)
	}
	return abs
}

// ExpandHome replaces a leading ~ or $HOME.
func (p *Project) ExpandHome(s string) string {
	for _, home := range []string{"~", "$HOME", "${HOME}"} {
		if rest, ok := strings.CutPrefix(s, home); ok && p.Home != "" && (rest == "" || rest[0] == '/' || rest[0] == '*') {
			return p.Home + rest
		}
	}
	return s
}

// Device reports whether a clean absolute path is /dev/null or one of its kin,
// which are not files.
func Device(abs string) bool {
	switch abs {
	case "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom",
		"/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/tty":
		return true
	}
	dir, _ := filepath.Split(abs)
	return dir == "/dev/fd/" || dir == "/proc/self/fd/"
}
