package undo

// A hook records a call in two processes: one before the tool runs, and one after
// it. The second may never come, since a person may reject the call and a host may
// crash or have no such hook. A supervisor may be killed likewise. So pending/
// names each call whose end is still to come:
//
//	ID           a supervisor's walk
//	ID.KEY       a hook's call, by a key that the second hook can work out
//	ID.KEY.late  the same, after its changes so far have been recorded without it
//
// Each file holds the walk to compare with, or nothing for an edit tool.

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	lateSuffix = ".late"

	maxPending = 32 // each may hold a walk over the whole project
)

// Expect tells what an edit tool is going to write to a path that has been given
// to [Recorder.Write]. Should the call's end never be seen, any other content is
// then known to be somebody else's.
func (r *Recorder) Expect(path string, content []byte) {
	defer r.enter()()
	expected := State{Kind: File}
	if r.current.byPath[path] != nil && len(content) <= maxSummed && r.keepContent(&expected, content) == nil {
		r.add(r.current, record{kind: kindExpected, path: path, state: expected})
	}
}

// Suspend leaves the call's end to [Store.Finish]. Asked says that a person has yet
// to approve the call. It returns why the call cannot be undone, if it cannot. The
// recorder is still to be closed.
func (r *Recorder) Suspend(key string, asked bool) error {
	defer r.enter()()
	j := r.current
	r.journals = nil
	if j.Time.IsZero() {
		return nil // it concerns nothing that is recorded
	}
	if asked {
		j.add(record{kind: kindAsked})
	}
	err := j.flush()
	defer j.file.Close()
	switch name := r.path("pending/" + j.id + "." + shortName(key)); {
	case err != nil:
	case r.unwalked:
		os.Remove(j.file.Name())
	case r.pending != "":
		err = os.Rename(r.path(r.pending), name)
	default:
		err = os.WriteFile(name, nil, 0o600)
	}
	pending := names(r.path("pending"))
	for i, name := range pending {
		// The end of an earlier call with the same key cannot be told from this one's.
		superseded := strings.Contains(name, "."+shortName(key)) && !strings.HasPrefix(name, j.id)
		if tooOld := i < len(pending)-maxPending; (superseded || tooOld) && !r.isUnsettledWalk(name) {
			os.Remove(r.path("pending/" + name))
		}
	}
	if err = cmp.Or(err, r.failure); err != nil {
		return fmt.Errorf("this call cannot be undone (%w)", cause(err))
	}
	return nil
}

// Finish ends the latest call that was suspended with a key, as [Recorder.End]
// does. Without such a call it does nothing.
func (s *Store) Finish(key string) (notice string) {
	for _, name := range slices.Backward(names(s.path("pending"))) {
		if !strings.Contains(name, "."+shortName(key)) {
			continue
		}
		r := s.takeOver(name, lockWait)
		if r == nil {
			return ""
		}
		defer r.Close()
		return r.End(false)
	}
	return ""
}

// takeOver returns a recorder for a pending call, or nil if another process has it.
func (s *Store) takeOver(name string, wait time.Duration) *Recorder {
	id, _, _ := strings.Cut(name, ".")
	j, err := s.resume(id, wait)
	if os.IsNotExist(err) {
		os.Remove(s.path("pending/" + name))
	}
	if err != nil {
		return nil
	}
	if stat(s.path("pending/"+name)).Kind == Absent { // it was finished while we waited
		j.file.Close()
		return nil
	}
	r := &Recorder{keeper: keeper{Store: s}, scope: newScope(s, nil), current: j, journals: []*journal{j}}
	r.pending = "pending/" + name
	r.walked, _ = s.readSnapshot(r.pending)
	return r
}

func (s *Store) isUnsettledWalk(name string) bool {
	return !strings.HasSuffix(name, lateSuffix) && stat(s.path("pending/"+name)).Size > 0
}

// settle records the changes of the walks whose end has not come: those of one
// session, because its next call is about to begin, or else those of all, because
// somebody wants to see them. The call may yet be running, so a hook's call gets
// a new walk, from which [Store.Finish] can add the rest.
func (s *Store) settle(session *string) {
	for _, name := range names(s.path("pending")) {
		if !s.isUnsettledWalk(name) {
			continue
		}
		r := s.takeOver(name, 0)
		if r == nil {
			continue
		}
		j := r.current
		if r.walked != nil && (session == nil || *session == j.Session) {
			r.compare()
			r.seal(j, func(*Change) bool { return true })
			// A call that has done nothing yet may be waiting for a person.
			if waiting := session == nil && !j.changed(); !waiting && j.flush() == nil {
				if strings.Contains(name, ".") {
					_ = r.snapshot(rootsOf(r.walked), nil, "pending/"+name+lateSuffix) // else the rest goes unrecorded
				}
				os.Remove(s.path("pending/" + name))
			}
		}
		j.file.Close()
		r.journals = nil
		r.Close()
	}
}

func (c *Call) changed() bool { return slices.ContainsFunc(c.changes, c.counts) }
