package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/leitplanke/planke/internal/opencode"
)

// patience bounds each program that Examine starts.
const patience = 2 * time.Minute

// A Problem is what is wrong with a guard.
type Problem struct {
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
	Minor bool   `json:"minor,omitempty"` // the guard is on all the same
}

func problem(cause, fix string) *Problem { return &Problem{Cause: cause, Fix: fix} }

// An Installation is planke in one of a host's files.
type Installation struct {
	File    string   `json:"file"`
	Problem *Problem `json:"problem,omitempty"`
}

// Examine returns the host's installations that apply in the machine's folder.
func (h *Host) Examine(m *Machine) (found []Installation) {
	for _, scope := range []Scope{User, Project} {
		file := h.File(m, scope)
		if file == "" || scope == Project && file == h.File(m, User) {
			continue
		}
		content, err := read(file)
		var program string
		if err == nil {
			program, err = h.format.program(file, content)
		}
		switch {
		case err != nil && (content == nil || bytes.Contains(content, []byte("planke"))):
			found = append(found, Installation{file, problem(err.Error(), "repair the file; the host cannot read it either")})
		case program != "":
			found = append(found, Installation{file, h.diagnose(m, file, content, program, scope)})
		}
	}
	return found
}

func (h *Host) diagnose(m *Machine, file string, content []byte, program string, scope Scope) *Problem {
	reinstall := "planke install " + h.Name
	if scope == Project {
		reinstall += " --project"
	}
	var stale *Problem
	if sound, err := h.with(file, content, program, scope, h.sandboxed(file, content)); err != nil || !bytes.Equal(sound, content) {
		stale = problem(m.Short(file)+" differs from what this release installs", reinstall)
		if stale.Minor = opencode.Intact(content); !stale.Minor {
			return stale
		}
	}
	// A project's file may be a stranger's, so what it names is not started.
	if scope == Project && program != "planke" && !sameFile(program, m.Program) {
		return problem(m.Short(file)+" starts "+program+", which is not this planke", reinstall)
	}
	if err := h.format.probe(program, scope); err != nil {
		return problem(fmt.Sprintf("%s does not answer (%v), so every call is blocked", m.Short(program), err), reinstall)
	}
	off := h.switchedOff(m, file, scope)
	if off == nil && h.inquire != nil {
		off = h.inquire(m, file, scope)
	}
	return cmp.Or(off, stale)
}

// wantDeny checks that a program answers its input with a deny.
func wantDeny(input, program string, args ...string) error {
	out, err := output(input, program, args...)
	if err == nil && !strings.Contains(out, `"deny"`) {
		return errors.New("wrong answer")
	}
	return err
}

// output runs a program outside any project. What planke would log goes to a
// scratch folder.
func output(input, program string, args ...string) (string, error) {
	scratch, err := os.MkdirTemp("", "planke-doctor")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stderr strings.Builder
	cmd := command(ctx, program, args...)
	cmd.Dir, cmd.Env = scratch, append(os.Environ(), "XDG_STATE_HOME="+scratch, "PWD="+scratch)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if complaint, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); err != nil && complaint != "" {
		err = errors.New(complaint)
	}
	return string(out), cmp.Or(ctx.Err(), err)
}

// command returns a program that ends with ctx, along with what it started.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}
