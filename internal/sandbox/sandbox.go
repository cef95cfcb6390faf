// Package sandbox makes the kernel enforce an agent's rules on a command and on
// everything that it starts. docs/sandbox.md says what that guarantees.
//
// Three processes take part. The caller of [Exec] stands in for the command, and
// passes on signals and the exit status. The supervisor turns the rules into a
// plan and judges what the command does, for as long as anything of it lives,
// which for a server is longer than the call. The third confines itself and
// becomes the command; see package kernel.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// A Request is a shell command that may run, and whose it is.
type Request struct {
	Host, Session string
	Start         string // the folder that the agent was started in
	Command       string // as it was approved

	// Callers holds the agent that makes the call. Where that is in doubt it
	// holds several, and the rules of them all apply.
	Callers []Caller

	// Report is a new file in the temp folder that the host has the shell write.
	Report string
}

// A Caller is an agent and the agent that started it, as in eval.Call.
type Caller struct{ Agent, Via string }

// For returns the request for a live call of the bash tool.
func For(req live.Request) Request {
	command, _ := req.Call.Input["command"].(string)
	return Request{Host: req.Host, Session: req.Session, Start: req.Start, Command: command, Callers: []Caller{{req.Call.Agent, req.Call.Via}}}
}

func (r Request) words() []string {
	words := []string{r.Host, r.Session, r.Start, r.Command, r.Report}
	for _, c := range r.Callers {
		words = append(words, c.Agent, c.Via)
	}
	return words
}

func requestOf(words []string) (r Request, ok bool) {
	if len(words) < 5 {
		return r, false
	}
	r = Request{Host: words[0], Session: words[1], Start: words[2], Command: words[3], Report: words[4]}
	for rest := words[5:]; len(rest) > 1; rest = rest[2:] {
		r.Callers = append(r.Callers, Caller{rest[0], rest[1]})
	}
	return r, true
}

// Main takes over if this process is one of the sandbox's own, or stands in for a
// host's shell. It then returns only with an error, which means that the command
// did not run. A program that calls [Exec] or [Probe] must call it first of all.
func Main() error {
	linux.Init()
	if shell, ok := linkedShell(); ok {
		return openCodeShell(shell)
	}
	switch {
	case len(os.Args) != 3:
	case os.Args[1] == supervisorArg:
		supervise(linux.Parent())
		os.Exit(0)
	case " "+os.Args[1] == ClaudeArgument:
		return claudeShell(os.Args[2])
	}
	return nil
}

// Exec runs a program, confined by the rules of the request. Like syscall.Exec
// it returns only if the program cannot start; otherwise this process ends when
// the program does, and in the same way.
func Exec(req Request, program string, argv []string) error {
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(sig) { // as under nohup, which the command inherits
			signal.Notify(signals, sig)
		}
	}
	supervisor, link, err := linux.Spawn(nil, supervisorArg)
	if err != nil {
		return fmt.Errorf("starting the sandbox: %w", err)
	}
	_ = link.Send(req.words()...) // a failure shows in the reply
	_ = link.Send(append([]string{program}, argv...)...)
	var last atomic.Int32
	go func() {
		for sig := range signals {
			number := sig.(syscall.Signal)
			if last.Store(int32(number)); !fromTerminal(number) {
				_ = link.Send(strconv.Itoa(int(number)))
			}
		}
	}()

	reply, err := link.Receive()
	if err != nil || reply[0] != lingers {
		supervisor.Reap()
	}
	switch {
	case err == nil && (reply[0] == ended || reply[0] == lingers):
		number, _ := strconv.Atoi(reply[1])
		if status := syscall.WaitStatus(number); status.Signaled() {
			die(status.Signal())
		} else {
			os.Exit(status.ExitStatus())
		}
	case last.Load() != 0:
		die(syscall.Signal(last.Load()))
	case err != nil:
		return errors.New("the sandbox's supervisor was killed")
	case reply[0] == failed:
		return errors.New(reply[1])
	}
	return syscall.Exec(program, argv, os.Environ())
}

// fromTerminal reports whether a signal is likely a key press, which the command
// has had as well. Many programs take a second Ctrl-C as an order to quit at once.
func fromTerminal(sig syscall.Signal) bool {
	if sig != unix.SIGINT && sig != unix.SIGQUIT {
		return false
	}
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

// Hides returns a function for live.Request that reports whether a file would be
// hidden from the request's command. It costs nothing until it is called.
func Hides(guard *live.Guard, req Request) func(abs string) bool {
	paths := sync.OnceValue(func() linux.Paths {
		p, err := loadPolicy(guard, req)
		if err != nil || p.unconfined() {
			return nil
		}
		if Probe().Level != linux.Full {
			return nil
		}
		return p.layout().paths.At(linux.Full)
	})
	return func(abs string) bool { return paths().Find(abs).Access == linux.Hide }
}
