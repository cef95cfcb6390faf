package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/leitplanke/planke/internal/mask"
	"github.com/leitplanke/planke/internal/rule"
)

// A Recorder records one call. Its methods named after changes are called just
// before the change, with a path whose folder has no symbolic link in it. They
// return an error only if the change must not happen. It is safe for concurrent use.
type Recorder struct {
	// Strict refuses a change whose old state cannot be kept. Otherwise the
	// change goes ahead, and the notice names the file.
	Strict bool

	keeper
	scope *scope

	mu       sync.Mutex
	current  *journal
	journals []*journal // those that may have open changes
	kept     int64      // bytes of old content, which may not pass the store's size
	detached int64      // bytes of hard links that have been turned into copies
	failure  error      // the first that Strict would have refused a change for
	timer    *time.Timer
	ended    bool

	walked   []*node
	unwalked bool // a walk was needed, and failed
	pending  string
	siblings map[fileID][]string // the project's files; nil until needed
	lastCall int64               // the time of calls/ when the current journal began
}

// Record begins the record of a call, of which it takes the host, session, tool
// and command. Outside are the paths beyond the project that the call was given.
// Nothing is written until something changes.
func (s *Store) Record(call Call, outside ...string) *Recorder {
	r := &Recorder{keeper: keeper{Store: s}, scope: newScope(s, outside)}
	r.begin(call)
	return r
}

// Include makes the recorder cover the further paths that a function is true of.
func (r *Recorder) Include(also func(path string) bool) { r.scope.also = also }

// maxCommand is how much of a command is kept to show.
const maxCommand = 2000

// begin makes a new journal the current one.
func (r *Recorder) begin(call Call) {
	r.current = &journal{Call: call, store: r.Store}
	r.current.reset(uniqueName())
	r.journals = append(r.journals, r.current)
}

// add adds a record to a journal, after the one that says whose journal it is.
func (r *Recorder) add(j *journal, rec record) {
	if j.length == 0 && len(j.unwritten) == 0 {
		command := j.Command
		if j.Tool == rule.Bash {
			command, _ = new(mask.Masker).Script(command) // as in the log
		}
		command = strings.ToValidUTF8(command[:min(len(command), maxCommand)], "")
		j.unwritten = appendHeader(nil)
		j.add(record{kind: kindCall, path: r.Project, words: []string{j.Host, j.Session, j.Tool, command, string(j.Role)}})
	}
	j.add(rec)
}

// enter locks the recorder, and returns what unlocks it.
func (r *Recorder) enter() (leave func()) {
	r.mu.Lock()
	return r.leave
}

func (r *Recorder) leave() {
	r.release()
	r.mu.Unlock()
}

// A fate is what is about to happen to a file, which decides how it is kept.
type fate int

const (
	created fate = iota
	written      // its content changes, or goes where changes are not seen: a copy
	removed      // a hard link
	carried      // it lives on under another name or mode: a copy, or past a budget a hard link
)

// Create records that a file or folder is about to be made where there is none.
func (r *Recorder) Create(path string, isFolder bool) error { return r.change(path, isFolder, created) }

// Write records that a file is about to be written to.
func (r *Recorder) Write(path string) error { return r.change(path, false, written) }

// Remove records that a file or an empty folder is about to be removed.
func (r *Recorder) Remove(path string, isFolder bool) error { return r.change(path, isFolder, removed) }

// Chmod records that the mode of a file or folder is about to change.
func (r *Recorder) Chmod(path string, isFolder bool) error {
	if !isFolder && r.scope.covers(path, false) && stat(path).links > 1 {
		return r.Write(path) // which keeps the file's other names too
	}
	return r.change(path, isFolder, carried)
}

func (r *Recorder) change(path string, isFolder bool, f fate) error {
	if !r.scope.covers(path, isFolder) {
		return nil
	}
	defer r.enter()()
	if f == removed {
		r.scope.remember(path)
	}
	return r.touch(path, f, stat)
}

// Link records that a file is about to get another name. It can then be written
// to under that name, wherever that is.
func (r *Recorder) Link(file, name string) error {
	if err := r.Write(file); err != nil {
		return err
	}
	return r.Create(name, false)
}

// Swap records that two paths are about to be exchanged.
func (r *Recorder) Swap(a, b string) error { return cmp.Or(r.Rename(a, b), r.Rename(b, a)) }

// Rename records that a file or folder is about to get another name, in place of
// what has that name now.
func (r *Recorder) Rename(from, to string) error {
	if !r.scope.within(from) && !r.scope.within(to) {
		return nil
	}
	defer r.enter()()
	before := view{}
	return filepath.WalkDir(from, func(old string, e fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		name, f := to+old[len(from):], written
		skippedPart := e.IsDir() && old != from && r.scope.covers(filepath.Dir(old), true) && r.scope.inSkipped(old)
		if skippedPart && r.scope.covers(filepath.Dir(name), true) {
			return cmp.Or(r.noteMove(old, name), fs.SkipDir)
		}
		if r.scope.covers(name, e.IsDir()) {
			if err := r.touch(name, removed, before.look); err != nil {
				return err
			}
			f = carried
		}
		if !r.scope.covers(old, e.IsDir()) {
			return nil
		}
		r.scope.remember(old)
		return r.touch(old, f, before.look)
	})
}

// noteMove records that a folder which is not kept is about to get another name.
func (r *Recorder) noteMove(from, to string) error {
	j := r.journalFor(from)
	r.add(j, record{kind: kindMoved, path: from, words: []string{to}})
	return r.refuse(from, j.flush())
}

// touch keeps a path's state, unless the call has changed that path before.
func (r *Recorder) touch(path string, f fate, look func(string) State) error {
	j := r.journalFor(path)
	known := j.isOpen(path)
	if known {
		c := j.byPath[path]
		c.recent, c.borrowed = true, false
		if f != written { // another file may take the name, and that one may be linked
			c.private = false
			return nil
		}
		if c.private {
			return nil
		}
	}
	var now State
	if f != created {
		now = look(path)
	}
	related := r.related(path, now)
	if f == written && now.Kind == File && now.links > 1 {
		if err := r.refuse(path, r.unshare(now)); err != nil {
			return err
		}
		if now = stat(path); now.links > 1 {
			related = append(related, r.otherNames(now)...)
		}
	}
	for _, other := range related {
		if other != path && !j.isOpen(other) {
			if err := r.keepState(j, other, stat(other), written); err != nil {
				return err
			}
		}
	}
	if !known {
		if err := r.keepState(j, path, now, f); err != nil {
			return err
		}
	}
	// The record goes before the change, since planke may be killed at any moment.
	// If it cannot be written, a new file may still be made: that destroys nothing.
	if err := j.flush(); now.Kind != Absent || len(related) > 0 || r.ended {
		if err := r.refuse(path, err); err != nil {
			return err
		}
	}
	j.byPath[path].private = f == written || f == created
	r.tickLater()
	return nil
}

// related returns the files of the database that a path belongs to, if any.
func (r *Recorder) related(path string, now State) []string {
	database := familyOf(path)
	if database != path {
		now = stat(database)
	}
	if !isDatabase(now) {
		return nil
	}
	return family(database)
}

// otherNames returns all of a file's names in the project. Writing through one
// hard link changes them all.
func (r *Recorder) otherNames(s State) []string {
	if r.siblings == nil {
		r.siblings = r.filesByID()
	}
	var still []string
	for _, path := range r.siblings[s.id()] {
		if stat(path).id() == s.id() {
			still = append(still, path)
		}
	}
	return still
}

// keepState keeps a state as the one that a path had before the call.
func (r *Recorder) keepState(j *journal, path string, s State, f fate) error {
	if c := j.byPath[path]; c != nil && !c.open && c.differs {
		r.add(j, record{kind: kindReopen, path: path})
	} else {
		s.database = isDatabase(s)
		if err := r.refuse(path, r.keepFile(&s, f)); err != nil {
			return err
		}
		r.add(j, record{kind: kindBefore, path: path, state: s})
	}
	j.byPath[path].recent = true
	return nil
}

func (r *Recorder) keepFile(s *State, f fate) error {
	if s.Kind != File || s.Size == 0 {
		return nil
	}
	// A file with several names could still be written to through the others.
	linkable := f != written && s.links == 1
	if linkable && f == carried && r.keepLink(s) == nil {
		r.detachIfRoom(s.copy) // programs such as gzip refuse a file with a second name
		return nil
	}
	if r.kept+s.Size > r.maxSize() && !r.current.reverses() {
		return errTooLarge
	}
	r.kept += s.Size
	if linkable && r.keepLink(s) == nil {
		r.added += s.Size
		return nil
	}
	err := r.keepCopy(s)
	if err != nil && f != written && r.keepLink(s) == nil { // it may be unreadable, or the disk full
		return nil
	}
	return err
}

var errRefused = errors.New("cannot be kept for undo")

// refuse returns the error for a path that cannot be kept, if the recorder is strict.
func (r *Recorder) refuse(path string, err error) error {
	if err == nil {
		return nil
	}
	if r.Strict {
		return fmt.Errorf("%s %w (%w)", r.Short(path), errRefused, cause(err))
	}
	if r.failure == nil {
		r.failure = cause(err)
	}
	return nil
}
