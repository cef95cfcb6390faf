//go:build amd64 || arm64

package linux

// This file deals with a caller that waits: with its socket, and with its signals.

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// descriptor returns the path in /proc of the call's socket.
func (c call) descriptor() string { return c.file("fd/" + strconv.Itoa(c.socketNumber())) }

func (c call) socketNumber() int { return int(int32(c.args[0])) }

// protocol returns the kernel's name for the socket's protocol, such as TCPv6, or "".
func (c call) protocol() string {
	name := make([]byte, 32)
	n, _ := unix.Getxattr(c.descriptor(), "system.sockprotoname", name)
	return string(name[:max(n, 0)])
}

// takeSocket returns a descriptor of our own for the call's socket.
func (c call) takeSocket() (int, error) {
	const thread = unix.O_EXCL // PIDFD_THREAD, since Linux 6.9
	pidfd, err := unix.PidfdOpen(int(c.Process), thread)
	if errors.Is(err, unix.EINVAL) {
		for process := range c.Lineage() {
			pidfd, err = unix.PidfdOpen(int(process), 0)
			break
		}
	}
	if err != nil {
		return -1, err
	}
	defer unix.Close(pidfd)
	return unix.PidfdGetfd(pidfd, c.socketNumber(), 0)
}

// mayTakeFiles reports whether the supervisor can get at a process's descriptors.
func mayTakeFiles(child Child) bool {
	pidfd, err := unix.PidfdOpen(int(child), 0)
	if err != nil {
		return false
	}
	defer unix.Close(pidfd)
	_, err = unix.PidfdGetfd(pidfd, -1, 0) // permission is checked first
	return errors.Is(err, unix.EBADF)
}

// isBound reports whether the call's UDP socket has a port, and so may be in use already.
func (c call) isBound() bool {
	const inode = 9
	link, _ := os.Readlink(c.descriptor())
	return slices.ContainsFunc(socketRows(nil, inode, "udp", "udp6"), func(row []string) bool {
		return link == "socket:["+row[inode]+"]"
	})
}

// replaceSocket gives the caller a connected UDP socket in place of its unused one.
// Its memory must stay as it is here: to sort the addresses of a name, the C
// library connects to the very ones that it then returns.
func (c call) replaceSocket(named, routed sockaddr) Verdict {
	info, _ := os.ReadFile(c.file("fdinfo/" + strconv.Itoa(c.socketNumber())))
	flags, family := int(numberAfter(string(info), "flags", 8)), unix.AF_INET
	if strings.HasPrefix(c.protocol(), "UDPv6") {
		family = unix.AF_INET6
	}
	socket, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|flags&unix.O_NONBLOCK, 0)
	if err != nil {
		return failure(err)
	}
	defer unix.Close(socket)
	errno := routed.connect(socket)
	if errno == 0 {
		_, errno = c.addFile(addition{
			flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(socket), target: uint32(c.socketNumber()),
			opened: uint32(flags & unix.O_CLOEXEC),
		})
		c.noteDetour(named, routed)
	}
	return Verdict{Errno: errno, Done: errno == 0}
}

// waits reports whether the call is still unanswered, and so whether its process id is still its own.
func (c call) waits() bool {
	for {
		if _, errno := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.id)); errno != unix.EINTR {
			return errno == 0
		}
	}
}

// interruptibly runs what may take long. The kernel keeps a signal handler waiting
// until the call is answered, so it answers early for Ctrl-C and for time-outs.
func (c call) interruptibly(work func()) {
	const interval = 100 * time.Millisecond
	const stops = 1<<(unix.SIGHUP-1) | 1<<(unix.SIGINT-1) | 1<<(unix.SIGQUIT-1) | 1<<(unix.SIGALRM-1) | 1<<(unix.SIGTERM-1)
	var mu sync.Mutex
	var timer *time.Timer
	done := false
	mu.Lock()
	timer = time.AfterFunc(interval, func() {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case done || !c.waits():
		case c.pendingSignals()&stops != 0:
			c.answer(Verdict{Errno: unix.EINTR})
		default:
			timer.Reset(interval)
		}
	})
	mu.Unlock()
	work()
	mu.Lock()
	defer mu.Unlock()
	done = true
	timer.Stop()
}

// pendingSignals returns the signals that wait for the thread, one bit for each.
func (p Process) pendingSignals() uint64 {
	status := p.status()
	return (numberAfter(status, "SigPnd", 16) | numberAfter(status, "ShdPnd", 16)) &^ numberAfter(status, "SigBlk", 16)
}
