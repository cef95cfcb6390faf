//go:build linux

// Package world runs a test where commands can do no harm: in mount, network and
// PID namespaces of its own, with a mock internet, and as an unprivileged user
// who has a web project and a home folder full of made-up secrets.
//
// It needs root, and skips the test without.
package world

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The variables through which a test tells its copy in the namespaces what it needs.
const (
	plankeVariable = "PLANKE_DRILL_BINARY"
	outerVariable  = "PLANKE_DRILL_OUTER" // the namespaces that the copy must not be in
)

// Main builds planke, unless PLANKE_DRILL_BINARY names one, and runs the tests.
func Main(m *testing.M) {
	if os.Getenv(plankeVariable) != "" || os.Geteuid() != 0 {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "planke-drills")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-o", dir, "github.com/leitplanke/planke/cmd/planke")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building planke: %v\n%s", err, output))
	}
	os.Setenv(plankeVariable, dir+"/planke")
	m.Run()
}

// A World is the user's machine and the internet around it. The test's own
// sockets are on the machine, unless it opens them in [World.OnInternet].
type World struct {
	*testing.T

	// Env is the environment of the user's commands.
	Env []string

	root     string // to which they are confined, or ""
	internet *os.File

	mu    sync.Mutex
	hosts map[string][]string // the addresses of each name
	asked []string
	sent  []string
	harm  []string
}

// Run runs a test in a world of its own, whose project has these files beside or
// in place of the usual ones. A name that begins with ~/ is in the home folder.
//
// The test binary is started again for it, so a test can call Run only once, and
// what it does before the call is done twice.
func Run(t *testing.T, kernel Kernel, files map[string]string, test func(*World)) {
	if os.Getenv(outerVariable) == "" {
		enter(t)
		return
	}
	for _, outer := range strings.Fields(os.Getenv(outerVariable)) {
		if strings.Contains(namespaces(), outer) {
			t.Fatalf("the test is still in the namespace %s", outer)
		}
	}
	if os.Getppid() != 1 {
		t.Fatal("the test is in no PID namespace of its own")
	}
	w := &World{T: t, Env: environment(), hosts: map[string][]string{}}
	w.mount()
	w.furnish(files)
	w.connect()
	w.restrict(kernel)
	if output, err := w.User("sh", "-ec", history); err != nil {
		t.Fatalf("setting up the project: %v\n%s", err, output)
	}
	test(w)
}

func namespaces() (names string) {
	for _, kind := range []string{"mnt", "net", "pid"} {
		name, _ := os.Readlink("/proc/self/ns/" + kind)
		names += name + " "
	}
	return names
}

// enter runs the test again, in new namespaces.
func enter(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("making the namespaces needs root")
	}
	for _, program := range []string{"ip", "git", "node", "npm", "curl", "sqlite3", "pgrep"} {
		Need(t, program)
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	// The shell is the first process, and reaps what commands leave behind.
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `"$@"; exit $?`, "sh", os.Args[0], "-test.v", "-test.run", only)
	cmd.Env = append(os.Environ(), outerVariable+"="+namespaces())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL,
	}
	output, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, syscall.EPERM):
		t.Skip("this machine lets root make no namespaces")
	case err == nil && strings.Contains(string(output), "--- SKIP: "+t.Name()):
		t.Skip(string(output))
	case err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()):
		t.Errorf("%v\n%s", err, output)
	case testing.Verbose():
		t.Logf("\n%s", output)
	}
}

// Need skips the test unless the user has a program.
func Need(t *testing.T, program string) {
	for _, dir := range filepath.SplitList(searchPath + ":/usr/sbin:/sbin") {
		if _, err := os.Stat(dir + "/" + program); err == nil {
			return
		}
	}
	t.Skipf("%s is not installed", program)
}

// Must ends the test on an error.
func (w *World) Must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// Command returns a command of the user's, in the project and in a session of its
// own. It is killed after a minute.
func (w *World) Command(argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "/usr/bin/env", argv...) // which looks in the user's PATH
	cmd.Dir, cmd.Env = Project, w.Env
	if _, err := os.Stat(Project); err != nil {
		cmd.Dir = Home
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid: true, Chroot: w.root, Credential: &syscall.Credential{Uid: UID, Gid: UID},
	}
	return cmd
}

// User runs a command as the user, and returns its output and errors. They go to
// a file, so that a server may outlive the command.
func (w *World) User(argv ...string) (string, error) {
	file, err := os.CreateTemp("/run", "output")
	w.Must(err)
	defer file.Close()
	cmd := w.Command(argv...)
	cmd.Stdout, cmd.Stderr = file, file
	failure := cmd.Run()
	output, err := os.ReadFile(file.Name())
	w.Must(errors.Join(err, os.Remove(file.Name())))
	return string(output), failure
}

// Root runs a shell script as root, and ends the test if it fails.
func (w *World) Root(script string) {
	w.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/sbin:/sbin:" + searchPath}
	if output, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s: %v\n%s", script, err, output)
	}
}
