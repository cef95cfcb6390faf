package network

// This file keeps the listeners on this machine that stand in for other addresses.

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"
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
	local      netip.AddrPort // what own was asked to be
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

// meant returns the address that a TCP relay stands in for, and any other as it
// is. A program whose memory was changed may come back to where it was sent before.
func (r *relays) meant(to netip.AddrPort) netip.AddrPort {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		if s.own.Port() == to.Port() && s.own.Addr() == plain(to.Addr()) {
			return s.meant
		}
	}
	return to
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
// The port of that address may be 0.
func (r *relays) datagrams(meant, local netip.AddrPort, start func() datagramHandler) (netip.AddrPort, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var unused []*datagramRelay
	for _, d := range r.packets {
		if d.meant == meant && d.local == local {
			return d.own, nil
		}
		if !d.used.Load() {
			unused = append(unused, d)
		}
	}
	if len(unused) >= maxUnused {
		unused[0].conn.Close()
		r.packets = slices.DeleteFunc(r.packets, func(d *datagramRelay) bool { return d == unused[0] })
	}
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(local))
	if err != nil {
		return meant, err
	}
	own := netip.AddrPortFrom(plain(local.Addr()), conn.LocalAddr().(*net.UDPAddr).AddrPort().Port())
	d := &datagramRelay{meant: meant, local: local, own: own, conn: conn, flushed: make(chan struct{}, 1)}
	r.packets = append(r.packets, d)
	go d.serve(start())
	return own, nil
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
