package sandbox

import (
	"context"
	"slices"
	"strconv"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/sandbox/linux"
	"github.com/leitplanke/planke/internal/sandbox/network"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// connections decide where the command may connect to.
type connections struct {
	gate *network.Gate // nil if there is nothing to check
}

// startNetwork is called before a supervised command starts.
func (s *supervisor) startNetwork(cmd *linux.Command) linux.Network {
	if !s.checksConnections() {
		return nil
	}
	p, req := s.policy, s.policy.Request
	downloads := func(c eval.Command) bool { return c.Downloads() != "" }
	s.network.gate = network.New(network.Call{
		Place: p.Rules.Place, Getenv: p.Getenv, Store: state.Open(p.Getenv), Session: req.Session,
		Auto: req.Auto && !req.Safe, Safe: req.Safe, Chosen: req.Chosen || req.Approved, Approved: req.Approved,
		Hosts: p.Decision.Facts.Hosts, Downloads: slices.ContainsFunc(p.Decision.Facts.Commands, downloads),
		CanAsk: req.HostAsks || inForeground(),
		ChosenProcess: func(p linux.Process) bool {
			s.judge.mu.Lock()
			defer s.judge.mu.Unlock()
			return s.judge.approved.holds(p)
		},
		Check: func(host string, port int) eval.Reason {
			return p.Strictest(func(a *eval.Agent) eval.Reason { return a.Connection(host, port) })
		},
		CheckURL: func(url string) eval.Reason {
			return p.Strictest(func(a *eval.Agent) eval.Reason { return a.Check(rule.WebFetch, url) })
		},
		Listed:     p.Values(config.Network),
		Advice:     func(subject string) string { return p.Advice(config.Network, strconv.Quote(subject)) },
		Production: s.secrets().Hosts,
		Ask: func(ctx context.Context, r eval.Reason, program string) (bool, string) {
			return s.session.AskDuring(ctx, req, r, program)
		},
		Log: s.logConnection,
		Say: s.notes.say,
	})
	cmd.Sockets = true
	return s.network.gate
}

// checksConnections reports whether any connection of the command could be
// refused. If not, the network is left alone.
func (s *supervisor) checksConnections() bool {
	restricts := func(a *eval.Agent) bool { return a.Restricts(rule.WebFetch) }
	return s.policy.Request.Safe || slices.ContainsFunc(s.policy.Agents, restricts) ||
		slices.ContainsFunc(s.secrets().Hosts(), network.IsRemote)
}

func (s *supervisor) logConnection(r eval.Reason) {
	outcome := session.Denied
	if r.Action == rule.Allow {
		outcome = session.Allowed
	}
	if !s.policy.Request.Nested {
		s.session.LogDuring(s.policy.Request, r, outcome)
	}
}

// endNetwork is called when the command's first process has ended, before the notes close.
func (s *supervisor) endNetwork() {
	if s.network.gate != nil {
		s.network.gate.End(s.box.Busy())
	}
}
