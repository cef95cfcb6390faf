package undo

// This file tells a loss from an edit. Both replace content that git does not
// have, and undo keeps both. But a warning about every edit would hide the one
// that matters.

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/leitplanke/planke/internal/git"
)

// maxEarlier is how many calls are searched for what a session has made itself.
const maxEarlier = 200

// lostFiles returns the losses among the changes that took content away from files
// of the worktree at root, or of none if root is "".
func (s *Store) lostFiles(call *Call, root string, changes []*Change) (lost []*Change) {
	repo := git.Open(cmp.Or(root, s.Project), s.getenv)
	changes, committed := s.notInGit(call, repo, changes)
	origins := s.origins(call, changes)
	var edits []edit
	var ids []string
	for _, c := range changes {
		e := edit{Change: c, origin: origins[c], strict: isIgnored(repo, c.Path)}
		// What git discards is lost whoever wrote it.
		if call.byPath[repo.Dir+"/index"] != nil && repo.Unmodified(c.Path) {
			e.origin, e.strict = c.Before, true
		}
		sessionsOwn, removed := e.origin.Kind == Absent, c.After.Kind != c.Before.Kind
		switch {
		case sessionsOwn && (!removed || e.strict): // such as the last build's output
		case call.inDatabase(c):
			if s.losesRows(call, call.main(c)) {
				lost = append(lost, c)
			}
		case removed:
			lost = append(lost, c)
		case !isGenerated(filepath.Base(c.Path)):
			if edits = append(edits, e); committed[c] != "" {
				ids = append(ids, committed[c])
			}
		}
	}
	blobs := repo.Blobs(ids)
	for _, e := range edits {
		if s.loses(e, blobs[committed[e.Change]]) {
			lost = append(lost, e.Change)
		}
	}
	return lost
}

func isIgnored(repo *git.Repo, path string) bool {
	return repo.Ignored(path, false) && !repo.Tracked(path)
}

// isGenerated reports whether a file of this name is one that tools write anew as
// they work: a log, a lock file or a cache.
func isGenerated(name string) bool {
	switch filepath.Ext(name) {
	case ".log", ".pid", ".lock", ".tsbuildinfo", ".cache", ".eslintcache", ".stylelintcache", ".coverage":
		return true
	}
	return name == "package-lock.json" || name == "pnpm-lock.yaml" || name == "go.sum"
}

// notInGit returns the changes whose old content git does not have, and for each
// the id of what was committed under its name, if anything.
func (s *Store) notInGit(call *Call, repo *git.Repo, changes []*Change) ([]*Change, map[*Change]string) {
	refMoved := slices.ContainsFunc(call.changes, func(c *Change) bool {
		dir, name := splitGit(c.Path)
		return c.differs && (dir == repo.Dir || dir == repo.CommonDir) && holdsCommits(name) && !isLog(name)
	})
	head := "HEAD:"
	if log := call.byPath[repo.Dir+"/logs/HEAD"]; log != nil && log.differs {
		head = "HEAD@{1}:"
	}
	inHead := func(c *Change) string { return head + strings.TrimPrefix(c.Path, repo.Root+"/") }

	// Ignored files are many and large, and git has them only after `git stash --all`.
	stashed := call.byPath[repo.CommonDir+"/refs/stash"] != nil
	blobIDs, names := map[*Change][]string{}, []string(nil)
	for _, c := range changes {
		if !stashed && isIgnored(repo, c.Path) {
			continue
		}
		if content, err := s.Content(c.Before); err == nil {
			blobIDs[c] = repo.BlobIDs(content)
			names = append(append(names, blobIDs[c]...), inHead(c))
		}
	}
	found, _ := git.Lookup(repo.Dir, names, s.getenv)

	// After `git reset --hard`, nothing leads to what was only staged.
	index := call.byPath[repo.Dir+"/index"]
	unstaged := index != nil && index.differs && !refMoved
	committed := map[*Change]string{}
	return slices.DeleteFunc(changes, func(c *Change) bool {
		committed[c] = found[inHead(c)]
		return slices.ContainsFunc(blobIDs[c], func(id string) bool {
			return id == committed[c] || (found[id] != "" && !unstaged)
		})
	}), committed
}

// origins returns each file as it was before the session's own changes to it,
// which is absent if the session made it.
func (s *Store) origins(call *Call, changes []*Change) map[*Change]State {
	origins := map[*Change]State{}
	for _, c := range changes {
		origins[c] = call.main(c).Before
	}
	if len(changes) == 0 {
		return origins
	}
	ids := names(s.path("calls"))
	at, _ := slices.BinarySearch(ids, call.id)
	for _, id := range slices.Backward(ids[max(0, at-maxEarlier):at]) {
		earlier, _ := s.readCall(id)
		if earlier == nil || earlier.Session != call.Session {
			continue
		}
		arrived := map[*Change]bool{}
		for _, to := range earlier.moved() {
			arrived[to] = true
		}
		for c, state := range origins {
			made := earlier.byPath[call.main(c).Path]
			if made != nil && made.differs && !arrived[made] && s.same(made.Path, made.After, state) {
				origins[c] = made.Before
			}
		}
	}
	return origins
}

// An edit is a change to a file that is still there.
type edit struct {
	*Change
	origin State // the file as the user last had it
	strict bool  // every word counts, as in a dotenv file
}

// loses reports whether an edit took away most of the words that the user had in a
// file beyond those that are committed.
func (s *Store) loses(e edit, committed []byte) bool {
	old, changed, err := s.Contents(e.Change)
	original, originErr := s.Content(e.origin)
	if err != nil || originErr != nil || len(old) > maxShownSize || bytes.IndexByte(old, 0) >= 0 {
		return true
	}
	before, after, users, inGit := words(old), words(changed), words(original), words(committed)
	var all, gone, atStake, lost int
	for word, count := range before {
		removed, uncommitted := max(0, count-after[word]), max(0, min(count, users[word])-inGit[word])
		all, gone = all+count, gone+removed
		atStake, lost = atStake+uncommitted, lost+min(uncommitted, removed)
	}
	if e.strict {
		return lost > 0
	}
	return 2*lost > atStake && !isSmallEdit(gone, all)
}

// isSmallEdit reports whether so few of a file's words or rows are gone that it was an edit.
func isSmallEdit(gone, all int) bool { return gone <= 20 && 2*gone <= all }

// words counts the words and signs of a text, but for those that a formatter adds
// and removes.
func words(text []byte) map[string]int {
	counts := map[string]int{}
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for rest := string(text); rest != ""; {
		r, length := utf8.DecodeRuneInString(rest)
		if !isBreak(r) {
			length = strings.IndexFunc(rest, isBreak)
		}
		if length < 0 {
			length = len(rest)
		}
		if !unicode.IsSpace(r) && !strings.ContainsRune(`'";,(){}`, r) {
			counts[rest[:length]]++
		}
		rest = rest[length:]
	}
	return counts
}
