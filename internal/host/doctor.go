package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Patience bounds each program that is started to examine a host.
const Patience = 2 * time.Minute

// A Problem is what is wrong with a guard.
type Problem struct {
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
	Minor bool   `json:"minor,omitempty"` // the guard is on all the same
}

// An Installation is planke in one of a host's files.
type Installation struct {
	Entry
	File    string
	Problem *Problem

	content []byte
}

// On reports whether the installation judges calls.
func (in Installation) On() bool { return in.Problem == nil || in.Problem.Minor }

// installation reads the host's file for a scope, and reports whether planke is in it.
func (h *Host) installation(m *Machine, scope Scope) (in Installation, found bool) {
	if in.File = h.File(m, scope); in.File == "" {
		return in, false
	}
	var err error
	if in.content, err = read(in.File); err == nil {
		in.Entry, err = h.Setup.Format(scope).Find(in.File, in.content)
	}
	in.Scope = scope
	mayHoldPlanke := in.content == nil || bytes.Contains(in.content, []byte("planke"))
	if err != nil && mayHoldPlanke {
		in.Problem = &Problem{Cause: err.Error(), Fix: "repair the file; the host cannot read it either"}
	}
	return in, in.Program != "" || in.Problem != nil
}

// InstalledIn reports whether the host's file for a scope names planke.
func (h *Host) InstalledIn(m *Machine, scope Scope) bool {
	in, _ := h.installation(m, scope)
	return in.Program != ""
}

// Examine returns the host's installations that apply in the machine's folder.
func (h *Host) Examine(m *Machine) (all []Installation) {
	for _, scope := range Scopes() {
		if in, found := h.installation(m, scope); found {
			if in.Problem == nil {
				in.Problem = h.diagnose(m, in)
			}
			all = append(all, in)
		}
	}
	return all
}

func (h *Host) diagnose(m *Machine, in Installation) *Problem {
	format, reinstall := h.Setup.Format(in.Scope), "planke install "+h.Name+in.Scope.Flag()
	sound, err := format.Parts()[0].With(in.File, in.content, in.Entry)
	if err != nil || !bytes.Equal(sound, in.content) {
		if sealed, ok := format.(Sealed); !ok || !sealed.Intact(in.content) {
			return &Problem{Cause: m.Short(in.File) + " differs from what planke installs", Fix: reinstall}
		}
	}
	// A project's file may be a stranger's, so what it names is not started.
	if in.Scope == Project && !m.IsSelf(in.Program) {
		return &Problem{Cause: m.Short(in.File) + " starts " + in.Program + ", which is not this planke", Fix: reinstall}
	}
	if err := format.Probe(in.Entry); err != nil {
		cause := fmt.Sprintf("%s does not answer (%v), so every call is blocked", m.Short(in.Program), err)
		return &Problem{Cause: cause, Fix: reinstall}
	}
	off := h.Setup.SwitchedOff(m, in)
	if off == nil && h.Setup.Inquire != nil {
		off = h.Setup.Inquire(m, in)
	}
	if file := h.outdated(m, in); off == nil && file != "" {
		return &Problem{Cause: m.Short(file) + " lacks parts that this release installs", Fix: reinstall, Minor: true}
	}
	return off
}

// outdated returns a file of an installation that installing again would change, or "".
func (h *Host) outdated(m *Machine, in Installation) string {
	files, _ := h.Files(m, in.Scope) // it has a place
	in.Results = true
	for _, f := range files {
		content, _ := read(f.Path)
		if current, err := f.with(content, in.Entry); err != nil || !bytes.Equal(current, content) {
			return f.Path
		}
	}
	return ""
}

// Unsandboxed returns why the commands of a host that has planke installed do not
// run in the sandbox, or "" if they do.
func (h *Host) Unsandboxed(m *Machine) string {
	if h.Setup.Unsandboxed != nil {
		return h.Setup.Unsandboxed(m)
	}
	return h.SandboxLeftOut(m)
}

// WithoutSandbox says that no installation has the sandbox.
const WithoutSandbox = "planke was installed without the sandbox"

// SandboxLeftOut returns why no entry has the sandbox, or "" if one has.
func (h *Host) SandboxLeftOut(m *Machine) string {
	why := WithoutSandbox
	for _, scope := range Scopes() {
		switch in, found := h.installation(m, scope); {
		case in.Sandbox:
			return ""
		case found && h.Protocol != nil && !in.Results:
			why = "the hooks are those of an earlier release"
		}
	}
	return why
}

// Launch returns the arguments and the further variables with which the host
// starts guarded, or says what is in the way.
func (h *Host) Launch(m *Machine, args []string) (_, env []string, problem *Problem) {
	m.Starting, m.Args = true, args
	installed := h.Examine(m)
	if len(installed) == 0 {
		return nil, nil, &Problem{Cause: "planke is not installed in it", Fix: "planke install " + h.Name}
	}
	i := slices.IndexFunc(installed, Installation.On)
	if i < 0 {
		return nil, nil, installed[0].Problem
	}
	if h.Setup.Launch == nil {
		return args, nil, nil
	}
	args, env, err := h.Setup.Launch(m, installed[i])
	if err != nil {
		return nil, nil, &Problem{Cause: err.Error(), Fix: "mend that"}
	}
	return args, env, nil
}

// WantDeny checks that a program answers its input with a deny.
func WantDeny(input, program string, args ...string) error {
	out, err := Output(input, program, args...)
	if err == nil && !strings.Contains(out, `"deny"`) {
		return errors.New("wrong answer")
	}
	return err
}

// Output runs a program outside any project. What planke would log goes to a
// scratch folder.
func Output(input, program string, args ...string) (string, error) {
	scratch, err := os.MkdirTemp("", "planke-doctor")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var stderr strings.Builder
	cmd := Command(ctx, program, args...)
	cmd.Dir, cmd.Env = scratch, append(os.Environ(), "XDG_STATE_HOME="+scratch, "PWD="+scratch)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if complaint, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); err != nil && complaint != "" {
		err = errors.New(complaint)
	}
	return string(out), cmp.Or(ctx.Err(), err)
}

// Command returns a program that ends with ctx, along with what it started.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}
