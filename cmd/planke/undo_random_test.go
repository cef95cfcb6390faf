package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// TestUndoRandomChanges has a few calls make random changes. Undo must give back
// each earlier tree, and redo each later one. PLANKE_TEST_SEEDS runs more seeds.
func TestUndoRandomChanges(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	seeds, _ := strconv.Atoi(os.Getenv("PLANKE_TEST_SEEDS"))
	for seed := range max(seeds, 6) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			inBothWays(t, func(s *shop) {
				changes := func(round int) string {
					return fmt.Sprintf("CHANGES_SEED=%d '%s' -test.run '^TestMakeRandomChanges$'", 10*seed+round, self)
				}
				s.user(changes(0))
				trees := []map[string]string{s.tree()}
				for round := 1; round <= 3; round++ {
					s.Log(s.agent(changes(round)))
					trees = append(trees, s.tree())
				}
				s.Log(s.planke("undo --all --yes"))
				s.is(trees[0], "after undo --all")
				s.Log(s.planke("redo --yes"))
				s.is(trees[3], "after its redo")
				for i := 2; i >= 0; i-- {
					s.Log(s.planke("undo --yes"))
					s.is(trees[i], fmt.Sprint("after undoing call ", i+1))
				}
				for i := 1; i <= 3; i++ {
					s.Log(s.planke("redo --yes"))
					s.is(trees[i], fmt.Sprint("after redoing call ", i))
				}
			})
		})
	}
}

// TestMakeRandomChanges is the command that TestUndoRandomChanges runs.
func TestMakeRandomChanges(t *testing.T) {
	seed, err := strconv.ParseUint(os.Getenv("CHANGES_SEED"), 10, 64)
	if err != nil {
		t.Skip("TestUndoRandomChanges runs this")
	}
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(list ...string) string { return list[r.IntN(len(list))] }
	for range 40 {
		all, folders := []string{"missing"}, []string{"."}
		_ = filepath.WalkDir(".", func(path string, e fs.DirEntry, _ error) error {
			switch {
			case path == ".git" || path == "dist":
				return fs.SkipDir
			case path == "." || strings.Contains(path, ".env") || path == ".gitignore":
				return nil
			case e.IsDir():
				folders = append(folders, path)
			}
			all = append(all, path)
			return nil
		})
		old := pick(all...)
		name := filepath.Join(pick(folders...), pick("a", "b", "a-wal", "with space", "-n", "ü\n\"", "x.lock", "[*]"))
		content := []byte(strings.Repeat(pick("x", "y\n", "\x00"), r.IntN(5000)))
		operations := []func() error{
			func() error { return os.WriteFile(name, content, 0o644) },
			func() error { return os.WriteFile(old, content, 0o644) },
			func() error { return os.Truncate(old, r.Int64N(100)) },
			func() error { return writeMapped(old, byte(r.Uint32())) },
			func() error { return os.Mkdir(name, 0o755) },
			func() error { return unix.Rename(old, name) },
			func() error { return unix.Rename(old, pick(all...)) },
			func() error { return exchange(old, pick(all...)) },
			func() error { return os.Link(old, name) },
			func() error { return os.Symlink(pick("a", "nowhere", filepath.Base(old)), name) },
			func() error { return os.Chmod(old, fs.FileMode(0o700|r.IntN(0o100))) },
			func() error { return chmodOpen(old, fs.FileMode(0o700|r.IntN(0o100))) },
			func() error { return os.RemoveAll(old) },
			func() error { _ = os.RemoveAll(old); return os.WriteFile(old, content, 0o600) },
			func() error { _ = os.RemoveAll(old); return os.MkdirAll(old+"/a", 0o700) },
			func() error {
				return exec.Command("sh", "-c", pick(
					"git add -A", "git commit -qam x", "git stash -u", "git stash pop", "git stash drop", "git reset --hard",
					"git checkout -f coupons", "git checkout -B other", "git branch -D coupons", "git clean -fd",
					"git gc --prune=now", "git reflog expire --expire=now --all", "git merge coupons", "git tag -f v1",
				)).Run()
			},
		}
		_ = operations[r.IntN(len(operations))]() // many cannot work, which is part of the test
	}
}

func writeMapped(path string, b byte) error {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	data[0] = b
	return unix.Munmap(data)
}

func chmodOpen(path string, mode fs.FileMode) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Chmod(mode)
}
