package undo

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/git"
)

// Budgets keep the end of a call short, however much it wrote.
const (
	maxShown      = 300       // files whose new content is kept for the diff
	maxShownSize  = 1 << 20   // bytes in one of them
	maxSummedAll  = 256 << 20 // bytes that are read to take sums
	maxDetached   = 256 << 20 // bytes of moved files that are copied; the rest stay linked
	tickTime      = 250 * time.Millisecond
	openFilesTime = 2 * time.Second // between looks at what a server holds open
)

// End records how the call has left its files, and returns the line that tells
// of what git could not restore or undo cannot, or "". If the call has left
// processes running, what they change from now on is recorded as the background's,
// and files that they hold open stay part of the call.
func (r *Recorder) End(lingers bool) (notice string) {
	defer r.enter()()
	j := r.current
	r.ended = true
	if r.walked != nil {
		r.compare()
	}
	var held map[string]bool
	if lingers && len(j.changes) > 0 {
		held = r.heldFamilies()
	}
	var stillOpen []*Change
	for _, c := range j.changes {
		if c.open && !c.borrowed && held[familyOf(c.Path)] {
			stillOpen = append(stillOpen, c)
		}
	}
	r.seal(j, func(*Change) bool { return true })
	if len(j.changes)+len(j.moves) > 0 || j.reverses() {
		r.add(j, record{kind: kindEnd})
	}
	notice = r.notice(&j.Call)
	for _, c := range stillOpen {
		for _, member := range family(familyOf(c.Path)) {
			if j.byPath[member] != nil {
				r.add(j, record{kind: kindReopen, path: member})
			}
		}
	}
	if err := r.retire(); err != nil {
		return "this call cannot be undone, since its record cannot be written: " + cause(err).Error()
	}
	if r.pending != "" {
		os.Remove(r.path(r.pending))
	}
	r.tickLater()
	return notice
}

// Close ends the record once nothing of the call runs any more.
func (r *Recorder) Close() {
	defer r.enter()()
	r.ended = true
	for _, j := range r.journals {
		r.seal(j, func(*Change) bool { return true })
	}
	r.current = &journal{Call: r.current.Call} // so that retire closes the last journal too
	_ = r.retire()                             // nobody is left to tell
	r.close()
}

// retire writes what has been sealed, closes the journals that have nothing open
// any more, and keeps the store within its limits.
func (r *Recorder) retire() (err error) {
	r.journals = slices.DeleteFunc(r.journals, func(j *journal) bool {
		goesOn := j == r.current && j.Role == Background
		if goesOn || slices.ContainsFunc(j.changes, func(c *Change) bool { return c.open }) {
			err = errors.Join(err, j.flush())
			return false
		}
		err = errors.Join(err, j.close())
		r.added += j.length
		return true
	})
	if r.release(); r.added > 0 {
		r.account(r.added)
		r.added = 0
	}
	return err
}

// seal records the present state of the open changes that pick chooses.
func (r *Recorder) seal(j *journal, pick func(*Change) bool) {
	now, shown, summed := view{}, 0, int64(0)
	var sealed []*Change
	for _, c := range j.changes {
		if !c.open || !pick(c) {
			continue
		}
		after := now.look(c.Path)
		if onlyRead := c.Before.database && c.Before.untouched(after); after.Kind == File && !onlyRead {
			after.database = isDatabase(after)
			_, gitName := splitGit(c.Path)
			worthShowing := j.Role == Foreground && shown < maxShown && after.Size <= maxShownSize &&
				!after.database && gitName == ""
			switch {
			case after.Size == 0 || after.Size > maxSummed:
			case needsContent(gitName) || worthShowing || j.hasLog(c):
				shown++
				_ = r.keepCopy(&after) // undo itself can do without it
			case summed < maxSummedAll:
				summed += after.Size
				after.sum = r.sumOf(after)
			}
		}
		r.settleChange(j, c, after, 0)
		sealed = append(sealed, c)
	}
	r.conclude(j, sealed)
}

// settleChange records the state that a path had at a time after the call's
// changes. A time of 0 is now.
func (r *Recorder) settleChange(j *journal, c *Change, after State, at int64) {
	if r.same(c.Path, c.Before, after) {
		r.add(j, record{kind: kindSame, number: at, path: c.Path})
	} else {
		r.add(j, record{kind: kindAfter, number: at, path: c.Path, words: r.packedIDs(&j.Call, c.Path), state: after})
	}
}

// conclude records what follows from changes that have just been sealed.
func (r *Recorder) conclude(j *journal, sealed []*Change) {
	repositories := map[string]bool{}
	for _, c := range sealed {
		if dir, _ := splitGit(c.Path); dir != "" && c.differs && !repositories[dir] {
			repositories[dir] = true
			ref, commit := git.Head(dir)
			r.add(j, record{kind: kindHead, path: dir, words: []string{ref, commit}})
		}
		if c.borrowed && j.counts(c) && !j.Unsure {
			r.add(j, record{kind: kindUnsure})
		}
	}
	r.secureLinks(sealed)
	if !j.reverses() {
		r.markLosses(j, sealed)
	}
}

// secureLinks looks after the files that were kept by a hard link. One that has
// lost its other name is made private. One that lives on could be written to by
// the user, so it is copied.
func (r *Recorder) secureLinks(sealed []*Change) {
	for _, c := range sealed {
		if !c.Before.linked() {
			continue
		}
		if kept := stat(r.path(c.Before.copy)); kept.links == 1 {
			_ = os.Chmod(kept.live, 0o600)
		} else if r.walked == nil { // a walk links only what it has no room for
			r.detachIfRoom(c.Before.copy)
		}
	}
}

// detachIfRoom turns a hard link in the store into a copy, within the call's budget.
func (r *Recorder) detachIfRoom(name string) {
	if kept := stat(r.path(name)); kept.Kind == File && r.detached+kept.Size <= maxDetached {
		r.detached += kept.Size
		_ = r.detach(name, kept) // the link is better than nothing
	}
}

// heldFamilies returns the files that a process has open for writing. A
// database's files go by the name of the database.
func (r *Recorder) heldFamilies() map[string]bool {
	held := map[string]bool{}
	for path := range openForWriting(r.Project) {
		held[familyOf(path)] = true
	}
	return held
}

// journalFor returns the journal that a change to a path belongs in. After the
// call's end, changes go into one journal for as long as nobody else changes the
// same file and no other call is recorded, so that the history stays in order.
func (r *Recorder) journalFor(path string) *journal {
	if !r.ended {
		return r.current
	}
	members := family(familyOf(path))
	for _, j := range r.journals {
		if slices.ContainsFunc(members, j.isOpen) {
			return j
		}
	}
	changedByOthers := slices.ContainsFunc(members, func(m string) bool {
		c := r.current.byPath[m]
		return c != nil && c.differs && !strings.HasSuffix(m, sharedMemory) && !r.same(m, c.After, stat(m))
	})
	if r.current.Role != Background || changedByOthers || stat(r.path("calls")).modified != r.lastCall {
		c := r.current
		r.begin(Call{Host: c.Host, Session: c.Session, Tool: c.Tool, Command: c.Command, Role: Background})
		r.add(r.current, record{kind: kindEnd})
		_ = r.current.flush() // the change's own flush reports the failure
		r.kept, r.detached, r.lastCall = 0, 0, stat(r.path("calls")).modified
	}
	return r.current
}

// tickLater sees to it that tick runs soon.
func (r *Recorder) tickLater() {
	if r.timer == nil && len(r.journals) > 0 {
		r.timer = time.AfterFunc(tickTime, r.tick)
	}
}

// tick writes what could wait. After the call's end it also seals the changes
// that have come to rest.
func (r *Recorder) tick() {
	defer r.enter()()
	r.timer = nil
	if !r.ended {
		_ = r.current.flush() // the next flush tries again, and reports
		return
	}
	held, active := r.heldFamilies(), map[string]bool{}
	for _, j := range r.journals {
		for _, c := range j.changes {
			if c.open && c.recent {
				active[familyOf(c.Path)] = true
			}
			c.recent = false
		}
	}
	var waiting bool
	for _, j := range r.journals {
		r.seal(j, func(c *Change) bool {
			busy := held[familyOf(c.Path)] || active[familyOf(c.Path)]
			waiting = waiting || busy
			return !busy
		})
	}
	_ = r.retire()
	if len(active) > 0 {
		r.tickLater()
	} else if waiting {
		r.timer = time.AfterFunc(openFilesTime, r.tick)
	}
}
