package approve

import (
	"maps"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/session"
)

// The client sends one request as JSON. The console sends any number of
// responses without an answer, and then one with.
const (
	version    = 1
	maxRequest = 32 << 20
)

type request struct {
	Version  int       `json:"version"`
	Host     string    `json:"host"`
	Session  string    `json:"session"`
	Project  string    `json:"project"`
	Call     eval.Call `json:"call"`
	Reasons  []reason  `json:"reasons"`
	Program  string    `json:"program,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`

	// Command travels as bytes, since a JSON string would replace those that
	// are not UTF-8, and the person must see what will run.
	Command []byte `json:"command,omitempty"`
}

// A reason adds the fields that the console shows and eval.Reason keeps out of JSON.
type reason struct {
	eval.Reason
	Span  [2]int `json:"span"`
	Typed string `json:"typed,omitempty"`
	Stake string `json:"stake,omitempty"`
}

type response struct {
	Answer *Answer `json:"answer,omitempty"`

	// Grants, without an Answer, were just made in the caller's session.
	Grants []session.Grant `json:"grants,omitempty"`
}

func newRequest(a *Ask, deadline time.Time) request {
	req := request{
		Version: version, Host: a.Host, Session: a.Session, Project: a.Project,
		Call: a.Call, Program: a.Program, Deadline: deadline,
	}
	if command := a.Command(); command != "" {
		req.Command = []byte(command)
		req.Call.Input = maps.Clone(a.Call.Input)
		req.Call.Input["command"] = ""
	}
	for _, r := range a.Reasons {
		req.Reasons = append(req.Reasons, reason{r, [2]int{r.Start, r.End}, r.Typed, r.Stake})
	}
	return req
}

func (req *request) ask() Ask {
	a := Ask{Host: req.Host, Session: req.Session, Project: req.Project, Call: req.Call, Program: req.Program}
	if len(req.Command) > 0 && a.Call.Input != nil {
		a.Call.Input["command"] = string(req.Command)
	}
	for _, r := range req.Reasons {
		r.Start, r.End = r.Span[0], r.Span[1]
		r.Reason.Typed, r.Reason.Stake = r.Typed, r.Stake
		a.Reasons = append(a.Reasons, r.Reason)
	}
	return a
}
