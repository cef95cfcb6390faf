package sandbox

// A command that has a terminal of its own also has a session of its own, and a
// copy of this program leads that, as a shell would. If the command did, Ctrl-Z
// would have no effect, and its end would hang up on the servers that it started.

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// leaderArg is the leader's first argument. The command's program and arguments follow.
const leaderArg = "__terminal"

// leadTerminal takes over, and never returns, if this process is a session's leader.
func leadTerminal() {
	if len(os.Args) < 4 || os.Args[1] != leaderArg {
		return
	}
	signals := catchSignals()
	pid, err := syscall.ForkExec(os.Args[2], os.Args[3:], &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Foreground: true},
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "planke: %s: %v\n", os.Args[2], err)
		os.Exit(126)
	}
	go func() {
		for sig := range signals {
			_ = unix.Kill(pid, sig.(syscall.Signal))
		}
	}()
	signal.Ignore(unix.SIGTTOU) // which taking the foreground would bring
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); errors.Is(err, unix.EINTR) {
			continue
		}
		_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, os.Getpid())
		if status.Signaled() {
			die(status.Signal())
		} else if status.Exited() {
			os.Exit(status.ExitStatus())
		}
		_ = unix.Kill(os.Getpid(), unix.SIGSTOP) // which tells the supervisor
		<-continued
		_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, pid)
		_ = unix.Kill(-pid, unix.SIGCONT)
	}
}
