package undo

import (
	"bytes"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/git"
)

func (r *Recorder) markLosses(j *journal, sealed []*Change) {
	for c, refs := range r.losses(&j.Call, sealed) {
		r.add(j, record{kind: kindLost, path: c.Path, words: refs})
	}
}

// losses yields the changes of a call that removed or overwrote something which
// git could not restore. With packed-refs come the refs that it no longer has.
func (s *Store) losses(call *Call, changes []*Change) iter.Seq2[*Change, []string] {
	return func(yield func(*Change, []string) bool) {
		files, roots, moved := map[string][]*Change{}, map[string]string{}, call.moved()
		for _, c := range changes {
			if !call.counts(c) || moved[c] != nil || !s.destroys(call, c) {
				continue
			}
			if dir, name := splitGit(c.Path); dir != "" {
				if refs, lost := s.lostFromGit(call, c, dir, name); lost && !yield(c, refs) {
					return
				}
				continue
			}
			dir := filepath.Dir(c.Path)
			if _, known := roots[dir]; !known {
				roots[dir] = git.Root(dir)
			}
			files[roots[dir]] = append(files[roots[dir]], c)
		}
		for root, changes := range files {
			for _, c := range s.lostFiles(call, root, changes) {
				if !yield(c, nil) {
					return
				}
			}
		}
	}
}

// destroys reports whether a change took content away, and did not only add to it.
func (s *Store) destroys(call *Call, c *Change) bool {
	switch {
	case call.inDatabase(c): // rows go by adding to the log
		return call.main(c).Before.Size > 0
	case c.Before.Kind != File && c.Before.Kind != Symlink, filepath.Base(c.Path) == ".git":
		return false
	case c.After.Kind != c.Before.Kind:
		return true
	case c.Before.Kind == File && s.sameContent(c.Before, c.After):
		return false
	case c.Before.Kind == Symlink || c.After.Size <= c.Before.Size:
		return true
	}
	old := lastBytes(s.path(c.Before.copy), c.Before.Size)
	return c.Before.Size > 0 && (old == nil || !bytes.Equal(old, lastBytes(c.Path, c.Before.Size)))
}

// lastBytes returns up to a megabyte of a file before an offset, or nil. That is
// enough to tell whether even a large log has only been added to.
func lastBytes(path string, end int64) []byte {
	f, err := openFile(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data := make([]byte, min(end, 1<<20))
	if _, err := f.ReadAt(data, end-int64(len(data))); err != nil {
		return nil
	}
	return data
}

// lostFromGit reports whether a change in a git folder removed the repository, a
// tag, a branch that is not merged, or a stash that was not applied.
func (s *Store) lostFromGit(call *Call, c *Change, dir, name string) (refs []string, lost bool) {
	isLost := func(ref, id string) bool {
		if s.packedRefs(dir)[ref] != "" || stat(dir+"/"+ref).Kind == File {
			return false
		}
		isBranch := strings.HasPrefix(ref, "refs/heads/")
		return strings.HasPrefix(ref, "refs/tags/") || (isBranch && !git.Reachable(dir, id, s.getenv))
	}
	switch name {
	case "HEAD":
		return nil, c.After.Kind == Absent && filepath.Base(filepath.Dir(dir)) != "worktrees"
	case stashLog:
		dropped := git.Without(git.ParseLog(s.text(c.Before)), git.ParseLog(s.text(stat(c.Path))))
		return nil, slices.ContainsFunc(dropped, func(e git.LogEntry) bool { return !s.applied(call, dir, e.ID) })
	case "packed-refs":
		before := git.ParsePackedRefs(s.text(c.Before))
		for _, ref := range slices.Sorted(maps.Keys(before)) {
			if isLost(ref, before.ID(ref)) {
				refs = append(refs, ref)
			}
		}
		return refs, len(refs) > 0
	}
	return nil, isRef(name) && isLost(name, s.refID(c.Before))
}

// applied reports whether a call has changed the files of a stash, as `git stash pop` does.
func (s *Store) applied(call *Call, dir, stash string) bool {
	changed := slices.DeleteFunc(slices.Clone(call.changes), func(c *Change) bool { return !c.differs || inGit(c.Path) })
	for _, name := range git.Stashed(dir, stash, s.getenv) {
		if !slices.ContainsFunc(changed, func(c *Change) bool { return strings.HasSuffix(c.Path, "/"+name) }) {
			return false
		}
	}
	return len(changed) > 0
}

// moved returns, for each change whose old content the call has put elsewhere,
// the change at that other path.
func (c *Call) moved() map[*Change]*Change {
	byVersion, bySum := map[version]*Change{}, map[string]*Change{}
	for _, change := range c.changes {
		if change.differs && change.After.Kind != Absent && change.After.Kind != Folder {
			byVersion[change.After.version()], bySum[change.After.sum] = change, change
		}
	}
	delete(bySum, "")
	moved := map[*Change]*Change{}
	for _, change := range c.changes {
		to := byVersion[change.Before.version()]
		// A new file may have got the inode of a removed one within one tick of the clock.
		if bothSummed := to != nil && to.After.sum != "" && change.Before.sum != ""; to == nil || bothSummed {
			to = bySum[change.Before.sum]
		}
		if change.differs && to != nil && to != change && inGit(to.Path) == inGit(change.Path) {
			moved[change] = to
		}
	}
	return moved
}
