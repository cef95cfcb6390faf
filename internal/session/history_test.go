package session

import (
	"testing"

	"github.com/leitplanke/planke/internal/eval"
)

func TestLoop(t *testing.T) {
	// Each letter is a call, and ! marks those that are part of a loop.
	for calls, want := range map[string]string{
		"aaaa":           "..!!",
		"aabaab":         "......",
		"aaabaa":         "..!...",
		"ababababab":     "........!!",
		"ababababc":      ".........",
		"abcabcabcabcab": "............!!",
		"aabaabaabaaba":  "............!",

		"abcdabcdabcdabcdabcdabcdabcdabcdabcdddd": ".....................................!!",
	} {
		var h History
		got := []byte(calls)
		for i, call := range calls {
			got[i] = '.'
			if loop, _ := h.Add(Step{Hash: uint64(call), Routes: 1}); loop != "" {
				got[i] = '!'
			}
		}
		if string(got) != want || len(h) > MaxHistory {
			t.Errorf("%s: got %s with %d steps, want %s", calls, got, len(h), want)
		}
	}
}

func TestEcho(t *testing.T) {
	var h History
	// Two parallel calls arrive on one route, and then on another.
	h.Add(Step{'a', 1, 10})
	h.Add(Step{'b', 1, 11})
	for i, hash := range []uint64{'a', 'b'} {
		if _, first := h.Add(Step{Hash: hash, Routes: 2}); first == nil || first.Stamp != uint32(10+i) {
			t.Errorf("%c: got %+v", hash, first)
		}
	}
	if _, first := h.Add(Step{Hash: 'b', Routes: 2}); first != nil || len(h) != 3 {
		t.Errorf("a call was echoed twice: %+v", h)
	}
}

func TestHash(t *testing.T) {
	call := func(tool, dir, command, description string) uint64 {
		return hash(eval.Call{Tool: tool, Dir: dir, Input: map[string]any{"command": command, "description": description}})
	}
	base := call("bash", "/a", "ls", "one")
	if base != call("bash", "/a", "ls", "two") {
		t.Error("the description counts")
	}
	if base == call("sh", "/a", "ls", "one") || base == call("bash", "/b", "ls", "one") ||
		base == call("bash", "/a", "ls .", "one") {
		t.Error("different calls have one hash")
	}
}
