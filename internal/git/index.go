package git

import (
	"encoding/binary"
	"slices"
	"strings"
)

// An entry is one file in an index.
type entry struct {
	name string
	id   string // the blob's id, as bytes
	mode uint32

	// flags are the merge stage and the marks that a user can set, such as
	// skip-worktree.
	flags uint32

	// size and modified are those of the file when git last found it unchanged.
	size     uint32
	modified int64 // nanoseconds
}

const (
	sha1Size   = 20
	sha256Size = 32

	modeSubmodule = 0o160000
	skipWorktree  = 0x4000 << 16
)

// parseIndex returns the entries of an index of version 2, 3 or 4. It reports
// false for any other, and for a split or sparse one.
//
// The sandbox needs the entries before many commands, when starting git would
// take as long as all the rest.
func parseIndex(index string) ([]entry, bool) {
	// An index does not say how long its ids are, but only one length fits it.
	if entries, ok := parseIndexWith(index, sha1Size); ok {
		return entries, true
	}
	return parseIndexWith(index, sha256Size)
}

func parseIndexWith(index string, idSize int) ([]entry, bool) {
	entries := make([]entry, 0, len(index)/80) // the size of a usual entry
	ok := scanIndex(index, idSize, func(e entry) { entries = append(entries, e) })
	return entries, ok
}

// scanIndex calls visit for each entry, and reports whether they are what they seem.
func scanIndex(index string, idSize int, visit func(entry)) (ok bool) {
	const header = 12
	if len(index) < header || index[:4] != "DIRC" {
		return false
	}
	version, count, rest := number(index[4:8]), number(index[8:header]), index[header:]
	if version < 2 || version > 4 {
		return false
	}
	var e entry
	for range count {
		if e, rest, ok = parseEntry(rest, e.name, version, idSize); !ok {
			return false
		}
		visit(e)
	}
	// An extension whose name is in lower case changes what the entries mean.
	for len(rest) >= 8+idSize && 'A' <= rest[0] && rest[0] <= 'Z' {
		rest = rest[min(8+int64(number(rest[4:8])), int64(len(rest))):]
	}
	return len(rest) == idSize // the checksum
}

// parseEntry reads the entry at the start of data, as gitformat-index(5) has it.
func parseEntry(data, previous string, version uint32, idSize int) (e entry, rest string, ok bool) {
	const (
		statSize = 40
		extended = 0x4000
		nameMask = 0xfff
	)
	start := statSize + idSize + 2
	if len(data) < start+2 {
		return e, "", false
	}
	flags := number(data[start-2 : start])
	e = entry{
		modified: int64(number(data[8:12]))*1e9 + int64(number(data[12:16])),
		mode:     number(data[24:28]),
		size:     number(data[36:40]),
		id:       data[statSize : statSize+idSize],
		flags:    flags &^ nameMask,
	}
	if flags&extended != 0 {
		e.flags |= number(data[start:start+2]) << 16
		start += 2
	}
	if version == 4 { // a name is the previous one, less some bytes, with a new ending
		drop := -1
		for more := true; more; start++ {
			if start == len(data) || drop > len(previous) {
				return e, "", false
			}
			drop, more = (drop+1)<<7|int(data[start]&0x7f), data[start]&0x80 != 0
		}
		if drop > len(previous) {
			return e, "", false
		}
		e.name = previous[:len(previous)-drop]
	}
	length := strings.IndexByte(data[start:], 0)
	end := start + length + 1
	if version < 4 {
		end = (end + 7) &^ 7
	}
	if length < 0 || end > len(data) {
		return e, "", false
	}
	e.name += data[start : start+length]
	return e, data[end:], e.name != "" && uint32(min(len(e.name), nameMask)) == flags&nameMask
}

// number reads up to four bytes as a big-endian number.
func number(s string) uint32 {
	var b [4]byte
	copy(b[4-len(s):], s)
	return binary.BigEndian.Uint32(b[:])
}

// SameIndex reports whether two index files stage the same. Git rewrites an
// index with new file times even for `git status`.
func SameIndex(a, b []byte) bool {
	first, okA := parseIndex(string(a))
	second, okB := parseIndex(string(b))
	return okA && okB && slices.EqualFunc(first, second, func(x, y entry) bool {
		return x.name == y.name && x.id == y.id && x.mode == y.mode && x.flags == y.flags
	})
}
