package linux

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"
)

// A Link carries values and open files between a process and a copy of this
// program that it started.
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
	argv := append(append([]string{"planke"}, args...), strconv.Itoa(fds[1]))
	// Package os would first start another process, to see whether pidfds work.
	pid, err := syscall.ForkExec(Self(), argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attr})
	if err != nil {
		unix.Close(fds[0])
		return 0, nil, err
	}
	return Child(pid), &Link{fds[0]}, nil
}

// Self returns a path that starts this program.
func Self() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe" // right even after an upgrade has replaced the file
	}
	self, _ := os.Executable()
	return self
}

// A Child is the id of a process that this one started.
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

const (
	headerSize = 4 // bytes that give a message's length
	maxFiles   = 8 // in one message
)

// Send sends a value, and copies of some open files.
func (l *Link) Send(value any, fds ...int) error {
	data, err := json.Marshal(value, json.OmitZeroStructFields(true), json.WithMarshalers(json.MarshalToFunc(quote)))
	if err != nil {
		return err
	}
	data = append(binary.NativeEndian.AppendUint32(nil, uint32(len(data))), data...)
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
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

// Receive stores the value of the next Send in what pointer points to, and
// returns its files.
func (l *Link) Receive(pointer any) (fds []int, err error) {
	var header [headerSize]byte
	if fds, err = l.fill(header[:]); err != nil {
		return nil, err
	}
	data := make([]byte, binary.NativeEndian.Uint32(header[:]))
	if _, err = l.fill(data); err != nil {
		return nil, err
	}
	return fds, json.Unmarshal(data, pointer, json.WithUnmarshalers(json.UnmarshalFromFunc(unquote)))
}

// quote writes a string as Go source does, since JSON by itself would alter the
// names and arguments that are not UTF-8.
func quote(e *jsontext.Encoder, s string) error {
	return e.WriteToken(jsontext.String(strconv.Quote(s)))
}

func unquote(d *jsontext.Decoder, s *string) error {
	token, err := d.ReadToken()
	if err == nil {
		*s, err = strconv.Unquote(token.String())
	}
	return err
}

func (l *Link) fill(data []byte) (fds []int, err error) {
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	for len(data) > 0 {
		n, controlled, _, _, err := unix.Recvmsg(l.fd, data, control, 0)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return nil, err
		case n == 0:
			return nil, io.EOF
		}
		data = data[n:]
		if messages, _ := unix.ParseSocketControlMessage(control[:controlled]); len(messages) > 0 {
			fds, _ = unix.ParseUnixRights(&messages[0])
		}
	}
	for _, fd := range fds {
		unix.CloseOnExec(fd)
	}
	return fds, nil
}

// Close closes the link. The other end then receives [io.EOF].
func (l *Link) Close() { unix.Close(l.fd) }
