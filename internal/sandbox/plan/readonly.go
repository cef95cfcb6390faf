package plan

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/walk"
)

// maxMounts bounds the mounts that open folders cost.
const maxMounts = 1000

// A readOnlyProject lays out the project of an agent that may not edit: read-only,
// but for what git ignores and what a rule allows.
//
// Builds make and remove their output folders, which a read-only folder does not
// let them do. So a folder in which builds run stays open, with each source in it
// made read-only by itself, and the judge refuses new sources there. Anywhere else,
// the supervisor makes ignored files for the command.
type readOnlyProject struct {
	*planner
	ignore   *git.Ignore
	excepted bool // some rule allows an edit

	mu     sync.Mutex
	free   map[string]bool // what is writable with all that it holds
	builds []string
}

func (l *planner) addReadOnlyProject() {
	s := &readOnlyProject{planner: l, ignore: l.git.Ignore(), free: map[string]bool{}, builds: []string{l.Project.Root}}
	s.excepted = slices.ContainsFunc(l.written(rule.Edit), func(r rule.Rule) bool {
		return r.Action != rule.Deny && !r.CatchAll()
	})
	l.walkProject(!s.excepted, s.enter)
	s.finish()
}

// enter looks at one folder of the project, after those above it.
func (s *readOnlyProject) enter(dir string) walk.Visitor {
	s.mu.Lock()
	defer s.mu.Unlock()
	for above := dir; above != s.Project.Root; above = filepath.Dir(above) {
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
		ignored := isDir && s.ignore.Names(name, true) && !s.git.TracksIn(name)
		allowed := s.excepted && s.File(rule.Edit, name, isDir).Action != rule.Deny
		if ignored || allowed {
			s.mu.Lock()
			s.free[name] = true
			s.mu.Unlock()
		}
		return isDir && worthEntering(dir, base)
	}
}

// finish adds the paths, once the walk is over.
func (s *readOnlyProject) finish() {
	s.Paths = append(s.Paths, Path{Name: s.Project.Root, Access: Read, Fallback: true})
	for name := range s.free {
		s.add(name, Write)
	}
	slices.SortFunc(s.builds, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	open, buf := map[string]Access{}, make([]byte, 32<<10)
	for _, dir := range slices.Compact(s.builds) {
		var sources []string
		walk.ReadDir(dir, buf, func(base []byte, isDir bool) {
			if name := subject.Join(dir, string(base)); !s.free[name] && (isDir || !s.Ignored(name, false)) {
				sources = append(sources, name)
			}
		})
		if len(open)+len(sources) > maxMounts {
			break
		}
		open[dir] = Write
		for _, name := range sources {
			open[name] = Read
		}
	}
	for name, access := range open {
		s.Paths = append(s.Paths, Path{Name: name, Access: access, NeedsMount: true})
	}
}

// manifest reports whether a file's name shows that builds run in its folder.
func manifest(name []byte) bool {
	switch string(name) {
	case ".gitignore", ".gitkeep", ".keep":
		return true
	}
	return walk.IsManifest(string(name))
}

// TestLeftover reports whether a path is one that test runners make although few
// projects ignore it, because it is soon removed or ignores itself.
func TestLeftover(name string) bool {
	return slices.ContainsFunc([]string{
		"*/.pytest_cache*", "*/pytest-cache-files-*", "*/.mypy_cache*", "*/.ruff_cache*", "*/.hypothesis*",
		"*/.coverage", "*/.coverage.*", "*.timestamp-*.mjs",
	}, func(pattern string) bool { return rule.Match(pattern, name) })
}
