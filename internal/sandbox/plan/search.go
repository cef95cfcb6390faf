package plan

// This file searches the disk for secrets.

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/state"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/walk"
)

// A search can run before any command, so it has limits.
const (
	ProjectLimit = 500_000 // entries
	outsideLimit = 3_000   // entries, for each folder that a search starts from
	outsideDepth = 2       // levels below the home folder and the project's parent
)

// A search collects the files that may not be read.
type search struct {
	*Policy

	mu    sync.Mutex
	found map[string]eval.Reason
}

// ProjectSecrets returns the secrets in the project, each with its rule, and
// whether the project was too large to find them all.
func (p *Policy) ProjectSecrets() (found map[string]eval.Reason, partial bool) {
	s := &search{Policy: p, found: map[string]eval.Reason{}}
	complete := p.walkProject(true, s.enter)
	return s.found, !complete
}

// SecretsIn returns the secrets in a folder, each with its rule.
func (p *Policy) SecretsIn(dir string) map[string]eval.Reason {
	if dir == p.Project.Root {
		found, _ := p.ProjectSecrets()
		return found
	}
	s := &search{Policy: p, found: map[string]eval.Reason{}}
	walk.Tree(dir, math.MaxInt, ProjectLimit, nil, s.enter)
	return s.found
}

// walkProject visits the project's folders, and reports whether it saw them all.
// If few is set, it may leave out the files that are neither secrets nor manifests.
func (p *Policy) walkProject(few bool, enter func(dir string) walk.Visitor) bool {
	if subject.Within(p.home, p.Project.Root) && !p.Rules.Git { // this is no project
		walk.Tree(p.Project.Root, outsideDepth+1, outsideLimit, nil, enter)
		return true
	}
	var known *walk.Listings
	if few {
		key := fmt.Sprintf("secrets %q", p.clues())
		known = walk.OpenListings(state.Open(p.Getenv), p.Project.Root, key, func(dir string) func([]byte) bool {
			suspectDir := p.hasClue([]byte(dir))
			return func(name []byte) bool { return suspectDir || p.suspect(name) || manifest(name) }
		})
		defer known.Save()
	}
	return walk.Tree(p.Project.Root, math.MaxInt, ProjectLimit, known, enter)
}

// secretsAround returns the secrets near the project, and in the outside folders
// that rules or the command name.
func (l *planner) secretsAround() map[string]eval.Reason {
	s := &search{Policy: l.Policy, found: map[string]eval.Reason{}}
	in := func(root string, depth int) {
		if root == "" || System(root) || slices.Contains(l.Scratch, root) || l.find(root).Access == Hide {
			return
		}
		walk.Tree(root, depth, outsideLimit, nil, func(dir string) walk.Visitor {
			if l.Inside(dir) {
				return nil
			}
			return s.enter(dir)
		})
	}
	for _, dir := range slices.Compact([]string{l.home, filepath.Dir(l.Project.Root)}) {
		in(dir, outsideDepth)
	}
	far := slices.Clone(l.Named)
	for _, r := range l.written(rule.ExternalDirectory, rule.Read) {
		if !r.CatchAll() {
			far = append(far, l.places(subject.FixedPrefix(r.Pattern))...)
		}
	}
	slices.Sort(far)
	for _, dir := range slices.Compact(far) {
		in(l.Real(dir), math.MaxInt)
	}
	return s.found
}

// suspect reports whether a file's name alone could make it a secret.
func (p *Policy) suspect(name []byte) bool {
	return credential.IsDotenv(string(name)) || p.hasClue(name)
}

// worthEntering reports whether a folder can hold files of the project's own.
func worthEntering(dir string, name []byte) bool {
	cargo := string(name) == "target" && exists(dir+"/target/CACHEDIR.TAG")
	return !cargo && !dependencies(string(name))
}

func (s *search) enter(dir string) walk.Visitor {
	suspectDir := s.hasClue([]byte(dir))
	return func(name []byte, isDir bool) bool {
		if isDir {
			return worthEntering(dir, name)
		}
		if suspectDir || s.suspect(name) {
			s.check(subject.Join(dir, string(name)))
		}
		return false
	}
}

// check keeps a secret under its real path, which for a symlink is its target.
func (s *search) check(name string) {
	r, secret := s.Secret(name)
	if !secret {
		return
	}
	path := s.Project.Resolve(name)
	if !path.Exists || path.IsDir || subject.Device(path.Real) || s.Repo(filepath.Dir(path.Real)).Tracked(path.Real) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found[path.Real] = r
}
