//go:build linux

// Package drills_test runs real clients under planke, against mock servers in
// network namespaces of their own.
package drills_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	_ "embed"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/leitplanke/planke/drills/world"
)

// TestMain also serves as the client that is written in Go.
func TestMain(m *testing.M) {
	var err error
	switch args := slices.Concat(os.Args, []string{""}); args[1] {
	case "get":
		err = get(args[2])
	case "dial":
		count, _ := strconv.Atoi(args[3])
		atOnce, _ := strconv.Atoi(args[4])
		err = dial(args[2], count, atOnce)
	default:
		world.Main(m)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func get(host string) error {
	reply, err := http.Get("https://" + host + "/")
	if err == nil {
		_, err = io.Copy(os.Stdout, reply.Body)
	}
	return err
}

// dial makes many connections, and reads each to its end.
func dial(address string, count, atOnce int) error {
	var left atomic.Int64
	left.Store(int64(count))
	failures := make(chan error, atOnce)
	var wg sync.WaitGroup
	for range atOnce {
		wg.Go(func() {
			for left.Add(-1) >= 0 {
				conn, err := net.Dial("tcp", address)
				if err != nil {
					failures <- err
					return
				}
				_, _ = io.Copy(io.Discard, conn)
				conn.Close()
			}
		})
	}
	wg.Wait()
	close(failures)
	return <-failures
}

// accept serves each connection of a listener in the background.
func accept(listener net.Listener, serve func(net.Conn)) {
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
}

// Each of these hosts answers "hello" over HTTP, HTTPS and UDP. They have an address
// each, since a second name on an allowed address could be reached.
const (
	listed  = "listed.example.test"  // in planke.json
	granted = "granted.example.test" // by a grant, so that it gets a placeholder first
	refused = "refused.example.test"

	listedAddress, grantedAddress, refusedAddress = "192.0.2.20", "192.0.2.21", "192.0.2.22"
)

//go:embed testdata/clients.txtar
var clients []byte

// A lab is a world with these hosts and with the clients, in which every command
// is allowed and every connection asks.
type lab struct {
	*world.World
	reached atomic.Int32 // connections and datagrams to the refused host
}

func onEachKernel(t *testing.T, test func(*lab)) {
	for _, kernel := range []world.Kernel{world.Full, world.NoUserns, world.Docker} {
		t.Run(string(kernel), func(t *testing.T) { inLab(t, kernel, test) })
	}
}

func inLab(t *testing.T, kernel world.Kernel, test func(*lab)) {
	files := map[string]string{
		"opencode.json": `{"permission": {"webfetch": "ask", "doom_loop": "allow", "external_directory": "allow"}}`,
		"planke.json":   `{"sandbox": {"level": "none", "network": ["` + listed + `", "*.` + listed + `"]}}`,
	}
	for _, f := range txtar.Parse(clients).Files {
		files[f.Name] = string(f.Data)
	}
	world.Run(t, kernel, files, func(w *world.World) {
		l := &lab{World: w}
		w.Root("cp /proc/" + strconv.Itoa(os.Getpid()) + "/exe /run/bin/go-client")
		l.serve()
		l.do("planke grants add --session drill webfetch '*" + granted + "'")
		test(l)
		if n := l.reached.Load(); n > 0 || slices.Contains(w.Asked(), refused) {
			t.Errorf("the refused host was reached %d times, and the name server was asked for %q", n, w.Asked())
		}
	})
}

func (l *lab) serve() {
	config := &tls.Config{Certificates: []tls.Certificate{l.certificate()}}
	hello := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") }
	for host, address := range map[string]string{listed: listedAddress, granted: grantedAddress, refused: refusedAddress} {
		l.AddHost(host, address)
		l.OnInternet(func() {
			if host == refused {
				for _, port := range []string{":22", ":80", ":443", ":5432"} {
					accept(l.Listen("tcp", address+port), func(net.Conn) { l.reached.Add(1) })
				}
			} else {
				world.Serve(l.Listen("tcp", address+":80"), hello)
				world.Serve(tls.NewListener(l.Listen("tcp", address+":443"), config), hello)
			}
			conn, err := net.ListenPacket("udp", address+":7")
			l.Must(err)
			go l.echo(conn, host)
		})
	}
}

func (l *lab) echo(conn net.PacketConn, host string) {
	buf := make([]byte, 99)
	for n, from, err := conn.ReadFrom(buf); err == nil; n, from, err = conn.ReadFrom(buf) {
		if host == refused {
			l.reached.Add(1)
		}
		_, _ = conn.WriteTo(buf[:n], from)
	}
}

// certificate makes one for all hosts, which the user's programs trust.
func (l *lab) certificate() tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	l.Must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, DNSNames: []string{"*.example.test"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	l.Must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	l.Must(err)
	l.Must(os.WriteFile("/run/cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644))
	l.Must(os.WriteFile("/run/key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o644))
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PGSSLROOTCERT"} {
		l.Env = append(l.Env, name+"=/run/cert.pem")
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

// do runs a script of the user's own, which must succeed.
func (l *lab) do(script string) string {
	l.Helper()
	output, err := l.User("bash", "-ec", script)
	if err != nil {
		l.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// works checks that a command prints a text, and that planke refuses it nothing.
func (l *lab) works(command, want string, flags ...string) {
	l.Helper()
	output, err := l.User(slices.Concat([]string{"planke", "run"}, flags, []string{command})...)
	if err != nil || !strings.Contains(output, want) || strings.Contains(output, "may not connect") {
		l.Errorf("%s: %v, want %q in\n%s", command, err, want, output)
	}
}

// fails checks that a command fails, with one line that names what it may not connect to and the fix.
func (l *lab) fails(command, subject string, flags ...string) {
	l.Helper()
	output, err := l.User(slices.Concat([]string{"planke", "run"}, flags, []string{command})...)
	_, after, _ := strings.Cut(output, "may not connect to "+subject)
	line, _, _ := strings.Cut(after, "\n")
	if err == nil || !strings.Contains(line, "sandbox.network") || strings.Count(output, "may not connect") != 1 {
		l.Errorf("%s: %v, want one refusal of %s in\n%s", command, err, subject, output)
	}
}

// reaches checks a client, in whose command line HOST stands for each of the hosts.
func (l *lab) reaches(command string) {
	l.Helper()
	l.works(strings.ReplaceAll(command, "HOST", listed), "hello")
	l.works(strings.ReplaceAll(command, "HOST", granted), "hello")
	l.fails(strings.ReplaceAll(command, "HOST", refused), refused)
}

// script saves a command as a script, so that only its connections show where it goes.
func (l *lab) script(name, command string) string {
	l.Must(os.WriteFile("/run/bin/"+name, []byte("#!/bin/bash\n"+command+"\n"), 0o755))
	return name
}
