package undo

// Journals and snapshots share one format. A file begins with the line
// "planke undo 1", where 1 is the format's version. Records follow, each as
//
//	length, payload, CRC-32 of the payload (4 bytes, big-endian)
//
// A payload is a byte for its kind, a number, a path, a count and that many
// strings, and then, unless it is absent, a state: the numbers and strings of
// [State.fields], and a byte that is 1 for a database. The sum may be left empty if
// the copy is named after it. Numbers, counts and lengths are signed varints as in
// encoding/binary. A string is its length and its bytes.
//
// A journal is only ever added to. A reader stops at the first record that is not
// whole, which is what a killed writer leaves.

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"
)

const (
	magic         = "planke undo "
	formatVersion = 1
)

// The kinds of record. The number of a journal's record is its time.
const (
	kindCall     = 'c' // the project; host, session, tool, command and role
	kindBefore   = 'b' // a path is about to change from this state
	kindAfter    = 'a' // it has changed to this state; for a ref, its ids in packed-refs after and before
	kindSame     = 's' // it has not changed after all
	kindReopen   = 'o' // it is about to change again
	kindExpected = 'x' // an edit tool is going to write this
	kindLost     = 'l' // git could not restore the old state; the refs that went, if any
	kindMoved    = 'm' // a folder that is not kept went from this path to another
	kindHead     = 'h' // a git folder; the ref and commit that it had checked out at the end
	kindUnsure   = 'u' // some of the changes may be somebody else's
	kindAsked    = 'q' // a person had yet to approve the call, so it may never have run
	kindTarget   = 't' // an undo or redo set out to reverse all of the call with this id
	kindReversed = 'r' // it has reversed a path's change by the calls with these ids
	kindEnd      = 'e' // the call has ended

	kindNode = 'n' // of a snapshot: a name, with the count of its children, which follow it
)

var (
	errNewer   = errors.New("it is from a newer planke; upgrade")
	errDamaged = errors.New("it is damaged")
)

type record struct {
	kind   byte
	number int64
	path   string
	words  []string
	state  State
}

// word returns one of a record's strings, or "".
func (r record) word(i int) string {
	if i < len(r.words) {
		return r.words[i]
	}
	return ""
}

// fields returns the stored parts of a state, in the order of the format.
func (s *State) fields() ([10]*int64, [3]*string) {
	return [...]*int64{
		(*int64)(&s.Kind), &s.Mode, &s.Size, &s.owner, &s.group, &s.modified, &s.changed, &s.device, &s.inode, &s.links,
	}, [...]*string{&s.Target, &s.sum, &s.copy}
}

func appendHeader(data []byte) []byte {
	return append(data, magic+strconv.Itoa(formatVersion)+"\n"...)
}

func appendString(data []byte, s string) []byte {
	return append(binary.AppendVarint(data, int64(len(s))), s...)
}

func appendRecord(data []byte, r record) []byte {
	return appendFrame(data, appendPayload(make([]byte, 0, 512), r))
}

func appendPayload(payload []byte, r record) []byte {
	payload = append(payload, r.kind)
	payload = appendString(binary.AppendVarint(payload, r.number), r.path)
	payload = binary.AppendVarint(payload, int64(len(r.words)))
	for _, word := range r.words {
		payload = appendString(payload, word)
	}
	if r.state.Kind != Absent {
		numbers, texts := r.state.fields()
		for _, n := range numbers {
			payload = binary.AppendVarint(payload, *n)
		}
		if r.state.sum == sumIn(r.state.copy) {
			r.state.sum = ""
		}
		for _, text := range texts {
			payload = appendString(payload, *text)
		}
		payload = append(payload, 0)
		if r.state.database {
			payload[len(payload)-1] = 1
		}
	}
	return payload
}

func appendFrame(data, payload []byte) []byte {
	data = append(binary.AppendVarint(data, int64(len(payload))), payload...)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data[len(data)-len(payload):]))
}

// records returns the whole records of a file, each with the offset of its end.
// Their strings share the memory of data, which must not change any more.
func records(data []byte) (iter.Seq2[record, int], error) {
	text := unsafe.String(unsafe.SliceData(data), len(data))
	header, _, _ := strings.Cut(text, "\n")
	digits, ours := strings.CutPrefix(header, magic)
	n, err := strconv.Atoi(digits)
	switch {
	case !ours || err != nil || n < 1 || header == text:
		return nil, errDamaged
	case n > formatVersion:
		return nil, errNewer
	}
	return func(yield func(record, int) bool) {
		for at := len(header) + 1; ; {
			frame := decoder{data: data, text: text, at: at}
			length := len(frame.string())
			start, end := frame.at-length, frame.at
			if frame.bad || end+4 > len(data) || crc32.ChecksumIEEE(data[start:end]) != binary.BigEndian.Uint32(data[end:]) {
				return
			}
			payload := decoder{data: data[:end], text: text, at: start}
			r := payload.record()
			if at = end + 4; payload.bad || !yield(r, at) {
				return
			}
		}
	}, nil
}

// A decoder reads from data, which text is as a string, until something is bad.
type decoder struct {
	data []byte
	text string
	at   int
	bad  bool
}

func (d *decoder) byte() byte {
	if d.at == len(d.data) {
		d.bad = true
		return 0
	}
	d.at++
	return d.data[d.at-1]
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.data[d.at:])
	d.bad = d.bad || size <= 0
	d.at += max(size, 0)
	return n
}

func (d *decoder) string() string {
	n := d.number()
	if n < 0 || n > int64(len(d.data)-d.at) {
		d.bad = true
		return ""
	}
	d.at += int(n)
	return d.text[d.at-int(n) : d.at]
}

func (d *decoder) record() (r record) {
	r.kind, r.number, r.path = d.byte(), d.number(), d.string()
	for count := d.number(); count > 0 && !d.bad; count-- {
		r.words = append(r.words, d.string())
	}
	if d.at == len(d.data) {
		return r
	}
	numbers, texts := r.state.fields()
	for _, n := range numbers {
		*n = d.number()
	}
	for _, text := range texts {
		*text = d.string()
	}
	r.state.sum = cmp.Or(r.state.sum, sumIn(r.state.copy))
	r.state.database = d.byte() == 1
	inStore := r.state.copy == "" || filepath.IsLocal(r.state.copy)
	d.bad = d.bad || !inStore || r.state.Size < 0 || r.state.Kind <= Absent || r.state.Kind > Pipe
	return r
}
