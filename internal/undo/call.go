package undo

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/leitplanke/planke/internal/git"
)

// A Call is one recorded call of a tool, or an undo or redo.
type Call struct {
	Host, Session string
	Tool          string
	Command       string // or the file that an edit tool was given
	Role          Role

	Number int // among the changing calls of its session, from 1
	Time   time.Time

	Unsure      bool // some of its changes may be somebody else's
	Interrupted bool // planke did not see its end
	Running     bool // it, or a server that it started, may still change files

	id       string
	changes  []*Change
	byPath   map[string]*Change
	moves    [][2]string          // of folders that are not kept: from and to
	heads    map[string][2]string // by git folder: the ref and commit at the end
	targets  []string
	reversed map[string][]string // by path: the ids of calls
	ended    bool
	asked    bool

	attempted bool // an undo or redo has set out to reverse it, and still stands
}

// A Role tells an agent's calls from what else is recorded. The names are part
// of the store's format.
type Role string

// The roles.
const (
	Foreground Role = ""
	Background Role = "background" // what a command left running did after the call
	Undo       Role = "undo"
	Redo       Role = "redo"
)

func (c *Call) reverses() bool { return c.Role == Undo || c.Role == Redo }

// A Change is what a call did to one path.
type Change struct {
	Path          string
	Before, After State
	Lost          bool // git could not restore what was there before
	Undone        bool

	from, to int64 // when the two states were seen
	open     bool  // After has not been seen yet
	differs  bool
	doubted  bool // it may well be somebody else's, so only force takes it back
	expected State
	lostRefs []string
	packed   git.PackedRefs // what Before holds, for packed-refs; nil until needed

	// These matter only while the call is recorded.
	private  bool // the file shares its content with nothing in the store
	borrowed bool // only another process has had it open
	recent   bool // it was touched since the background's last tick
}

func (c *Call) reset(id string) {
	c.id, c.changes, c.moves, c.ended = id, nil, nil, false
	c.byPath, c.heads, c.reversed = map[string]*Change{}, map[string][2]string{}, map[string][]string{}
}

// isOpen reports whether the call has a change to a path whose end is still to be seen.
func (c *Call) isOpen(path string) bool { return c.byPath[path] != nil && c.byPath[path].open }

// apply takes in a record of the call's journal.
func (c *Call) apply(r record) {
	r.state.live = ""
	switch r.kind {
	case kindCall:
		c.Host, c.Session, c.Tool, c.Command, c.Role = r.word(0), r.word(1), r.word(2), r.word(3), Role(r.word(4))
		c.Time = time.Unix(0, r.number)
	case kindBefore:
		if c.byPath[r.path] == nil {
			c.byPath[r.path] = new(Change)
			c.changes = append(c.changes, c.byPath[r.path])
		}
		*c.byPath[r.path] = Change{Path: r.path, Before: r.state, from: r.number, open: true}
	case kindMoved:
		c.moves = append(c.moves, [2]string{r.path, r.word(0)})
	case kindHead:
		c.heads[r.path] = [2]string{r.word(0), r.word(1)}
	case kindUnsure:
		c.Unsure = true
	case kindAsked:
		c.asked = true
	case kindTarget:
		c.targets = append(c.targets, r.word(0))
	case kindReversed:
		c.reversed[r.path] = r.words
	case kindEnd:
		c.ended = true
	default:
		if change := c.byPath[r.path]; change != nil {
			change.apply(r)
		}
	}
}

func (c *Change) apply(r record) {
	switch r.kind {
	case kindAfter:
		c.After, c.to, c.open, c.differs, c.Lost = r.state, r.number, false, true, false
		c.setPacked(r.words)
	case kindSame:
		c.After, c.to, c.open, c.differs, c.Lost = c.Before, r.number, false, false, false
	case kindReopen:
		c.open, c.private = true, false
	case kindExpected:
		c.expected = r.state
	case kindLost:
		c.Lost, c.lostRefs = true, r.words
	}
}

// parseCall reads a journal, and returns the length of its whole part.
func parseCall(id string, data []byte) (_ *Call, length int, _ error) {
	all, err := records(data)
	if err != nil {
		return nil, 0, err
	}
	c := new(Call)
	c.reset(id)
	for r, end := range all {
		if !r.hasItsPaths() {
			break
		}
		c.apply(r)
		length = end
	}
	if c.Time.IsZero() {
		return nil, 0, errDamaged
	}
	return c, length, nil
}

func (r record) hasItsPaths() bool {
	switch r.kind {
	case kindTarget, kindUnsure, kindAsked, kindEnd:
		return true
	case kindMoved:
		return isPath(r.path) && isPath(r.word(0))
	}
	return isPath(r.path)
}

func isPath(path string) bool { return filepath.IsAbs(path) && filepath.Clean(path) == path }

// readCall reads the journal with an id. It returns nil for one that is empty or gone.
func (s *Store) readCall(id string) (*Call, error) {
	f, err := openFile(s.path("calls/" + id))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	running := errors.Is(flock(f, syscall.LOCK_SH, 0), errBusy)
	data, err := io.ReadAll(f)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	c, _, err := parseCall(id, data)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", f.Name(), err)
	}
	c.Running = running
	return c, nil
}

// A journal is a call while it is recorded. Its file is made by the first flush,
// and locked for as long as the call may go on.
type journal struct {
	Call
	store     *Store
	file      *os.File
	length    int64
	unwritten []byte
}

// add takes in a record, which the next flush writes.
func (j *journal) add(r record) {
	if r.number == 0 {
		r.number = time.Now().UnixNano()
	}
	j.apply(r)
	j.unwritten = appendRecord(j.unwritten, r)
}

func (j *journal) flush() (err error) {
	if len(j.unwritten) == 0 {
		return nil
	}
	if j.file == nil {
		if j.file, err = j.store.lock("calls/"+j.id, syscall.LOCK_EX, lockWait); err != nil {
			return err
		}
	}
	// After a failure, the next try writes the same bytes to the same place.
	if _, err := j.file.WriteAt(j.unwritten, j.length); err != nil {
		return err
	}
	j.length += int64(len(j.unwritten))
	j.unwritten = j.unwritten[:0]
	return nil
}

// close writes the rest of the journal, or removes one that has nothing to say.
func (j *journal) close() (err error) {
	worthKeeping := len(j.moves)+len(j.targets)+len(j.reversed) > 0
	for _, c := range j.changes {
		worthKeeping = worthKeeping || c.differs || c.open
	}
	if worthKeeping {
		err = j.flush()
	} else if j.file != nil {
		os.Remove(j.file.Name())
		j.length = 0
	}
	if j.file != nil {
		j.file.Close()
	}
	return err
}

// resume opens the journal of a call that no process is recording any more.
func (s *Store) resume(id string, wait time.Duration) (*journal, error) {
	f, err := os.OpenFile(s.path("calls/"+id), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	var data []byte
	if err = flock(f, syscall.LOCK_EX, wait); err == nil {
		data, err = io.ReadAll(f)
	}
	c, length, parseErr := parseCall(id, data)
	if err = errors.Join(err, parseErr); err != nil {
		f.Close()
		return nil, err
	}
	return &journal{Call: *c, store: s, file: f, length: int64(length)}, f.Truncate(int64(length))
}
