package secret

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

// A Stream masks what is written to it, however that is cut into writes. It holds
// back only an end that may be the beginning of a secret, and never a whole line.
// Colour codes do not interrupt a value.
type Stream struct {
	to  io.Writer
	set func() *Set

	// text is the latest input without its colour codes, and the offsets are in it.
	text   []byte
	judged int // what is before this needs no second look
	sent   int // what is before this has been passed on
	hidden int // where the latest mask ends

	codes      []code // those that have not been passed on
	unfinished []byte // a code of which the rest is yet to come
	out        []byte
	names      []string
}

// A code is a terminal's colour code, and the offset in the text that it precedes.
type code struct {
	at   int
	text []byte
}

// NewStream returns a stream that masks by the set that is current at each write.
func NewStream(to io.Writer, set func() *Set) *Stream { return &Stream{to: to, set: set} }

// Write passes p on, but for what [Stream.Held] then counts.
func (s *Stream) Write(p []byte) (int, error) {
	s.take(p)
	matches, stop := s.set().find(s.text, s.judged, false)
	s.judged = stop
	return len(p), s.send(matches, stop)
}

// Held returns how many bytes wait for the next write.
func (s *Stream) Held() int { return len(s.text) - s.sent + len(s.unfinished) }

// Flush passes on what is held. If that does turn out to be the beginning of a
// secret, the rest is still masked.
func (s *Stream) Flush() error {
	if s.Held() == 0 {
		return nil
	}
	s.text, s.unfinished = append(s.text, s.unfinished...), nil
	matches, stop := s.set().find(s.text, s.judged, true)
	return s.send(matches, stop)
}

// Masked returns the names of the values that were masked.
func (s *Stream) Masked() []string { return s.names }

// take adds p to the text, and sets its colour codes aside.
func (s *Stream) take(p []byte) {
	if len(s.unfinished) > 0 {
		p, s.unfinished = append(s.unfinished, p...), nil
	}
	for {
		i := bytes.IndexByte(p, '\x1b')
		if i < 0 {
			s.text = append(s.text, p...)
			return
		}
		s.text, p = append(s.text, p[:i]...), p[i:]
		switch n := codeLength(p); {
		case n > len(p):
			s.unfinished = bytes.Clone(p)
			return
		case n == 0:
			s.text, p = append(s.text, p[0]), p[1:]
		default:
			s.codes, p = append(s.codes, code{len(s.text), p[:n]}), p[n:]
		}
	}
}

// codeLength returns the length of the colour code at the start of p, which is an
// escape. It is 0 if there is none, and more than len(p) if p ends too early to tell.
func codeLength(p []byte) int {
	const longest = 48
	for i := 1; i < longest; i++ {
		switch {
		case i == len(p):
			return i + 1
		case i == 1 && p[i] == '[', i > 1 && strings.IndexByte("0123456789;:", p[i]) >= 0:
		case i > 1 && strings.IndexByte("mK", p[i]) >= 0: // grep follows each colour with K
			return i + 1
		default:
			return 0
		}
	}
	return 0
}

// send passes on the text up to an offset, with masks in place of the matches.
func (s *Stream) send(matches []match, stop int) error {
	s.out = s.out[:0]
	for _, m := range matches {
		if m.end <= s.sent {
			continue
		}
		s.copy(m.start)
		if m.start >= s.hidden { // or else it goes on under the mask of a flush
			s.out = append(s.out, maskStart+m.name+maskEnd...)
		}
		if !slices.Contains(s.names, m.name) {
			s.names = append(s.names, m.name)
		}
		s.sent, s.hidden = m.end, m.end
	}
	s.copy(stop)
	s.forget()
	if len(s.out) == 0 {
		return nil
	}
	_, err := s.to.Write(s.out)
	return err
}

// copy adds the text up to an offset to the output, with its codes. Those within
// a value follow its mask.
func (s *Stream) copy(end int) {
	upTo := func(at int) {
		if at > s.sent {
			s.out, s.sent = append(s.out, s.text[s.sent:at]...), at
		}
	}
	for ; len(s.codes) > 0 && s.codes[0].at <= max(end, s.sent); s.codes = s.codes[1:] {
		upTo(s.codes[0].at)
		s.out = append(s.out, s.codes[0].text...)
	}
	upTo(end)
}

// forget drops the text that is no longer needed, and lets go of the caller's bytes.
func (s *Stream) forget() {
	n := max(0, min(s.judged, s.sent)-lookBehind)
	s.text = s.text[:copy(s.text, s.text[n:])]
	s.judged, s.sent, s.hidden = s.judged-n, s.sent-n, s.hidden-n
	for i, c := range s.codes {
		s.codes[i] = code{c.at - n, bytes.Clone(c.text)}
	}
}
