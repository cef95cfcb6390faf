package git

import (
	"maps"
	"slices"
	"strings"
)

// Branch returns the branch that is checked out in the absolute path dir, or "".
func Branch(dir string) string {
	root := Root(dir)
	if root == "" {
		return ""
	}
	_, branch, _ := strings.Cut(read(locate(root).Dir+"/HEAD"), "ref: refs/heads/")
	return strings.TrimSpace(branch)
}

// Head returns the ref that the git folder dir has checked out, which is "" for
// a detached HEAD, and the commit, which is "" before the first.
func Head(dir string) (ref, commit string) {
	head := strings.TrimSpace(read(dir + "/HEAD"))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return "", head
	}
	if tables := read(dir + "/reftable/tables.list"); tables != "" {
		return ref, tables // not a commit, but it changes whenever HEAD does
	}
	common := commonDir(dir)
	if id := strings.TrimSpace(read(common + "/" + ref)); id != "" {
		return ref, id
	}
	return ref, ReadPackedRefs(common).ID(ref)
}

// PackedRefs are the lines of a packed-refs file by the name of their ref. A
// tag has a second line, with the commit that it stands for.
type PackedRefs map[string]string

// ReadPackedRefs returns the packed refs of the git folder dir.
func ReadPackedRefs(dir string) PackedRefs { return ParsePackedRefs(read(dir + "/packed-refs")) }

// ParsePackedRefs reads a packed-refs file.
func ParsePackedRefs(content string) PackedRefs {
	refs := PackedRefs{}
	var name string
	for line := range strings.Lines(content) {
		if id, ref, _ := strings.Cut(strings.TrimSpace(line), " "); isID(id) {
			name, refs[ref] = ref, line
		} else if line[0] == '^' && name != "" {
			refs[name] += line
		}
	}
	return refs
}

// ID returns the object that a ref names, or "".
func (p PackedRefs) ID(ref string) string {
	id, _, _ := strings.Cut(p[ref], " ")
	return id
}

// String returns the refs as a packed-refs file.
func (p PackedRefs) String() string {
	var b strings.Builder
	b.WriteString("# pack-refs with: sorted \n")
	for _, name := range slices.Sorted(maps.Keys(p)) {
		b.WriteString(p[name])
	}
	return b.String()
}

// A LogEntry is a line of a ref's log, such as one stash.
type LogEntry struct {
	ID   string // what the ref was set to
	Line string
}

// ParseLog returns the entries of a ref's log, oldest first.
func ParseLog(content string) (entries []LogEntry) {
	for line := range strings.Lines(content) {
		if words := strings.SplitN(line, " ", 3); len(words) == 3 && isID(words[1]) {
			entries = append(entries, LogEntry{words[1], line})
		}
	}
	return entries
}

// Without returns the entries of a log whose ids another log does not have.
func Without(log, other []LogEntry) []LogEntry {
	return slices.DeleteFunc(slices.Clone(log), func(e LogEntry) bool {
		return slices.ContainsFunc(other, func(o LogEntry) bool { return o.ID == e.ID })
	})
}
