package replay

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// A Host is one that running commands asked to reach.
type Host struct {
	Host      string `json:"host"` // with its port
	Prompts   int    `json:"prompts"`
	Approvals int    `json:"approvals"`

	// Proposed says that a person's answers speak for listing it in planke.json.
	// The others are only named: one that nobody approved may be production.
	Proposed bool `json:"proposed"`
}

// AddConnection counts one ask about a host. It is safe for concurrent use.
func (s *Suggester) AddConnection(host string, answer Answer) {
	if filepath.IsAbs(host) {
		return // a daemon's socket leads out of the sandbox
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hosts.add(host)
	s.count(hostCandidate(host), answer)
}

func hostCandidate(host string) Suggestion {
	return Suggestion{Permission: rule.WebFetch, Pattern: host}
}

// Hosts returns up to n hosts that nobody has rejected and planke.json does not
// list, those that asked most often first.
func (s *Suggester) Hosts(n int) []Host {
	cfg := s.judge.cfg
	settings, _ := cfg.Settings(cfg.Snapshot()) // a broken file lists nothing
	listed := settings.Values(config.Network)
	hosts := []Host{}
	for host, prompts := range s.hosts {
		c := hostCandidate(host)
		lists := func(pattern string) bool { return session.CoversHost(pattern, host) }
		if s.rejected[c] == 0 && !slices.ContainsFunc(listed, lists) {
			hosts = append(hosts, Host{host, prompts, s.approved[c], s.wanted(c)})
		}
	}
	slices.SortFunc(hosts, func(a, b Host) int {
		return cmp.Or(b.Approvals-a.Approvals, b.Prompts-a.Prompts, strings.Compare(a.Host, b.Host))
	})
	return hosts[:min(n, len(hosts))]
}
