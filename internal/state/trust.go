package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/git"
)

func trusts() kind   { return kind{"trust", 4096} }
func outlines() kind { return kind{"outlines", 256} }

// A Trust is the copy of a project's rules that the user has agreed to.
type Trust struct {
	// Outline is all that a call needs while the project's rules are unchanged.
	Outline config.Outline

	// Rules reads the copy when it is first called.
	Rules func() (config.Snapshot, error)

	// seen holds each file that was looked for, and what was found.
	seen map[string]fs.FileInfo
}

// Trust returns what is trusted for a project. If nothing is, a linked worktree
// has the trust of its main one, and any other project that of the nearest folder
// around it: a snapshot names its files, so it vouches for no other. The rules
// are empty if nothing is trusted, and on an error.
func (s *Store) Trust(project string) (t Trust, err error) {
	t = Trust{seen: map[string]fs.FileInfo{}, Rules: func() (config.Snapshot, error) { return config.Snapshot{}, nil }}
	found := func(dir, mirror string) bool {
		path := s.recordPath(trusts(), dir)
		if t.seen[path], _ = os.Stat(path); t.seen[path] == nil {
			return false
		}
		t.Rules = sync.OnceValues(func() (config.Snapshot, error) {
			rules, err := load[config.Snapshot](s, trusts(), dir)
			if mirror != "" {
				rules = rules.Mirror(dir, mirror)
			}
			return rules, err
		})
		err = s.outline(&t, cmp.Or(mirror, dir), t.seen[path])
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

// outline fills in the outline of a record. It is kept from one call to the
// next, and counts only for the very file that it was made from.
func (s *Store) outline(t *Trust, project string, record fs.FileInfo) error {
	var stamp []byte
	for _, n := range []int64{int64(record.Sys().(*syscall.Stat_t).Ino), record.Size(), record.ModTime().UnixNano()} {
		stamp = binary.BigEndian.AppendUint64(stamp, uint64(n))
	}
	if data, ok := bytes.CutPrefix(s.cached(outlines(), project), stamp); ok && private(record) {
		if t.Outline, ok = config.ParseOutline(data); ok {
			return nil
		}
	}
	rules, err := t.Rules()
	if t.Outline = rules.Outline(); err == nil && !t.Stale() {
		s.cache(outlines(), project, t.Outline.Append(stamp))
	}
	return err
}

// Stale reports whether the trust has changed since it was read.
func (t Trust) Stale() bool {
	for path, was := range t.seen {
		now, _ := os.Stat(path)
		if (now == nil) != (was == nil) {
			return true
		}
		if now != nil && (!os.SameFile(now, was) || now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime())) {
			return true
		}
	}
	return false
}

// SetTrust stores the rules that are trusted for a project.
func (s *Store) SetTrust(project string, rules config.Snapshot) error {
	err := update(s, trusts(), project, func(stored *config.Snapshot) bool {
		*stored = rules
		return true
	})
	if err != nil {
		return err
	}
	os.Remove(s.path(outlines().folder, name(project)))
	_, err = s.Trust(project) // so that no call has to make the outline
	return err
}
