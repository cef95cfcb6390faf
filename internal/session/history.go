package session

import (
	"encoding/json"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// MaxHistory is the most calls that a History holds.
const MaxHistory = 32

// A History is the latest calls of one agent in one session, oldest first.
type History []Step

// A Step is a call in a History.
type Step struct {
	Hash   uint64
	Routes Route       // those that have delivered the call
	Action rule.Action // the answer on the first route; Allow until there is one
}

// A Route is a way by which calls arrive, as one bit. A host with two hooks
// installed delivers each call on two routes. The zero Route is for callers
// that have only one.
type Route uint8

// Hash identifies a call by what it does, which its description is no part of.
func Hash(call eval.Call) uint64 {
	input := call.Input
	if _, ok := input["description"]; ok {
		input = maps.Clone(input)
		delete(input, "description")
	}
	h := fnv.New64a()
	h.Write([]byte(call.Tool + "\x00" + call.Dir + "\x00"))
	if len(input) > 0 {
		// An input that JSON cannot hold counts as equal to any other such.
		_ = json.NewEncoder(h).Encode(input)
	}
	return h.Sum64()
}

// Add records a call and returns its step. If the call has just arrived on
// another route, it is an echo, and the step is that of its first arrival.
func (h *History) Add(hash uint64, route Route) (step Step, echo bool) {
	for i, s := range slices.Backward(*h) {
		if route != 0 && s.Hash == hash && s.Routes != 0 && s.Routes&route == 0 {
			(*h)[i].Routes |= route
			return s, true
		}
	}
	step = Step{Hash: hash, Routes: route, Action: rule.Allow}
	*h = append((*h)[max(0, len(*h)+1-MaxHistory):], step)
	return step, false
}

// Answer notes the action that the latest call with this hash was given.
func (h History) Answer(hash uint64, action rule.Action) {
	for i, s := range slices.Backward(h) {
		if s.Hash == hash {
			h[i].Action = action
			return
		}
	}
}

// Loop describes the doom loop that the latest call is part of, or returns "".
func (h History) Loop() string {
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
