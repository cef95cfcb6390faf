// Package sandbox runs a command so that the rules hold for everything that it
// starts, its changes are recorded and its output is masked. docs/sandbox.md says
// what that guarantees.
//
// Three processes take part. The front process, which calls [Exec], stands in for
// the command, and passes on signals and the exit status. The supervisor has a
// plan made and judges what the command does, for as long as anything of it lives,
// which for a server is longer than the call. The third confines itself and
// becomes the command; see package linux.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/plan"
	"github.com/leitplanke/planke/internal/session"
)

// A RuleSource knows what is in force in each start folder.
type RuleSource interface {
	PlanRules(start string) (plan.Rules, error)
}

// A Session is what the supervisor needs of the session that a command belongs to.
type Session interface {
	RuleSource

	// AskDuring settles and logs an ask that arises while the command runs. If
	// the answer is no, the message is for the model.
	AskDuring(ctx context.Context, req plan.Request, r eval.Reason, program string) (allowed bool, message string)

	// LogDuring logs something that the command did or was refused.
	LogDuring(req plan.Request, r eval.Reason, outcome session.Outcome)
}

// Main takes over, and never returns, if this process is one of the sandbox's
// own. A program that calls [Exec] or [Probe] must call it first of all.
func Main(session func() Session) {
	linux.Init()
	leadTerminal()
	if len(os.Args) == 3 && os.Args[1] == supervisorArg {
		supervise(linux.Parent(), session())
		os.Exit(0)
	}
}

// A job is the first message to the supervisor. Each later one is a signal's number.
type job struct {
	Request plan.Request
	Program string
	Args    []string
}

// A result is the supervisor's one reply.
type result struct {
	Failure string // why nothing ran
	Status  syscall.WaitStatus
	Lingers bool // something is left to supervise
}

// A Front is a supervisor that has been started, and waits for its command. If it
// gets none, it ends with this process.
type Front struct {
	supervisor linux.Child
	link       *linux.Link
	err        error
}

// Start starts a supervisor in the working folder. It gets ready while the
// caller decides whether the command may run.
func Start() *Front {
	_ = linux.AdoptOrphans() // in case the supervisor dies
	f := new(Front)
	f.supervisor, f.link, f.err = linux.Spawn(nil, supervisorArg)
	return f
}

// Exec is Start and then [Front.Exec].
func Exec(req plan.Request, program string, argv []string) error {
	return Start().Exec(req, program, argv)
}

// Exec runs a program, contained by the rules of the request. Like syscall.Exec
// it returns only if the program cannot start; otherwise this process ends when
// the program does, and in the same way.
func (f *Front) Exec(req plan.Request, program string, argv []string) error {
	if f.err != nil {
		return fmt.Errorf("starting the sandbox: %w", f.err)
	}
	supervisor, link, signals := f.supervisor, f.link, catchSignals()
	_ = link.Send(job{req, program, argv}) // a failure shows in the reply
	var last atomic.Int32
	go func() {
		for sig := range signals {
			number := sig.(syscall.Signal)
			last.Store(int32(number))
			// The command has had a key press as well, and many programs take a
			// second Ctrl-C as an order to quit at once.
			if key := number == unix.SIGINT || number == unix.SIGQUIT; !key || !inForeground() {
				_ = link.Send(int(number))
			}
		}
	}()

	var r result
	if _, err := link.Receive(&r); err != nil {
		supervisor.Reap()
		linux.KillDescendants() // which nobody would judge or record any more
		if sig := last.Load(); sig != 0 {
			die(syscall.Signal(sig))
		}
		fmt.Fprintln(os.Stderr, "planke: the sandbox's supervisor was killed, so the command was stopped where it stood.")
		die(unix.SIGKILL)
	}
	if !r.Lingers {
		supervisor.Reap()
	}
	switch {
	case r.Failure != "":
		return errors.New(r.Failure)
	case r.Status.Signaled():
		die(r.Status.Signal())
	}
	os.Exit(r.Status.ExitStatus())
	return nil
}

// catchSignals keeps the signals that would end the command from ending this process.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(sig) { // as under nohup, which the command inherits
			signal.Notify(signals, sig)
		}
	}
	return signals
}

// inForeground reports whether this process is in the foreground of a terminal.
func inForeground() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	foreground, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}

// die ends this process by a signal, since a shell stops its loop for a command
// that died of Ctrl-C and not for one that exited. Go would answer the other
// signals with a stack trace, or not at all.
func die(sig syscall.Signal) {
	if sig == unix.SIGHUP || sig == unix.SIGINT || sig == unix.SIGTERM || sig == unix.SIGKILL {
		signal.Reset(sig)
		_ = unix.Kill(os.Getpid(), sig)
		time.Sleep(time.Second)
	}
	os.Exit(128 + int(sig))
}
