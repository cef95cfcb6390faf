package network

import (
	_ "embed" // for hosts.txt
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

//go:embed hosts.txt
var hostsText string

// groups holds patterns of hosts, by the names that hosts.txt gives them.
type groups map[string][]string

// The groups that are no ecosystem.
const (
	telemetryHosts = "telemetry"
	browserHosts   = "browser"
	loopbackHosts  = "loopback"
)

func knownHosts() groups {
	known := groups{}
	for line := range strings.Lines(hostsText) {
		if words := strings.Fields(line); len(words) > 1 && words[0] != "#" {
			known[words[0]] = append(known[words[0]], words[1:]...)
		}
	}
	return known
}

func (g groups) ecosystems() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(g)), func(name string) bool {
		return strings.Contains(name, ".") || name == telemetryHosts || name == browserHosts || name == loopbackHosts
	})
}

func (g groups) has(group, host string) bool { return matchAny(g[group], host) }

func matchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return rule.Match(pattern, text) })
}

// named reports whether the last part of a path is one of some patterns, which blanks part.
func named(file, patterns string) bool { return matchAny(strings.Fields(patterns), path.Base(file)) }

// These are patterns for the names of sockets and programs.
const (
	// The daemons behind these sockets act outside the sandbox.
	daemonSockets = `docker*.sock podman*.sock containerd*.sock crio.sock cri-dockerd.sock buildkitd.sock
		libvirt-sock virt*d-sock unix.socket snapd.socket multipass_socket supervisor.sock`

	// A lookup through these would pass the stub by. The C library does without them.
	resolverSockets = "/run/nscd/socket /var/run/nscd/socket /run/systemd/resolve/io.systemd.Resolve"

	databaseSockets = ".s.PGSQL.* mysql*.sock mariadb*.sock redis*.sock valkey*.sock mongodb-*.sock"

	tunnelPrograms = `ssh autossh sshuttle kubectl oc k9s kubefwd cloud-sql-proxy cloud_sql_proxy alloydb-auth-proxy
		cloudflared socat stunnel* session-manager-plugin tsh flyctl fly boundary chisel pscale telepresence`

	browserPrograms = "chrome* chromium* google-chrome* headless_shell msedge firefox* electron"
)

// databasePort reports whether PostgreSQL, MySQL, Redis or MongoDB usually listens on a port.
func databasePort(port int) bool { return slices.Contains([]int{5432, 3306, 33060, 6379, 27017}, port) }

// IsRemote reports whether a name or an address may be that of another machine.
func IsRemote(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !address.IsLoopback() && !address.IsUnspecified()
	}
	return host != "localhost" && !knownHosts().has(loopbackHosts, host)
}
