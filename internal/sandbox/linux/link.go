package linux

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Link carries lists of words between a process and a copy of this program
// that it started. JSON would alter the names and arguments that are not UTF-8.
type Link struct{ fd int }

// Spawn starts this program again with args, and with the caller's standard
// files and any others that it inherited. The copy calls [Parent].
func Spawn(attr *syscall.SysProcAttr, args ...string) (Child, *Link, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, err
	}
	unix.CloseOnExec(fds[0])
	defer unix.Close(fds[1])
	self := "/proc/self/exe" // right even after an upgrade has replaced the file
	if runtime.GOOS != "linux" {
		self, _ = os.Executable()
	}
	argv := append(append([]string{"planke"}, args...), strconv.Itoa(fds[1]))
	// Package os would first start another process, to see whether pidfds work.
	pid, err := syscall.ForkExec(self, argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attr})
	if err != nil {
		unix.Close(fds[0])
		return 0, nil, err
	}
	return Child(pid), &Link{fds[0]}, nil
}

// A Child is the id of a process that [Spawn] started.
type Child int

// Reap waits for the process to end.
func (c Child) Reap() {
	for {
		if _, err := syscall.Wait4(int(c), nil, 0, nil); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// Parent returns the link to the process that called [Spawn].
func Parent() *Link {
	fd, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err != nil {
		fd = -1
	}
	unix.CloseOnExec(fd)
	return &Link{fd}
}

// Send sends words, none of which may hold a NUL.
func (l *Link) Send(words ...string) error { return l.send(words, nil) }

// sendFile sends a word and an open file.
func (l *Link) sendFile(word string, fd int) error {
	return l.send([]string{word}, unix.UnixRights(fd))
}

func (l *Link) send(words []string, rights []byte) error {
	data := make([]byte, 4)
	for _, word := range words {
		data = append(append(data, word...), 0)
	}
	binary.NativeEndian.PutUint32(data, uint32(len(data)-4))
	for len(data) > 0 {
		n, err := unix.SendmsgN(l.fd, data, rights, nil, 0)
		if err == nil {
			data, rights = data[n:], nil
		} else if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}

// Receive returns the words of the next Send.
func (l *Link) Receive() ([]string, error) {
	words, _, err := l.receive()
	return words, err
}

func (l *Link) receive() (words []string, fd int, err error) {
	var size [4]byte
	if fd, err = l.fill(size[:]); err != nil {
		return nil, 0, err
	}
	data := make([]byte, binary.NativeEndian.Uint32(size[:]))
	if _, err = l.fill(data); err != nil {
		return nil, 0, err
	}
	words = strings.Split(string(data), "\x00")
	return words[:len(words)-1], fd, nil
}

func (l *Link) fill(data []byte) (fd int, err error) {
	control := make([]byte, unix.CmsgSpace(4))
	for len(data) > 0 {
		n, controlled, _, _, err := unix.Recvmsg(l.fd, data, control, 0)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		}
		data = data[n:]
		if messages, _ := unix.ParseSocketControlMessage(control[:controlled]); len(messages) > 0 {
			if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) > 0 {
				fd = fds[0]
				unix.CloseOnExec(fd)
			}
		}
	}
	return fd, nil
}

// Close closes the link. The other end then receives [io.EOF].
func (l *Link) Close() { unix.Close(l.fd) }
