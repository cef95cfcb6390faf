// Package undo keeps what calls change, and takes it back.
//
// A [Recorder] notes the state of each path before a call's first change to it,
// and again after the last. It is either told of each change just before it
// happens, or compares two walks over the project. A [Plan] takes recorded
// changes back, and is recorded like a call, so that it can be taken back too.
//
// Each project has a folder of its own below undo/ in the state folder:
//
//	calls/     a journal for each call, in the format of journal.go
//	copies/    files' content, never changed once written
//	links/     files that were kept by a hard link
//	snapshot   the last walk over the project, which the next one starts from
//	pending/   for each call whose end is still to come, the walk at its start
//	usage      the store's size, and when it was last tidied
//
// Any number of processes may use a store, and any may be killed at any moment:
// content is kept, and named in the journal, before a file is allowed to change.
package undo

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/place"
)

// The limits of a project's store where planke.json sets none.
const (
	DefaultSize = 5 << 30
	DefaultAge  = 30 * 24 * time.Hour
)

// A Store holds the recorded calls of one project.
type Store struct {
	Project string

	// MaxSize and MaxAge bound the store. Zero stands for the default.
	MaxSize int64
	MaxAge  time.Duration

	state  string // planke's state folder, or ""
	dir    string
	getenv func(string) string

	packedFile State // from which packed was read
	packed     git.PackedRefs
}

// Open returns a project's store. Nothing is created until something is kept.
func Open(project string, getenv func(string) string) *Store {
	s := &Store{Project: project, state: place.State(getenv), getenv: getenv}
	if s.state != "" {
		s.dir = filepath.Join(s.state, "undo", shortName(project))
	}
	return s
}

// Find returns the store of the project that holds a folder. A call may have
// removed that folder, or the .git that made it part of a project, so the
// folders above it are tried as well, and the store that was last used wins.
func Find(dir string, getenv func(string) string) *Store {
	dir = Resolve(dir)
	where := place.Find(dir, getenv)
	found, used := Open(where.Project, getenv), time.Time{}
	for ; ; dir = filepath.Dir(dir) {
		s := Open(dir, getenv)
		if info, err := os.Stat(s.path("calls")); err == nil && info.ModTime().After(used) {
			found, used = s, info.ModTime()
		}
		atRoot := where.Git && dir == where.Project
		if atRoot || dir == "/" {
			return found
		}
	}
}

// Resolve returns a path as the store names it: absolute, and without symbolic
// links as far as it exists.
func Resolve(path string) string {
	path = place.Resolve(path)
	if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// Size returns the bytes that the stores of all projects take.
func Size(getenv func(string) string) (size int64) {
	for _, s := range Open("", getenv).all() {
		for _, f := range s.files() {
			size += f.size
		}
	}
	return size
}

// all returns the stores of every project.
func (s *Store) all() (stores []*Store) {
	if s.dir == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(s.dir))
	for _, e := range entries {
		stores = append(stores, &Store{dir: filepath.Join(filepath.Dir(s.dir), e.Name())})
	}
	return stores
}

func (s *Store) maxSize() int64        { return cmp.Or(s.MaxSize, DefaultSize) }
func (s *Store) maxAge() time.Duration { return cmp.Or(s.MaxAge, DefaultAge) }

// path returns the place of a file in the store, or "" if there is no store.
func (s *Store) path(name string) string {
	if s.dir == "" {
		return ""
	}
	return s.dir + "/" + name
}

// shortName makes a file name from any text.
func shortName(text string) string {
	h := fnv.New128a()
	h.Write([]byte(text))
	return fmt.Sprintf("%x", h.Sum(nil))
}

// create opens a file of the store, and makes the store if need be.
func (s *Store) create(name string, flag int) (*os.File, error) {
	if s.dir == "" {
		return nil, errors.New("there is no folder for planke's state; set HOME or XDG_STATE_HOME")
	}
	f, err := os.OpenFile(s.path(name), flag|os.O_CREATE, 0o600)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	for _, folder := range [...]string{"calls", "copies", "links", "pending", "tmp"} {
		if err := os.MkdirAll(s.path(folder), 0o700); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(s.path(name), flag|os.O_CREATE, 0o600)
}

// lockWait bounds the wait for a process that was stopped while it held a lock.
const lockWait = 20 * time.Second

var errBusy = errors.New("another planke is holding the undo store")

// flock locks a file, shared or exclusive as how says, within a time.
func flock(f *os.File, how int, wait time.Duration) error {
	for deadline := time.Now().Add(wait); ; time.Sleep(2 * time.Millisecond) {
		err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, syscall.EINTR) {
			return err
		}
		if !time.Now().Before(deadline) {
			return errBusy
		}
	}
}

// lock opens a file of the store and holds it until it is closed.
func (s *Store) lock(name string, how int, wait time.Duration) (*os.File, error) {
	f, err := s.create(name, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	if err := flock(f, how, wait); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// cause returns an error without the store's own paths, which tell a user nothing.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
