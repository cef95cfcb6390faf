package undo

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/git"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

// A History is what a store has recorded, oldest first.
type History struct {
	*Store
	calls []*Call
}

// readCalls returns the calls whose journals can be read, oldest first.
func (s *Store) readCalls() (calls []*Call, failures error) {
	for _, id := range names(s.path("calls")) {
		c, err := s.readCall(id)
		if failures = errors.Join(failures, err); c != nil {
			calls = append(calls, c)
		}
	}
	slices.SortStableFunc(calls, func(a, b *Call) int { return a.Time.Compare(b.Time) })
	return calls, failures
}

// History reads the store. The error names the journals that cannot be read, and
// the history holds all others.
func (s *Store) History() (*History, error) {
	s.settle(nil)
	calls, err := s.readCalls()
	h := &History{s, calls}
	h.closeOpenChanges()
	h.markUndone()
	numbers := map[string]int{}
	for _, c := range calls {
		if !c.reverses() && slices.ContainsFunc(c.changes, c.shows) {
			numbers[c.Session]++
			c.Number = numbers[c.Session]
		}
	}
	return h, err
}

// closeOpenChanges gives each change whose end was not recorded the state that
// the next call found or else the present one.
func (h *History) closeOpenChanges() {
	now, next := view{}, map[string]*Change{}
	for _, call := range slices.Backward(h.calls) {
		var guessed []*Change
		for _, c := range call.changes {
			if c.open {
				h.closeChange(call, c, next[c.Path], now)
				guessed = append(guessed, c)
			}
			next[c.Path] = c
		}
		call.Interrupted = !call.Running && !call.ended && call.Tool == rule.Bash
		for c := range h.losses(call, guessed) {
			c.Lost = true
		}
		switch {
		case call.Running:
		case call.ended:
			call.doubt(guessed)
		case !call.reverses():
			call.doubt(call.changes)
		}
	}
}

func (h *History) closeChange(call *Call, c, next *Change, now view) {
	if next != nil && !call.Running {
		c.After, c.to = next.Before, next.from
	} else {
		c.After, c.to = now.look(c.Path), time.Now().UnixNano()
		c.After.database = isDatabase(c.After)
	}
	c.setPacked(h.packedIDs(call, c.Path))
	c.differs = !h.same(c.Path, c.Before, c.After)
	dir, name := splitGit(c.Path)
	if _, known := call.heads[dir]; dir != "" && !known {
		ref, commit := git.Head(dir)
		call.heads[dir] = [2]string{ref, commit}
	}
	// Git writes a ref just before the journal hears of it. A later one is a later commit.
	isLater := holdsCommits(name) && c.After.modified > stat(h.path("calls/"+call.id)).modified+int64(2*time.Second)
	switch {
	case !c.differs || call.Running:
	case isLater:
		c.doubted, c.to = true, c.from
	case c.expected.Kind == Absent:
		call.Unsure = true
	case c.After.Kind != File || !h.sameContent(c.expected, c.After):
		// Somebody has changed the file since the tool did, or instead of it.
		c.expected.Mode = cmp.Or(c.Before.Mode, c.After.Mode)
		c.After, c.to = c.expected, c.from
	}
}

// longestCall is how long hosts let a command run, unless they are told otherwise.
const longestCall = 2 * time.Minute

// doubt marks those of some changes, whose end was not seen, that came too late to
// be the call's. If a person was asked, the call was most likely rejected, and any
// time is too late. A removal is not doubted, since taking it back costs no work.
func (c *Call) doubt(changes []*Change) {
	repositories := map[string]bool{}
	for _, change := range changes {
		late := (c.asked && !c.ended) || change.After.changed > change.from+int64(longestCall)
		foreseen := change.expected.Kind != Absent
		if change.differs && late && !foreseen && change.After.Kind != Absent {
			change.doubted = true
		}
		if dir, name := splitGit(change.Path); change.doubted && namesObjects(name) {
			repositories[dir], c.heads[dir] = true, [2]string{}
		}
	}
	// The files of a git folder only fit each other.
	for _, change := range changes {
		if dir, _ := splitGit(change.Path); repositories[dir] {
			change.doubted = true
		}
	}
}

// markUndone works out what the undos and redos have left reversed. The later
// ones go first, since an undo that has been redone reverses nothing.
func (h *History) markUndone() {
	byID := map[string]*Call{}
	for _, c := range h.calls {
		byID[c.id] = c
	}
	for _, reversal := range slices.Backward(h.calls) {
		for _, id := range reversal.targets {
			if target := byID[id]; target != nil && reversal.ended && !reversal.attempted {
				target.attempted = true
			}
		}
		for path, ids := range reversal.reversed {
			redone := reversal.attempted
			if own := reversal.byPath[path]; own != nil && own.differs {
				redone = own.Undone
			}
			for _, id := range ids {
				if target := byID[id]; target != nil && target.byPath[path] != nil && !redone {
					target.byPath[path].Undone = true
				}
			}
		}
	}
}

// Latest returns the last changing call of any session, or nil.
func (h *History) Latest() *Call {
	for _, c := range slices.Backward(h.calls) {
		if c.Number > 0 {
			return c
		}
	}
	return nil
}

// Sessions returns the sessions that have changing calls, latest first.
func (h *History) Sessions() (ids []string) {
	for _, c := range slices.Backward(h.calls) {
		if c.Number > 0 && !slices.Contains(ids, c.Session) {
			ids = append(ids, c.Session)
		}
	}
	return ids
}

// Calls returns the changing calls of a session, by their numbers.
func (h *History) Calls(session string) []*Call {
	return h.filter(func(c *Call) bool { return c.Session == session && c.Number > 0 })
}

func (h *History) filter(keep func(*Call) bool) []*Call {
	return slices.DeleteFunc(slices.Clone(h.calls), func(c *Call) bool { return !keep(c) })
}

// Undone reports whether all that a call did has been taken back.
func (c *Call) Undone() bool {
	return !slices.ContainsFunc(c.changes, func(change *Change) bool { return c.shows(change) && !change.Undone })
}

// Title returns the call in one line that is safe to print.
func (c *Call) Title() string {
	title := OneLine(strings.TrimPrefix(c.Tool+" ", rule.Bash+" ") + c.Command)
	if c.Role == Background {
		title += " (in the background)"
	}
	return title
}

// OneLine returns the start of a command, safe to print.
func OneLine(command string) string {
	const width = 100
	runes := []rune(strings.Join(strings.Fields(command), " "))
	if len(runes) > width {
		runes = append(runes[:width-1], '…')
	}
	return text.Escape(string(runes))
}
