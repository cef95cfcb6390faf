package state

import (
	"os"
	"slices"
)

func networks() kind { return kind{"network", 512, 1} }

// A Network is what a session knows about connections.
type Network struct {
	// Sources are the hosts that the user's settings named at the session's
	// first call, by ecosystem.
	Sources map[string][]string `json:"sources"`

	// Proxies are those that the settings named, as host:port.
	Proxies []string `json:"proxies,omitempty"`

	// Approved are the local servers that a person has let the session reach.
	Approved []string `json:"approved,omitempty"`
}

func networkKey(session, project string) string { return session + " " + project }

// Network returns what a session knows in a project. Sources is nil if nothing is stored.
func (s *Store) Network(session, project string) (Network, error) {
	return load[Network](s, networks(), networkKey(session, project))
}

// StartNetwork stores what first returns, unless the session has a record already.
func (s *Store) StartNetwork(session, project string, first func() Network) error {
	key := networkKey(session, project)
	if _, err := os.Lstat(s.recordPath(networks(), key)); err == nil {
		return nil
	}
	found := first()
	return update(s, networks(), key, func(n *Network) bool {
		if n.Sources == nil {
			n.Sources, n.Proxies = found.Sources, found.Proxies
		}
		return true
	})
}

// ApproveServer remembers that a session may reach a local server.
func (s *Store) ApproveServer(session, project, server string) error {
	return update(s, networks(), networkKey(session, project), func(n *Network) bool {
		if !slices.Contains(n.Approved, server) {
			n.Approved = append(n.Approved, server)
		}
		return true
	})
}
