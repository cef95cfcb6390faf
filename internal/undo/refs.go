package undo

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/git"
)

// addPackedSpans adds to the spans of each ref what calls did to it in packed-refs
// alone, as when they removed a branch that an earlier call had packed.
func (h *History) addPackedSpans(spans map[string][]span) {
	parsed := map[State]git.PackedRefs{}
	idIn := func(file State, ref string) []State {
		if parsed[file] == nil {
			parsed[file] = git.ParsePackedRefs(h.text(file))
		}
		return []State{{Target: parsed[file].ID(ref)}}
	}
	for path, own := range spans {
		dir, ref := splitGit(path)
		if !isRef(ref) {
			continue
		}
		for _, s := range spans[dir+"/packed-refs"] {
			s.before, s.after = idIn(s.before[0], ref), idIn(s.after[0], ref)
			recorded := slices.ContainsFunc(own, func(other span) bool { return other.ids[0] == s.ids[0] })
			if !recorded && s.before[0] != s.after[0] {
				spans[path] = append(spans[path], s)
			}
		}
	}
}

// checkRefs sees to the files of refs that others have changed since.
func (r repository) checkRefs() {
	if packed := r.files["packed-refs"]; r.mergeable(packed) {
		r.mergePacked(packed)
	}
	if log := r.files[stashLog]; r.mergeable(log) {
		r.mergeStashes(log)
	}
	r.leaveLaterCommits()
}

// mergeable reports whether others have changed a step's file since a call did, and
// the store has all that the calls did to it.
func (r repository) mergeable(s *step) bool {
	if s == nil || (s.left != ChangedSince && !s.partly) {
		return false
	}
	return !slices.ContainsFunc(s.spans, func(s span) bool {
		return r.history.holds(s.before[0]) != nil || r.history.holds(s.after[0]) != nil
	})
}

// unpack sees to the refs whose own file goes, where packed-refs would then give
// them another id than they had. That is so after the user's own `git gc`.
func (r repository) unpack() {
	packed, removed := maps.Clone(r.history.packedRefs(r.dir)), false
	if s := r.files["packed-refs"]; s != nil && s.taken() {
		packed = git.ParsePackedRefs(r.history.text(s.to))
	}
	for name, s := range r.files {
		switch {
		case !isRef(name) || !s.taken() || s.to.Kind != Absent || packed.ID(name) == s.to.Target:
		case s.to.Target != "":
			r.write(name, s.to.Target+"\n")
		default:
			delete(packed, name)
			removed = true
		}
	}
	if removed {
		r.write("packed-refs", packed.String())
	}
}

// leaveLaterCommits says why the refs are left that have changed since.
func (r repository) leaveLaterCommits() {
	// A ref and its log go together, and so do the files of a reftable.
	const later = "it has later commits"
	tablesLeft := r.files["reftable/tables.list"] != nil && r.files["reftable/tables.list"].left != ""
	for name, s := range r.files {
		ref := r.files[strings.TrimPrefix(name, "logs/")]
		switch {
		case isLog(name) && ref != nil && ref.left != "":
			s.left = silently
		case isLog(name) && s.left != "" && name != stashLog:
			s.left = silently
		case tablesLeft && strings.HasPrefix(name, "reftable/"):
			s.left = later
		}
	}
	for name, s := range r.files {
		if holdsCommits(name) && s.left == ChangedSince {
			s.left = later
			if was := r.history.text(s.to); isRef(name) && len(git.NamedIDs([]byte(was))) == 1 {
				s.left += fmt.Sprintf("; before, it was at %.12s", was)
			}
		}
	}
}

// mergePacked takes back the calls' changes to packed-refs ref by ref.
func (r repository) mergePacked(s *step) {
	refs := func(s State) git.PackedRefs { return git.ParsePackedRefs(r.history.text(s)) }
	now, merged := refs(s.from), refs(s.from)
	for _, span := range slices.Backward(s.spans) {
		before, after := refs(span.before[0]), refs(span.after[0])
		for ref, line := range before {
			if merged.ID(ref) == after.ID(ref) {
				merged[ref] = line
			}
		}
	}
	if r.write("packed-refs", merged.String()) {
		s.reverseAll()
		s.needless = maps.Equal(merged, now)
	}
}

// mergeStashes puts the stashes that the calls have dropped below the present ones.
func (r repository) mergeStashes(log *step) {
	entries := func(s State) []git.LogEntry { return git.ParseLog(r.history.text(s)) }
	var dropped []git.LogEntry
	for _, span := range log.spans {
		dropped = append(dropped, git.Without(entries(span.before[0]), entries(span.after[0]))...)
	}
	if dropped = git.Without(dropped, entries(log.from)); len(dropped) == 0 {
		return
	}
	var merged strings.Builder
	for _, e := range dropped {
		merged.WriteString(e.Line)
	}
	if !r.write(stashLog, merged.String()+r.history.text(log.from)) {
		return
	}
	log.reverseAll()
	if ref := r.files["refs/stash"]; ref != nil {
		ref.reverseAll()
		ref.needless = true
	}
	if log.from.Size == 0 {
		r.write("refs/stash", dropped[len(dropped)-1].ID+"\n")
	}
}

// write makes the plan give a file of the git folder a content that it never had.
func (r repository) write(name, content string) (ok bool) {
	head := stat(r.dir + "/HEAD")
	to := State{Kind: File, Mode: cmp.Or(head.Mode, 0o644), owner: head.owner, group: head.group}
	k := keeper{Store: r.history.Store}
	defer k.close()
	if k.keepContent(&to, []byte(content)) != nil {
		return false
	}
	s := r.files[name]
	if s == nil {
		s = &step{path: r.dir + "/" + name, from: stat(r.dir + "/" + name)}
		r.add(s)
	}
	s.to, s.needless = to, false
	return true
}

// reverseAll makes a step count as taking back all of its calls' changes.
func (s *step) reverseAll() {
	s.left, s.partly, s.calls = "", false, nil
	for _, span := range s.spans {
		s.calls = append(s.calls, span.ids...)
	}
}
