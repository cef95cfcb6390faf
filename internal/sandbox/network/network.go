// Package network decides the connections of a running command, and answers its
// lookups of names. docs/network.md says what that guarantees.
//
// The kernel shows only addresses, so every lookup goes to a stub here. A name
// that is allowed gets its real addresses, and any other a placeholder, without
// a query leaving the machine. The decision falls when a program connects, since
// only then are the name, the port and the program all known.
package network

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/state"
)

// A Call is the command whose connections a [Gate] decides, with its rules. The
// functions may be called from any goroutine.
type Call struct {
	Place   place.Place
	Getenv  func(string) string
	Store   *state.Store
	Session string

	Auto     bool     // every ask that auto mode may answer gets a yes
	Safe     bool     // safe mode is on
	Chosen   bool     // the call is chosen
	Approved bool     // a person approved it
	CanAsk   bool     // the host or the terminal has a prompt, so that a refusal needs no further advice
	Hosts    []string // those that its text names

	// ChosenProcess reports whether a process or a parent is a command that was
	// approved or chosen by itself, when the call started it.
	ChosenProcess func(linux.Process) bool

	// Downloads says that its text names a command that downloads.
	Downloads bool

	// Check judges a connection by the webfetch rules, and CheckURL a URL.
	Check    func(host string, port int) eval.Reason
	CheckURL func(url string) eval.Reason

	// Listed is what sandbox.network allows, and Advice tells how to list a subject there.
	Listed []string
	Advice func(subject string) string

	// Production returns the hosts that dotenv files name with a password.
	Production func() []string

	Ask func(ctx context.Context, r eval.Reason, program string) (allowed bool, message string)
	Log func(r eval.Reason)
	Say func(line string)
}

// A Gate decides the connections of one command. It reads nothing until the
// command makes one.
type Gate struct {
	call Call

	known    func() groups
	settings func() state.Network
	machine  func() *machine
	proxies  func() []string

	book    book
	relays  relays
	answers answers
	tunnels tunnels

	ownPorts sync.Map     // whether the command itself listens on a database's port
	lines    atomic.Int32 // how many were to be said

	asking   sync.RWMutex    // held for reading by each ask
	alive    context.Context // until nothing of the command is left to wait for an answer
	withdraw func()
}

// New returns the gate for a command that is about to start.
func New(call Call) *Gate {
	g := &Gate{call: call, known: sync.OnceValue(knownHosts), machine: sync.OnceValue(readMachine)}
	g.call.Production = sync.OnceValue(call.Production)
	g.alive, g.withdraw = context.WithCancel(context.Background())
	g.proxies = sync.OnceValue(g.findProxies)
	start := time.Now()
	g.settings = sync.OnceValue(func() state.Network {
		if stored, _ := call.Store.Network(call.Session, call.Place.Project); stored.Sources != nil {
			return stored
		}
		return readSettings(call.Place, call.Getenv, start)
	})
	if call.Session == "" && call.Downloads {
		g.settings() // a package manager may rewrite its files before it connects
	}
	return g
}

const dnsPort = 53

// Route implements [linux.Network].
func (g *Gate) Route(p linux.Process, use linux.Use, to netip.AddrPort) (netip.AddrPort, error) {
	return g.route(g.callerOf(p), use, to)
}

func (g *Gate) route(c *caller, use linux.Use, to netip.AddrPort) (netip.AddrPort, error) {
	if use == linux.Stream {
		to = g.relays.meant(to)
	}
	switch {
	case to.Port() == dnsPort:
		return g.stub(use, to)
	case use == linux.Stream && g.isProxy(to):
		return g.proxy(c, to)
	case use == linux.Peer:
		return g.peer(c, to)
	}
	return g.direct(c, use, to)
}

// direct decides about traffic that goes straight to an address, and returns the real one.
func (g *Gate) direct(c *caller, use linux.Use, to netip.AddrPort) (netip.AddrPort, error) {
	address, port := plain(to.Addr()), int(to.Port())
	if name := g.book.nameBehind(address); name != "" {
		if !g.permits(c, g.machine().spellings(name), port) {
			return to, syscall.EACCES
		}
		resolved, err := g.resolve(name, to.Addr().Is4())
		if err != nil {
			return to, err
		}
		to, address = netip.AddrPortFrom(resolved, to.Port()), resolved
		if !g.isLocal(address) {
			return to, nil
		}
	}
	var allowed bool
	if g.isLocal(address) {
		allowed = use != linux.Stream || g.permitsLocal(c, port)
	} else {
		allowed = g.permits(c, g.names(address), port)
	}
	if !allowed {
		return to, syscall.EACCES
	}
	return to, nil
}

// names returns all that an address is known as, the likeliest first.
func (g *Gate) names(address netip.Addr) (names []string) {
	for _, name := range g.book.names(address) {
		names = append(names, g.machine().spellings(name)...)
	}
	return slices.Concat(names, g.machine().hosts[address], []string{address.String()})
}

// plain returns an address as rules and the book have it.
func plain(address netip.Addr) netip.Addr { return address.Unmap().WithZone("") }

func (g *Gate) isLocal(address netip.Addr) bool {
	return address.IsLoopback() || address.IsUnspecified() || slices.Contains(g.machine().addresses, address)
}

// Socket implements [linux.Network].
func (g *Gate) Socket(p linux.Process, name, resolved string) error {
	return g.socket(g.callerOf(p), name, resolved)
}

func (g *Gate) socket(c *caller, name, resolved string) error {
	is := func(patterns string) bool { return named(name, patterns) || named(resolved, patterns) }
	allowed := true
	switch {
	case slices.Contains(strings.Fields(resolverSockets), name):
		return syscall.ENOENT
	case is(daemonSockets), g.call.Getenv("DOCKER_HOST") == "unix://"+name:
		allowed = g.servedByCommand(name, resolved) || g.settle(c, g.judgeDaemon(c, name, resolved))
	case is(databaseSockets) && g.inSafeMode():
		allowed = g.listsSocket(name, resolved) || g.servedByCommand(name, resolved) || g.permitsServer(c, name, aDatabase)
	case c.name() == "ssh" && sharesForeignLogin(name):
		return syscall.ENOENT // ssh then makes a connection of its own, which can be judged
	}
	if !allowed {
		return syscall.EACCES
	}
	return nil
}

// End is called when the command's first process has ended, and returns once all
// that was refused has been said. Unless something lingers, it withdraws the asks
// that a program has given up waiting for.
func (g *Gate) End(lingers bool) {
	g.relays.flush()
	if lingers {
		return
	}
	g.withdraw()
	if g.asking.TryLock() {
		return
	}
	said := make(chan struct{})
	go func() {
		g.asking.Lock()
		close(said)
	}()
	select {
	case <-said:
	case <-time.After(patience):
	}
}

// patience bounds each wait at a command's end.
const patience = time.Second

// answers keeps what was decided about each subject, for the command's life.
type answers struct {
	mu    sync.Mutex
	given map[answerKey]func() bool
}

type answerKey struct {
	subject string
	outcome outcome
}

// once returns the answer under a key. The first caller gets it, and others wait for that.
func (a *answers) once(key answerKey, get func() bool) bool {
	a.mu.Lock()
	if a.given == nil {
		a.given = map[answerKey]func() bool{}
	}
	if a.given[key] == nil {
		a.given[key] = sync.OnceValue(get)
	}
	answer := a.given[key]
	a.mu.Unlock()
	return answer()
}

// maxLines bounds what a command is told, since a crawler may be refused thousands of hosts.
const maxLines = 10

// say tells the command's user a line, unless it has done so before.
func (g *Gate) say(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	g.answers.once(answerKey{subject: line}, func() bool {
		switch count := g.lines.Add(1); {
		case count <= maxLines:
			g.call.Say(line)
		case count == maxLines+1:
			g.call.Say("more connections were refused; `planke log` has them.")
		}
		return false
	})
}
