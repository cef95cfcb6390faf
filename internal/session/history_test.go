package session

import (
	"testing"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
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
			h.Add(uint64(call), 1)
			if got[i] = '.'; h.Loop() != "" {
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
	h.Add('a', 1)
	h.Add('b', 1)
	h.Answer('b', rule.Ask)
	if step, echo := h.Add('a', 2); !echo || step.Action != rule.Allow {
		t.Errorf("a: got %+v, %v", step, echo)
	}
	if step, echo := h.Add('b', 2); !echo || step.Action != rule.Ask {
		t.Errorf("b: got %+v, %v", step, echo)
	}
	if _, echo := h.Add('b', 2); echo || len(h) != 3 {
		t.Errorf("a call was echoed twice: %+v", h)
	}
}

func TestHash(t *testing.T) {
	call := func(tool, dir, command, description string) uint64 {
		return Hash(eval.Call{Tool: tool, Dir: dir, Input: map[string]any{"command": command, "description": description}})
	}
	base := call("bash", "/a", "ls", "one")
	if base != call("bash", "/a", "ls", "two") {
		t.Error("the description counts")
	}
	if base == call("sh", "/a", "ls", "one") || base == call("bash", "/b", "ls", "one") || base == call("bash", "/a", "ls .", "one") {
		t.Error("different calls have one hash")
	}
}
