package secret

// This file finds the files that may hold values.

import (
	"cmp"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/walk"
)

// The most entries that each search reads.
const (
	quickLimit      = 400 // before a project counts as large
	projectLimit    = 500_000
	aroundLimit     = 10_000 // for each folder that holds the project
	credentialLimit = 64
)

// A search finds files by name.
type search struct {
	enter func(dir, name string) bool
	want  func(dir, name string) bool
	known *walk.Listings

	mu      sync.Mutex
	files   []string
	folders int  // how many it has read
	large   bool // it has read all of a project that is too large for a quick search
}

// in adds the wanted files below root, the shallowest first, and reports whether
// it stayed within the limit.
func (s *search) in(root string, limit int) bool {
	defer s.sort()
	return s.read(root, math.MaxInt, limit)
}

// read adds the wanted files down to a depth, in no order.
func (s *search) read(root string, depth, limit int) bool {
	return walk.Tree(root, depth, limit, s.known, func(dir string) walk.Visitor {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.folders++
		return func(name []byte, isDir bool) bool {
			if !isDir && s.want(dir, string(name)) {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.files = append(s.files, subject.Join(dir, string(name)))
			}
			return isDir && s.enter(dir, string(name))
		}
	})
}

// sort puts the shallowest files first, each once.
func (s *search) sort() {
	slices.SortFunc(s.files, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	s.files = slices.Compact(s.files)
}

// searchProject finds the project's files that may hold values, and its manifests.
func (f *Finder) searchProject() *search {
	sources, ignored := f.sources, namedByIgnoreFile(f.sources.Project)
	s := &search{
		enter: func(dir, name string) bool {
			inOutput := place.Output(filepath.Base(dir)) && f.ignored(dir, true)
			return name != ".git" && !place.Dependencies(name) && !inOutput
		},
		want: func(dir, name string) bool {
			if MayHoldValues(name) || isDotenvExample(name) || walk.IsManifest(name) || slices.Contains(ignored, name) {
				return true
			}
			likely := dir == sources.Project || isConfigFolder(dir)
			return likely && hasSettings(name)
		},
	}
	if !sources.Git && subject.Within(sources.Home, sources.Project) { // no project, but all that the user has
		s.in(sources.Project, aroundLimit)
		return s
	}
	if s.in(sources.Project, quickLimit) {
		return s
	}
	if folders, fresh := f.outline(); fresh && !sources.Exposed {
		for _, dir := range folders {
			s.read(dir, 1, projectLimit)
		}
		s.sort()
		return s
	}
	matters := func(dir string) func([]byte) bool {
		return func(name []byte) bool { return s.want(dir, string(name)) }
	}
	key := "config files " + strings.Join(ignored, "/")
	s.known = walk.OpenListings(state.Open(sources.Getenv), sources.Project, key, matters)
	defer s.known.Save()
	s.in(sources.Project, projectLimit)
	s.large = true
	return s
}

func (f *Finder) ignored(path string, isDir bool) bool {
	return f.repo != nil && f.repo.Ignored(path, isDir)
}

func isDotenvExample(name string) bool { return strings.HasSuffix(name, ".env.example") }

// otherProjects returns the files with values around a project and in the home folder.
func otherProjects(p place.Place) []string {
	var roots []string
	for dir := filepath.Dir(p.Project); dir != "/" && dir != p.Home; dir = filepath.Dir(dir) {
		if roots = append(roots, dir); !subject.Within(dir, p.Home) {
			break
		}
	}
	if p.Home != "" {
		roots = append(roots, p.Home)
	}
	enter := func(dir, name string) bool {
		path := subject.Join(dir, name)
		// A Mac asks the user before a program may list these.
		private := runtime.GOOS == "darwin" && dir == p.Home &&
			slices.Contains([]string{"Library", "Desktop", "Documents", "Downloads", "Pictures", "Movies", "Music"}, name)
		hidden := name[0] == '.' && name != ".config"
		tools := hidden || place.Dependencies(name) || place.Output(name)
		return !private && !tools && path != p.Project && !slices.Contains(roots, path)
	}
	s := &search{enter: enter, want: func(_, name string) bool { return credential.IsDotenv(name) || keepsLogins(name) }}
	for _, root := range roots {
		s.in(root, aroundLimit)
	}
	return s.files
}

func everything(_, _ string) bool { return true }

// filesIn returns a credential's file, or the files in its folder.
func filesIn(path string) []string {
	s := &search{enter: everything, want: everything}
	s.in(path, credentialLimit)
	return append(s.files[:min(len(s.files), credentialLimit)], path)
}
