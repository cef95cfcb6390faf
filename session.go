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

// A Grant lifts the asks of one agent that match it, and never beats a deny.
type Grant struct {
	Agent      string // "build" if empty
	Permission string
	Pattern    string
}

// A Session is one conversation with an agent, kept in memory. To a policy's
// rules it adds the doom loop, grants and auto mode. It is safe for concurrent use.
type Session struct {
	policy *Policy
	ask    func(Call, Decision) Reply

	mu      sync.Mutex
	auto    bool
	grants  []Grant
	history map[string]session.History // by agent
}

// NewSession starts a session that puts each ask to the function ask, which may
// block, and which parallel calls enter in parallel. If it is nil, asks are refused.
//
// Before it replies Always, ask may edit the Always patterns of the decision's
// reasons.
func (p *Policy) NewSession(ask func(Call, Decision) Reply) *Session {
	return &Session{policy: p, ask: ask, history: map[string]session.History{}}
}

// SetAuto turns auto mode on or off. Auto mode allows what would be asked,
// refuses an ask where a deny might apply, and leaves denies alone.
func (s *Session) SetAuto(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.auto = on
}

// Grants returns the session's grants, oldest first.
func (s *Session) Grants() []Grant {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.grants)
}

// Grant adds a grant, as the reply Always does.
func (s *Session) Grant(g Grant) {
	g.Agent = session.Agent(Call{Agent: g.Agent})
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.grants, g) {
		s.grants = append(s.grants, g)
	}
}

// Revoke withdraws a grant.
func (s *Session) Revoke(g Grant) {
	g.Agent = session.Agent(Call{Agent: g.Agent})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants = slices.DeleteFunc(s.grants, func(have Grant) bool { return have == g })
}

func (s *Session) recall(agent string) (grants []rule.Rule, auto bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.grants {
		if g.Agent == agent {
			grants = append(grants, rule.Rule{Permission: g.Permission, Pattern: g.Pattern, Action: Allow})
		}
	}
	return grants, s.auto
}

// Decide counts a call that is about to run, and asks if it must. The action
// is Allow or Deny; where an ask was answered, the reasons are those that asked.
func (s *Session) Decide(call Call) Decision {
	if s.policy == nil || s.policy.eval == nil {
		return s.policy.Decide(call) // which says so
	}
	agent, step := session.Agent(call), session.NewStep(call, 0, "")
	s.mu.Lock()
	history := s.history[agent]
	loop, _ := history.Add(step)
	s.history[agent] = history
	s.mu.Unlock()

	turn := session.Turn{Call: call, Policies: []*eval.Policy{s.policy.eval}, Loop: loop}
	d, outcome := turn.Settle(func() ([]rule.Rule, bool) { return s.recall(agent) })
	if outcome == session.Asked {
		outcome = session.Refused
		if s.ask != nil {
			outcome = session.OutcomeOf(s.ask(call, d))
		}
	}
	if outcome == session.Always {
		for _, g := range session.Offers(d) {
			s.Grant(Grant{agent, g.Permission, g.Pattern})
		}
	}
	d.Action = outcome.Action()
	return d
}
