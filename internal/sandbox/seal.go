package sandbox

import (
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/kernel"
	"github.com/leitplanke/planke/internal/subject"
)

// maxSealed bounds the mounts that open folders cost.
const maxSealed = 2000

// seal lays out the project of an agent that may not edit: read-only, but for
// what git ignores and what a rule allows.
//
// Builds make and remove their output folders, which a read-only folder does not
// let them do. So a folder in which builds run stays open, with each source in it
// made read-only by itself, and the judge refuses new sources there.
func (l *layout) seal() {
	type folder struct {
		sources, free []string
		builds        bool
	}
	var mu sync.Mutex
	var order []string
	folders := map[string]*folder{}
	ignore := l.git.Ignore()
	excepted := slices.ContainsFunc(l.written(rule.Edit), func(r rule.Rule) bool { return r.Action != rule.Deny && !r.CatchAll() })
	walk(l.project.Root, math.MaxInt, projectLimit, func(dir string) visitor {
		f := &folder{builds: dir == l.project.Root}
		mu.Lock()
		folders[dir], order = f, append(order, dir)
		mu.Unlock()
		return func(base []byte, isDir bool) bool {
			// Judging every file would take too long, and is not needed: one that
			// is ignored is free if its folder is open, or else read-only.
			name := subject.Join(dir, string(base))
			if isDir && ignore.Names(name, true) && !l.git.TracksIn(name) || excepted && l.file(rule.Edit, name, isDir).Action != rule.Deny {
				f.free = append(f.free, name)
				return false
			}
			f.sources, f.builds = append(f.sources, name), f.builds || manifest(string(base))
			return string(base) != ".git"
		}
	})

	l.paths = append(l.paths, kernel.Path{Name: l.project.Root, Access: kernel.Read, Fallback: true})
	var open kernel.Paths
	for _, dir := range order {
		f := folders[dir]
		for _, name := range f.free {
			l.add(name, kernel.Write)
		}
		if !f.builds && !ignore.Ignored(dir, true) || len(open)+len(f.sources) > maxSealed {
			continue
		}
		open = slices.DeleteFunc(open, func(p kernel.Path) bool { return p.Name == dir })
		open = append(open, kernel.Path{Name: dir, Access: kernel.Write, FullOnly: true})
		for _, name := range f.sources {
			if folders[name] != nil || !l.disposable(name, false) {
				open = append(open, kernel.Path{Name: name, Access: kernel.Read, FullOnly: true})
			}
		}
	}
	l.paths = append(l.paths, open...)
}

// manifest reports whether a file's name shows that builds run in its folder.
func manifest(name string) bool {
	switch name {
	case "package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "build.gradle.kts",
		"composer.json", "Gemfile", "mix.exs", "Makefile", "CMakeLists.txt", ".gitignore":
		return true
	}
	return filepath.Ext(name) == ".csproj"
}

// disposable reports whether git ignores a path and does not track it.
func (l *layout) disposable(name string, isDir bool) bool {
	if l.git.Ignored(name, isDir) {
		return !l.git.Tracked(name)
	}
	repo := l.repo(filepath.Dir(name)) // a submodule has ignore files of its own
	return repo != l.git && repo.Ignored(name, isDir) && !repo.Tracked(name)
}
