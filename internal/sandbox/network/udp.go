package network

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// peer routes a UDP socket that connects. That sends nothing, and programs do it
// to learn their own address. So where the connection is not simply allowed, it
// leads to a relay, and the decision falls with the first datagram.
func (g *Gate) peer(c *caller, to netip.AddrPort) (netip.AddrPort, error) {
	address, port := plain(to.Addr()), int(to.Port())
	if port == 0 || g.isLocal(address) {
		return to, nil
	}
	if g.book.nameBehind(address) == "" && g.judge(c, g.names(address), port).outcome == allowed {
		return to, nil
	}
	local, err := g.source(to)
	if err != nil {
		return to, err
	}
	return g.relays.datagrams(to, local, func() datagramHandler {
		c.own() // while the process lives
		c.lineage()
		c.chosen()
		return g.forwarder(c, to)
	})
}

// source returns this machine's end of the route to an address, with the port 0.
// With a relay there, a socket learns the same of itself as it would without.
func (g *Gate) source(to netip.AddrPort) (netip.AddrPort, error) {
	if g.book.nameBehind(plain(to.Addr())) != "" {
		return netip.AddrPortFrom(loopbackFor(to), 0), nil
	}
	probe, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return to, err
	}
	defer probe.Close()
	return netip.AddrPortFrom(probe.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), 0), nil
}

// idleTime is how long the answers to a datagram are waited for.
const idleTime = 2 * time.Minute

// forwarder returns a handler that passes datagrams on if they are allowed, and
// brings the answers back.
func (g *Gate) forwarder(c *caller, to netip.AddrPort) datagramHandler {
	var senders sync.Map // of *net.UDPConn, by the address of the command's socket
	return func(data []byte, from netip.AddrPort, reply func([]byte)) {
		sender, ok := senders.Load(from)
		if !ok {
			target, err := g.direct(c, linux.Datagram, to)
			if err != nil {
				return
			}
			conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(target))
			if err != nil {
				return
			}
			sender = conn
			senders.Store(from, conn)
			go func() {
				defer conn.Close()
				defer senders.Delete(from)
				passAnswers(conn, reply)
			}()
		}
		_, _ = sender.(*net.UDPConn).Write(data)
	}
}

func passAnswers(conn *net.UDPConn, reply func([]byte)) {
	for buf := make([]byte, maxMessage); conn.SetReadDeadline(time.Now().Add(idleTime)) == nil; {
		n, err := conn.Read(buf)
		if err == nil {
			reply(buf[:n])
		} else if !errors.Is(err, syscall.ECONNREFUSED) {
			return
		}
	}
}
