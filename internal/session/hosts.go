package session

import (
	"cmp"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// CoversHost reports whether a pattern allows a connection to an address, which is
// host:port, a host alone, or the path of a socket.
func CoversHost(pattern, address string) bool {
	if pattern == "*" || filepath.IsAbs(address) {
		return rule.Match(pattern, address)
	}
	host, digits, err := net.SplitHostPort(address)
	hasPort := err == nil
	if !hasPort {
		host = address
	}
	ip, _ := netip.ParseAddr(host)
	if addresses, err := netip.ParsePrefix(pattern); err == nil {
		return addresses.Contains(ip)
	}
	if one, err := netip.ParseAddr(pattern); err == nil { // also IPv6 without brackets
		return one == ip
	}
	if !hasPort {
		// Looking a name up needs an allow for any of its ports.
		if name, _, err := net.SplitHostPort(pattern); err == nil && !strings.Contains(pattern, "/") {
			pattern = name
		}
		return subject.MatchHost(pattern, host, 443, true)
	}
	port, _ := strconv.Atoi(digits)
	everyPort := !strings.Contains(pattern, "://") // unless it names one
	return subject.MatchHost(pattern, host, port, everyPort)
}

// allowKnownHosts lifts a catch-all's asks about the URLs in a command, if commands
// may connect to their hosts anyway. The fetch tool answers to the rules alone.
func (t *Turn) allowKnownHosts(d eval.Decision) eval.Decision {
	aboutURL := func(r eval.Reason) bool { return webAddress(r) != "" }
	if t.Call.Tool != rule.Bash || d.Action != rule.Ask || !slices.ContainsFunc(d.Reasons, aboutURL) {
		return d
	}
	hosts := t.knownHosts()
	for i, r := range d.Checks {
		address := webAddress(r)
		covers := func(host knownHost) bool { return address != "" && CoversHost(host.pattern, address) }
		if at := slices.IndexFunc(hosts, covers); at >= 0 {
			d.Checks[i] = allowedBy(r, hosts[at].pattern, hosts[at].origin, hosts[at].source)
		}
	}
	d.Reasons = slices.DeleteFunc(slices.Clone(d.Checks), func(r eval.Reason) bool { return r.Action != rule.Ask })
	if len(d.Reasons) == 0 {
		d.Action, d.Reasons = rule.Allow, slices.Clone(d.Checks)
	}
	return d
}

// webAddress returns the host and port of the URL that a catch-all asks about, or
// "" if the check is of another kind.
func webAddress(r eval.Reason) string {
	if r.Permission != rule.WebFetch || r.Action != rule.Ask || beyondCatchAll(r) || r.Always == "" {
		return ""
	}
	site := subject.ParseURL(r.Always)
	usualPort, isWeb := map[string]string{"http": "80", "https": "443"}[site.Scheme]
	if !isWeb {
		return ""
	}
	return net.JoinHostPort(strings.Trim(site.Host, "[]"), cmp.Or(site.Port, usualPort))
}

// A knownHost is a pattern for hosts that commands may reach, and where it comes from.
type knownHost struct {
	pattern, source string
	origin          eval.Origin
}

// knownHosts returns the hosts that planke.json or a grant names.
func (t *Turn) knownHosts() (hosts []knownHost) {
	var settings config.Settings
	if t.Settings != nil {
		settings, _ = t.Settings() // a broken file allows nothing
	}
	for _, s := range settings {
		if s.Name == config.Network && s.Trusted && s.Value != "*" {
			s.Pos.File = t.Policies[0].Project.Short(s.Pos.File)
			hosts = append(hosts, knownHost{s.Value, s.Pos.String(), eval.FromFile})
		}
	}
	for _, g := range t.Grants {
		if (Grant{g.Permission, g.Pattern}).IsHost() {
			hosts = append(hosts, knownHost{g.Pattern, grantSource, eval.FromGrant})
		}
	}
	return hosts
}
