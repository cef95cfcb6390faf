package linux

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	// Files holds nil for each stream that is the caller's own.
	Files [3]*os.File

	// Terminal gives the command a session of its own, whose terminal is its input.
	Terminal bool
}

// leaderName is the name under which this program leads a terminal's session.
const leaderName = "planke-terminal"

// LeadTerminal gives a command a session of its own, whose terminal is its input.
//
// A copy of this program leads the session, as a shell would. If the command did,
// Ctrl-Z would have no effect, and its end would hang up on the servers that it
// has started.
func (s *Streams) LeadTerminal(cmd *Command) {
	s.Terminal = true
	cmd.Program, cmd.Args = self(), append([]string{leaderName, cmd.Program}, cmd.Args...)
}

// InitLeader takes over, and never returns, if this process is to lead a session.
// exit ends it as the command has ended.
func InitLeader(exit func(syscall.WaitStatus)) {
	if len(os.Args) < 3 || os.Args[0] != leaderName {
		return
	}
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	pid, err := syscall.ForkExec(os.Args[1], os.Args[2:], &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Foreground: true},
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "planke: %s: %v\n", os.Args[1], err)
		os.Exit(126)
	}
	go func() {
		for sig := range signals {
			_ = unix.Kill(pid, sig.(syscall.Signal))
		}
	}()
	signal.Ignore(unix.SIGTTOU)
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); errors.Is(err, unix.EINTR) {
			continue
		}
		foreground, _ := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
		_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, os.Getpid())
		if !status.Stopped() {
			exit(status)
		}
		_ = unix.Kill(os.Getpid(), unix.SIGSTOP) // which tells the supervisor
		<-continued
		_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, foreground)
		_ = unix.Kill(-pid, unix.SIGCONT)
	}
}

func (s Streams) descriptors() []int {
	fds := []int{unix.Stdin, unix.Stdout, unix.Stderr}
	for i, f := range s.Files {
		if f != nil {
			fds[i] = int(f.Fd())
		}
	}
	return fds
}

// procAttr returns how to start a command that needs no process in between.
func (s Streams) procAttr(env []string) *syscall.ProcAttr {
	attr := &syscall.ProcAttr{Env: env, Sys: &syscall.SysProcAttr{Setsid: s.Terminal, Setctty: s.Terminal}}
	for _, fd := range s.descriptors() {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	return attr
}
