// Package subject puts paths and URLs into the form that rules see.
package subject

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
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

// A Resolver resolves many paths, and each folder that they share only once. It
// is not safe for concurrent use.
type Resolver struct {
	project *Project
	known   map[string]Path
	listed  map[string]map[string]bool // for a folder, the names in it, in lower case
}

// NewResolver returns a Resolver that has yet to look at the disk.
func (p *Project) NewResolver() *Resolver {
	known := map[string]Path{"/": p.Resolve("/"), p.Root: p.Resolve(p.Root)}
	return &Resolver{p, known, map[string]map[string]bool{}}
}

// List reads the names in a folder, so that Resolve need not look for those that are missing.
func (r *Resolver) List(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return
	}
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[strings.ToLower(Composed(entry.Name()))] = true
	}
	r.listed[dir] = names
}

// Resolve is Project.Resolve for one of the paths. A relative one does not exist.
func (r *Resolver) Resolve(abs string) Path {
	path, ok := r.known[abs]
	if ok || !filepath.IsAbs(abs) {
		return path
	}
	if filepath.Clean(abs) != abs {
		return r.project.Resolve(abs)
	}
	dir, name := filepath.Dir(abs), filepath.Base(abs)
	names, listed := r.listed[dir]
	missing := listed && !names[strings.ToLower(Composed(name))]
	path = r.Resolve(dir)
	if path.Written = Join(path.Written, name); path.IsDir && !missing {
		path = r.project.follow(path, name)
	} else {
		path = Path{Written: path.Written, Real: Join(path.Real, name)}
	}
	r.known[abs] = path
	return path
}

// Fold returns a path in lower case if the file system ignores case, and else as it is.
func (p *Project) Fold(abs string) string {
	if p.IgnoresCase() {
		return strings.ToLower(abs)
	}
	return abs
}

// Composed returns text with each accent joined to its letter. Editors and file
// systems differ in that, and the two forms look the same.
func Composed(s string) string { return norm.NFC.String(s) }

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
	nameEnds := rest == "" || rest[0] == '/' || dir == "/"
	return ok && nameEnds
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
		rest, ok := strings.CutPrefix(s, home)
		wordEnds := rest == "" || rest[0] == '/' || rest[0] == '*'
		if ok && wordEnds && p.Home != "" {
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
