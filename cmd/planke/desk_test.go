package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/console/termtest"
)

const deskRules = `{
  // Deploying needs a person.
  "permission": {
    "bash": {
      "*": "allow",
      "deploy *": "ask",
      "deploy prod *": "deny"
    }
  }
}
`

// A desk is a scratch home with a project, in which deploy is a stub that asks.
type desk struct {
	*testing.T
	home, project string
}

func newDesk(t *testing.T) *desk {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	d := &desk{t, home, filepath.Join(home, "shop")}
	d.write("shop/opencode.json", deskRules)
	d.write("bin/deploy", "#!/bin/sh\necho deployed \"$@\"\n")
	t.Parallel() // only now, or another test's fork could keep the stub open for writing
	return d
}

func (d *desk) write(name, content string) {
	d.Helper()
	path := filepath.Join(d.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		d.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		d.Fatal(err)
	}
}

// A process is a running planke.
type process struct {
	*testing.T
	cmd    *exec.Cmd
	output bytes.Buffer // unless it is on a terminal
	done   chan struct{}
}

func (d *desk) prepare(name string, args ...string) *process {
	p := &process{T: d.T, cmd: exec.Command(name, args...), done: make(chan struct{})}
	p.cmd.Dir = d.project
	p.cmd.WaitDelay = termtest.Patience // a killed planke's command may keep the output open
	p.cmd.Env = []string{"HOME=" + d.home, "PATH=" + filepath.Join(d.home, "bin") + ":" + os.Getenv("PATH")}
	return p
}

func (p *process) started(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // exits checks the status
		close(p.done)
	}()
	p.Cleanup(p.kill)
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.done
}

// detached starts planke with no terminal.
func (d *desk) detached(stdin string, args ...string) *process {
	d.Helper()
	p := d.prepare("planke", args...)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(stdin), &p.output, &p.output
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.started(p.cmd.Start())
	return p
}

func (d *desk) run(session, command string) *process {
	d.Helper()
	return d.detached("", "run", "--session", session, command)
}

// exits waits for the process to end with a status, as a shell reports it, and
// with some text in its output.
func (p *process) exits(want int, output string) {
	p.Helper()
	select {
	case <-p.done:
	case <-time.After(termtest.Patience):
		p.Fatalf("%q is still running", p.cmd.Args)
	}
	got := p.cmd.ProcessState.ExitCode()
	if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		got = 128 + int(status.Signal())
	}
	if got != want || !strings.Contains(p.output.String(), output) {
		p.Fatalf("%q gave status %d and %q, want %d and %q", p.cmd.Args, got, p.output.String(), want, output)
	}
}

// A terminal is a process on a pseudo-terminal.
type terminal struct {
	*process
	*termtest.Terminal
}

func (d *desk) terminal(name string, args ...string) *terminal {
	d.Helper()
	p := d.prepare(name, args...)
	t := &terminal{p, termtest.Start(d.T, p.cmd)}
	p.started(nil)
	return t
}
