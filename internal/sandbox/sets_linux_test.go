package sandbox

import (
	"os"
	"strconv"
	"testing"

	"github.com/leitplanke/planke/internal/sandbox/linux"
)

func TestPathSetForgetsWhatIsGone(t *testing.T) {
	var s pathSet
	kept, gone := t.TempDir(), t.TempDir()
	s.add(kept)
	for i := range 3 * fewPaths {
		s.add(gone + "/" + strconv.Itoa(i))
	}
	if len(s.names) > 2*fewPaths || !s.holds(kept+"/a/b") || s.holds(gone) {
		t.Errorf("it has %d names, holds the folder that exists: %v", len(s.names), s.holds(kept))
	}
}

func TestProcessSetKnowsAReusedID(t *testing.T) {
	var s processSet
	self := linux.Process(os.Getpid())
	s.add(self)
	if !s.holds(self) {
		t.Error("it does not hold what was added")
	}
	s.started[self]--
	if s.holds(self) {
		t.Error("it holds a process that only has the id of an earlier one")
	}
}
