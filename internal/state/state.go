// Package state keeps on disk what outlasts a process: sessions, loop history,
// auto mode, trust and the log.
//
// Any number of processes may share the folder, and any of them may be killed at
// any moment. Records are replaced by renaming, a history is written with one
// small write, and readers of the log skip a torn line. Every file carries its
// format's version, is for its owner alone, and is capped in size and number.
package state

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/leitplanke/planke/internal/atomicfile"
	"github.com/leitplanke/planke/internal/place"
)

const maxRecord = 64 << 20 // bytes

var (
	errNoDir   = errors.New("planke has no folder for its state; set HOME or XDG_STATE_HOME to an absolute path")
	errDamaged = errors.New("is damaged")
)

// A Store is the state in one folder. It is safe for concurrent use.
type Store struct{ dir string }

// Open returns the store in place.State. Nothing is created until something is written.
func Open(getenv func(string) string) *Store { return &Store{place.State(getenv)} }

// Dir returns the store's folder, or "" if there is none.
func (s *Store) Dir() string { return s.dir }

// path returns the place of a file in the store, or "" if the store has none.
func (s *Store) path(elem ...string) string {
	if s.dir == "" {
		return ""
	}
	return s.dir + "/" + filepath.Join(elem...)
}

// name makes a file name from text that anyone may have chosen. Names can
// collide, so a record repeats its key.
func name(key ...string) string {
	h := fnv.New128a()
	h.Write([]byte(strings.Join(key, "\x00")))
	return hex.EncodeToString(h.Sum(nil))
}

// A kind is a folder of records, and how many of them are kept.
type kind struct {
	folder  string
	max     int
	version int // of the format that is written; older ones are read as well
}

// A record wraps a stored value.
type record[T any] struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	Value   T      `json:"value"`
}

func (s *Store) recordPath(k kind, key string) string { return s.path(k.folder, name(key)+".json") }

// load returns the value under key: the zero value if there is none, and also
// with any error.
func load[T any](s *Store, k kind, key string) (value T, _ error) {
	r, err := readRecord[T](k, s.recordPath(k, key))
	if err != nil || r.Key != key {
		return value, err
	}
	return r.Value, nil
}

// all returns a kind's records by key, and the errors of those it cannot read.
func all[T any](s *Store, k kind) (records []record[T], _ error) {
	entries, err := os.ReadDir(s.path(k.folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") && strings.HasSuffix(e.Name(), ".json") {
			r, readErr := readRecord[T](k, s.path(k.folder, e.Name()))
			if err = errors.Join(err, readErr); r.Key != "" {
				records = append(records, r)
			}
		}
	}
	slices.SortFunc(records, func(a, b record[T]) int { return strings.Compare(a.Key, b.Key) })
	return records, err
}

func readRecord[T any](k kind, path string) (none record[T], _ error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return none, nil
	} else if err != nil {
		return none, fmt.Errorf("%w; make it readable or remove it", err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return none, err
	}
	if !private(info) {
		return none, fmt.Errorf("%s %w: others can write to it; remove it", path, errDamaged)
	}
	data := make([]byte, min(info.Size(), maxRecord))
	var r record[T]
	if _, err = io.ReadFull(f, data); err == nil {
		err = json.Unmarshal(data, &r)
	}
	switch {
	case r.Version > k.version:
		return none, fmt.Errorf("%s is from a newer planke; upgrade, or remove it", path)
	case err != nil || r.Version < 1:
		return none, fmt.Errorf("%s %w; remove it", path, errDamaged)
	}
	return r, nil
}

func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode()&0o022 == 0
}

// update changes the value under key while no other process can. A damaged
// record starts anew. If change reports false, the record is removed.
func update[T any](s *Store, k kind, key string, change func(*T) (keep bool)) error {
	l, err := lock(s.path(k.folder, ".lock"), 0)
	if err != nil {
		return unwritable(err)
	}
	defer l.Close()
	path := s.recordPath(k, key)
	value, err := load[T](s, k, key)
	if errors.Is(err, errDamaged) {
		err = os.RemoveAll(path)
	}
	if err != nil {
		return err
	}
	if !change(&value) {
		return unwritable(os.RemoveAll(path))
	}
	data, err := json.Marshal(record[T]{k.version, key, value})
	if err != nil {
		return err
	}
	if len(data) >= maxRecord {
		return fmt.Errorf("%s would be larger than %d MiB", path, maxRecord>>20)
	}
	s.prune(k)
	return unwritable(atomicfile.Write(path, append(data, '\n'), 0o600))
}

// lock opens a file, creating it and its folders if need be, and holds it
// against other processes until it is closed.
func lock(path string, flag int) (*os.File, error) {
	if path == "" {
		return nil, errNoDir
	}
	flag |= os.O_RDWR | os.O_CREATE | syscall.O_NONBLOCK
	f, err := os.OpenFile(path, flag, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			f, err = os.OpenFile(path, flag, 0o600)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := atomicfile.Lock(f); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// LockRules keeps other planke processes from saving rules or trust until it is
// closed. A save takes several steps, and trust must not fall between them.
func (s *Store) LockRules() (io.Closer, error) {
	f, err := lock(s.path("rules.lock"), 0)
	return f, unwritable(err)
}

// unwritable adds the fix to an error from writing.
func unwritable(err error) error {
	switch {
	case err == nil || errors.Is(err, errNoDir):
		return err
	case errors.Is(err, syscall.EWOULDBLOCK):
		return fmt.Errorf("%w; end the process that holds it, or remove the file", err)
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w; free some space, or set XDG_STATE_HOME to a folder on another disk", err)
	}
	return fmt.Errorf("%w; remove what is in the way, or set XDG_STATE_HOME to a writable folder", err)
}

// prune removes what a killed writer left, and the older quarter of a kind's files
// once it has too many. What fails now is tried again the next time.
func (s *Store) prune(k kind) {
	entries, _ := os.ReadDir(s.path(k.folder))
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		hidden := strings.HasPrefix(e.Name(), ".")
		if hidden && e.Name() != ".lock" { // records are written under the lock, which we hold
			os.Remove(s.path(k.folder, e.Name()))
		}
		return hidden
	})
	if len(entries) < k.max {
		return
	}
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int {
		return cmp.Or(b.ModTime().Compare(a.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	for _, info := range files[min(len(files), k.max*3/4):] {
		os.Remove(s.path(k.folder, info.Name()))
	}
}
