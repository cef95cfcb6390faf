package secret

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
	"strings"
)

// window is the length of the shortest piece that is looked for.
const window = 8

// A Set masks a list of values. It is safe for concurrent use.
//
// It indexes every window of every spelling. Where a text has such a window, the
// match is followed for as long as it holds, and is masked if it is a whole
// spelling or weighs enough.
type Set struct {
	text      []byte  // the spellings in lower case, each followed by a newline
	weights   []uint8 // for each byte of text
	spellings []spelling

	filter []uint64 // a bit for the hash of each window, which rules out most text at once
	first  []int32  // by hash, one more than the offset in text of a window, or 0
	next   []int32  // by offset, the same for the next window with that hash

	short []Value // those that are masked only beside their name
}

type spelling struct {
	start, end int // in the set's text
	name       string
}

// A match is a part of a text that is to be masked.
type match struct {
	start, end int
	name       string
}

const filterBits = 18

// NewSet returns the set that masks values. Of two that are equal, the first
// gives the mask its name.
func NewSet(values []Value) *Set {
	s := new(Set)
	harmless, seen := boilerplate(), map[string]bool{}
	for _, v := range values {
		switch {
		case v.kind == public:
			harmless = append(harmless, v.text)
		case v.kind == besideName:
			s.short = append(s.short, v)
		case !seen[v.text]:
			seen[v.text] = true
			s.add(v)
		}
	}
	s.index()
	for _, text := range harmless {
		s.discount([]byte(text))
	}
	return s
}

func (s *Set) add(v Value) {
	weights := weigh(v.text)
	for _, text := range spellings(v.text) {
		s.spellings = append(s.spellings, spelling{len(s.text), len(s.text) + len(text), v.Name})
		s.text = append(appendLower(s.text, []byte(text)), '\n')
		s.weights = append(append(s.weights, spread(weights, len(text))...), 0)
	}
}

func (s *Set) index() {
	s.filter = make([]uint64, 1<<filterBits/64)
	s.first = make([]int32, 1<<bits.Len(uint(len(s.text))))
	s.next = make([]int32, len(s.text))
	for _, sp := range slices.Backward(s.spellings) { // so that the first comes first
		for at := sp.end - window; at >= sp.start; at-- {
			h := hash(s.text[at:])
			bit, slot := h>>(64-filterBits), s.slot(h)
			s.filter[bit/64] |= 1 << (bit % 64)
			s.next[at], *slot = *slot, int32(at+1)
		}
	}
}

// hash returns the hash of the window that text begins with, in any letter case.
func hash(text []byte) uint64 {
	return (binary.LittleEndian.Uint64(text) | 0x2020202020202020) * 0x9e3779b97f4a7c15
}

func (s *Set) slot(hash uint64) *int32 {
	return &s.first[bits.ReverseBytes64(hash)&uint64(len(s.first)-1)]
}

// candidates yields, for each spelling that has the window at the start of text,
// the window's offset in the set's text and the length of the match.
func (s *Set) candidates(text []byte, yield func(at, n int)) {
	const most = 64 // many values may share a window, and then differ in the next ones
	next := *s.slot(hash(text))
	for tried := 0; next != 0 && tried < most; tried++ {
		at, n := int(next-1), 0
		for n < len(text) && s.text[at+n] == lower(text[n]) && text[n] != '\n' {
			n++
		}
		if n >= window {
			yield(at, n)
		}
		next = s.next[at]
	}
}

// discount takes the weight from all that the values share with a harmless text.
func (s *Set) discount(harmless []byte) {
	for i := s.skip(harmless, 0); i+window <= len(harmless); i = s.skip(harmless, i+1) {
		s.candidates(harmless[i:], func(at, n int) { clear(s.weights[at : at+n]) })
	}
}

// skip returns the first offset, from i on, at which text may have one of the
// set's windows, or else the first at which no window fits.
func (s *Set) skip(text []byte, i int) int {
	filter := (*[1 << filterBits / 64]uint64)(s.filter)
	for ; i+window <= len(text); i++ {
		if bit := hash(text[i:i+window]) >> (64 - filterBits); filter[bit/64]&(1<<(bit%64)) != 0 {
			break
		}
	}
	return i
}

// piece returns the length and name of the longest piece to be masked that text
// begins with. open says that more text could make a longer one.
func (s *Set) piece(text []byte, complete bool) (length int, name string, open bool) {
	if len(text) < window {
		return 0, "", !complete && bytes.IndexByte(text, '\n') < 0 && bytes.Contains(s.text, appendLower(nil, text))
	}
	s.candidates(text, func(at, n int) {
		sp := s.spellings[sort.Search(len(s.spellings), func(i int) bool { return s.spellings[i].end > at })]
		if n == len(text) && at+n < sp.end {
			open = true
		}
		weight := 0
		for _, w := range s.weights[at : at+n] {
			weight += int(w)
		}
		counts := n == sp.end-sp.start || weight >= enough
		if counts && n > length {
			length, name = n, sp.name
		}
	})
	return length, name, open
}

// find returns what is to be masked in text from an offset on. Unless the text is
// complete, it stops where the answer depends on what follows.
func (s *Set) find(text []byte, from int, complete bool) (matches []match, stop int) {
	short := s.findShort(text, from, complete)
	for i := from; i < len(text); {
		for len(short) > 0 && short[0].start < i {
			short = short[1:]
		}
		limit := len(text)
		if len(short) > 0 {
			limit = min(limit, short[0].start+window-1)
		}
		i = s.skip(text[:limit], i)
		n, name, open := s.piece(text[i:], complete)
		if n == 0 && len(short) > 0 && short[0].start == i {
			n, name = short[0].end-i, short[0].name
			open = open || short[0].end >= len(text)
		}
		if open && !complete {
			return matches, i
		}
		if n > 0 {
			matches = append(matches, match{i, i + n, name})
		}
		i += max(n, 1)
	}
	return matches, len(text)
}

// Mask returns text with the set's values masked, and their names.
func (s *Set) Mask(text string) (masked string, names []string) {
	var b strings.Builder
	stream := NewStream(&b, func() *Set { return s })
	_, _ = stream.Write([]byte(text)) // a Builder takes all
	_ = stream.Flush()
	return b.String(), stream.Masked()
}

func lower(c byte) byte {
	if isUpper(c) {
		return c | 0x20
	}
	return c
}

func appendLower(to, text []byte) []byte {
	for _, c := range text {
		to = append(to, lower(c))
	}
	return to
}
