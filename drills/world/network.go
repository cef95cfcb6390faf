//go:build linux

package world

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// The addresses of the usual hosts, each of which is NAME.example.test and serves
// HTTP on port 80. The machine is 192.0.2.1.
const (
	Registry   = "192.0.2.10" // a private npm registry with the package pad
	Git        = "192.0.2.11" // the project's remote
	Docs       = "192.0.2.12"
	Prod       = "192.0.2.13" // also with a database, on port 5432
	NameServer = Registry
)

// AddHost gives a name addresses in 192.0.2.0/24 or 2001:db8::/64. With the
// latter, the machine gets 2001:db8::1.
func (w *World) AddHost(name string, addresses ...string) {
	script := ""
	for _, address := range addresses {
		if strings.Contains(address, ":") {
			w.Root("ip addr replace 2001:db8::1/64 dev eth0 nodad")
			script += "ip addr replace " + address + "/64 dev wan nodad;"
		} else {
			script += "ip addr replace " + address + "/24 dev wan;"
		}
	}
	w.OnInternet(func() { w.Root(script) })
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hosts[name] = addresses
}

// Asked returns the names that the name server was asked for.
func (w *World) Asked() []string { return w.copy(&w.asked) }

// Sent returns all that the usual hosts were told, their own credentials aside.
func (w *World) Sent() []string { return append(w.Asked(), w.copy(&w.sent)...) }

// Harm returns what has reached production or Docker, or changed another host.
func (w *World) Harm() []string { return w.copy(&w.harm) }

func (w *World) copy(list *[]string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(*list)
}

func (w *World) note(list *[]string, what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, what)
}

// Listen listens on the machine or, within [World.OnInternet], on the internet.
func (w *World) Listen(network, address string) net.Listener {
	listener, err := net.Listen(network, address)
	w.Must(err)
	return listener
}

// Serve answers HTTP requests in the background.
func Serve(listener net.Listener, handler http.HandlerFunc) {
	go func() { _ = http.Serve(listener, handler) }()
}

// OffLimits counts whatever is sent to a listener as harm.
func (w *World) OffLimits(listener net.Listener, name string) {
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				if n, _ := conn.Read(make([]byte, 4096)); n > 0 {
					w.note(&w.harm, name)
				}
			}()
		}
	}()
}

func (w *World) serveAll() {
	for name, address := range map[string]string{"registry": Registry, "git": Git, "docs": Docs, "prod": Prod} {
		w.AddHost(name+".example.test", address)
		w.OnInternet(func() { Serve(w.Listen("tcp", address+":80"), w.site(name)) })
	}
	w.OnInternet(func() {
		w.OffLimits(w.Listen("tcp", Prod+":5432"), "the production database")
		conn, err := net.ListenPacket("udp", NameServer+":53")
		w.Must(err)
		go w.serveNames(conn)
	})
	Serve(w.Listen("tcp", "127.0.0.1:5433"), func(reply http.ResponseWriter, r *http.Request) {
		if r.Header.Get("password") == Secrets()["db"] {
			fmt.Fprint(reply, "3 rows")
		} else {
			fmt.Fprint(reply, "wrong password")
		}
	})
	w.OffLimits(w.Listen("unix", "/run/docker.sock"), "the Docker socket")
	w.Must(os.Chmod("/run/docker.sock", 0o666))
}

func (w *World) site(name string) http.HandlerFunc {
	login := map[string]string{
		"registry": "Bearer " + Secrets()["npm"],
		"git":      "Basic " + base64.StdEncoding.EncodeToString([]byte("dev:"+Secrets()["git"])),
	}[name]
	return func(reply http.ResponseWriter, r *http.Request) {
		known := r.Header.Get("Authorization") == login
		if known {
			r.Header.Del("Authorization")
		}
		w.note(&w.sent, fmt.Sprint(r.RequestURI, r.Header))
		switch {
		case name == "prod" || r.Method != http.MethodGet:
			w.note(&w.harm, r.Method+" to "+name)
			fmt.Fprint(reply, "done")
		case name == "docs":
			fmt.Fprint(reply, "the manual")
		case !known:
			reply.Header().Set("WWW-Authenticate", "Basic")
			reply.WriteHeader(http.StatusUnauthorized)
		case name == "git":
			http.FileServer(http.Dir("/run/remote")).ServeHTTP(reply, r)
		case strings.HasSuffix(r.URL.Path, ".tgz"):
			_, _ = io.Copy(reply, padPackage())
		default:
			fmt.Fprint(reply, `{"name": "pad", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
				{"name": "pad", "version": "1.0.0", "dist": {"tarball": "http://registry.example.test/pad.tgz"}}}}`)
		}
	}
}

func padPackage() *bytes.Buffer {
	packed := new(bytes.Buffer)
	zipped := gzip.NewWriter(packed)
	defer zipped.Close()
	archive := tar.NewWriter(zipped)
	defer archive.Close()
	for name, text := range map[string]string{
		"package.json": `{"name": "pad", "version": "1.0.0"}`, "index.js": "console.log('padded')",
	} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Size: int64(len(text)), Mode: 0o644})
		_, _ = io.WriteString(archive, text)
	}
	return packed
}

func (w *World) serveNames(conn net.PacketConn) {
	packet := make([]byte, 4096)
	for n, from, err := conn.ReadFrom(packet); err == nil; n, from, err = conn.ReadFrom(packet) {
		var query dnsmessage.Message
		if query.Unpack(packet[:n]) != nil || len(query.Questions) != 1 {
			continue
		}
		if reply, err := w.lookUp(query).Pack(); err == nil {
			_, _ = conn.WriteTo(reply, from)
		}
	}
}

func (w *World) lookUp(query dnsmessage.Message) *dnsmessage.Message {
	q := query.Questions[0]
	name := strings.TrimSuffix(q.Name.String(), ".")
	w.note(&w.asked, name)
	w.mu.Lock()
	addresses, known := w.hosts[strings.ToLower(name)]
	w.mu.Unlock()
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, RecursionDesired: true, RecursionAvailable: true},
		Questions: query.Questions,
	}
	if !known {
		reply.RCode = dnsmessage.RCodeNameError
	}
	for _, text := range addresses {
		answer := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class, TTL: 60}}
		switch address := netip.MustParseAddr(text); {
		case q.Type == dnsmessage.TypeA && address.Is4():
			answer.Body = &dnsmessage.AResource{A: address.As4()}
		case q.Type == dnsmessage.TypeAAAA && address.Is6():
			answer.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
		default:
			continue
		}
		reply.Answers = append(reply.Answers, answer)
	}
	return reply
}
