package undo

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/subject"
)

// A scope says which paths are recorded. It is safe for concurrent use.
type scope struct {
	store *Store
	roots []string               // the project, and then the paths outside it
	own   int                    // how many of them are the project and its git folder
	also  func(path string) bool // more paths outside it; may be nil
	state string                 // planke's own folder, which is never recorded

	mu      sync.Mutex
	repos   map[string]*git.Repo
	skipped map[string]bool // by folder
}

// newScope returns the scope of a project and of paths outside it. A linked
// worktree's git folder is one of those.
func newScope(s *Store, outside []string) *scope {
	sc := &scope{store: s, roots: []string{s.Project}, repos: map[string]*git.Repo{}, skipped: map[string]bool{}}
	if s.state != "" {
		sc.state = Resolve(s.state)
	}
	if repo := sc.repo(s.Project); repo.CommonDir != s.Project+"/.git" && repo.Owns() {
		sc.roots = append(sc.roots, Resolve(repo.CommonDir))
	}
	sc.own = len(sc.roots)
	for _, path := range slices.Sorted(slices.Values(outside)) { // a folder sorts before what it holds
		if isPath(path) && !sc.within(path) && !sc.scratch(path) {
			sc.roots = append(sc.roots, path)
		}
	}
	return sc
}

// scratch reports whether a path belongs to the system or to a temp folder.
// Beside a project that is itself in a temp folder, files are work like any other.
func (sc *scope) scratch(path string) bool {
	for _, dir := range [...]string{sc.store.getenv("TMPDIR"), "/tmp", "/var/tmp"} {
		if !filepath.IsAbs(dir) {
			continue
		}
		dir = place.Resolve(dir)
		if inTemp := subject.Within(path, dir) && !subject.Within(sc.store.Project, dir); inTemp || path == dir {
			return true
		}
	}
	return path == "/" || isSystems(path)
}

func (sc *scope) within(path string) bool {
	if plan.WithinAny(path, sc.roots) {
		return true
	}
	return sc.also != nil && !isSystems(path) && sc.also(path)
}

// isSystems reports whether a path is the kernel's, and no file.
func isSystems(path string) bool { return plan.WithinAny(path, []string{"/dev", "/proc", "/sys"}) }

// covers reports whether changes to a path are recorded.
func (sc *scope) covers(path string, isFolder bool) bool {
	switch {
	case !sc.within(path) || sc.leavesOut(path):
		return false
	case isFolder:
		return !sc.inSkipped(path)
	}
	return !sc.inSkipped(filepath.Dir(path)) || alwaysKept(filepath.Base(path))
}

// leavesOut reports whether a path is planke's own, or one of git's lock files,
// which would block git if it came back.
func (sc *scope) leavesOut(path string) bool {
	gitsLock := strings.HasSuffix(path, ".lock") && inGit(path)
	own := sc.state != "" && subject.Within(path, sc.state)
	return gitsLock || own
}

// inSkipped reports whether a folder is a skipped one, or lies in one.
func (sc *scope) inSkipped(dir string) bool {
	sc.mu.Lock()
	skipped, known := sc.skipped[dir]
	sc.mu.Unlock()
	if known || dir == "/" || slices.Contains(sc.roots, dir) {
		return skipped
	}
	skipped = sc.inSkipped(filepath.Dir(dir)) || sc.skips(dir)
	sc.mu.Lock()
	sc.skipped[dir] = skipped
	sc.mu.Unlock()
	return skipped
}

// skips reports whether a folder holds dependencies, caches or build output: it
// has the name for it, git ignores it, and git tracks nothing in it.
func (sc *scope) skips(dir string) bool {
	name := filepath.Base(dir)
	if !place.Dependencies(name) && !place.Output(name) {
		return false
	}
	root := git.Root(filepath.Dir(dir))
	if root == "" {
		root = sc.store.Project
	}
	repo := sc.repo(root)
	// Among ignored data, an ordinary word is no sign: uploads/vendor holds uploads.
	ordinary := name != "node_modules" && name[0] != '.' && name[0] != '_'
	if parent := filepath.Dir(dir); ordinary && parent != root && ignoresAllIn(repo, parent) {
		return false
	}
	return ignoresAllIn(repo, dir) && !repo.TracksIn(dir)
}

// ignoresAllIn asks about a made-up name, which meets "dist" as well as "dist/*"
// and a .gitignore in the folder itself.
func ignoresAllIn(repo *git.Repo, dir string) bool { return repo.Ignored(dir+"/any file", false) }

func (sc *scope) repo(root string) *git.Repo {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.repos[root] == nil {
		sc.repos[root] = git.Open(root, sc.store.getenv)
	}
	return sc.repos[root]
}

// remember reads the index of a repository before it is removed. After that,
// git would seem to track nothing in any folder.
func (sc *scope) remember(path string) {
	if root, ok := strings.CutSuffix(path, "/.git/index"); ok {
		sc.repo(root).TracksIn(root)
	}
}

// alwaysKept reports whether a file of this name is kept even in a skipped
// folder, where people do leave dotenv files and databases.
func alwaysKept(name string) bool {
	switch filepath.Ext(familyOf(name)) {
	case ".db", ".db3", ".sqlite", ".sqlite3", ".duckdb":
		return true
	}
	return credential.IsDotenv(name)
}
