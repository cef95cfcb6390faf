package undo

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/leitplanke/planke/internal/git"
)

// checkRefs judges a ref by the commit that it names. Git moves refs between files
// of their own and packed-refs as it likes, and a file of its own takes precedence.
func (r repository) checkRefs() {
	packedNow, packedAfter := r.history.packedRefs(r.dir), git.PackedRefs{}
	if packed := r.files["packed-refs"]; packed != nil {
		packedAfter = git.ParsePackedRefs(r.history.text(packed.after))
		if packed.left == ChangedSince {
			r.mergePacked(packed, packedAfter, packedNow)
		}
	}
	for name, s := range r.files {
		if !isRef(name) || s.from.Kind != Absent || s.to.Kind != File || r.halted[r.dir+"/packed-refs"] {
			continue
		}
		asLeft := packedNow.ID(name) == strings.TrimSpace(r.history.text(s.after))
		if s.after.Kind == Absent && r.files["packed-refs"] != nil {
			asLeft = packedNow.ID(name) == packedAfter.ID(name)
		}
		if s.left = ""; !asLeft {
			s.left = ChangedSince
		}
	}
	if log := r.files[stashLog]; log != nil && log.left == ChangedSince {
		r.mergeStashes(log)
	}
	r.leaveLaterCommits()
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

// mergePacked takes back the calls' changes to packed-refs ref by ref, where
// others have changed the file since.
func (r repository) mergePacked(s *step, after, now git.PackedRefs) {
	if r.history.holds(s.to) != nil || r.history.holds(s.after) != nil {
		return
	}
	before, merged := git.ParsePackedRefs(r.history.text(s.to)), maps.Clone(now)
	for ref, line := range before {
		if now.ID(ref) == after.ID(ref) {
			merged[ref] = line
		}
	}
	r.write(s, merged.String())
	s.needless = maps.Equal(merged, now)
}

// mergeStashes puts the stashes that the calls have dropped below the present
// ones, where somebody has stashed or dropped since.
func (r repository) mergeStashes(log *step) {
	entries := func(s State) []git.LogEntry { return git.ParseLog(r.history.text(s)) }
	dropped := git.Without(git.Without(entries(log.to), entries(log.after)), entries(log.from))
	if len(dropped) == 0 || r.history.holds(log.after) != nil {
		return
	}
	var merged strings.Builder
	for _, e := range dropped {
		merged.WriteString(e.Line)
	}
	r.write(log, merged.String()+r.history.text(log.from))
	ref := r.files["refs/stash"]
	if ref == nil {
		ref = &step{path: r.dir + "/refs/stash", from: stat(r.dir + "/refs/stash"), to: log.to}
		r.add(ref)
	}
	if ref.left, ref.needless = "", true; log.from.Size == 0 {
		r.write(ref, dropped[len(dropped)-1].ID+"\n")
	}
}

// write makes a step give its file a new content, in place of the old one.
func (r repository) write(s *step, content string) {
	to := State{Kind: File, Mode: cmp.Or(s.from.Mode, s.to.Mode), owner: s.to.owner, group: s.to.group}
	k := keeper{Store: r.history.Store}
	defer k.close()
	if k.keepContent(&to, []byte(content)) == nil {
		s.to, s.left, s.needless = to, "", false
	}
}
