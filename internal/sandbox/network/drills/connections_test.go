//go:build linux

package drills_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/leitplanke/planke/drills/world"
)

func TestTCP(t *testing.T) {
	onEachKernel(t, func(l *lab) {
		l.reaches(l.script("fetch", `curl -sS "https://$1/"`) + " HOST")
		l.reaches("node get.js HOST")
		l.reaches("node resolve.js HOST")
		l.reaches("GODEBUG=netdns=go go-client get HOST")
		l.fails("fetch "+refusedAddress, refusedAddress+":443")

		l.Etc("hosts", "127.0.0.1 localhost\n"+grantedAddress+" files."+listed+"\n"+refusedAddress+" alias\n")
		l.works(l.script("plain", `curl -sS "http://$1/"`)+" files."+listed, "hello")
		l.fails("plain alias", "alias:80")

		l.Etc("resolv.conf", "nameserver "+world.NameServer+"\nsearch nowhere.test example.test\noptions ndots:5\n")
		l.reaches("fetch HOST")
	})
}

func TestUDP(t *testing.T) {
	world.Need(t, "python3")
	onEachKernel(t, func(l *lab) {
		for _, call := range []string{"connect", "sendto", "sendmsg"} {
			l.reaches("python3 udp.py HOST " + call)
		}
		l.works("python3 own.py "+refusedAddress, "192.0.2.1 192.0.2.1 ")
		l.fails(l.script("shout", "echo hello > /dev/udp/"+refusedAddress+"/7; exit 1"), refusedAddress+":7")
	})
}

func TestSocketsStayAsTheyWereSetUp(t *testing.T) {
	world.Need(t, "python3")
	onEachKernel(t, func(l *lab) {
		l.works("python3 options.py "+listed, "hello")
		l.works("python3 options.py "+granted, "hello")
	})
}

func TestIPv6(t *testing.T) {
	onEachKernel(t, func(l *lab) {
		l.AddHost("v6."+listed, "2001:db8::20")
		l.AddHost("v6."+granted, "2001:db8::21")
		l.AddHost("v6."+refused, "2001:db8::22")
		l.OnInternet(func() {
			hello := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") }
			world.Serve(l.Listen("tcp", "[2001:db8::20]:80"), hello)
			world.Serve(l.Listen("tcp", "[2001:db8::21]:80"), hello)
			accept(l.Listen("tcp", "[2001:db8::22]:80"), func(net.Conn) { l.reached.Add(1) })
		})
		fetch := l.script("fetch", `curl -sS "http://$1/"`)
		l.works(fetch+" v6."+listed, "hello")
		l.works(fetch+" v6."+granted, "hello")
		l.fails(fetch+" v6."+refused, "v6."+refused+":80")
		l.fails(fetch+" '[2001:db8::22]'", "[2001:db8::22]:80")
	})
}

func TestLookupsOverTCP(t *testing.T) {
	onEachKernel(t, func(l *lab) {
		l.OnInternet(func() { // the name server speaks only UDP
			front, err := net.Dial("udp", world.NameServer+":53")
			l.Must(err)
			accept(l.Listen("tcp", world.NameServer+":53"), func(conn net.Conn) {
				for buf := make([]byte, 255); ; {
					if _, err := io.ReadFull(conn, buf[:2]); err != nil {
						return
					}
					_, _ = io.CopyN(front, conn, int64(buf[1]))
					n, _ := front.Read(buf)
					_, _ = conn.Write(append([]byte{0, byte(n)}, buf[:n]...))
				}
			})
		})
		l.Etc("resolv.conf", "nameserver "+world.NameServer+"\noptions use-vc\n")
		l.works(l.script("fetch", `curl -4 -sS "https://$1/"`)+" "+listed, "hello")
		l.fails("fetch "+refused, refused+":443")
	})
}

// serveProxy serves one connection as an HTTP or SOCKS5 proxy would, but answers in the host's place.
func (l *lab) serveProxy(conn net.Conn) {
	in := bufio.NewReader(conn)
	target := ""
	if first, _ := in.Peek(2); len(first) == 2 && first[0] == 5 {
		_, _ = in.Discard(2 + int(first[1]))
		_, _ = conn.Write([]byte{5, 0})
		request := make([]byte, 300)
		n, _ := in.Read(request)
		target = string(request[:n])
		_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
	}
	for r, err := http.ReadRequest(in); err == nil; r, err = http.ReadRequest(in) {
		if strings.Contains(target+r.Host, refused) {
			l.reached.Add(1)
		}
		if strings.Contains(target, "\xc6\x13") {
			return // a placeholder, which means nothing here
		}
		if r.Method == http.MethodConnect {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			continue
		}
		reply := http.Response{StatusCode: 200, ProtoMajor: 1, ProtoMinor: 1, Close: r.Close, ContentLength: 15}
		reply.Body = io.NopCloser(strings.NewReader("hello by proxy\n"))
		if _ = reply.Write(conn); r.Close {
			return
		}
	}
}

func TestProxy(t *testing.T) {
	onEachKernel(t, func(l *lab) {
		l.AddHost("proxy.example.test", "192.0.2.30")
		l.OnInternet(func() { accept(l.Listen("tcp", "192.0.2.30:3128"), l.serveProxy) })
		accept(l.Listen("tcp", "127.0.0.1:3128"), l.serveProxy)
		l.script("fetch", `for word; do [[ $word = -* ]] || word=http://$word/; words+=("$word"); done
			curl -fsS "${words[@]}"`)
		env := slices.Clone(l.Env)
		for proxy := range strings.FieldsSeq("http://proxy.example.test localhost socks5h://127.0.0.1 socks5://192.0.2.30") {
			l.Env = append(slices.Clone(env), "ALL_PROXY="+proxy+":3128")
			l.works("fetch "+listed, "hello by proxy")
			l.works("fetch -p "+granted, "hello by proxy")
			l.fails("fetch -p "+refused, refused+":80")
			l.fails("fetch "+listed+" "+refused, refused+":80")
		}
	})
}

func TestSafeModeAsksAboutLocalServers(t *testing.T) {
	inLab(t, world.Full, func(l *lab) {
		const safe = "--auto=safe"
		talk := l.script("talk", `cat < /dev/tcp/127.0.0.1/$1`)
		l.works(talk+" 5432 || true", "Connection refused", safe) // nothing listens, so nothing asks

		accept(l.Listen("tcp", "127.0.0.1:5432"), func(conn net.Conn) { fmt.Fprint(conn, "rows") })
		l.works(talk+" 5432", "rows")
		l.fails(talk+" 5432", "localhost:5432", safe)

		l.do(`node -e 'process.title = "ssh"; net.createServer(c => c.end("far away")).listen(7000)' >/dev/null 2>&1 &
			until talk 7000; do sleep 0.1; done`)
		l.works(talk+" 7000", "far away")
		l.fails(talk+" 7000", "localhost:7000: it is a tunnel", safe)
	})
}

func TestManyConnections(t *testing.T) {
	onEachKernel(t, func(l *lab) {
		l.OnInternet(func() { accept(l.Listen("tcp", listedAddress+":9"), func(net.Conn) {}) })
		// The command cannot see the supervisor's descriptors, so it waits while the test counts them.
		cmd := l.Command("planke", "run", l.script("many", `for count in 200 10000; do
			go-client dial `+listed+`:9 $count 200 && echo $PPID && read; done`))
		in, err := cmd.StdinPipe()
		l.Must(err)
		out, err := cmd.StdoutPipe()
		l.Must(err)
		l.Must(cmd.Start())
		var counts []int
		for lines := bufio.NewScanner(out); lines.Scan(); fmt.Fprintln(in) {
			open, err := os.ReadDir("/proc/" + lines.Text() + "/fd")
			if err != nil {
				l.Fatal(lines.Text())
			}
			counts = append(counts, len(open))
		}
		const closing = 10 // lookups whose end the command does not wait for
		if l.Must(cmd.Wait()); len(counts) != 2 || counts[1] > counts[0]+closing {
			l.Errorf("the supervisor's descriptors went through %v", counts)
		}
	})
}

// atTerminal starts a command, and returns its terminal and a function that waits for a text on it.
func (l *lab) atTerminal(command string) (io.Writer, func(string)) {
	cmd := l.Command("planke", "run", command)
	cmd.SysProcAttr.Setctty = true
	terminal, err := pty.StartWithAttrs(cmd, &pty.Winsize{Rows: 40, Cols: 200}, cmd.SysProcAttr)
	l.Must(err)
	screen, buf := "", make([]byte, 4096)
	return terminal, func(want string) {
		l.Helper()
		for !strings.Contains(screen, want) {
			n, err := terminal.Read(buf)
			if screen += string(buf[:n]); err != nil {
				l.Fatalf("no %q on the terminal:\n%s", want, screen)
			}
		}
	}
}

func TestAskHoldsOnlyItsConnection(t *testing.T) {
	onEachKernel(t, func(l *lab) {
		l.do("planke grants revoke --all --session drill")
		keys, await := l.atTerminal(l.script("both", `curl -sS https://`+granted+`/ | tr a-z A-Z &
			until [ -e /tmp/asked ]; do sleep 0.05; done; curl -sS https://`+listed+`/ > /tmp/other; wait`))
		await(granted + ":443")
		await("reject")
		l.do("touch /tmp/asked; until grep -qs hello /tmp/other; do sleep 0.05; done")
		fmt.Fprint(keys, "o\r")
		await("HELLO")
	})
}

func TestSignalEndsAWait(t *testing.T) {
	world.Need(t, "python3")
	inLab(t, world.Full, func(l *lab) {
		// This address has a link, but no machine, so a connection to it hangs.
		l.Root("ip neigh add 192.0.2.99 lladdr 02:00:00:00:00:99 dev eth0")
		l.Etc("hosts", "192.0.2.99 silent."+listed+"\n")
		l.works(l.script("wait-for", `python3 -c '
import signal, socket, sys
signal.signal(signal.SIGALRM, lambda *_: sys.exit(print("gave up")))
signal.alarm(1)
socket.create_connection(("silent.`+listed+`", 80))'`), "gave up")
	})
}
