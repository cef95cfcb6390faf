package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A shop is a scratch project in a scratch home, with work that git does not have.
type shop struct {
	testing.TB
	home, dir string
	env       []string
	walked    bool // commands run unconfined, so their changes are found by walking

	checksLinks bool // whether a tree says which paths are one file
}

const shopHistory = `
git init -q -b main; mkdir src uploads dist data
printf '.env\nnode_modules\ndist\ndata\nuploads\n*.log\n' > .gitignore
echo cart > src/cart.js; echo price > src/price.js; echo '# Shop' > README.md; git add -A; git commit -qm start
git switch -qc coupons; echo coupons > src/coupons.js; git add -A; git commit -qm coupons; git switch -q main
echo stashed >> src/cart.js; git stash -q; echo staged >> src/price.js; git add src/price.js
echo unsaved >> src/cart.js; echo 'call the customer' > notes.md; echo photo > uploads/photo.jpg
echo built > dist/index.html; echo PORT=1 > .env
`

// inBothWays runs a test with the supervisor's traps, and with the walk.
func inBothWays(t *testing.T, test func(*shop)) {
	for _, way := range []string{"supervised", "walked"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			test(newShop(t, way == "walked"))
		})
	}
}

func newShop(t testing.TB, walked bool) *shop {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	s := &shop{TB: t, home: home, dir: home + "/shop", walked: walked}
	s.env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "PLANKE_SESSION=one", "GIT_CONFIG_NOSYSTEM=1"}
	s.write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.test\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
	s.write("../.config/opencode/opencode.json", `{"permission": {"doom_loop": "allow"}}`)
	s.settings("")
	s.write("README.md", "")
	s.user(shopHistory)
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", home).Run() }) // or it cannot be removed
	if !walked && (runtime.GOOS != "linux" || s.agent("grep -c '^Seccomp:.2' /proc/self/status; true") != "1\n") {
		t.Skip("this kernel offers no supervisor")
	}
	return s
}

// settings writes the user's planke.json, with these members of "undo".
func (s *shop) settings(undo string) {
	unconfined := map[bool]string{true: `"*"`}[s.walked]
	s.write("../.config/opencode/planke.json", `{"sandbox": {"unconfined": [`+unconfined+`]}, "undo": {`+undo+`}}`)
}

func (s *shop) write(name, content string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		s.Fatal(err)
	}
}

func (s *shop) need(programs ...string) {
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			s.Skip(name, "is not installed")
		}
	}
}

func (s *shop) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	if cmd.Dir, cmd.Env = s.dir, s.env; !isFolder(s.dir) {
		cmd.Dir = s.home
	}
	cmd.WaitDelay = 200 * time.Millisecond // a server may keep the output open
	return cmd
}

// try returns a command's output and its exit status.
func (s *shop) try(argv ...string) (string, int) {
	cmd := s.command(argv...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (s *shop) must(argv ...string) string {
	s.Helper()
	out, status := s.try(argv...)
	if status != 0 {
		s.Fatalf("%q gave %d:\n%s", argv, status, out)
	}
	return out
}

func (s *shop) user(script string) string { s.Helper(); return s.must("bash", "-ec", script) }
func (s *shop) agent(script string) string {
	s.Helper()
	return s.must("planke", "run", "--auto", script)
}

func (s *shop) planke(args string) string {
	s.Helper()
	return s.must(slices.Insert(strings.Fields("planke "+args), 2, "--dir", s.dir)...)
}

func (s *shop) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// await waits until a script of the user's succeeds.
func (s *shop) await(script string) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, status := s.try("bash", "-c", script); status == 0 {
			return
		} else if time.Now().After(deadline) {
			s.Fatalf("%q never succeeded", script)
		}
	}
}

// tree describes the home folder but for planke's state and the build's output:
// each path's kind, mode and content, and which paths are one file. Of git's files
// it leaves out the objects, of which undo removes none, and the times in an index.
func (s *shop) tree() map[string]string {
	s.Helper()
	tree, firstNames := map[string]string{}, map[uint64]string{}
	err := filepath.WalkDir(s.home, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, inGit := strings.TrimPrefix(path, s.home), strings.Contains(path, "/.git/")
		info, _ := e.Info()
		about := info.Mode().String()
		switch base := e.Name(); {
		case name == "/.local" || name == "/.cache" || name == "/shop/dist" || inGit && base == "objects":
			return fs.SkipDir
		case inGit && base == "index":
			about, _ = s.try("env", "GIT_INDEX_FILE="+path, "git", "--git-dir", filepath.Dir(path), "ls-files", "-s")
		case inGit && e.IsDir(), name == "/.config" || name == "/.npm":
			return nil
		case e.Type() == fs.ModeSymlink:
			about, _ = os.Readlink(path)
		case e.Type().IsRegular():
			content, _ := os.ReadFile(path)
			about += fmt.Sprintf(" %.8x %.30q", sha256.Sum256(content), content)
			inode := info.Sys().(*syscall.Stat_t).Ino
			if about += firstNames[inode]; firstNames[inode] == "" && s.checksLinks {
				firstNames[inode] = " = " + name
			}
		}
		tree[name] = about
		return nil
	})
	if err != nil {
		s.Fatal(err)
	}
	return tree
}

// is checks that the tree is as it was, and that git finds nothing wrong with it.
func (s *shop) is(want map[string]string, when string) {
	s.Helper()
	got := s.tree()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if got[name] != want[name] {
			s.Errorf("%s, %q is %q, want %q", when, name, got[name], want[name])
		}
	}
	if want["/shop/.git/HEAD"] != "" {
		s.user("git fsck --no-dangling")
	}
}
