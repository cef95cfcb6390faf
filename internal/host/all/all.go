// Package all is the one list of hosts.
package all

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/claude"
	"github.com/leitplanke/planke/internal/host/codex"
	"github.com/leitplanke/planke/internal/host/copilot"
	"github.com/leitplanke/planke/internal/host/gemini"
	"github.com/leitplanke/planke/internal/host/opencode"
)

// Hosts returns every host.
func Hosts() []*host.Host {
	return []*host.Host{
		opencode.New(),
		claude.New(),
		codex.New(),
		gemini.New(),
		copilot.New(),
	}
}

// Names returns the names of all hosts.
func Names() (names []string) {
	for _, h := range Hosts() {
		names = append(names, h.Name)
	}
	return names
}

// Named returns the host with a name, in any letter case.
func Named(name string) (*host.Host, error) {
	hosts := Hosts()
	i := slices.IndexFunc(hosts, func(h *host.Host) bool { return strings.EqualFold(h.Name, name) })
	if i < 0 {
		return nil, fmt.Errorf("unknown host %q; the hosts are %s", name, strings.Join(Names(), ", "))
	}
	return hosts[i], nil
}

// Select returns the hosts with these names, each once, or all if there are no names.
func Select(names []string) (hosts []*host.Host, err error) {
	if len(names) == 0 {
		return Hosts(), nil
	}
	for _, name := range names {
		h, err := Named(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(hosts, func(other *host.Host) bool { return other.Name == h.Name }) {
			hosts = append(hosts, h)
		}
	}
	return hosts, nil
}

// StandIn runs a command in the sandbox if this process stands in for a host's shell.
// It then returns only with an error, which means that the command did not run.
// A single argument that isCommand accepts is always planke's own.
func StandIn(isCommand func(string) bool) error {
	if len(os.Args) == 2 && isCommand(os.Args[1]) {
		return nil
	}
	for _, h := range Hosts() {
		if args := os.Args[1:]; len(args) == 5 && args[0] == host.EnterArgument && args[1] == h.Name {
			return h.Enter(args[2], args[3], args[4])
		}
		if h.StandIn == nil {
			continue
		}
		if err := h.StandIn(os.Args); err != nil {
			return err
		}
	}
	return nil
}
