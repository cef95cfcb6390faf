package replay

import (
	"fmt"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/state"
)

// logEntry is what an entry of planke's log adds to its call.
type logEntry struct {
	Session, Project  string
	Action            rule.Action
	Outcome           session.Outcome
	Truncated, During bool
	Reasons           []eval.Reason
}

func logEntryOf(e *state.Entry) logEntry {
	return logEntry{e.Session, e.Project, e.Action, e.Outcome, e.Truncated, e.During, e.Reasons}
}

// entry reads an entry, and reports whether it could. An ask at the host's prompt
// and its answer are two entries for one call.
func (t *transcript) entry(call eval.Call, e logEntry) bool {
	r := Record{Call: call, Start: e.Project, Was: &e.Action}
	switch e.Outcome {
	case session.Granted:
		r.Answer, e.Action = Approved, rule.Ask
	case session.Once, session.Always:
		r.Answer = Approved
	case session.Rejected:
		r.Answer = Rejected
	}
	if e.During {
		t.connections(e, r.Answer)
		return true
	}
	if e.Truncated || call.Tool == "" {
		return false
	}
	// The folder is no part of the key, since version 1 left it out of an answer.
	key := fmt.Sprint(e.Session, call.Agent, call.Tool, call.Input)
	switch {
	case e.Outcome == session.Asked:
		t.wait(key, r)
		return true
	case r.Answer == Unanswered || e.Outcome == session.Granted:
		t.Yield(r)
		return true
	case !t.answer(key, r.Answer):
		t.Yield(r)
	}
	t.connections(e, r.Answer) // those that a call was sent again for
	return true
}

// connections hands over the connections that an entry asked about.
func (t *transcript) connections(e logEntry, answer Answer) {
	for _, r := range e.Reasons {
		asked := r.Action == rule.Ask || e.Outcome == session.Granted
		if t.Connection != nil && session.AboutConnection(r) && asked {
			t.Connection(r.Subject, answer)
		}
	}
}
