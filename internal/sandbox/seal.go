package sandbox

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/subject"
)

// maxSealed bounds the mounts that open folders cost.
const maxSealed = 1000

// A seal lays out the project of an agent that may not edit: read-only, but for
// what git ignores and what a rule allows.
//
// Builds make and remove their output folders, which a read-only folder does not
// let them do. So a folder in which builds run stays open, with each source in it
// made read-only by itself, and the judge refuses new sources there.
type seal struct {
	*layout
	ignore   *git.Ignore
	excepted bool // some rule allows an edit

	mu     sync.Mutex
	free   map[string]bool // what is writable with all that it holds
	builds []string
}

func (l *layout) newSeal() *seal {
	return &seal{
		layout: l, ignore: l.git.Ignore(), free: map[string]bool{}, builds: []string{l.project.Root},
		excepted: slices.ContainsFunc(l.written(rule.Edit), func(r rule.Rule) bool { return r.Action != rule.Deny && !r.CatchAll() }),
	}
}

// enter looks at one folder of the project, after those above it.
func (s *seal) enter(dir string) visitor {
	s.mu.Lock()
	defer s.mu.Unlock()
	for above := dir; above != s.project.Root; above = filepath.Dir(above) {
		if s.free[above] {
			return nil
		}
	}
	return func(base []byte, isDir bool) bool {
		if manifest(base) {
			s.mu.Lock()
			s.builds = append(s.builds, dir)
			s.mu.Unlock()
		}
		// Matching every file against the ignore files would take too long. One
		// that is ignored is writable if its folder is open.
		if !isDir && !s.excepted {
			return true
		}
		name := subject.Join(dir, string(base))
		if isDir && s.ignore.Names(name, true) && !s.git.TracksIn(name) || s.excepted && s.file(rule.Edit, name, isDir).Action != rule.Deny {
			s.mu.Lock()
			s.free[name] = true
			s.mu.Unlock()
		}
		return true
	}
}

// finish adds the paths, once the walk is over.
func (s *seal) finish() {
	s.paths = append(s.paths, linux.Path{Name: s.project.Root, Access: linux.Read, Fallback: true})
	for name := range s.free {
		s.add(name, linux.Write)
	}
	slices.SortFunc(s.builds, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	open, buf := map[string]linux.Access{}, make([]byte, 32<<10)
	for _, dir := range slices.Compact(s.builds) {
		var sources []string
		readDir(dir, buf, func(base []byte, isDir bool) {
			if name := subject.Join(dir, string(base)); !s.free[name] && (isDir || !s.disposable(name, false)) {
				sources = append(sources, name)
			}
		})
		if len(open)+len(sources) > maxSealed {
			break
		}
		open[dir] = linux.Write
		for _, name := range sources {
			open[name] = linux.Read
		}
	}
	for name, access := range open {
		s.paths = append(s.paths, linux.Path{Name: name, Access: access, FullOnly: true})
	}
}

// manifest reports whether a file's name shows that builds run in its folder.
func manifest(name []byte) bool {
	switch string(name) {
	case "package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "build.gradle.kts",
		"composer.json", "Gemfile", "mix.exs", "Makefile", "CMakeLists.txt", ".gitignore", ".gitkeep", ".keep":
		return true
	}
	return bytes.HasSuffix(name, []byte(".csproj"))
}

// droppings reports whether a path is one that test runners make although few
// projects ignore it, because it is soon removed or ignores itself.
func droppings(name string) bool {
	return slices.ContainsFunc([]string{
		"*/.pytest_cache*", "*/pytest-cache-files-*", "*/.mypy_cache*", "*/.ruff_cache*", "*/.hypothesis*", "*/.coverage", "*/.coverage.*", "*.timestamp-*.mjs",
	}, func(pattern string) bool { return rule.Match(pattern, name) })
}

// disposable reports whether git ignores a path, or all that a folder may hold, and
// does not track it.
func (l *layout) disposable(name string, isDir bool) bool {
	if l.git.Ignored(name, isDir) || isDir && l.git.Ignored(subject.Join(name, anyName), false) {
		return !l.git.Tracked(name)
	}
	repo := l.repo(filepath.Dir(name)) // a submodule has ignore files of its own
	return repo != l.git && repo.Ignored(name, isDir) && !repo.Tracked(name)
}
