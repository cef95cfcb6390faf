package network

// This file is about servers on this machine. Only safe mode asks about any.

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/leitplanke/planke/internal/sandbox/linux"
)

// Why safe mode asks about a local server.
const (
	aDatabase = "it is a local database server, and undo cannot bring its data back"
	aTunnel   = "it is a tunnel to another machine"
)

// permitsLocal decides a connection to a TCP port of this machine.
func (g *Gate) permitsLocal(c *caller, port int) bool {
	if !g.inSafeMode() {
		return true
	}
	tunnel := slices.Contains(g.tunnels.ports(), port)
	switch {
	case !tunnel && !databasePort(port), g.lists("localhost", port, false), g.lists("127.0.0.1", port, false):
		return true
	case tunnel:
		return g.permitsServer(c, withPort("localhost", port), aTunnel)
	}
	return g.isOwnOrAbsent(port) || g.permitsServer(c, withPort("localhost", port), aDatabase)
}

// isOwnOrAbsent reports whether no process outside the command listens on a port.
func (g *Gate) isOwnOrAbsent(port int) bool {
	own, seen := g.ownPorts.Load(port)
	if !seen {
		if !slices.Contains(linux.ListeningPorts(nil), port) {
			return true // and the connection fails as it would anyway
		}
		own = slices.Contains(linux.ListeningPorts(ofCommand), port)
		g.ownPorts.Store(port, own)
	}
	return own.(bool)
}

// permitsServer asks about a local server, unless the session has had a yes for it.
func (g *Gate) permitsServer(c *caller, server, why string) bool {
	if c.chosen() {
		return true
	}
	return g.answers.once(answerKey{server, allowed}, func() bool {
		store, session, project := g.call.Store, g.call.Session, g.call.Place.Project
		if stored, _ := store.Network(session, project); slices.Contains(stored.Approved, server) {
			return true
		}
		r := g.check(anyHost, 1)
		r.Subject = server
		yes := g.settle(c, because(r, asks, why))
		if yes && session != "" {
			_ = store.ApproveServer(session, project, server) // or it asks again
		}
		return yes
	})
}

// ofCommand reports whether the command has started a process.
func ofCommand(p linux.Process) bool {
	return p != self() && slices.Contains(slices.Collect(p.Lineage()), self())
}

// servedByCommand reports whether the command itself listens on a socket, as a
// test does that starts its own database. That server is in the sandbox.
func (g *Gate) servedByCommand(name, resolved string) bool {
	return g.answers.once(answerKey{subject: resolved}, func() bool {
		own := linux.ListeningPaths(ofCommand)
		return slices.Contains(own, name) || slices.Contains(own, resolved)
	})
}

// sharesForeignLogin reports whether a socket is the ControlPath of an ssh
// outside the command. OpenSSH binds it with a random ending, and then renames it.
func sharesForeignLogin(name string) bool {
	const randomLength = 16
	bound := func(path string) bool {
		return strings.HasPrefix(path, name+".") && len(path) == len(name)+1+randomLength
	}
	return slices.ContainsFunc(linux.ListeningPaths(nil), bound) &&
		!slices.ContainsFunc(linux.ListeningPaths(ofCommand), bound)
}

func resolvePath(name string) string {
	resolved, _ := filepath.EvalSymlinks(name)
	return resolved
}

// tunnels knows the ports on which programs such as ssh -L listen.
type tunnels struct {
	mu    sync.Mutex
	found []int
	at    time.Time
}

// ports looks through all processes, and so does it at most once a second.
func (t *tunnels) ports() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.at) > time.Second {
		t.found, t.at = linux.ListeningPorts(isTunnel), time.Now()
	}
	return t.found
}

// isTunnel leaves out the command's own tunnels, whose connections are judged.
func isTunnel(p linux.Process) bool {
	args := p.Args()
	if len(args) == 0 {
		return false
	}
	name, _, _ := strings.Cut(args[0], ": ") // as in the title "ssh: ~/.ssh/control [mux]"
	return named(name, tunnelPrograms) && !ofCommand(p)
}
