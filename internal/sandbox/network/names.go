package network

import (
	"context"
	"encoding/binary"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A machine holds how this machine finds others.
type machine struct {
	name      string
	addresses []netip.Addr            // its own
	hosts     map[netip.Addr][]string // from /etc/hosts
	servers   []netip.Addr            // from /etc/resolv.conf, as are search and dots
	search    []string
	dots      int // a name with fewer dots is tried with the search domains first
}

func readMachine() *machine {
	m := parseMachine(readFile("/etc/hosts", time.Time{}), readFile("/etc/resolv.conf", time.Time{}))
	name, _ := os.Hostname()
	m.name = canonical(name)
	own, _ := net.InterfaceAddrs()
	for _, a := range own {
		if prefix, err := netip.ParsePrefix(a.String()); err == nil {
			m.addresses = append(m.addresses, prefix.Addr())
		}
	}
	return m
}

func parseMachine(hosts, resolv string) *machine {
	m := &machine{hosts: map[netip.Addr][]string{}, dots: 1}
	for _, words := range table(hosts) {
		if address, err := netip.ParseAddr(words[0]); err == nil && !address.IsUnspecified() {
			m.hosts[plain(address)] = append(m.hosts[plain(address)], words[1:]...)
		}
	}
	for _, words := range table(resolv) {
		switch words[0] {
		case "nameserver":
			if address, err := netip.ParseAddr(words[1]); err == nil {
				m.servers = append(m.servers, address)
			}
		case "search", "domain":
			m.search = words[1:]
		case "options":
			for _, option := range words {
				if number, ok := strings.CutPrefix(option, "ndots:"); ok {
					m.dots, _ = strconv.Atoi(number)
				}
			}
		}
	}
	if m.servers == nil {
		m.servers = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	}
	return m
}

// table returns the lines that have two words or more before any comment.
func table(text string) (rows [][]string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 {
			for i := 1; i < len(words); i++ {
				words[i] = canonical(words[i])
			}
			rows = append(rows, words)
		}
	}
	return rows
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// withoutSearch returns a name without the search domain at its end, or "" if it has none.
func (m *machine) withoutSearch(name string) (short string) {
	for _, domain := range m.search {
		if rest, ok := strings.CutSuffix(name, "."+domain); ok && (short == "" || len(rest) < len(short)) {
			short = rest
		}
	}
	return short
}

// spellings returns what a program may have asked for when its resolver looked
// a name up, the one to show first.
func (m *machine) spellings(name string) []string {
	short := m.withoutSearch(name)
	switch dots := strings.Count(short, "."); {
	case short == "" || dots >= max(m.dots, 1):
		return []string{name}
	case dots > 0:
		return []string{short, name}
	}
	return []string{name, short}
}

// A book holds what the stub has told the command.
type book struct {
	mu       sync.Mutex
	byReal   map[netip.Addr][]string // the latest name first
	numbers  map[string]uint32       // of the placeholders
	numbered []string
	resolved map[string][]netip.Addr // the real addresses of names that had a placeholder
}

// maxNames bounds the names that are kept of one address, such as a CDN's.
const maxNames = 16

func (b *book) note(address netip.Addr, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byReal == nil {
		b.byReal = map[netip.Addr][]string{}
	}
	others := slices.DeleteFunc(slices.Clone(b.byReal[address]), func(other string) bool { return other == name })
	b.byReal[address] = append([]string{name}, others[:min(len(others), maxNames-1)]...)
}

func (b *book) names(address netip.Addr) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byReal[address]
}

// Placeholders come from the ranges that are set aside for benchmarks, and are in
// use nowhere: 198.18.0.0/15 and 2001:2::/48. They count down from the end, since
// some VPN clients hand out the same range from its start.
const (
	lastPlaceholder = 198<<24 | 19<<16 | 255<<8 | 254
	maxPlaceholders = 1 << 16
)

func placeholderAddresses(number uint32) (v4, v6 netip.Addr) {
	long := [16]byte{0x20, 0x01, 0, 0x02}
	binary.BigEndian.PutUint32(long[12:], lastPlaceholder-number)
	return netip.AddrFrom4([4]byte(long[12:])), netip.AddrFrom16(long)
}

// placeholders returns a name's two placeholders, or none if all are in use.
func (b *book) placeholders(name string) []netip.Addr {
	b.mu.Lock()
	defer b.mu.Unlock()
	number, ok := b.numbers[name]
	if !ok {
		if number = uint32(len(b.numbered)); number == maxPlaceholders {
			return nil
		}
		if b.numbers == nil {
			b.numbers = map[string]uint32{}
		}
		b.numbers[name], b.numbered = number, append(b.numbered, name)
	}
	v4, v6 := placeholderAddresses(number)
	return []netip.Addr{v4, v6}
}

// nameBehind returns the name that an address is a placeholder for, or "".
func (b *book) nameBehind(address netip.Addr) string {
	long := address.As16()
	number := lastPlaceholder - binary.BigEndian.Uint32(long[12:])
	b.mu.Lock()
	defer b.mu.Unlock()
	if v4, v6 := placeholderAddresses(number); int(number) < len(b.numbered) && (address == v4 || address == v6) {
		return b.numbered[number]
	}
	return ""
}

// addresses returns the real addresses of a name that had a placeholder, if it has been resolved.
func (b *book) addresses(name string) []netip.Addr {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.resolved[name]
}

func (b *book) setAddresses(name string, addresses []netip.Addr) {
	for _, address := range addresses {
		b.note(plain(address), name)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.resolved == nil {
		b.resolved = map[string][]netip.Addr{}
	}
	b.resolved[name] = addresses
}

// resolve returns the best real address of a name that had a placeholder.
func (g *Gate) resolve(name string, only4 bool) (netip.Addr, error) {
	addresses := g.book.addresses(name)
	if addresses == nil {
		resolver := net.Resolver{PreferGo: true}
		addresses, _ = resolver.LookupNetIP(context.Background(), "ip", name+".")
		if short := g.machine().withoutSearch(name); addresses == nil && short != "" {
			// The placeholder kept the program from trying its other search domains.
			addresses, _ = resolver.LookupNetIP(context.Background(), "ip", short)
		}
		if addresses == nil {
			g.say("the name %s could not be resolved.", g.machine().spellings(name)[0])
			return netip.Addr{}, syscall.EHOSTUNREACH
		}
		g.book.setAddresses(name, addresses)
	}
	for _, address := range addresses {
		if address = address.Unmap(); address.Is4() || !only4 {
			return address, nil
		}
	}
	return netip.Addr{}, syscall.ENETUNREACH // the program goes on to the other placeholder
}
