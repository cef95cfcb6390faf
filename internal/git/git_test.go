package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestAgainstGit compares what is ignored with git's own answer, in a linked worktree.
func TestAgainstGit(t *testing.T) {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	git := func(dir string, args ...string) error {
		options := []string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.test"}
		cmd := exec.Command("git", append(options, args...)...)
		cmd.Env = []string{"HOME=" + top}
		return cmd.Run()
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name, text string) {
		must(os.MkdirAll(filepath.Dir(name), 0o755))
		must(os.WriteFile(name, []byte(text), 0o644))
	}
	root := top + "/linked"
	must(git(top, "init", "main"))
	must(git(top+"/main", "commit", "--allow-empty", "-m", "first"))
	must(git(top+"/main", "worktree", "add", root))
	write(top+"/main/.git/info/exclude", "private\n")
	write(top+"/.config/git/ignore", "*.swp\n")
	write(root+"/.gitignore", "\ufeff*.log\r\n!keep.log\r\n/top\nbuild/\n"+
		"docs/**/*.tmp\ncache/**\n# comment\n[a-c].txt \n\\#hash\n")
	write(root+"/src/.gitignore", "!a.log\nlocal\n")
	names := strings.Fields("a.log keep.log src/a.log src/b.log top src/top build/x src/build docs/x.tmp " +
		"docs/a/b/x.tmp cache/a/b b.txt d.txt #hash private a.swp local src/local")
	repo := Open(root, func(name string) string { return map[string]string{"HOME": top}[name] })
	for _, name := range names {
		write(root+"/"+name, "")
		want := git(root, "check-ignore", "-q", name) == nil
		if got := repo.Ignored(root+"/"+name, false); got != want {
			t.Errorf("%s: ignored is %v, and for git %v", name, got, want)
		}
	}
	if got := Branch(root + "/src"); got != "linked" {
		t.Errorf("the branch is %q", got)
	}
	must(git(root, "add", "d.txt"))
	if Root(root+"/src/build") != root || repo.CommonDir != top+"/main/.git" ||
		!repo.Tracked(root+"/d.txt") || repo.Tracked(root+"/b.txt") {
		t.Errorf("got %+v", repo)
	}
}

func TestNothingInGitsFolderIsIgnored(t *testing.T) {
	r := repoWith(t, `git init; printf '.*\nconfig\nlib\n' > .gitignore; git init lib/x`)
	for name, want := range map[string]bool{".env": true, ".git": false, ".git/config": false, "lib/x/.git/HEAD": false} {
		if got := r.Ignored(r.Root+"/"+name, false); got != want {
			t.Errorf("%s: ignored is %v", name, got)
		}
	}
}
