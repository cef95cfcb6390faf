package network

// A proxy hides from the kernel where a connection goes. This file stands between
// the command and a proxy that the user has set, and judges what it is asked for.

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/subject"
)

// findProxies returns the user's proxies, as host:port.
func (g *Gate) findProxies() (proxies []string) {
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy", "npm_config_proxy", "npm_config_https_proxy"} {
		proxies = append(proxies, proxyAddresses(g.call.Getenv(name))...)
		proxies = append(proxies, proxyAddresses(g.call.Getenv(strings.ToUpper(name)))...)
	}
	return append(proxies, g.settings().Proxies...)
}

func (g *Gate) isProxyHost(name string) bool {
	return slices.ContainsFunc(g.proxies(), func(proxy string) bool {
		host, _, _ := net.SplitHostPort(proxy)
		return host == name
	})
}

func (g *Gate) isProxy(to netip.AddrPort) bool {
	address := plain(to.Addr())
	return slices.ContainsFunc(g.proxies(), func(proxy string) bool {
		host, port, _ := net.SplitHostPort(proxy)
		if port != strconv.Itoa(int(to.Port())) {
			return false
		}
		bothLocal := g.isLocal(address) && g.isLocalHost(host)
		return bothLocal || slices.Contains(g.names(address), host)
	})
}

func (g *Gate) isLocalHost(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return g.isLocal(plain(address))
	}
	return g.known().has(loopbackHosts, host)
}

// proxy returns the address of a relay to a proxy. Callers share one if the rules
// cannot tell them apart.
func (g *Gate) proxy(c *caller, proxy netip.AddrPort) (netip.AddrPort, error) {
	ecosystem, logins := c.downloads()
	variant := fmt.Sprint(c.name(), ecosystem, logins, c.isClient(), c.chosen(), g.allowedURLHosts(c))
	return g.relays.stream(proxy, variant, func(client net.Conn) {
		p := &proxied{Gate: g, caller: c, address: proxy, client: client, in: bufio.NewReaderSize(client, maxHead)}
		defer p.close()
		p.serve()
	})
}

// maxHead bounds the line and headers of a request, in bytes.
const maxHead = 64 << 10

// A proxied is one connection that is meant for a proxy.
type proxied struct {
	*Gate
	caller  *caller
	address netip.AddrPort
	client  net.Conn
	in      *bufio.Reader // from the client
	server  net.Conn
}

const socksVersion = 5

func (p *proxied) serve() {
	first, err := p.in.Peek(1)
	var passed bool
	switch {
	case err != nil:
	case first[0] == socksVersion:
		passed = p.passSOCKS()
	case 'A' <= first[0] && first[0] <= 'Z':
		passed = p.passHTTP()
	default:
		passed = p.passUnread(nil)
	}
	if !passed {
		return
	}
	go func() {
		_, _ = p.in.WriteTo(p.server)
		_ = p.server.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(p.client, p.server)
}

func (p *proxied) close() {
	if p.server != nil {
		p.server.Close()
	}
}

// send writes to the proxy, and first connects if need be.
func (p *proxied) send(data []byte) bool {
	if p.server == nil {
		server, err := net.DialTimeout("tcp", p.address.String(), time.Minute)
		if err != nil {
			p.say("the proxy %s cannot be reached.", p.address)
			return false
		}
		p.server = server
	}
	_, err := p.server.Write(data)
	return err == nil
}

// passUnread judges what is no request to a proxy as a connection to the proxy's own machine.
func (p *proxied) passUnread(start []byte) bool {
	_, err := p.direct(p.caller, linux.Stream, p.address)
	return err == nil && p.send(start)
}

// target judges the host that the proxy is asked for, and returns its real name.
func (p *proxied) target(host string, port int) (name string, ok bool) {
	names := []string{canonical(host)}
	if address, err := netip.ParseAddr(host); err == nil {
		names = p.names(plain(address))
		if behind := p.book.nameBehind(plain(address)); behind != "" {
			names = p.machine().spellings(behind)
			host = names[0]
		}
	}
	if p.isLocalHost(host) && p.isLocal(plain(p.address.Addr())) {
		return host, p.permitsLocal(p.caller, port)
	}
	return host, plainHost(names[0]) && p.permits(p.caller, names, port)
}

func (p *proxied) passHTTP() bool {
	line, err := p.in.ReadSlice('\n')
	head, words := slices.Clone(line), strings.Fields(string(line))
	if err != nil || len(words) != 3 || strings.HasPrefix(words[1], "/") {
		return p.passUnread(head)
	}
	tunnel, url := words[0] == "CONNECT", subject.ParseURL(words[1])
	port, _ := strconv.Atoi(url.Port)
	if port == 0 {
		port = map[string]int{"http": 80, "https": 443, "ftp": 21}[url.Scheme]
	}
	for len(bytes.TrimSpace(line)) > 0 {
		if line, err = p.in.ReadSlice('\n'); err != nil || len(head) > maxHead {
			return false
		}
		header, value, _ := strings.Cut(strings.ToLower(string(line)), ":")
		switch {
		case tunnel:
		case strings.HasSuffix(header, "connection") && !strings.Contains(value, "upgrade"):
			continue
		case strings.TrimSpace(header) == "":
			// The next request could be for another host, so it needs a connection of its own.
			head = append(head, "Connection: close\r\nProxy-Connection: close\r\n"...)
		}
		head = append(head, line...)
	}
	if _, ok := p.target(strings.Trim(url.Host, "[]"), port); !ok {
		_, _ = io.WriteString(p.client, "HTTP/1.1 403 Refused by planke\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
		return false
	}
	return p.send(head)
}

// passSOCKS passes on the greeting and login of RFC 1928 and 1929, and judges the request.
func (p *proxied) passSOCKS() bool {
	const (
		byPassword       = 2
		connect          = 1
		ipv4, name, ipv6 = 1, 3, 4
		notAllowed       = 2
	)
	failed := false
	take := func(n int) []byte {
		data := make([]byte, n)
		_, err := io.ReadFull(p.in, data)
		failed = failed || err != nil
		return data
	}
	counted := func() []byte {
		size := take(1)
		return append(size, take(int(size[0]))...)
	}
	exchange := func(message ...[]byte) (answer [2]byte) {
		if failed = failed || !p.send(slices.Concat(message...)); !failed {
			_, err := io.ReadFull(p.server, answer[:])
			failed = err != nil
			_, _ = p.client.Write(answer[:])
		}
		return answer
	}
	if exchange(take(1), counted())[1] == byPassword {
		exchange(take(1), counted(), counted())
	}
	if failed {
		return false
	}
	request := take(4)
	var host string
	var written []byte
	switch request[3] {
	case ipv4, ipv6:
		written = take(4 * int(request[3]))
		address, _ := netip.AddrFromSlice(written)
		host = address.String()
	case name:
		written = counted()
		host = string(written[1:])
	}
	port := take(2)
	if failed || request[1] != connect {
		return false
	}
	target, ok := p.target(host, int(binary.BigEndian.Uint16(port)))
	if !ok {
		_, _ = p.client.Write([]byte{socksVersion, notAllowed, 0, ipv4, 0, 0, 0, 0, 0, 0})
		return false
	}
	if target != host { // the client had a placeholder
		request[3], written = name, append([]byte{byte(len(target))}, target...)
	}
	return p.send(slices.Concat(request, written, port))
}
