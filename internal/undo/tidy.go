package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// usage is a store's running account, so that a call need not measure the store.
// It is an estimate, which each tidying corrects.
type usage struct {
	size   int64
	tidied int64 // in seconds since 1970
	maxAge time.Duration
}

func readUsage(r io.Reader) (u usage) {
	_, _ = fmt.Fscan(r, &u.size, &u.tidied, &u.maxAge) // zeros make for a tidying
	return u
}

// account adds bytes to the store's size, and tidies the store once a day and
// whenever it is too large. What fails is tried again after the next call.
func (s *Store) account(added int64) {
	f, err := s.lock("usage", syscall.LOCK_EX, time.Second)
	if err != nil {
		return
	}
	defer f.Close()
	u := readUsage(f)
	u.size, u.maxAge = u.size+added, s.maxAge()
	if u.size > s.maxSize() || time.Since(time.Unix(u.tidied, 0)) > min(24*time.Hour, u.maxAge/2) {
		if size, err := s.tidy(); err == nil {
			u.size, u.tidied = size, time.Now().Unix()
			s.dropUnused()
		}
	}
	_, _ = f.WriteAt(fmt.Appendf(nil, "%20d %20d %20d\n", u.size, u.tidied, u.maxAge), 0)
}

// dropUnused removes the stores of other projects in which all has grown too old.
func (s *Store) dropUnused() {
	for _, other := range s.all() {
		f, err := os.Open(other.path("usage"))
		if err != nil {
			continue
		}
		age := readUsage(f).maxAge
		f.Close()
		used := max(stat(other.path("usage")).modified, stat(other.path("calls")).modified)
		if other.dir != s.dir && age > 0 && time.Since(time.Unix(0, used)) > age {
			os.RemoveAll(other.dir)
		}
	}
}

// A worth says how late a file of the store is dropped.
type worth int

const (
	unused      worth = iota
	replaceable       // git has it, or a recorded call made it, as with a build's output
	precious          // the only copy of something of the user's
	needed            // by a call that is going on or has just ended, or by the next walk
)

type storedFile struct {
	name  string
	size  int64 // 0 while a file of the project shares it
	worth worth
	used  time.Time
}

// files returns the content, journals and snapshots in the store, by name.
func (s *Store) files() map[string]*storedFile {
	files, seen := map[string]*storedFile{}, map[fileID]bool{}
	for _, folder := range [...]string{"calls/", "copies/", "links/", "pending/", "tmp/", ""} {
		for _, name := range names(s.path(folder)) {
			kept := stat(s.path(folder + name))
			if stillInProject := folder == "links/" && kept.links > 1; stillInProject || seen[kept.id()] {
				kept.Size = 0
			}
			seen[kept.id()] = true
			files[folder+name] = &storedFile{name: folder + name, size: kept.Size}
		}
	}
	return files
}

// tidy drops the calls that are too old and, if the store is too large, the content
// that is worth least. It returns the size that is left.
//
// A call whose content is dropped keeps its journal. That is small, and says what
// the next build replaces is only the last build's output.
func (s *Store) tidy() (size int64, _ error) {
	lock, err := s.lock("lock", syscall.LOCK_EX, time.Second)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	calls, err := s.readCalls()
	if errors.Is(err, errNewer) { // there is no telling what it needs
		return 0, err
	}
	calls = slices.DeleteFunc(calls, func(c *Call) bool { return !c.Running && s.expired("calls/"+c.id) })
	files := s.files()
	s.appraise(files, calls)

	var candidates []*storedFile
	for _, f := range files {
		if f.worth == unused {
			os.Remove(s.path(f.name))
			continue
		}
		if size += f.size; f.worth < needed && f.size > 0 {
			candidates = append(candidates, f)
		}
	}
	if size <= s.maxSize() {
		return size, nil
	}
	// Among equals, what has taken the most room for the longest goes first.
	now := time.Now()
	burden := func(f *storedFile) float64 { return float64(f.size) * now.Sub(f.used).Seconds() }
	slices.SortFunc(candidates, func(a, b *storedFile) int {
		return cmp.Or(cmp.Compare(a.worth, b.worth), cmp.Compare(burden(b), burden(a)))
	})
	for _, f := range candidates {
		// Making more room than is needed spares the next calls a tidying.
		goal := s.maxSize() * 3 / 4
		if f.worth == precious {
			goal = s.maxSize()
		}
		if size <= goal {
			break
		}
		if os.Remove(s.path(f.name)) == nil {
			size -= f.size
		}
	}
	return size, nil
}

func (s *Store) expired(name string) bool {
	return time.Since(time.Unix(0, stat(s.path(name)).modified)) > s.maxAge()
}

// appraise gives each file the highest worth that anything has for it.
func (s *Store) appraise(files map[string]*storedFile, calls []*Call) {
	raise := func(name string, w worth, used time.Time) {
		if f := files[name]; f != nil && w >= f.worth {
			f.worth, f.used = w, used
		}
	}
	for name := range files {
		switch walk := name == "snapshot" || strings.HasPrefix(name, "pending/"); {
		case !strings.Contains(name, "/") && !walk:
			raise(name, needed, time.Time{})
		case s.expired(name):
		case strings.HasPrefix(name, "calls/"): // it may be one that cannot be read
			raise(name, replaceable, time.Now())
		case walk:
			raise(name, needed, time.Time{})
			nodes, _ := s.readSnapshot(name)
			each(nodes, "", func(_ string, n *node) { raise(n.copy, needed, time.Time{}) })
		}
	}

	made := map[version]bool{}
	for i, call := range calls {
		isUsers := func(c *Change) bool { return c.Before.Kind == File && !made[c.Before.version()] }
		w := replaceable
		losesUsers := func(c *Change) bool { return isUsers(c) && (c.Lost || c.open || call.reverses()) }
		if slices.ContainsFunc(call.changes, losesUsers) {
			w = precious
		}
		if call.Running || i == len(calls)-1 {
			w = needed
		}
		raise("calls/"+call.id, w, time.Now())
		for _, c := range call.changes {
			if isUsers(c) || w == needed {
				raise(c.Before.copy, w, call.Time)
			}
			for _, name := range [...]string{c.Before.copy, c.After.copy, c.expected.copy} {
				raise(name, replaceable, call.Time)
			}
		}
		for _, c := range call.changes {
			// A file that was edited or moved is still the user's, and so is a database.
			edited := isUsers(c) && !c.Lost
			if c.differs && !edited && !call.inDatabase(c) && !call.reverses() {
				made[c.After.version()] = true
			}
		}
		for from := range call.moved() {
			delete(made, from.Before.version())
		}
	}
}
