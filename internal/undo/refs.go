package undo

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/leitplanke/planke/internal/git"
)

// checkRefs sees to the files of refs that others have changed since.
func (r repository) checkRefs() {
	if packed := r.files["packed-refs"]; packed != nil && packed.left == ChangedSince {
		r.mergePacked(packed)
	}
	if log := r.files[stashLog]; log != nil && log.left == ChangedSince {
		r.mergeStashes(log)
	}
	r.leaveLaterCommits()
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

// mergePacked takes back the calls' changes to packed-refs ref by ref, where
// others have changed the file since.
func (r repository) mergePacked(s *step) {
	if r.history.holds(s.to) != nil || r.history.holds(s.after) != nil {
		return
	}
	after, now := git.ParsePackedRefs(r.history.text(s.after)), r.history.packedRefs(r.dir)
	before, merged := git.ParsePackedRefs(r.history.text(s.to)), maps.Clone(now)
	for ref, line := range before {
		if now.ID(ref) == after.ID(ref) {
			merged[ref] = line
		}
	}
	r.write("packed-refs", merged.String())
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
	r.write(stashLog, merged.String()+r.history.text(log.from))
	if log.from.Size == 0 {
		r.write("refs/stash", dropped[len(dropped)-1].ID+"\n")
	} else if ref := r.files["refs/stash"]; ref != nil {
		ref.left, ref.needless = "", true
	}
}

// write makes the plan give a file of the git folder a content that it never had.
func (r repository) write(name, content string) {
	head := stat(r.dir + "/HEAD")
	to := State{Kind: File, Mode: cmp.Or(head.Mode, 0o644), owner: head.owner, group: head.group}
	k := keeper{Store: r.history.Store}
	defer k.close()
	if k.keepContent(&to, []byte(content)) != nil {
		return
	}
	s := r.files[name]
	if s == nil {
		s = &step{path: r.dir + "/" + name, from: stat(r.dir + "/" + name)}
		r.add(s)
	}
	s.to, s.left, s.needless = to, "", false
}
