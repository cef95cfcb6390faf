package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
)

// A Protocol is how one host talks to a hook.
type Protocol struct {
	// Timeout is how long the host waits for a hook unless told otherwise.
	Timeout time.Duration

	// Tools maps the host's tools to OpenCode's.
	Tools Tools

	// Stage says what a payload is about.
	Stage func(h *Hook, payload Object) (Stage, error)

	// Request reads a payload of the stage Before or After.
	Request func(h *Hook, payload Object) (live.Request, error)

	// Wrap says how the command of a payload gets into the sandbox.
	Wrap func(h *Hook, payload Object, req live.Request) Wrapping

	// OtherHook, if set, returns a file with a hook that could take the prefix away
	// from a command in a start folder, or "".
	OtherHook func(start string, getenv func(string) string) string

	// NoteKey, if set, returns what the hook and the host's shell both know a session
	// by. Without it that is the session's ID.
	NoteKey func(getenv func(string) string) string

	// Vouches, if set, reports whether an allowed call skips the host's own prompt.
	Vouches func(payload Object, req live.Request, result live.Result) bool

	// Reply renders a verdict, or returns nil if it calls for no output.
	Reply func(payload Object, v Verdict) Object

	// Amend renders the reply that masks a tool's result and adds a notice for the
	// model, or returns nil if the result stays as it is.
	Amend func(payload Object, mask func(string) string, notice string) Object
}

// A Stage is a moment at which a host calls the hook.
type Stage uint8

// The stages.
const (
	Before    Stage = iota // a tool is about to be used
	After                  // a tool has been used
	ThreadEnd              // a subagent has ended
	Ignored
)

// StageOf returns the stage of a payload that names its event, given the host's
// name for the event before a tool's use. An unknown event counts as that one.
func StageOf(payload Object, before string) (Stage, error) {
	switch event := Text(payload, "hook_event_name"); event {
	case "PreToolUse", "BeforeTool":
		if event != before {
			return Before, fmt.Errorf("this host sends no %s event; `planke install` sets up the right hook", event)
		}
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		return After, nil
	case "SubagentStop":
		return ThreadEnd, nil
	case "PostToolBatch", "PermissionRequest", "Notification", "SessionStart", "SessionEnd", "Stop", "SubagentStart",
		"UserPromptSubmit", "PreCompact", "BeforeAgent", "AfterAgent", "Elicitation", "ElicitationResult":
		return Ignored, nil
	}
	return Before, nil
}

// A Verdict is what a hook tells its host before a tool's use.
type Verdict struct {
	Decision string // "deny", "ask", "allow", or "" for no opinion
	Reason   string
	Warning  string // for the user
	Command  string // what is to run in place of the call's command, if anything
}

// The routes on which one call can arrive. The hooks of the other scopes have
// the same again, in higher bits.
const (
	routeOwn session.Route = 1 << iota
	// RouteSecond is a host's second way to deliver a call, such as another host's hook.
	RouteSecond
	routesPerScope = iota
)

// A Hook answers the payloads that a host sends before and after it uses a tool.
type Hook struct {
	// Timeout is how long the host waits for the reply. Most hosts then run the
	// call, so the hook stops waiting for the console before that.
	Timeout time.Duration

	// Entry is what the hook's command line says of its installation.
	Entry

	// PrefixOnly marks a hook that puts the prefix before a command and judges nothing.
	// It runs first, in a host that drops the prefix from a reply that asks.
	PrefixOnly bool

	Getenv func(string) string
	Guard  *live.Guard

	host   *Host
	result atomic.Pointer[Object] // the payload, once it is known to hold a tool's result
}

// NewHook returns the hook of a host that has a protocol, with its default time-out.
func (h *Host) NewHook(getenv func(string) string) *Hook {
	return &Hook{Timeout: h.Protocol.Timeout, Getenv: getenv, Guard: live.New(getenv), host: h}
}

// Answer reads a payload and returns the reply, which is empty for no opinion,
// and a warning for the user. Whatever goes wrong, the reply blocks the call.
func (h *Hook) Answer(ctx context.Context, input io.Reader) (reply []byte, warning string) {
	defer func() {
		if cause := recover(); cause != nil {
			reply = h.Block(fmt.Errorf("internal error: %v; please report it", cause))
		}
	}()
	payload, err := readPayload(input)
	stage := Before
	if err == nil {
		stage, err = h.host.Protocol.Stage(h, payload)
	}
	switch {
	case err != nil:
		return h.refuse(live.Request{Host: h.host.Name}, err)
	case stage == Before:
		return h.before(ctx, payload)
	case stage == After:
		h.result.Store(&payload)
		return h.after(payload), ""
	case stage == ThreadEnd:
		thread := cmp.Or(Text(payload, "agent_id"), Text(payload, "agentId"))
		dropNotes(h.Getenv, h.noteKey(Text(payload, "session_id")), thread)
	}
	return nil, ""
}

// request reads a payload, and says how its command gets into the sandbox.
func (h *Hook) request(payload Object) (live.Request, Wrapping, error) {
	req, err := h.host.Protocol.Request(h, payload)
	req.Route = max(req.Route, routeOwn) << (routesPerScope * int(h.Scope))
	req.NoMask = req.NoMask || !h.Results
	if err != nil || req.Call.Tool != rule.Bash {
		return req, Bare, err
	}
	wrapping := h.host.Protocol.Wrap(h, payload, req)
	req.Wrapped, req.Nested = wrapping != Bare, wrapping == Nested
	if wrapping == ByPrefix {
		h.removePrefix(&req)
		// The command gets the prefix in any case, but the decision counts on no sandbox
		// that another hook could take away.
		req.Wrapped = h.host.OtherHook(req.Start, h.Getenv) == ""
	}
	req.Workdir = h.host.CallChoosesDir
	return req, wrapping, nil
}

func (h *Hook) before(ctx context.Context, payload Object) (reply []byte, warning string) {
	req, wrapping, err := h.request(payload)
	if err != nil {
		return h.refuse(req, err)
	}
	if h.PrefixOnly && wrapping == ByPrefix {
		command, err := h.prefixed(req)
		if err != nil {
			return h.refuse(req, err)
		}
		return encode(h.host.Protocol.Reply(payload, Verdict{Command: command})), ""
	}
	if h.PrefixOnly || req.Call.Tool == "" {
		return nil, ""
	}
	req.Wait = h.Timeout - h.Timeout/6
	result := h.Guard.Decide(ctx, req)

	v := Verdict{Decision: result.Action.String(), Reason: result.Message}
	if result.Action != rule.Deny {
		if v.Command, err = h.prepareRun(wrapping, req, result); err != nil {
			return h.refuse(req, fmt.Errorf("the sandbox cannot be told of this command: %w", err))
		}
	}
	switch result.Action {
	case rule.Allow:
		if result.Warning != "" {
			v.Warning = "planke: " + result.Warning
		}
		if vouches := h.host.Protocol.Vouches; vouches == nil || !vouches(payload, req, result) {
			v.Decision = ""
		}
	case rule.Ask:
		// A prompt that a hook raises has no "always".
		if command := live.GrantCommand(req, result.Decision); command != "" {
			v.Reason += " To allow it for the session: `" + command + "`"
		}
	}
	return encode(h.host.Protocol.Reply(payload, v)), result.Warning
}

// after ends undo's record of a call, and masks its result.
func (h *Hook) after(payload Object) []byte {
	// An input that planke cannot read has no record, but its result is masked all the same.
	req, _, err := h.request(payload)
	var notice string
	if err == nil && req.Call.Tool != "" {
		notice = h.Guard.After(req)
	}
	return encode(h.host.Protocol.Amend(payload, func(text string) string { return h.Guard.Mask(req, text) }, notice))
}

// refuse logs a call that cannot be judged, and returns the reply that blocks it.
func (h *Hook) refuse(req live.Request, cause error) (reply []byte, warning string) {
	return h.Block(cause), h.Guard.Fail(req, cause).Warning
}

// Block returns the reply that blocks a call because of an error, or that withholds
// the result of one that has run.
func (h *Hook) Block(cause error) []byte {
	if payload := h.result.Load(); payload != nil {
		withheld := fmt.Sprintf("The call has run, but its result cannot be checked for secrets: %v", cause)
		return encode(h.host.Protocol.Amend(*payload, func(text string) string { return withhold(text, withheld) }, ""))
	}
	return encode(h.host.Protocol.Reply(nil, Verdict{Decision: rule.Deny.String(), Reason: eval.Failed(cause).Message()}))
}

// withhold returns a message in place of a text. It leaves the words that say what kind
// of result this is, since a host ignores a result of an unknown kind.
func withhold(text, message string) string {
	if slices.Contains([]string{"", "text", "image", "create", "update", "content"}, text) {
		return text
	}
	return message
}

func encode(reply Object) []byte {
	if len(reply) == 0 {
		return nil
	}
	data, _ := json.Marshal(reply) // it holds only decoded JSON
	return append(data, '\n')
}

// WithNotice returns a tool's result with a notice, if any, on a line of its own.
func WithNotice(result, notice string) string {
	if notice == "" {
		return result
	}
	return result + "\n" + notice
}
