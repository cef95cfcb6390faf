package linux

import (
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Box is where a command runs. It has the caller's working folder, open files
// and process group. The zero Box has no features, and confines nothing.
type Box struct {
	Features

	// A box with features is a process that waits to become the command.
	process Child
	link    *Link
	started bool
	ended   atomic.Bool
}

// Start runs a command in the box. network is used if the command has Sockets.
//
// The caller adopts the command's orphans, since it may read the arguments of
// its descendants only. It should have no other children.
func (b *Box) Start(cmd Command, streams Streams, judge Judge, network Network) error {
	if err := AdoptOrphans(); err != nil && b.Supervised() {
		return fmt.Errorf("adopting orphans: %w", err)
	}
	b.started = true
	if b.link != nil {
		return b.startConfined(cmd, streams, judge, network)
	}
	pid, err := syscall.ForkExec(cmd.Program, cmd.Args, streams.procAttr(cmd.Env))
	if err != nil {
		return fmt.Errorf("%s: %w", cmd.Program, err)
	}
	b.process = Child(pid)
	return nil
}

// Pid returns the id of the command's first process.
func (b *Box) Pid() int { return int(b.process) }

// Signal sends a signal to the command's first process, if it still runs.
func (b *Box) Signal(sig syscall.Signal) {
	if !b.ended.Load() {
		_ = unix.Kill(int(b.process), sig)
	}
}

// Wait returns the status of the command's first process, once that has ended.
func (b *Box) Wait() syscall.WaitStatus {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if pid == int(b.process) || err != nil {
			b.ended.Store(true)
			return status
		}
	}
}

// Busy reports, after Wait, whether the command left anything in the background.
// Where orphans cannot be adopted, it cannot tell and reports false.
func (b *Box) Busy() bool {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return err == nil
		}
	}
}

// Close ends a box that was not started. For one that was, it returns when all
// that the command left in the background has ended.
func (b *Box) Close() {
	if b.link != nil {
		b.link.Close()
		if !b.started {
			b.process.Reap()
		}
	}
	for b.started {
		if _, err := syscall.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
