package planke

import (
	"cmp"
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// A Reply is a person's answer to an ask. The zero Reply rejects.
type Reply = session.Reply

// The replies.
const (
	Reject = session.ReplyReject // refuse the call
	Once   = session.ReplyOnce   // run the call
	Always = session.ReplyAlways // run it, and grant the Always pattern of each reason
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
	mode    session.Mode
	holds   session.Containment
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
// refuses an ask where a deny might apply, and leaves denies alone. It ends safe mode.
func (s *Session) SetAuto(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mode = session.Off; on {
		s.mode = session.On
	}
}

// Containment says what the program that runs the calls guarantees for them. The
// library itself runs nothing, and contains nothing.
type Containment struct {
	// Sandbox says that commands can write only in the project, and reach neither
	// secrets nor other machines unchecked.
	Sandbox bool
	// Undo says that the files which a call changes can be restored.
	Undo bool
}

// SetSafe turns safe mode on, until SetAuto is called. Safe mode answers the asks
// of a bash or edit catch-all whose outcome is contained; with the zero
// Containment, that is for calls that only read. It also asks about network
// clients and irreversible commands that only a catch-all allows.
func (s *Session) SetSafe(c Containment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mode, s.holds = session.Safe, session.Containment(c)
}

// Grants returns the session's grants, oldest first.
func (s *Session) Grants() []Grant {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.grants)
}

// Grant adds a grant, as the reply Always does.
func (s *Session) Grant(g Grant) {
	g.Agent = cmp.Or(g.Agent, session.DefaultAgent)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.grants, g) {
		s.grants = append(s.grants, g)
	}
}

// Revoke withdraws a grant.
func (s *Session) Revoke(g Grant) {
	g.Agent = cmp.Or(g.Agent, session.DefaultAgent)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants = slices.DeleteFunc(s.grants, func(have Grant) bool { return have == g })
}

// turn counts a call, and returns it with what the session holds for its agent.
func (s *Session) turn(call eval.Call) *session.Turn {
	agent, step := session.Agent(call), session.NewStep(call, 0, "")
	s.mu.Lock()
	defer s.mu.Unlock()
	history, holds := s.history[agent], s.holds
	turn := &session.Turn{Call: call, Policies: []*eval.Policy{s.policy.eval}, Mode: s.mode}
	turn.Containment = func(eval.Facts) session.Containment { return holds }
	turn.Loop, _ = history.Add(step)
	s.history[agent] = history
	for _, g := range s.grants {
		if g.Agent == agent {
			turn.Grants = append(turn.Grants, rule.Rule{Permission: g.Permission, Pattern: g.Pattern, Action: Allow})
		}
	}
	return turn
}

// Decide counts a call that is about to run, and asks if it must. The action
// is Allow or Deny; where an ask was answered, the reasons are those that asked.
func (s *Session) Decide(call Call) Decision {
	if s.policy == nil || s.policy.eval == nil {
		return s.policy.Decide(call) // which says so
	}
	d, outcome := s.turn(eval.Call(call)).Settle()
	if outcome == session.Asked {
		outcome = session.Refused
		if s.ask != nil {
			outcome = put(s.ask, call, d).Outcome()
		}
	}
	if outcome == session.Always {
		for _, g := range session.Offers(d.Reasons) {
			s.Grant(Grant{call.Agent, g.Permission, g.Pattern})
		}
	}
	d.Action = outcome.Action()
	return decisionOf(d)
}
