package planke

import (
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// A Reply is a person's answer to an ask. The zero Reply rejects.
type Reply = approve.Reply

// The replies.
const (
	Reject = approve.Reject // refuse the call
	Once   = approve.Once   // run the call
	Always = approve.Always // run it, and grant the Always pattern of each reason
)

// A Session is one conversation with an agent, kept in memory. To a policy's
// rules it adds the doom loop, grants and auto mode. It is safe for concurrent use.
type Session struct {
	policy *Policy
	ask    func(Call, Decision) Reply

	mu      sync.Mutex
	auto    bool
	grants  map[string][]rule.Rule     // by agent
	history map[string]session.History // by agent
}

// NewSession starts a session that puts each ask to the function ask, which may
// block, and which parallel calls enter in parallel. If it is nil, asks are refused.
//
// Before it replies Always, ask may edit the Always patterns of the decision's
// reasons.
func (p *Policy) NewSession(ask func(Call, Decision) Reply) *Session {
	return &Session{policy: p, ask: ask, grants: map[string][]rule.Rule{}, history: map[string]session.History{}}
}

// SetAuto turns auto mode on or off. Auto mode allows what would be asked,
// refuses an ask where a deny might apply, and leaves denies alone.
func (s *Session) SetAuto(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.auto = on
}

// Revoke withdraws every grant.
func (s *Session) Revoke() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.grants)
}

// Decide counts a call that is about to run, and asks if it must. The action
// is Allow or Deny; where an ask was answered, the reasons are those that asked.
func (s *Session) Decide(call Call) Decision {
	agent, step := session.Agent(call), session.NewStep(call, 0, "")
	s.mu.Lock()
	history, grants, auto := s.history[agent], slices.Clip(s.grants[agent]), s.auto
	loop, _ := history.Add(step)
	s.history[agent] = history
	s.mu.Unlock()

	turn := session.Turn{Call: call, Policies: []*eval.Policy{s.policy.eval}, Loop: loop}
	d, outcome := turn.Settle(func() ([]rule.Rule, bool) { return grants, auto })
	if outcome == session.Asked {
		outcome = session.Refused
		if s.ask != nil {
			outcome = session.OutcomeOf(s.ask(call, d))
		}
	}
	if outcome == session.Always {
		s.mu.Lock()
		for _, g := range session.Offers(d) {
			s.grants[agent] = append(s.grants[agent], g.Rule())
		}
		s.mu.Unlock()
	}
	d.Action = outcome.Action()
	return d
}
