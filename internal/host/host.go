// Package host holds what the agents' adapters share: the hook that answers a
// payload, the way into the sandbox, and installing and examining planke in an
// agent's settings. What is particular to one agent is in a package below it.
package host

import (
	"context"
	"io"

	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
)

// A Host is an agent that planke can guard.
type Host struct {
	*spec.Host

	// A host either starts a hook for each call and has a Protocol, or keeps one
	// process running, which is Serve.
	Protocol *Protocol
	Serve    func(ctx context.Context, guard *live.Guard, in io.Reader, out io.Writer) error

	// StandIn, if set, runs a command if the host has started this process in place
	// of its shell. It then returns only with an error, and otherwise nil.
	StandIn func(args []string) error

	// VariableFiles are the files in a project, or in a folder above it, from which
	// the host sets variables. Variables returns the names that one of them may set.
	VariableFiles []string
	Variables     func(file string) []string

	Setup Setup

	// Transcripts is nil if planke cannot read the host's record of past sessions.
	Transcripts *Transcripts

	// Convert, if set, returns the rules in a project's settings of the host, in
	// groups to be added in turn, and says what does not carry over.
	Convert func(project string) (groups [][]rule.Rule, left []string, err error)
}
