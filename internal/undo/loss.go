package undo

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/rule"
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
			for _, c := range s.notInGit(call, root, changes) {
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
		return call.byPath[familyOf(c.Path)].Before.Size > 0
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

// notInGit returns the changes whose old content the worktree at root has no object for.
func (s *Store) notInGit(call *Call, root string, changes []*Change) (lost []*Change) {
	if root == "" {
		return changes
	}
	repo := git.Open(root, s.getenv)
	asked, all := map[*Change][]string{}, []string(nil)
	// Ignored files are many and large, and git has them only after `git stash --all`.
	stashed := call.byPath[repo.CommonDir+"/refs/stash"] != nil
	for _, c := range changes {
		if !stashed && repo.Ignored(c.Path, false) && !repo.Tracked(c.Path) {
			continue
		}
		if content, err := s.Content(c.Before); err == nil {
			asked[c] = repo.BlobIDs(content)
			all = append(all, asked[c]...)
		}
	}
	if len(all) == 0 {
		return changes
	}
	missing, ok := git.Missing(repo.Dir, all, s.getenv)
	return slices.DeleteFunc(changes, func(c *Change) bool {
		return ok && slices.ContainsFunc(asked[c], func(id string) bool { return !missing[id] })
	})
}

// lostFromGit reports whether a change in a git folder removed the repository, a
// branch, a tag or a stash.
func (s *Store) lostFromGit(call *Call, c *Change, dir, name string) (refs []string, lost bool) {
	isGone := func(ref string) bool {
		users := strings.HasPrefix(ref, "refs/heads/") || strings.HasPrefix(ref, "refs/tags/")
		return users && s.packedRefs(dir)[ref] == "" && stat(dir+"/"+ref).Kind != File
	}
	switch name {
	case "HEAD":
		return nil, c.After.Kind == Absent && filepath.Base(filepath.Dir(dir)) != "worktrees"
	case "logs/refs/stash":
		// A stash that was popped is in the work tree.
		popped := slices.ContainsFunc(call.changes, func(other *Change) bool {
			return !inGit(other.Path) && other.differs && other.After.Kind == File
		})
		return nil, c.After.Size < c.Before.Size && !popped
	case "packed-refs":
		before, _ := s.Content(c.Before)
		for _, ref := range slices.Sorted(maps.Keys(git.ParsePackedRefs(string(before)))) {
			if isGone(ref) {
				refs = append(refs, ref)
			}
		}
		return refs, len(refs) > 0
	}
	return nil, isGone(name)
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

// notice returns the line for a call that destroyed what git could not restore,
// or what could not be kept.
func (r *Recorder) notice(call *Call) string {
	if call.reverses() {
		return ""
	}
	var unkept []Item
	for _, c := range call.changes {
		if c.differs && r.holds(c.Before) != nil {
			unkept = append(unkept, Item{Name: r.Short(c.Path), Path: c.Path})
		}
	}
	switch {
	case len(unkept) > 0 && r.failure != nil:
		return fmt.Sprintf("%s could not be kept, and undo cannot bring it back: %s.", sentence(unkept), r.failure)
	case len(unkept) > 0:
		return fmt.Sprintf("%s could not be kept, and undo cannot bring it back.", sentence(unkept))
	case r.unwalked:
		return fmt.Sprintf("this call cannot be undone: %s.", r.failure)
	}
	// Replacing a part of a file is what an edit is for.
	lost := slices.DeleteFunc(r.Items(call), func(item Item) bool {
		edited := item.Verb != Removed && call.Tool != rule.Bash && call.Tool != rule.Write
		return !item.Lost || edited
	})
	if len(lost) == 0 {
		return ""
	}
	var parts []string
	for _, verb := range [...]Verb{Removed, Changed} {
		if some := slices.DeleteFunc(slices.Clone(lost), func(item Item) bool { return item.Verb != verb }); len(some) > 0 {
			parts = append(parts, map[Verb]string{Removed: "removed ", Changed: "overwrote "}[verb]+sentence(some))
		}
	}
	return "this call " + strings.Join(parts, " and ") + ", which git cannot restore. The user can, with `planke undo`."
}

// sentence names the first few of some items.
func sentence(items []Item) string {
	const shown = 3
	items = Fold(items, shown)
	var list []string
	for _, item := range items[:min(len(items), shown)] {
		list = append(list, item.String())
	}
	if more := len(items) - shown; more > 0 {
		list = append(list, fmt.Sprintf("%d more", more))
	}
	return strings.Join(list, ", ")
}
