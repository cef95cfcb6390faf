package undo

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/git"
)

// splitGit returns the git folder that holds a path, and the path's name in it.
// A submodule and a linked worktree each have a folder of their own inside the
// repository's. Both results are "" for a path that is in no git folder.
func splitGit(path string) (dir, name string) {
	_, name, found := strings.Cut(path, "/.git/")
	if !found {
		name = nameInBare(path)
	}
	if name == "" {
		return "", ""
	}
	parts := strings.Split(name, "/")
	for len(parts) > 2 && (parts[0] == "worktrees" || parts[0] == "modules") {
		// A submodule's name may have slashes, and ends where git's own names begin.
		length := slices.IndexFunc(parts[2:len(parts)-1], isGitsFolder)
		if length < 0 {
			length = len(parts) - 3
		}
		parts = parts[2+length:]
	}
	name = strings.Join(parts, "/")
	return path[:len(path)-len(name)-1], name
}

func inGit(path string) bool {
	dir, _ := splitGit(path)
	return dir != ""
}

// nameInBare returns a path's name in a bare repository such as shop.git, or "". A
// project's folder may be called that too, so only git's own names count.
func nameInBare(path string) string {
	for _, suffix := range [...]string{".git/", "/.bare/"} {
		_, name, _ := strings.Cut(path, suffix)
		switch first, _, _ := strings.Cut(name, "/"); strings.TrimSuffix(first, ".lock") {
		case "objects", "refs", "worktrees", "reftable", "packed-refs", "HEAD":
			return name
		}
	}
	return ""
}

func isGitsFolder(name string) bool {
	switch name {
	case "objects", "refs", "logs", "hooks", "info", "lfs", "modules", "worktrees", "reftable", "rr-cache",
		"rebase-merge", "rebase-apply", "sequencer":
		return true
	}
	return false
}

const stashLog = "logs/refs/stash"

// These tell the files of a git folder apart by their names in it.

// isObject is true of content that other files refer to. Having more is harmless.
func isObject(name string) bool {
	return strings.HasPrefix(name+"/", "objects/") || strings.HasPrefix(name+"/", "lfs/objects/") ||
		strings.HasPrefix(name, "sharedindex.")
}

func isRef(name string) bool { return strings.HasPrefix(name, "refs/") }
func isLog(name string) bool { return strings.HasPrefix(name, "logs/") }

// holdsCommits is true of the files without which a commit could be lost.
func holdsCommits(name string) bool {
	return isRef(name) || isLog(name) || name == "HEAD" || name == "packed-refs" || strings.HasPrefix(name, "reftable/")
}

func namesObjects(name string) bool { return holdsCommits(name) || name == "index" }

// isCheckout is true of the files that only fit the commit that is checked out.
func isCheckout(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return name == "index" || name == "logs/HEAD" || name == strings.ToUpper(name) ||
		strings.HasPrefix(first, "rebase-") || first == "sequencer"
}

// needsContent is true of the files whose new content undo has to read.
func needsContent(name string) bool {
	return name == "index" || name == "packed-refs" || name == stashLog || isRef(name)
}

// packedIDs returns what packed-refs has for a ref now, and what it had before a
// call. That is what the ref stands for while it has no file of its own.
func (s *Store) packedIDs(call *Call, path string) []string {
	dir, name := splitGit(path)
	if !isRef(name) {
		return nil
	}
	now := s.packedRefs(dir).ID(name)
	if c := call.byPath[dir+"/packed-refs"]; c != nil {
		if c.packed == nil {
			c.packed = git.ParsePackedRefs(s.text(c.Before))
		}
		return []string{now, c.packed.ID(name)}
	}
	return []string{now, now}
}

// setPacked gives the states of a ref that are absent the ids of [Store.packedIDs].
func (c *Change) setPacked(ids []string) {
	for i, s := range [...]*State{&c.After, &c.Before} {
		if s.Kind == Absent && i < len(ids) {
			s.Target = ids[i]
		}
	}
}

// refID returns the object that a ref names in some state, or "".
func (s *Store) refID(state State) string { return strings.TrimSpace(s.text(state)) }

// packedRefs returns a git folder's packed refs. `git gc` may move thousands
// there at once, so the file is read again only when it has changed.
func (s *Store) packedRefs(dir string) git.PackedRefs {
	if file := stat(dir + "/packed-refs"); !s.packedFile.untouched(file) {
		s.packedFile, s.packed = file, git.ReadPackedRefs(dir)
	}
	return s.packed
}

// gitLabel returns what a user calls a file of a git folder, or "" for one that
// git changes in passing.
func gitLabel(name string) string {
	for _, kind := range [...][2]string{{"refs/heads/", "branch "}, {"refs/tags/", "tag "}, {"hooks/", "hook "}} {
		if rest, ok := strings.CutPrefix(name, kind[0]); ok {
			return kind[1] + rest
		}
	}
	switch {
	case name == "refs/stash" || name == stashLog:
		return "stash"
	case strings.HasPrefix(name, "refs/remotes/"):
		return "remote branches"
	case isRef(name) || name == "packed-refs" || strings.HasPrefix(name, "reftable/"):
		return "refs"
	case name == "config" || name == "config.worktree" || name == "info/exclude" || name == "info/sparse-checkout":
		return "settings"
	case name == "HEAD" || name == "index":
		return name
	}
	return ""
}
