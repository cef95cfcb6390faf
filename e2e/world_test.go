//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/text"
)

// patience is how long anything may take before it counts as hung. Nothing
// waits for a fixed time, so a slow machine only makes the tests slower.
const patience = 5 * time.Minute

// A world is one user's machine: a home folder with a git project in it, a
// model, planke, and stubs of git push, npm and deploy that only take note.
type world struct {
	t       *testing.T
	home    string
	project string
	binary  string   // planke
	bin     string   // the first folder on PATH
	env     []string // all that programs get; append before starting them
	model   *model
}

// newWorld returns a world whose project has the given opencode.json.
func newWorld(t *testing.T, rules string) *world {
	t.Helper()
	root, err := os.MkdirTemp(os.Getenv(rootVar), "")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(root) })
	w := &world{t: t, home: filepath.Join(root, "home"), model: newModel(t)}
	w.project = w.path("~/app")
	w.binary = w.path(`~/Jörg's "new" $tools/planke`) // every hook has to get this name right
	w.bin = filepath.Join(root, "bin")
	temp := filepath.Join(root, "tmp")
	for _, dir := range []string{w.project, filepath.Dir(w.binary), w.bin, temp} {
		check(t, os.MkdirAll(dir, 0o755))
	}
	check(t, os.Link(filepath.Join(os.Getenv(rootVar), "planke"), w.binary))
	path := w.bin + ":/usr/bin:/bin"
	w.env = []string{"HOME=" + w.home, "TMPDIR=" + temp, "PATH=" + path, "SHELL=/bin/bash", "LANG=C.UTF-8", "SHLVL=1"}
	w.write("~/.bash_profile", "PATH="+path+"\n") // a login shell would lose the stubs

	for _, program := range []string{"rg", "curl"} { // without the first, the agents try to download it
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not installed")
		}
	}
	git, err := exec.LookPath("git")
	check(t, err)
	node, err := exec.LookPath("node")
	check(t, err)
	check(t, os.Symlink(node, filepath.Join(w.bin, "node")))
	note := `echo "${0##*/} $*" >>` + text.Quote(w.path("ran.log")) + "\n"
	for name, body := range map[string]string{
		"git":    `case " $* " in *" push "*) ;; *) exec ` + text.Quote(git) + ` "$@" ;; esac` + "\n" + note,
		"npm":    `test "$1" != -g || exit 0` + "\n" + note, // claude doctor asks where npm installs
		"deploy": note,
	} {
		check(t, os.WriteFile(filepath.Join(w.bin, name), []byte("#!/bin/sh\n"+body), 0o755))
	}
	w.must(git, "init", "--quiet", "--template=")
	w.write(".gitignore", "ran.log\n.env\n")
	w.write("ran.log", "")
	w.write("opencode.json", rules)
	return w
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// path resolves a name that begins with ~/ or is relative to the project.
func (w *world) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.home, rest)
	}
	return filepath.Join(w.project, name)
}

func (w *world) write(name, content string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	check(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

// read returns a file's content, or "" if it does not exist.
func (w *world) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		check(w.t, err)
	}
	return string(data)
}

// ran returns the stubs' command lines since it was last called.
func (w *world) ran() []string {
	w.t.Helper()
	defer w.write("ran.log", "")
	return strings.FieldsFunc(w.read("ran.log"), func(r rune) bool { return r == '\n' })
}

// command returns a program to start in the project. It ends with the test,
// together with its process group.
func (w *world) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), 5*patience)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = w.project, append(slices.Clone(w.env), "PWD="+w.project)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// exec runs a program to its end and returns all that it printed.
func (w *world) exec(program string, args ...string) (string, error) {
	w.t.Helper()
	var out strings.Builder
	cmd := w.command(program, args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	check(w.t, cmd.Start())
	timer := time.AfterFunc(patience, func() { _ = cmd.Cancel() })
	err := cmd.Wait()
	if !timer.Stop() {
		w.t.Fatalf("%s hangs:\n%s", cmd, &out)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return out.String(), fmt.Errorf("%s: %w\n%s", cmd, err, &out)
	}
	return out.String(), nil
}

// must is exec for a program that has to succeed.
func (w *world) must(program string, args ...string) string {
	w.t.Helper()
	out, err := w.exec(program, args...)
	check(w.t, err)
	return out
}

func (w *world) planke(args ...string) string {
	w.t.Helper()
	return w.must(w.binary, args...)
}

// eventually waits until done reports true.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// wantRan fails the test unless the stubs ran exactly these command lines.
func (w *world) wantRan(s *script, want ...string) {
	w.t.Helper()
	if got := w.ran(); !slices.Equal(got, want) {
		w.t.Errorf("ran %q, want %q; the model was told %q", got, want, s.results())
	}
}

// wantTold fails the test unless the result of the script's nth call, counting
// from 0, contains want.
func (w *world) wantTold(s *script, n int, want string) {
	w.t.Helper()
	if got := s.results(); n >= len(got) {
		w.t.Errorf("there is no result %d; the model was told %q", n, got)
	} else if !strings.Contains(got[n], want) {
		w.t.Errorf("result %d lacks %q: %s", n, want, got[n])
	}
}
