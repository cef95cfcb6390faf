//go:build amd64 || arm64

package linux

// This file answers the calls that name a socket's other end.
//
// The supervisor takes the caller's socket and connects it to the address that it
// has judged, while Landlock refuses every TCP connection that the command would
// make itself. So a program gains nothing by changing the address in between.
// Where sockets cannot be taken, as under Docker, and for a datagram, the call goes
// on after the judgement, if need be with another address in the caller's memory.

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socketFilter returns the code that traps the calls on sockets. It runs with
// the call's number loaded, and leaves it loaded where it does not return.
func socketFilter() []unix.SockFilter {
	type code = []unix.SockFilter
	equals := func(k uint32, body ...unix.SockFilter) code { return when(unix.BPF_JEQ, k, body...) }
	unlessZero := func(arg int) code { return slices.Concat(loadArg(arg), equals(0, allow()), code{notify()}) }

	// Landlock does not know these protocols, and programs fall back on TCP.
	internet := slices.Concat(loadArg(2), equals(unix.IPPROTO_MPTCP, fail(unix.EPROTONOSUPPORT)),
		equals(unix.IPPROTO_SCTP, fail(unix.EPROTONOSUPPORT)), code{allow()})
	create := slices.Concat(loadArg(0), equals(unix.AF_INET, internet...), equals(unix.AF_INET6, internet...),
		equals(unix.AF_PACKET, fail(unix.EPERM)), code{allow()})

	// With this flag a send makes a connection, of which Landlock hears nothing.
	noFastOpen := func(flags int) code {
		return append(loadArg(flags), when(unix.BPF_JSET, unix.MSG_FASTOPEN, fail(unix.EOPNOTSUPP))...)
	}
	return slices.Concat(
		equals(unix.SYS_SOCKET, create...),
		equals(unix.SYS_CONNECT, notify()),
		equals(unix.SYS_SENDTO, append(noFastOpen(3), unlessZero(5)...)...),
		equals(unix.SYS_SENDMSG, append(noFastOpen(2), notify())...),
		equals(unix.SYS_SENDMMSG, append(noFastOpen(3), notify())...),
		equals(unix.SYS_RECVFROM, unlessZero(4)...),
	)
}

// socket answers a call that socketFilter has trapped, now or later.
func (c call) socket(network Network) {
	var verdict Verdict
	switch c.nr {
	case unix.SYS_CONNECT:
		verdict = c.connect(network)
	case unix.SYS_RECVFROM:
		c.disguiseSender()
	default:
		verdict = c.send(network)
	}
	c.answer(verdict)
}

func (c call) connect(network Network) Verdict {
	to := c.sockaddr(c.args[1], c.args[2])
	if to.internet().IsValid() {
		return Verdict{Wait: func() Verdict { return c.connectInternet(network, to) }}
	}
	name := to.path()
	if name == "" {
		return Verdict{}
	}
	if name[0] != '/' {
		name = c.Dir() + "/" + name
	}
	resolved, mode := resolve(c.ownFile(name), true)
	if mode != unix.S_IFSOCK {
		return Verdict{}
	}
	return Verdict{Wait: func() (v Verdict) {
		c.interruptibly(func() { v = failure(network.Socket(c.Process, name, resolved)) })
		return v
	}}
}

func (c call) connectInternet(network Network, to sockaddr) Verdict {
	use := Datagram // as ping's socket sends
	switch protocol := c.protocol(); {
	case protocol == "":
		return Verdict{} // no socket, which the kernel will say
	case strings.Contains(protocol, "TCP"):
		use = Stream
	case strings.HasPrefix(protocol, "UDP"):
		use = Peer
	}
	routed, err := c.route(network, use, to)
	if err != nil {
		return failure(err)
	}
	socket, err := c.takeSocket()
	if err != nil {
		return failure(c.redirect(use, to, routed))
	}
	defer unix.Close(socket) // before the answer, so that the caller's own close is the last
	if use == Peer {
		c.noteDetour(to, routed)
	}
	errno := unix.EINTR
	c.interruptibly(func() {
		for errno == unix.EINTR {
			raw := unsafe.Pointer(&routed.raw[0])
			_, _, errno = unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(raw), uintptr(len(routed.raw)))
		}
	})
	return Verdict{Errno: errno, Done: errno == 0}
}

// send judges the addresses of sendto, sendmsg and sendmmsg.
func (c call) send(network Network) Verdict {
	addresses := slices.DeleteFunc(c.destinations(), func(to sockaddr) bool { return !to.internet().IsValid() })
	if len(addresses) == 0 {
		return Verdict{}
	}
	return Verdict{Wait: func() Verdict {
		if strings.Contains(c.protocol(), "TCP") {
			return Verdict{} // which ignores the address
		}
		for _, to := range addresses {
			routed, err := c.route(network, Datagram, to)
			if err == nil {
				err = c.redirect(Datagram, to, routed)
			}
			if err != nil {
				return failure(err)
			}
		}
		return Verdict{}
	}}
}

func (c call) destinations() (addresses []sockaddr) {
	const headerSize, maxHeaders = 64, 1024 // struct mmsghdr, which begins as struct msghdr does
	count := uint64(1)
	switch c.nr {
	case unix.SYS_SENDTO:
		return []sockaddr{c.sockaddr(c.args[4], c.args[5])}
	case unix.SYS_SENDMMSG:
		count = min(uint64(uint32(c.args[2])), maxHeaders)
	}
	for i := range count {
		header := c.memory(c.args[1]+i*headerSize, 12)
		if header == nil {
			break
		}
		if name := binary.NativeEndian.Uint64(header); name != 0 {
			addresses = append(addresses, c.sockaddr(name, uint64(binary.NativeEndian.Uint32(header[8:]))))
		}
	}
	return addresses
}

// route asks the network, and returns an error too if the call no longer waits.
func (c call) route(network Network, use Use, to sockaddr) (routed sockaddr, err error) {
	c.interruptibly(func() {
		target, refusal := network.Route(c.Process, use, to.internet())
		if err = refusal; err == nil {
			routed, err = to.with(target)
		}
	})
	if !c.waits() {
		return routed, unix.EINTR
	}
	return routed, err
}

func failure(err error) Verdict {
	errno := unix.EACCES
	if err == nil {
		return Verdict{}
	}
	errors.As(err, &errno)
	return Verdict{Errno: errno}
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

// descriptor returns the path in /proc of the call's socket.
func (c call) descriptor() string { return c.file("fd/" + strconv.Itoa(int(int32(c.args[0])))) }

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
	return unix.PidfdGetfd(pidfd, int(int32(c.args[0])), 0)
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
