package network

// This file keeps the listeners on this machine that stand in for other addresses.

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// relays are the gate's listeners. Each stands in for one address.
type relays struct {
	mu      sync.Mutex
	streams []streamRelay
	packets []*datagramRelay
}

type streamRelay struct {
	meant, own netip.AddrPort
	variant    string
}

// A datagramRelay receives what a command sends to an address.
type datagramRelay struct {
	meant, own netip.AddrPort
	conn       *net.UDPConn
	used       atomic.Bool
	flushed    chan struct{}
}

// A datagramHandler takes one datagram, which is its own to keep.
type datagramHandler func(data []byte, from netip.AddrPort, reply func([]byte))

// maxUnused bounds the relays that wait for a first datagram. Most never get
// one, since resolvers connect UDP sockets only to learn about routes.
const maxUnused = 64

// loopbackFor returns the loopback address that a socket can reach, if it can reach to.
func loopbackFor(to netip.AddrPort) netip.Addr {
	if to.Addr().Unmap().Is4() {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.IPv6Loopback()
}

// meant returns the address that a relay at to stands in for, if there is one.
// If that relay serves every use like this one, same is true.
func (r *relays) meant(use linux.Use, to netip.AddrPort) (meant netip.AddrPort, same bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	to = netip.AddrPortFrom(plain(to.Addr()), to.Port())
	for _, s := range r.streams {
		if s.own == to && (use == linux.Stream || s.meant.Port() == dnsPort) {
			return s.meant, false
		}
	}
	for _, d := range r.packets {
		if d.own == to && (use != linux.Stream || d.meant.Port() == dnsPort) {
			return d.meant, use != linux.Stream
		}
	}
	return meant, false
}

// stream returns the address of a TCP listener that stands in for another. It has
// serve handle each connection, unless that variant of it exists already.
func (r *relays) stream(meant netip.AddrPort, variant string, serve func(net.Conn)) (netip.AddrPort, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		if s.meant == meant && s.variant == variant {
			return s.own, nil
		}
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(loopbackFor(meant), 0)))
	if err != nil {
		return meant, err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				time.Sleep(10 * time.Millisecond) // until descriptors are free again
				continue
			}
			go func() {
				defer client.Close()
				serve(client)
			}()
		}
	}()
	own := listener.Addr().(*net.TCPAddr).AddrPort()
	r.streams = append(r.streams, streamRelay{meant, own, variant})
	return own, nil
}

// datagrams returns the address of a UDP socket that stands in for another. If
// there is none yet, it makes one on a local address, with the handler from start.
func (r *relays) datagrams(
	meant netip.AddrPort, local netip.Addr, start func() datagramHandler,
) (netip.AddrPort, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var unused []*datagramRelay
	for _, d := range r.packets {
		if d.meant == meant {
			return d.own, nil
		}
		if !d.used.Load() {
			unused = append(unused, d)
		}
	}
	if len(unused) >= maxUnused {
		r.remove(unused[0])
	}
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(local, 0)))
	if err != nil {
		return meant, err
	}
	own := netip.AddrPortFrom(plain(local), conn.LocalAddr().(*net.UDPAddr).AddrPort().Port())
	d := &datagramRelay{meant: meant, own: own, conn: conn, flushed: make(chan struct{}, 1)}
	r.packets = append(r.packets, d)
	go d.serve(start())
	return own, nil
}

func (r *relays) remove(d *datagramRelay) {
	d.conn.Close()
	r.packets = slices.DeleteFunc(r.packets, func(other *datagramRelay) bool { return other == d })
}

func (d *datagramRelay) serve(handle datagramHandler) {
	for buf := make([]byte, maxMessage); ; {
		n, from, err := d.conn.ReadFromUDPAddrPort(buf)
		switch address := plain(from.Addr()); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil, address != d.own.Addr() && !address.IsLoopback(): // another machine's
		case from.Port() == d.own.Port():
			d.flushed <- struct{}{}
		default:
			d.used.Store(true)
			handle(slices.Clone(buf[:n]), from, func(data []byte) { _, _ = d.conn.WriteToUDPAddrPort(data, from) })
		}
	}
}

// flush waits until the relays have handled what they have received. A program
// may send a datagram and end at once. An ask is not waited for.
func (r *relays) flush() {
	r.mu.Lock()
	packets := slices.Clone(r.packets)
	r.mu.Unlock()
	for _, d := range packets {
		if _, err := d.conn.WriteToUDPAddrPort(nil, d.own); err != nil {
			continue
		}
		select {
		case <-d.flushed:
		case <-time.After(patience):
			return
		}
	}
}

// peer routes a UDP socket that connects. That sends nothing, and programs do it
// to learn their own address. So where the connection is not simply allowed, it
// leads to a relay, and the decision falls with the first datagram.
func (g *Gate) peer(c *caller, to netip.AddrPort) (netip.AddrPort, error) {
	address, local := plain(to.Addr()), loopbackFor(to)
	if to.Port() == 0 || g.isLocal(address) {
		return to, nil
	}
	if g.book.placeheld(address) == "" {
		if g.judge(c, g.names(address), int(to.Port())).outcome == allowed {
			return to, nil
		}
		probe, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
		if err != nil {
			return to, err
		}
		local = probe.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
		probe.Close()
	}
	return g.relays.datagrams(to, local, func() datagramHandler {
		c.own() // while the process lives
		c.lineage()
		return g.forwarder(c, to)
	})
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
