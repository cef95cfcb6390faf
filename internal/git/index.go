package git

import (
	"encoding/binary"
	"strings"
)

// indexNames returns the file names in an index of the usual kind: version 2 or
// 3, with SHA-1 names, and not split. For any other it reports false.
//
// The sandbox needs them before every command, when starting git would take as
// long as all the rest.
func indexNames(index string) (names []string, ok bool) {
	const (
		header   = 12
		fixed    = 62 // an entry up to its name; the last two bytes are flags
		extended = 0x4000
		nameMask = 0xfff
		checksum = 20
	)
	if len(index) < header || index[:7] != "DIRC\x00\x00\x00" || index[7] != 2 && index[7] != 3 {
		return nil, false
	}
	count, rest := binary.BigEndian.Uint32([]byte(index[8:header])), index[header:]
	names = make([]string, 0, min(int64(count), int64(len(rest)/fixed)))
	for range count {
		if len(rest) < fixed+2 {
			return nil, false
		}
		flags, start := int(rest[fixed-2])<<8|int(rest[fixed-1]), fixed
		if flags&extended != 0 {
			start += 2
		}
		n := strings.IndexByte(rest[start:], 0)
		size := (start + n + 8) &^ 7
		if n <= 0 || min(n, nameMask) != flags&nameMask || size > len(rest) {
			return nil, false
		}
		names, rest = append(names, rest[start:start+n]), rest[size:]
	}
	// An extension whose name is in lower case changes what the entries mean.
	for len(rest) >= 8+checksum && 'A' <= rest[0] && rest[0] <= 'Z' {
		rest = rest[min(8+int64(binary.BigEndian.Uint32([]byte(rest[4:8]))), int64(len(rest))):]
	}
	return names, len(rest) == checksum
}
