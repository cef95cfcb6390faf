package network

// This file is the stub that stands in for each name server.

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/leitplanke/planke/internal/sandbox/linux"
)

const (
	maxMessage = 1<<16 - 1 // bytes

	// upstreamWait is longer than resolvers wait, so that they decide when to try another server.
	upstreamWait = 15 * time.Second
)

// An upstream sends a query to the real name server, and returns the reply.
type upstream func(query []byte) ([]byte, error)

// stub returns the address of the stub for a name server.
func (g *Gate) stub(use linux.Use, server netip.AddrPort) (netip.AddrPort, error) {
	serve := func() datagramHandler {
		return func(query []byte, _ netip.AddrPort, reply func([]byte)) {
			go func() {
				if answer := g.answer(query, g.upstream("udp", server)); answer != nil {
					reply(answer)
				}
			}()
		}
	}
	if use == linux.Peer {
		local, err := g.source(server)
		if err != nil {
			return server, err
		}
		return g.relays.datagrams(server, local, serve)
	}
	own, err := g.relays.stream(server, "", func(client net.Conn) { g.serveStream(client, g.upstream("tcp", server)) })
	if err != nil || use == linux.Stream {
		return own, err
	}
	// musl keeps the address that it is given here, and turns to it for TCP as well.
	if both, err := g.relays.datagrams(server, own, serve); err == nil {
		return both, nil
	}
	return g.relays.datagrams(server, netip.AddrPortFrom(own.Addr(), 0), serve)
}

func (g *Gate) serveStream(client net.Conn, ask upstream) {
	for {
		query, err := readMessage(client)
		if err != nil {
			return
		}
		answer := g.answer(query, ask)
		if answer == nil || writeMessage(client, answer) != nil {
			return
		}
	}
}

// Over TCP, each message follows its length.
func readMessage(r io.Reader) ([]byte, error) {
	var size uint16
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	message := make([]byte, size)
	_, err := io.ReadFull(r, message)
	return message, err
}

func writeMessage(w io.Writer, message []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(message))), message...))
	return err
}

// upstream returns the way to a name server. One that is neither this machine's
// nor allowed is not contacted, and the machine's own answers in its place.
func (g *Gate) upstream(network string, server netip.AddrPort) upstream {
	return func(query []byte) ([]byte, error) {
		m, address, server := g.machine(), plain(server.Addr()), server
		usual := g.isLocal(address) || slices.ContainsFunc(m.servers, func(a netip.Addr) bool { return plain(a) == address })
		if !usual && g.judge(nobody(), g.names(address), dnsPort).outcome != allowed {
			server = netip.AddrPortFrom(m.servers[0], dnsPort)
		}
		conn, err := net.DialTimeout(network, server.String(), upstreamWait)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(upstreamWait))
		if network == "tcp" {
			if err := writeMessage(conn, query); err != nil {
				return nil, err
			}
			return readMessage(conn)
		}
		if _, err := conn.Write(query); err != nil {
			return nil, err
		}
		reply := make([]byte, maxMessage)
		n, err := conn.Read(reply)
		return reply[:n], err
	}
}

// answer returns the reply to a query, or nil if it is none.
func (g *Gate) answer(query []byte, ask upstream) []byte {
	var m dnsmessage.Message
	if m.Unpack(query) != nil || m.Response {
		return nil
	}
	if m.OpCode != 0 || len(m.Questions) != 1 || len(m.Answers)+len(m.Authorities) > 0 {
		return reply(m, dnsmessage.RCodeRefused, nil) // such as an update of a zone
	}
	kind, name := m.Questions[0].Type, canonical(m.Questions[0].Name.String())
	host, forAddress := name, kind == dnsmessage.TypeA || kind == dnsmessage.TypeAAAA
	if !forAddress {
		host = withoutService(name)
	}
	switch {
	case g.mayLookUp(host):
	case g.known().has(loopbackHosts, host):
		return reply(m, dnsmessage.RCodeSuccess, []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})})
	case !plainHost(host), named(host, "*.invalid *.in-addr.arpa *.ip6.arpa"):
		return reply(m, dnsmessage.RCodeNameError, nil)
	case forAddress:
		if placeholders := g.book.placeholders(host); placeholders != nil {
			return reply(m, dnsmessage.RCodeSuccess, placeholders)
		}
		return reply(m, dnsmessage.RCodeServerFailure, nil)
	case kind == dnsmessage.TypeHTTPS, kind == dnsmessage.TypeSVCB, kind == dnsmessage.TypeCNAME:
		return reply(m, dnsmessage.RCodeSuccess, nil) // these go with a query for addresses
	case !g.permits(nobody(), g.machine().spellings(host), 0):
		// No placeholder can stand for a record such as the SRV of mongodb+srv://.
		return reply(m, dnsmessage.RCodeRefused, nil)
	}
	answer, err := ask(query)
	if timeout := net.Error(nil); errors.As(err, &timeout) && timeout.Timeout() {
		return nil
	} else if err != nil {
		return reply(m, dnsmessage.RCodeServerFailure, nil)
	}
	g.learn(name, answer)
	return answer
}

// withoutService returns the host of a name such as _mongodb._tcp.example.com.
func withoutService(name string) string {
	for range 2 {
		if label, rest, ok := strings.Cut(name, "."); ok && strings.HasPrefix(label, "_") {
			name = rest
		}
	}
	return name
}

// mayLookUp reports whether the lookup of a name may leave the machine. For that
// it is enough that some program may connect to it on some port.
func (g *Gate) mayLookUp(host string) bool {
	m := g.machine()
	if !plainHost(host) {
		return g.judgeHost(nobody(), anyHost, 0).outcome == allowed
	}
	names := m.spellings(host)
	v := g.judge(nobody(), names, 0)
	switch {
	case v.outcome == allowed, v.outcome == asks && g.call.Auto && !v.MightDeny:
		return true
	case v.outcome == denied && v.particular:
		return false
	case g.book.addresses(host) != nil, slices.Contains(names, m.name):
		return true
	}
	for _, name := range names {
		if forDownloads := !v.Specific && g.isAnySource(name); forDownloads || g.isProxyHost(name) {
			return true
		}
	}
	// Where an allowed name does not exist, resolvers go on to their search domains.
	short := m.withoutSearch(host)
	return len(names) == 1 && short != "" && !v.particular && g.mayLookUp(short)
}

// learn notes the addresses in a name server's reply, under the name that was asked for.
func (g *Gate) learn(name string, answer []byte) {
	var p dnsmessage.Parser
	if _, err := p.Start(answer); err != nil || p.SkipAllQuestions() != nil {
		return
	}
	for {
		record, err := p.Answer()
		if err != nil {
			return
		}
		switch body := record.Body.(type) {
		case *dnsmessage.AResource:
			g.book.note(netip.AddrFrom4(body.A), name)
		case *dnsmessage.AAAAResource:
			g.book.note(plain(netip.AddrFrom16(body.AAAA)), name)
		}
	}
}

// reply returns the stub's own reply, with those of the addresses that the query
// asks for. They may not be cached, since they mean nothing to another command.
func reply(query dnsmessage.Message, code dnsmessage.RCode, addresses []netip.Addr) []byte {
	m := dnsmessage.Message{Questions: query.Questions, Header: dnsmessage.Header{
		ID: query.ID, Response: true, OpCode: query.OpCode, RCode: code,
		RecursionDesired: query.RecursionDesired, RecursionAvailable: true,
	}}
	for _, address := range addresses {
		q := query.Questions[0]
		record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}}
		switch {
		case q.Type == dnsmessage.TypeA && address.Is4():
			record.Body = &dnsmessage.AResource{A: address.As4()}
		case q.Type == dnsmessage.TypeAAAA && address.Is6():
			record.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
		default:
			continue
		}
		m.Answers = append(m.Answers, record)
	}
	packed, _ := m.Pack()
	return packed
}
