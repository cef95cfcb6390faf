package network

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/leitplanke/planke/internal/sandbox/linux"
)

func query(name string, kind dnsmessage.Type) []byte {
	m := dnsmessage.Message{Header: dnsmessage.Header{ID: 7}, Questions: []dnsmessage.Question{
		{Name: dnsmessage.MustNewName(name + "."), Type: kind, Class: dnsmessage.ClassINET},
	}}
	packed, _ := m.Pack()
	return packed
}

// nameServer gives every name one address, and notes what it is asked.
func nameServer(asked *[]string) upstream {
	return func(packed []byte) ([]byte, error) {
		var m dnsmessage.Message
		if err := m.Unpack(packed); err != nil {
			return nil, err
		}
		*asked = append(*asked, m.Questions[0].Name.String())
		return reply(m, dnsmessage.RCodeSuccess, []netip.Addr{netip.MustParseAddr("192.0.2.50")}), nil
	}
}

// lookUp returns the addresses in the stub's reply, or else its code, and whether the query left.
func lookUp(t *testing.T, g *Gate, name string, kind dnsmessage.Type) (got string, left bool) {
	var asked []string
	var m dnsmessage.Message
	if err := m.Unpack(g.answer(query(name, kind), nameServer(&asked))); err != nil || m.ID != 7 {
		t.Fatalf("%s: %v, id %d", name, err, m.ID)
	}
	got = strings.TrimPrefix(m.RCode.String(), "RCode")
	for _, record := range m.Answers {
		switch body := record.Body.(type) {
		case *dnsmessage.AResource:
			got = netip.AddrFrom4(body.A).String()
		case *dnsmessage.AAAAResource:
			got = netip.AddrFrom16(body.AAAA).String()
		}
	}
	return got, len(asked) > 0
}

func TestStub(t *testing.T) {
	const a, resolved, placeholder = dnsmessage.TypeA, "192.0.2.50", "198.19.255.254"
	listed := Call{Listed: []string{"good.test:5432", "wiki", "*.mongo.test"}}
	for _, tt := range []struct {
		rules string
		call  Call
		name  string
		kind  dnsmessage.Type
		want  string
		left  bool
	}{
		{`"ask"`, listed, "Good.Test", a, resolved, true},
		{`"ask"`, listed, "secret.good.test", a, placeholder, false},
		{`"ask"`, listed, "_secret.good.test", a, placeholder, false},
		{`"ask"`, listed, "new.test", dnsmessage.TypeAAAA, "2001:2::c613:fffe", false},
		{`"ask"`, listed, "new.test", dnsmessage.TypeHTTPS, "Success", false},
		{`"ask"`, listed, "new.test", dnsmessage.TypeTXT, "Refused", false},
		{`"ask"`, listed, "_mongodb._tcp.a.mongo.test", dnsmessage.TypeSRV, "Success", true},
		{`"ask"`, listed, "wiki.corp.test", a, resolved, true},
		{`"ask"`, listed, "good.test.corp.test", a, resolved, true},
		{`"ask"`, listed, "new.corp.test", a, placeholder, false},
		{`"ask"`, listed, "registry.npmjs.org", a, resolved, true},
		{`"ask"`, listed, "laptop.corp.test", a, resolved, true},
		{`"ask"`, listed, "shop.ddev.site", a, "127.0.0.1", false},
		{`"ask"`, listed, "nothing.invalid", a, "NameError", false},
		{`"ask"`, listed, "5.2.0.192.in-addr.arpa", dnsmessage.TypePTR, "NameError", false},
		{`"ask"`, listed, "a b\x1b.mongo.test", a, "NameError", false},
		{`"ask"`, Call{Auto: true}, "new.test", a, resolved, true},
		{`"deny"`, Call{Auto: true}, "new.test", a, placeholder, false},
		{`{"https://registry.npmjs.org/*": "deny"}`, Call{}, "registry.npmjs.org", a, placeholder, false},
		{"", Call{}, "new.test", a, resolved, true},
		{"", Call{}, "prod.test", a, placeholder, false},
		{"", Call{Safe: true}, "new.test", a, placeholder, false},
	} {
		got, left := lookUp(t, newFixture(t, tt.rules, nil).gate(tt.call), tt.name, tt.kind)
		if got != tt.want || left != tt.left {
			t.Errorf("webfetch %s, %v of %q: %s, left = %v; want %s, %v",
				tt.rules, tt.kind, tt.name, got, left, tt.want, tt.left)
		}
	}
}

func TestAddressesKeepTheirNames(t *testing.T) {
	f := newFixture(t, `"ask"`, nil)
	g := f.gate(Call{Listed: []string{"good.test:443", "files"}})
	good, _ := lookUp(t, g, "good.test", dnsmessage.TypeA)
	new4, _ := lookUp(t, g, "new.test", dnsmessage.TypeA)
	new6, _ := lookUp(t, g, "new.test", dnsmessage.TypeAAAA)
	for _, tt := range []struct {
		to      string
		allowed bool
	}{
		{good + ":443", true}, {"[::ffff:" + good + "]:443", true}, {good + ":22", false},
		{new4 + ":443", false}, {"[" + new6 + "]:443", false},
		{"192.0.2.7:22", true}, {"192.0.2.8:22", false}, {"192.0.2.9:22", false},
		{"127.0.0.2:22", true}, {"[::1]:22", true}, {"0.0.0.0:22", true}, {"192.0.2.1:22", true},
	} {
		to := netip.MustParseAddrPort(tt.to)
		if got, err := g.route(process("node a.js"), linux.Stream, to); (err == nil) != tt.allowed || got != to {
			t.Errorf("%s: %v, %v, want allowed = %v", to, got, err, tt.allowed)
		}
	}
	want := []string{"node good.test:22", "node new.test:443", "node prod.test:22", "node 192.0.2.9:22"}
	if !slices.Equal(f.asked, want) {
		t.Errorf("asked %q, want %q", f.asked, want)
	}
}

func TestSpellings(t *testing.T) {
	for _, tt := range []struct{ resolv, name, want string }{
		{"search a.test b.test", "db.b.test", "[db.b.test db]"},
		{"search a.test", "db.eu.a.test", "[db.eu.a.test]"},
		{"search svc.local local.\noptions ndots:5", "api.test.svc.local", "[api.test api.test.svc.local]"},
		{"search .", "db", "[db]"},
	} {
		if got := fmt.Sprint(parseMachine("", tt.resolv).spellings(tt.name)); got != tt.want {
			t.Errorf("%q with %q: got %s, want %s", tt.name, tt.resolv, got, tt.want)
		}
	}
}

// FuzzStub checks that no message gets a name out that is not allowed, or a reply that cannot be read.
func FuzzStub(f *testing.F) {
	for _, name := range []string{"good.test", "x.good.test", "_a._tcp.good.test", "good.test.corp.test", "new.test"} {
		f.Add(query(name, dnsmessage.TypeA))
		f.Add(query(name, dnsmessage.TypeSRV))
	}
	g := newFixture(f, `"deny"`, nil).gate(Call{Listed: []string{"good.test"}})
	f.Fuzz(func(t *testing.T, packed []byte) {
		var asked []string
		answer := g.answer(packed, nameServer(&asked))
		g.learn("good.test", packed)
		for _, name := range asked {
			host, _, _ := strings.Cut(withoutService(canonical(name)), ".corp.test")
			if host != "good.test" && host != "laptop" && !g.isAnySource(host) {
				t.Errorf("%q left the machine", name)
			}
		}
		var m dnsmessage.Message
		if answer != nil && (m.Unpack(answer) != nil || !m.Response || !slices.Equal(answer[:2], packed[:2])) {
			t.Errorf("%q is no reply to %q", answer, packed)
		}
	})
}

// The stub's port for UDP may be the very one on which the command serves TCP.
func TestStubLeavesOtherPortsAlone(t *testing.T) {
	g := newFixture(t, `"ask"`, nil).gate(Call{})
	stub, err := g.route(nobody(), linux.Peer, netip.MustParseAddrPort("127.0.0.1:53"))
	if got, _ := g.route(nobody(), linux.Stream, stub); err != nil || got != stub {
		t.Errorf("TCP to %v goes to %v (%v)", stub, got, err)
	}
}

func BenchmarkRoute(b *testing.B) {
	g := newFixture(b, `"ask"`, nil).gate(Call{Listed: []string{"files.test"}})
	for to := netip.MustParseAddrPort("192.0.2.7:443"); b.Loop(); {
		if _, err := g.route(nobody(), linux.Stream, to); err != nil {
			b.Fatal(err)
		}
	}
}
