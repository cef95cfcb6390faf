// Package opencode fits planke to OpenCode, V1 and V2. It holds the plugin, which has
// no rule logic, and the long-lived process that the plugin asks.
package opencode

import (
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
)

// New returns the host.
func New() *host.Host {
	return &host.Host{
		Host: &spec.OpenCode, Serve: serve, StandIn: standIn, Setup: setup(),
		Transcripts: &host.Transcripts{Export: readExports},
	}
}
