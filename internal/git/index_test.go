package git

import (
	"os"
	"os/exec"
	"slices"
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
		"git init; " + someFiles + "git update-index --index-version 4": true,
		"git init; " + someFiles + "git update-index --split-index":     false,
		"git init --object-format=sha256; " + someFiles:                 true,
	} {
		r := repoWith(t, script)
		if _, ok := parseIndex(read(r.Dir + "/index")); ok != own {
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
		paths := []string{r.Root + "/a", r.Root + "/ü x", r.Root + "/ü", r.Root + "/.env"}
		if got := r.Untracked(paths); !slices.Equal(got, paths[2:]) {
			t.Errorf("%s: Untracked gives %q", script, got)
		}
	}
}

const commit = "git -c user.name=t -c user.email=t@example.test commit -qm x; "

func TestModifiedAndStagedStartNoFilter(t *testing.T) {
	r := repoWith(t, `git init; for f in same edited gone staged crlf; do echo one > $f; done; ln -s same link
		git add .; `+commit+`echo two > edited; rm gone; echo two > staged; git add staged; touch same
		printf 'one\r\n' > crlf; echo '* filter=x' > .gitattributes; git config filter.x.clean 'touch ran'`)
	if got, want := r.Modified(), []string{r.Root + "/edited", r.Root + "/gone"}; !slices.Equal(got, want) {
		t.Errorf("modified: %q, want %q", got, want)
	}
	if got, want := r.Staged(), []string{r.Root + "/staged"}; !slices.Equal(got, want) {
		t.Errorf("staged: %q, want %q", got, want)
	}
	if _, err := os.Stat(r.Root + "/ran"); err == nil {
		t.Error("the repository's filter ran")
	}
}

func TestSameIndex(t *testing.T) {
	r := repoWith(t, `git init; echo one > a; git add a; cp .git/index first; touch -t 200001010000 a; git status
		cp .git/index refreshed; echo two > a; git add a`)
	index := func(name string) []byte { return []byte(read(r.Root + "/" + name)) }
	if slices.Equal(index("first"), index("refreshed")) || !SameIndex(index("first"), index("refreshed")) {
		t.Error("a refreshed index should differ in its bytes alone")
	}
	if SameIndex(index("first"), index(".git/index")) {
		t.Error("a staged change makes no difference")
	}
}

func FuzzParseIndex(f *testing.F) {
	f.Add(read(repoWith(f, "git init; "+someFiles).Dir + "/index"))
	f.Add(read(repoWith(f, "git init; "+someFiles+"git update-index --index-version 4").Dir + "/index"))
	f.Fuzz(func(t *testing.T, index string) {
		entries, _ := parseIndex(index)
		for _, e := range entries {
			if e.name == "" || strings.Contains(e.name, "\x00") {
				t.Errorf("%q is no file's name", e.name)
			}
		}
	})
}
