package session

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"io"
	"maps"
	"slices"

	"github.com/leitplanke/planke/internal/eval"
)

// MaxHistory is the most calls that a History holds.
const MaxHistory = 32

// A History is the latest calls of one agent in one session, oldest first.
type History []Step

// A Step is a call in a History.
type Step struct {
	Hash   uint64
	Routes Route  // those that have delivered the call
	Stamp  uint32 // a hash of the host's mark on the call, or 0
}

// A Route is a way by which calls arrive, as one bit. A host with two hooks
// installed delivers each call on two routes. The zero Route is for callers
// that have only one.
type Route uint8

// NewStep returns the step for a call. Stamp, such as the host's ID for the
// call, is the same on every route, and may be empty.
func NewStep(call eval.Call, route Route, stamp string) Step {
	step := Step{Hash: hash(call), Routes: route}
	if stamp != "" {
		h := fnv.New32a()
		h.Write([]byte(stamp))
		step.Stamp = h.Sum32()
	}
	return step
}

// hash identifies a call by what it does, which its description is no part of.
func hash(call eval.Call) uint64 {
	input := maps.Clone(call.Input)
	delete(input, "description")
	h := sha256.New()
	w := bufio.NewWriterSize(h, 1024) // which takes a string without a copy of it all
	write(w, []any{call.Tool, call.Dir, input})
	_ = w.Flush() // a hash takes everything
	return binary.BigEndian.Uint64(h.Sum(nil))
}

// write gives each value its own bytes. It takes the common types itself, since
// a call may hold a whole file.
func write(w io.Writer, value any) {
	head := func(kind byte, n int) { _, _ = w.Write(binary.AppendUvarint([]byte{kind}, uint64(n))) }
	switch value := value.(type) {
	case string:
		head('s', len(value))
		_, _ = io.WriteString(w, value)
	case []any:
		head('l', len(value))
		for _, item := range value {
			write(w, item)
		}
	case map[string]any:
		head('m', len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			write(w, key)
			write(w, value[key])
		}
	default:
		_ = json.NewEncoder(w).Encode(value) // what JSON cannot hold counts as all alike
	}
}

// Add records a call, and describes the doom loop that it is part of, if any. A
// call that has just arrived on another route is an echo, and is not recorded
// again: first is then the step of that arrival.
func (h *History) Add(step Step) (loop string, first *Step) {
	for i, s := range slices.Backward(*h) {
		if step.Routes != 0 && s.Hash == step.Hash && s.Routes != 0 && s.Routes&step.Routes == 0 {
			(*h)[i].Routes |= step.Routes
			return (*h)[:i+1].loop(), &s
		}
	}
	*h = append((*h)[max(0, len(*h)+1-MaxHistory):], step)
	return h.loop(), nil
}

// Unmark takes the host's mark off a step.
func (h History) Unmark(step Step) {
	for i, s := range h {
		if s.Hash == step.Hash && s.Stamp == step.Stamp {
			h[i].Stamp = 0
		}
	}
}

func (h History) loop() string {
	switch {
	case h.repeats(1, 3):
		return "the same call for the third time in a row"
	case h.repeats(2, 5):
		return "the same two calls for the fifth time in a row"
	case h.repeats(3, 5):
		return "the same three calls for the fifth time in a row"
	}
	return ""
}

// repeats reports whether the latest call is in at least the given round of a
// cycle of period calls.
func (h History) repeats(period, round int) bool {
	n := period*(round-1) + 1
	if len(h) < n {
		return false
	}
	for i := len(h) - n + period; i < len(h); i++ {
		if h[i].Hash != h[i-period].Hash {
			return false
		}
	}
	return true
}
