package replay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/opencode"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// maxWaiting bounds the calls that are held back until their answer is read.
const maxWaiting = 256

// A transcript is the state of reading one file.
type transcript struct {
	*Reader
	want     func(*transcript) bool
	unwanted bool

	session, start, cwd string
	waiting             map[string][]Record
	seen                map[string]bool // Codex's recent calls, which it may record twice
}

// at notes where the session is, and reports whether to read on.
func (t *transcript) at(session, cwd string) bool {
	t.session, t.cwd = cmp.Or(t.session, session), cmp.Or(cwd, t.cwd)
	if t.start == "" && cwd != "" {
		t.start = cwd
		t.unwanted = !t.want(t)
	}
	return !t.unwanted
}

func (t *transcript) wait(id string, records ...Record) {
	if len(t.waiting) == maxWaiting {
		t.flush()
	}
	t.answer(id, Unanswered)
	t.waiting[id] = records
}

// answer reports whether a call was waiting for it.
func (t *transcript) answer(id string, a Answer) bool {
	records, ok := t.waiting[id]
	for _, r := range records {
		r.Answer = a
		t.Yield(r)
	}
	delete(t.waiting, id)
	return ok
}

func (t *transcript) flush() {
	for _, id := range slices.Sorted(maps.Keys(t.waiting)) {
		t.answer(id, Unanswered)
	}
}

// use reports whether it understood a host's use of a tool.
func (t *transcript) use(hostName, id, tool string, input any) bool {
	calls, err := host.Calls(hostName, tool, input, t.cwd)
	var records []Record
	for _, call := range calls {
		records = append(records, Record{Call: call, Start: t.start})
	}
	t.wait(id, records...)
	return err == nil
}

type claudeBlock struct {
	Type, ID, Name string
	Input          any
	ToolUseID      string `json:"tool_use_id"`
}

func (t *transcript) claude(row *row) bool {
	if !t.at(row.SessionID, row.Cwd) {
		return true
	}
	answer := Unanswered
	if d := row.PermissionDecision; strings.HasPrefix(d.Source, "user") {
		if answer = Rejected; d.Decision == "accept" {
			answer = Approved
		}
	}
	ok := true
	for _, block := range row.Message.Content {
		switch block.Type {
		case "tool_use":
			ok = t.use("claude", block.ID, block.Name, block.Input) && ok
		case "tool_result":
			t.answer(block.ToolUseID, answer)
		}
	}
	return ok
}

type codexItem struct {
	Type, ID, Name, Cwd, Arguments string
	Input, Action                  any
	CallID                         string `json:"call_id"`
	Item                           struct {
		Type, ID, Cwd string
		Command       []any
	}
}

func (t *transcript) codex(kind string, p *codexItem) bool {
	defer t.answer("", Unanswered) // Codex records no answers
	if len(t.seen) > maxWaiting {
		clear(t.seen)
	}
	switch {
	case kind == "session_meta", kind == "turn_context":
		t.at(p.ID, p.Cwd)
	case p.Type == "function_call":
		t.seen[p.CallID] = true
		return json.Unmarshal([]byte(p.Arguments), &p.Input) == nil && t.use("codex", "", p.Name, p.Input)
	case p.Type == "custom_tool_call" && p.Name == "apply_patch":
		return t.use("codex", "", p.Name, p.Input)
	case p.Type == "local_shell_call":
		t.seen[p.CallID] = true
		return t.use("codex", "", "local_shell", p.Action)
	case p.Item.Type == "CommandExecution" && !t.seen[p.Item.ID]: // started from a script
		input := map[string]any{"command": p.Item.Command}
		if cwd, err := url.Parse(p.Item.Cwd); err == nil && t.at("", cwd.Path) {
			return t.use("codex", "", "shell", input)
		}
	}
	return true
}

// logged is what an entry of planke's log adds to its call.
type logged struct {
	Session, Project string
	Action           rule.Action
	Outcome          session.Outcome
	Truncated        bool
}

// log reads an entry. An ask at the host's prompt and its answer are two entries
// for one call.
func (t *transcript) log(call eval.Call, e logged) bool {
	if e.Truncated || call.Tool == "" {
		return false
	}
	r := Record{Call: call, Start: e.Project, Was: &e.Action}
	switch e.Outcome {
	case session.Asked:
		t.wait(fmt.Sprint(e.Session, call), r)
		return true
	case session.Granted:
		r.Answer, e.Action = Approved, rule.Ask
		t.Yield(r)
		return true
	case session.Once, session.Always:
		r.Answer = Approved
	case session.Rejected:
		r.Answer = Rejected
	}
	if r.Answer == Unanswered || !t.answer(fmt.Sprint(e.Session, call), r.Answer) {
		t.Yield(r)
	}
	return true
}

// An export is what OpenCode prints for a session. Of each pair of fields, the
// first is V1's and the second V2's.
type export struct {
	Directory string
	Location  struct{ Directory string }
}

type exportMessage struct {
	Info           struct{ Agent string }
	Agent          string
	Parts, Content []struct {
		Type, Tool, Name string
		State            struct{ Input map[string]any }
	}
}

// readExports reads one export after another, a message at a time. Damage ends
// it, since JSON has no lines to go on from.
func (r *Reader) readExports(src io.Reader) {
	dec := json.NewDecoder(src)
	var info export
	for {
		token, err := dec.Token()
		switch {
		case errors.Is(err, io.EOF):
			return
		case token == "info":
			info = export{}
			err = dec.Decode(&info)
		case token == "messages":
			for _, err = dec.Token(); err == nil && dec.More(); {
				var m exportMessage
				if err = dec.Decode(&m); err == nil || isTypeError(err) {
					err = nil
					r.message(&m, cmp.Or(info.Directory, info.Location.Directory))
				}
			}
		}
		if err != nil {
			r.Skipped++
			return
		}
	}
}

func (r *Reader) message(m *exportMessage, dir string) {
	version := 1
	if m.Parts == nil {
		version = 2
	}
	for _, part := range append(m.Parts, m.Content...) {
		if tool := cmp.Or(part.Tool, part.Name); part.Type == "tool" && opencode.HasEffect(tool) {
			call, _ := opencode.Translate(version, tool, part.State.Input)
			call.Agent, call.Dir = cmp.Or(m.Info.Agent, m.Agent), dir
			r.Yield(Record{Call: call, Start: dir})
		}
	}
}
