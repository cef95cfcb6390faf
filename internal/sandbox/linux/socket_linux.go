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
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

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
	switch {
	case err == nil:
	case use == Peer && !bytes.Equal(to.raw, routed.raw) && !c.isBound():
		return c.replaceSocket(to, routed)
	default:
		return failure(c.redirect(use, to, routed))
	}
	defer unix.Close(socket) // before the answer, so that the caller's own close is the last
	if use == Peer {
		c.noteDetour(to, routed)
	}
	var errno unix.Errno
	c.interruptibly(func() { errno = routed.connect(socket) })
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
