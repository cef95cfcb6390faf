package state

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/git"
)

func trusts() kind { return kind{"trust", 4096, 1} }

// A Trust is the copy of a project's rules that the user has agreed to.
type Trust struct {
	Rules config.Snapshot

	// seen holds each file that was looked for, and what was found.
	seen map[string]fs.FileInfo
}

// Trust returns what is trusted for a project. If nothing is, a linked worktree
// has the trust of its main one, and any other project that of the nearest folder
// around it: a snapshot names its files, so it vouches for no other. The rules
// are empty if nothing is trusted, and on an error.
func (s *Store) Trust(project string) (t Trust, err error) {
	t = Trust{seen: map[string]fs.FileInfo{}}
	found := func(dir, mirror string) bool {
		path := s.recordPath(trusts(), dir)
		if t.seen[path], _ = os.Stat(path); t.seen[path] == nil {
			return false
		}
		if t.Rules, err = load[config.Snapshot](s, trusts(), dir); mirror != "" {
			t.Rules = t.Rules.Mirror(dir, mirror)
		}
		return true
	}
	if found(project, "") {
		return t, err
	}
	if main := git.MainWorktree(project); main != "" && found(main, project) {
		return t, err
	}
	for dir := project; dir != filepath.Dir(dir) && !found(filepath.Dir(dir), ""); {
		dir = filepath.Dir(dir)
	}
	return t, err
}

// Stale reports whether the trust has changed since it was read.
func (t Trust) Stale() bool {
	for path, was := range t.seen {
		now, _ := os.Stat(path)
		if (now == nil) != (was == nil) {
			return true
		}
		if now != nil && !unchanged(now, was) {
			return true
		}
	}
	return false
}

func unchanged(now, was fs.FileInfo) bool {
	return os.SameFile(now, was) && now.Size() == was.Size() && now.ModTime().Equal(was.ModTime())
}

// SetTrust stores the rules that are trusted for a project.
func (s *Store) SetTrust(project string, rules config.Snapshot) error {
	return update(s, trusts(), project, func(stored *config.Snapshot) bool {
		*stored = rules
		return true
	})
}
