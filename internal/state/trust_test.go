package state

import (
	"os"
	"slices"
	"testing"

	"github.com/leitplanke/planke/internal/config"
)

func TestOutlineFollowsItsRecord(t *testing.T) {
	s := &Store{t.TempDir()}
	first := config.Snapshot{Blocks: []config.Block{{Path: "/p/opencode.json", Entries: []config.Entry{{Action: "allow"}}}}}
	want := func(rules config.Snapshot, damaged bool) {
		t.Helper()
		if got, err := s.Trust("/p"); !slices.Equal(got.Outline, rules.Outline()) || (err != nil) != damaged {
			t.Errorf("got %+v, %v", got.Outline, err)
		}
	}
	must(t, s.SetTrust("/p", first))
	want(first, false)
	outline, record := s.path(outlines().folder, name("/p")), s.recordPath(trusts(), "/p")
	old, err := os.ReadFile(outline)
	must(t, err)
	must(t, os.WriteFile(outline, old[:len(old)-1], 0o600))
	want(first, false)

	must(t, os.Chmod(record, 0o666))
	want(config.Snapshot{}, true)

	must(t, s.SetTrust("/p", config.Snapshot{}))
	must(t, os.WriteFile(outline, old, 0o600))
	want(config.Snapshot{}, false)
}
