package patch

import (
	"slices"
	"strings"
	"testing"
)

const envelope = "*** Begin Patch\r\n*** Add File: a b\r\n+*** Add File: text\n" +
	"  *** Update File: c\n*** Move to: d\n*** Delete File: e\n*** End Patch"

func TestFiles(t *testing.T) {
	if got := Files(envelope); !slices.Equal(got, []string{"a b", "c", "d", "e"}) {
		t.Errorf("got %q", got)
	}
}

func TestDiffFiles(t *testing.T) {
	diff := "--- /dev/null\n+++ b/new\t2020-01-01\n@@ -0,0 +1 @@\n+++ text\n" +
		"diff --git a/old b/src/moved\n--- \"a/\\303\\244\"\n+++ \"b/\\303\\244\"\n"
	if got := DiffFiles(diff, 1); !slices.Equal(got, []string{"new", "old", "src/moved", "ä", "ä"}) {
		t.Errorf("got %q", got)
	}
}

// FuzzFiles checks that no text before a heading hides it.
func FuzzFiles(f *testing.F) {
	f.Add(envelope)
	f.Fuzz(func(t *testing.T, text string) {
		if !slices.Contains(Files(text+"\n*** Delete File: x"), "x") ||
			!slices.Contains(DiffFiles(text+"\n--- a/x\n+++ b/x", 1), "x") {
			t.Errorf("x is hidden by %q", strings.TrimSpace(text))
		}
	})
}
