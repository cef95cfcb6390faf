package undo

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/subject"
)

// compare adds what has changed since the walk to the call's changes.
func (r *Recorder) compare() {
	j := r.current
	nodes, err := newScope(r.Store, nil).walk(rootsOf(r.walked), r.walked, true)
	if err != nil {
		r.failure, r.unwalked = err, true
		return
	}
	since := j.Time.UnixNano()
	found := func(path string, old *node) {
		before := old.State
		if old.skipped {
			before = State{}
		}
		switch c := j.byPath[path]; {
		case j.isOpen(path):
		case c != nil && c.differs:
			r.add(j, record{kind: kindReopen, path: path})
		default:
			r.add(j, record{kind: kindBefore, number: since, path: path, state: before})
		}
	}
	gone, come := map[fileID]string{}, map[string]fileID{}
	differences(r.walked, nodes, "", func(path string, old, now *node) {
		switch {
		case old.skipped && now.Kind == Absent:
			gone[old.id()] = path
		case now.skipped && old.Kind == Absent:
			come[path] = now.id()
		case old.skipped || now.skipped:
		case old.Kind == Folder && now.Kind == Folder && old.Mode == now.Mode:
		case old.Kind == File && old.untouched(now.State) && old.sum == r.sumOf(now.State):
		default:
			found(path, old)
			if database := familyOf(path); find(r.walked, database).database {
				for _, member := range family(database) {
					found(member, find(r.walked, member))
				}
			}
		}
	})
	for to, id := range come {
		_, below := come[filepath.Dir(to)]
		if from := gone[id]; from != "" && !below && filepath.Base(from) == filepath.Base(to) {
			r.add(j, record{kind: kindMoved, path: from, words: []string{to}})
		}
	}
	r.leaveToOthers(j)
}

// leaveToOthers takes from a walk's changes those that other calls were seen to
// make meanwhile, such as another agent's.
func (r *Recorder) leaveToOthers(j *journal) {
	var others []*Call
	for _, id := range slices.Backward(names(r.path("calls"))) {
		if id == j.id || stat(r.path("calls/"+id)).modified < j.Time.Add(-time.Second).UnixNano() {
			continue
		}
		if c, _ := r.readCall(id); c != nil && !c.Unsure {
			others = append(others, c)
		}
	}
	if len(others) == 0 {
		return
	}
	now := view{}
	var sealed []*Change
	for _, c := range j.changes {
		if !c.open || j.inDatabase(c) {
			continue
		}
		after, at := now.look(c.Path), int64(0)
		for _, other := range others {
			theirs := other.byPath[c.Path]
			if theirs == nil || theirs.from <= c.from {
				continue
			}
			if theirs.open || r.same(c.Path, theirs.After, after) {
				after, at = theirs.Before, theirs.from
			}
		}
		if at != 0 {
			r.settleChange(j, c, after, at)
			sealed = append(sealed, c)
		}
	}
	r.conclude(j, sealed)
}

func rootsOf(nodes []*node) (roots []string) {
	for _, n := range nodes {
		roots = append(roots, n.name)
	}
	return roots
}

// find returns the node of a path in a walk, or an empty one.
func find(roots []*node, path string) *node {
	for _, n := range roots {
		if !subject.Within(path, n.name) {
			continue
		}
		for name := range strings.FieldsFuncSeq(path[len(n.name):], func(r rune) bool { return r == '/' }) {
			if n = child(n.children, name); n == nil {
				return &node{}
			}
		}
		return n
	}
	return &node{}
}
