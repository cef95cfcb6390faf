package state

import (
	"os"
	"strconv"
	"testing"

	"github.com/leitplanke/planke/internal/config"
)

func TestTrustHoldsAsManyRulesAsAFileMay(t *testing.T) {
	entries := make([]config.Entry, 100_000)
	for i := range entries {
		entries[i] = config.Entry{Permission: "bash", Pattern: "tool" + strconv.Itoa(i) + " run *", Action: "allow"}
	}
	s, rules := newStore(t), config.Snapshot{Blocks: []config.Block{{Path: "/p/opencode.json", Entries: entries}}}
	must(t, s.SetTrust("/p", rules))
	if got, err := s.Trust("/p"); err != nil || !got.Rules.Equal(rules) {
		t.Errorf("the rules did not come back: %v", err)
	}
}

func TestTrustThatOthersCanWriteIsNone(t *testing.T) {
	s := newStore(t)
	must(t, s.SetTrust("/p", config.Snapshot{Blocks: []config.Block{{Path: "/p/opencode.json"}}}))
	must(t, os.Chmod(s.recordPath(trusts(), "/p"), 0o666))
	if got, err := s.Trust("/p"); err == nil || len(got.Rules.Blocks) > 0 {
		t.Errorf("got %+v, %v", got.Rules, err)
	}
}
