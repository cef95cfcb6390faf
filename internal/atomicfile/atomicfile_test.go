package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "dotfiles", "a.json"), filepath.Join(dir, "a.json")
	must(t, os.Symlink("dotfiles/a.json", link))
	must(t, Write(link, []byte("one"), 0o600))
	must(t, Write(link, []byte("two"), 0o644))

	data, err := os.ReadFile(file)
	must(t, err)
	info, err := os.Stat(file)
	must(t, err)
	if string(data) != "two" || info.Mode() != 0o600 {
		t.Errorf("got %q with mode %v", data, info.Mode())
	}
	if info, _ := os.Stat(filepath.Dir(file)); info.Mode().Perm() != 0o700 {
		t.Errorf("the folder of a private file has mode %v", info.Mode())
	}
	if entries, _ := os.ReadDir(filepath.Dir(file)); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}

	must(t, os.Chmod(file, 0o400))
	if err := Write(link, nil, 0o600); err == nil {
		t.Error("replaced a read-only file")
	}
}

func TestApplyNoticesOtherWriters(t *testing.T) {
	c := Change{Path: filepath.Join(t.TempDir(), "a"), New: []byte("ours")}
	must(t, os.WriteFile(c.Path, []byte("theirs"), 0o644))
	if err := c.Apply(); err == nil {
		t.Error("overwrote another writer's change")
	}
	c.Old = []byte("theirs")
	must(t, c.Apply())
}

func TestDiff(t *testing.T) {
	if got := Diff("a", []byte("x\n"), []byte("x\n")); got != "" {
		t.Errorf("no change gives %q", got)
	}
	got := Diff("a", []byte("\tx\r\n"), []byte("\tx\r\n\x1b[2J\r\n"))
	if !strings.HasPrefix(got, "--- a\n+++ a\n@@ -1,1 +1,2 @@\n \tx\n+") || strings.ContainsAny(got, "\x1b\r") {
		t.Errorf("got %q", got)
	}
}

func TestUpdateLosesNoChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	var writers sync.WaitGroup
	for range 30 {
		writers.Go(func() {
			if err := Update(path, 0o644, func(old []byte) ([]byte, error) { return append(old, 'x'), nil }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if data, _ := os.ReadFile(path); len(data) != 30 {
		t.Errorf("%d of 30 changes reached the file", len(data))
	}
}
