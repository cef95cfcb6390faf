package undo

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/git"
)

// A Kind is what stands at a path. The numbers are part of the store's format.
type Kind int64

// The kinds. Sockets and devices cannot be made again, and count as absent.
const (
	Absent  Kind = 0
	File    Kind = 1
	Folder  Kind = 2
	Symlink Kind = 3
	Pipe    Kind = 4
)

// A State is what stood at a path at one moment.
type State struct {
	Kind   Kind
	Mode   int64 // permission bits
	Size   int64
	Target string // of a symbolic link; of a git ref that is absent, its id in packed-refs

	owner, group         int64
	modified, changed    int64 // mtime and ctime, in nanoseconds
	device, inode, links int64

	sum      string // SHA-256 of the content, if that was read
	copy     string // where the store holds the content, if it does
	database bool   // a SQLite database
	live     string // the path to read the content from, for a state seen just now
}

// maxSummed is the size up to which files are told apart by their content.
// Larger ones go by size and time, since reading them would slow a call down.
const maxSummed = 16 << 20

// stat returns the state of a path whose folder is known to be a real one. A path
// that cannot be seen is absent.
func stat(path string) State {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return State{}
	}
	s := stateOf(&st)
	if s.live = path; s.Kind == Symlink {
		s.Target, _ = os.Readlink(path)
	}
	return s
}

func stateOf(st *unix.Stat_t) State {
	s := State{
		Mode: int64(st.Mode & 0o7777), owner: int64(st.Uid), group: int64(st.Gid),
		modified: st.Mtim.Nano(), changed: st.Ctim.Nano(),
		device: int64(st.Dev), inode: int64(st.Ino), links: int64(st.Nlink),
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.Kind, s.Size = File, st.Size
	case unix.S_IFDIR:
		s.Kind = Folder
	case unix.S_IFLNK:
		s.Kind = Symlink
	case unix.S_IFIFO:
		s.Kind = Pipe
	default:
		return State{}
	}
	return s
}

// A view looks at paths at one moment. It never looks through a symbolic link:
// where one has taken a folder's place, what the folder held is absent.
type view map[string]bool

func (v view) look(path string) State {
	if !v.isFolder(filepath.Dir(path)) {
		return State{}
	}
	return stat(path)
}

func (v view) isFolder(path string) bool {
	is, known := v[path]
	if !known {
		is = path == "/" || v.look(path).Kind == Folder
		v[path] = is
	}
	return is
}

// A fileID tells a file from all others for as long as it exists.
type fileID struct{ device, inode int64 }

func (s State) id() fileID { return fileID{s.device, s.inode} }

// A version is one content of one file, under whatever name.
type version struct {
	fileID
	size, modified int64
}

func (s State) version() version { return version{s.id(), s.Size, s.modified} }

// exists is also true of a ref that only packed-refs has.
func (s State) exists() bool { return s.Kind != Absent || s.Target != "" }

// untouched reports whether nothing has happened to a path between two states.
func (s State) untouched(later State) bool {
	return s.Kind == later.Kind && s.version() == later.version() && s.changed == later.changed
}

// settled reports whether any change after now is sure to give a file another
// time. Within one tick of the file system's clock it need not.
func (s State) settled(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now.UnixNano()-s.changed > int64(tick)
}

// same reports whether two states of a path are the same to a user.
func (s *Store) same(path string, a, b State) bool {
	switch {
	case a.Kind != b.Kind:
		return false
	case a.Kind == Symlink:
		return a.Target == b.Target
	case a.Mode != b.Mode:
		return false
	case a.Kind != File || s.sameContent(a, b):
		return true
	}
	if _, name := splitGit(path); name != "index" {
		return false
	}
	first, errA := s.Content(a)
	second, errB := s.Content(b)
	return errA == nil && errB == nil && git.SameIndex(first, second)
}

func (s *Store) sameContent(a, b State) bool {
	bothSummed := a.sum != "" && b.sum != ""
	switch {
	case a.Size != b.Size:
		return false
	case a.Size == 0, !bothSummed && a.untouched(b):
		return true
	}
	if first, second := s.sumOf(a), s.sumOf(b); first != "" && second != "" {
		return first == second
	}
	return a.modified == b.modified
}

// sumOf returns the sum of a state's content, or "" if that cannot be read.
func (s *Store) sumOf(state State) string {
	if state.sum != "" {
		return state.sum
	}
	content, err := s.Content(state)
	if err != nil {
		return ""
	}
	return sum(content)
}

func sum(content []byte) string {
	digest := sha256.Sum256(content)
	return hex.EncodeToString(digest[:])
}

// The reasons why a state's content cannot be had.
var (
	errTooLong = errors.New("it is too large to show")
	errNotKept = errors.New("it was not kept")
	errEvicted = errors.New("it has been dropped from the store")
	errAltered = errors.New("the kept file has been written to since")
)

// Content returns what a file of up to 16 MiB held. For a symbolic link that is
// its target, and for any other kind nothing.
func (s *Store) Content(state State) ([]byte, error) {
	switch {
	case state.Kind != File || state.Size == 0:
		return []byte(state.Target), nil
	case state.Size > maxSummed:
		return nil, errTooLong
	}
	path := state.live
	if path == "" {
		if err := s.holds(state); err != nil {
			return nil, err
		}
		path = s.path(state.copy)
	}
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content := make([]byte, state.Size)
	_, err = io.ReadFull(f, content)
	return content, err
}

// Contents returns what a file held before a change and after it.
func (s *Store) Contents(c *Change) (before, after []byte, err error) {
	if before, err = s.Content(c.Before); err != nil {
		return nil, nil, err
	}
	// The store keeps the new content of only so many files, but the file may still have it.
	if after, err = s.Content(c.After); err != nil {
		if now := (view{}).look(c.Path); now.Kind == File && s.sameContent(c.After, now) {
			after, err = s.Content(now)
		}
	}
	return before, after, err
}

// text returns a state's content, or "" if that cannot be had.
func (s *Store) text(state State) string {
	content, _ := s.Content(state)
	return string(content)
}

// holds returns why the store cannot give back a state, or nil if it can.
func (s *Store) holds(state State) error {
	if state.Kind != File || state.Size == 0 {
		return nil
	}
	if state.copy == "" {
		return errNotKept
	}
	kept := stat(s.path(state.copy))
	switch {
	case kept.Kind != File:
		return errEvicted
	case kept.Size != state.Size, kept.id() == state.id() && state.linked() && kept.modified != state.modified:
		return errAltered
	}
	return nil
}

func (s State) linked() bool { return strings.HasPrefix(s.copy, "links/") }

// openFile opens a file for reading. Whatever may have taken its place since it
// was looked at, this neither follows a link nor waits for a pipe.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}
