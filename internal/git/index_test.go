package git

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func repoWith(t testing.TB, script string) *Repo {
	t.Helper()
	root := t.TempDir()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return Open(root, func(string) string { return "" })
}

const someFiles = "mkdir a a.b ab; touch a/.env a.b/c ab/c 'ü x' .env; git add a a.b 'ü x'; git write-tree; "

func TestTrackedWithEachKindOfIndex(t *testing.T) {
	for script, own := range map[string]bool{
		"git init; " + someFiles:                                        true,
		"git init; " + someFiles + "touch z; git add -N z":              true,
		"git init; " + someFiles + "git update-index --index-version 4": false,
		"git init; " + someFiles + "git update-index --split-index":     false,
		"git init --object-format=sha256; " + someFiles:                 false,
	} {
		r := repoWith(t, script)
		if _, ok := indexNames(read(r.Dir + "/index")); ok != own {
			t.Errorf("%s: read without git is %v", script, ok)
		}
		for name, want := range map[string]bool{"a/.env": true, "ü x": true, ".env": false, "a": false, "ab/c": false} {
			if r.Tracked(r.Root+"/"+name) != want {
				t.Errorf("%s: Tracked(%q) is not %v", script, name, want)
			}
		}
		if !r.TracksIn(r.Root+"/a") || r.TracksIn(r.Root+"/ab") {
			t.Errorf("%s: TracksIn is wrong", script)
		}
	}
}

func FuzzIndexNames(f *testing.F) {
	f.Add(read(repoWith(f, "git init; "+someFiles).Dir + "/index"))
	f.Fuzz(func(t *testing.T, index string) {
		names, _ := indexNames(index)
		for _, name := range names {
			if name == "" || !strings.Contains(index, name+"\x00") {
				t.Errorf("%q is no name in the index", name)
			}
		}
	})
}
