package linux

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	// Files holds nil for each stream that is the caller's own.
	Files [3]*os.File

	// Terminal gives the command a session of its own, whose terminal is its input.
	Terminal bool

	// Pipes are the inodes of the pipes among the files, which stay blocking.
	Pipes []uint64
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
