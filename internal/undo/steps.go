package undo

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/subject"
)

// A span is what one call did to a file, or to the files of a database.
type span struct {
	ids           []string // of the call, or of several that overlap
	from, to      int64
	before, after []State
}

// span returns what the call did to some paths. One that it has no record of is
// a file of a database that was not there.
func (c *Call) span(paths []string) span {
	s := span{ids: []string{c.id}, before: make([]State, len(paths)), after: make([]State, len(paths))}
	for i, path := range paths {
		if change := c.byPath[path]; change != nil {
			if s.before[i], s.after[i] = change.Before, change.After; change.doubted {
				s.after[i] = State{Kind: File} // which no real file is the same as
			}
			s.from, s.to = min(cmp.Or(s.from, change.from), change.from), max(s.to, change.to)
		}
	}
	return s
}

// addSteps adds the steps for a file or a database. They go back through the
// calls' changes for as long as nobody else has made one in between.
func (p *Plan) addSteps(paths []string, spans []span, now view) {
	present := make([]State, len(paths))
	for i, path := range paths {
		present[i] = now.look(path)
		if dir, name := splitGit(path); isRef(name) && present[i].Kind == Absent {
			present[i].Target = p.history.packedRefs(dir).ID(name)
		}
	}
	spans = merge(spans)
	state, left, ids := present, "", []string(nil)
	for _, s := range slices.Backward(spans) {
		asLeft := p.alike(paths, s.after, state) || p.same(paths, s.before, state) || p.halfDone(paths, state)
		if !asLeft && !p.forces(paths[0]) {
			left = ChangedSince
			break
		}
		state, ids = s.before, append(ids, s.ids...)
	}
	partly := left != "" && len(ids) > 0
	if partly {
		left = ""
	} else if left != "" {
		state = spans[len(spans)-1].before
		ids = spans[len(spans)-1].ids
	}
	var steps []*step
	needless := p.same(paths, state, present)
	for i, path := range paths {
		steps = append(steps, &step{
			path: path, from: present[i], to: state[i], spans: spans,
			calls: ids, left: left, partly: partly, needless: needless,
		})
	}
	p.add(steps...)
}

// add adds steps that go together.
func (p *Plan) add(steps ...*step) {
	for _, s := range steps {
		s.family, p.byPath[s.path] = steps, s
	}
}

// merge makes one span of those that overlap in time, as with two calls at once
// or a server's open file, and sorts the spans.
func merge(spans []span) (merged []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for _, s := range spans {
		if len(merged) == 0 || s.from >= merged[len(merged)-1].to {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		if last.ids = append(last.ids, s.ids...); s.to > last.to {
			last.to, last.after = s.to, s.after
		}
	}
	return merged
}

// same compares two states of a file or a database.
func (p *Plan) same(paths []string, a, b []State) bool {
	for i, path := range paths {
		idle := i > 0 && (strings.HasSuffix(path, sharedMemory) || a[i].Size+b[i].Size == 0)
		if !idle && (a[i].Target != b[i].Target || !p.history.same(path, a[i], b[i])) {
			return false
		}
	}
	return true
}

// alike is also true where git has packed a ref, or SQLite has moved a log into its
// database. Both do so by themselves, and nobody has changed anything.
func (p *Plan) alike(paths []string, a, b []State) bool {
	h := p.history
	switch _, name := splitGit(paths[0]); {
	case p.same(paths, a, b):
		return true
	case isRef(name):
		return h.refID(a[0]) != "" && h.refID(a[0]) == h.refID(b[0])
	case len(paths) > 1:
		pages := h.pages(a[0], a[1])
		return pages != nil && maps.EqualFunc(pages, h.pages(b[0], b[1]), bytes.Equal)
	}
	return false
}

// halfDone reports whether an interrupted undo may have left paths in a state
// that is neither the old nor the new one. Most steps are one rename, and cannot.
func (p *Plan) halfDone(paths []string, state []State) bool {
	severalSteps := len(paths) > 1 || state[0].Kind != File || state[0].links > 1
	return p.halted[paths[0]] && severalSteps
}

// addMoves adds the steps that bring back the folders, such as node_modules, which
// went along when a folder above them was moved.
func (p *Plan) addMoves(now view) {
	origins := map[string]string{}
	for _, call := range p.Calls {
		for _, move := range call.moves {
			origins[move[1]] = cmp.Or(origins[move[0]], move[0])
			delete(origins, move[0])
		}
	}
	for source, origin := range origins {
		parent, folder := p.byPath[filepath.Dir(origin)], now.look(source)
		if parent == nil || folder.Kind != Folder || now.look(origin).Kind != Absent {
			continue
		}
		maps.DeleteFunc(p.byPath, func(path string, _ *step) bool {
			return subject.Within(path, source) || subject.Within(path, origin)
		})
		p.add(&step{path: origin, to: folder, source: source})
	}
}

// onlyMode reports whether a file needs no more than its old mode.
func (s *step) onlyMode() bool {
	return s.to.Kind == File && s.from.version() == s.to.version() && s.from.Mode != s.to.Mode && len(s.family) == 1 &&
		s.to.linked() // a file that was written to has been copied
}

// leave gives up a step, and those that go with it.
func (s *step) leave(why string) {
	for _, member := range s.family {
		if member.taken() {
			member.left = why
		}
	}
}

// checkContent leaves the files that the store cannot give back. If a file cannot
// return to its old name, it also keeps its new one.
func (p *Plan) checkContent() {
	staying := map[version]bool{}
	for _, s := range p.steps {
		err := p.history.holds(s.to)
		// A removed file that a process still wrote to is better than none.
		salvage := errors.Is(err, errAltered) && s.from.Kind == Absent && s.to.linked()
		if err != nil && !salvage && !s.onlyMode() {
			s.leave(err.Error())
		}
		if s.left != "" && s.to.Kind == File {
			staying[s.to.version()] = true
		}
	}
	for _, s := range p.steps {
		if s.from.Kind == File && s.to.Kind == Absent && staying[s.from.version()] {
			s.leave("it cannot go back to its old name")
		}
	}
}

// checkFolders leaves what has no folder to go into, and the folders that would
// not be empty.
func (p *Plan) checkFolders(now view) {
	goes := map[string]bool{}
	for _, s := range p.steps {
		goes[s.source] = true
	}
	for _, s := range slices.Backward(p.steps) {
		if s.taken() && s.from.Kind == Folder && s.to.Kind != Folder {
			for _, name := range names(s.path) {
				switch inside := s.path + "/" + name; {
				case goes[inside] || p.leftovers[inside]:
				case s.to.Kind == Absent: // its files are named, or were never the call's
					s.leave(silently)
				default:
					s.leave("the folder in its place holds other files")
				}
			}
		}
		goes[s.path] = s.taken() && s.to.Kind == Absent
	}
	blocked := map[string]bool{"/": false}
	var isBlocked func(dir string) bool
	isBlocked = func(dir string) bool {
		is, known := blocked[dir]
		if !known {
			kind := now.look(dir).Kind
			if s := p.byPath[dir]; s != nil && s.taken() {
				kind = s.to.Kind
			}
			is = kind != Folder && (kind != Absent || isBlocked(filepath.Dir(dir)))
			blocked[dir] = is
		}
		return is
	}
	for _, s := range p.steps {
		if s.to.Kind != Absent && isBlocked(filepath.Dir(s.path)) {
			s.leave("something else has taken the place of its folder")
		}
	}
}

// separateCases sees to a file that a call renamed in letter case alone. Where the
// file system ignores case, both names show the same file, so the old one would
// seem to be there already while the new one is removed.
func (p *Plan) separateCases() {
	leaving := map[string]*step{}
	for _, s := range p.steps {
		if s.taken() && s.to.Kind == Absent {
			leaving[strings.ToLower(s.path)] = s
		}
	}
	for _, s := range p.steps {
		twin := leaving[strings.ToLower(s.path)]
		oneName := s.from.Kind == Folder || s.from.links == 1
		if twin != nil && s.to.Kind != Absent && twin.from.id() == s.from.id() && oneName {
			s.from, s.needless, s.left, twin.inTheWay = State{}, false, "", true
		}
	}
}
