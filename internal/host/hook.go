// Package host fits planke to each coding agent: what its payloads mean, which
// replies it honours, and how planke is installed in it.
package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/text"
)

const maxPayload = 32 << 20 // bytes

// A protocol is how one host talks to a hook.
type protocol struct {
	// timeout is how long the host waits for a hook unless told otherwise.
	timeout time.Duration

	// request reads a payload. The request has no tool if nothing is to be judged.
	request func(h *Hook, payload object) (live.Request, error)

	// calls maps a use of one of the host's tools.
	calls func(u *use) []eval.Call

	// reply renders a verdict, or returns nil if it calls for no output.
	reply func(verdict) any
}

func protocolOf(host string) (protocol, error) {
	switch host {
	case "claude":
		return protocol{600 * time.Second, claudeRequest, claudeCalls, claudeReply}, nil
	case "codex":
		return protocol{600 * time.Second, codexRequest, codexCalls, codexReply}, nil
	case "gemini":
		return protocol{60 * time.Second, geminiRequest, geminiCalls, geminiReply}, nil
	case "copilot":
		return protocol{30 * time.Second, copilotRequest, copilotCalls, copilotReply}, nil
	}
	return protocol{}, fmt.Errorf("%q has no hook; the hosts that do are claude, codex, gemini and copilot", host)
}

// A verdict is what a hook tells its host.
type verdict struct {
	decision string // "deny", "ask", "allow", or "" for no opinion
	reason   string
	warning  string // for the user
}

// A Hook answers the payload that a host sends before it uses a tool.
type Hook struct {
	// Timeout is how long the host waits for the reply. Most hosts then run the
	// call, so the hook stops waiting for the console before that.
	Timeout time.Duration

	// Project marks the hook in a project's settings, which may run as well as
	// the user's.
	Project bool

	host     string
	protocol protocol
	getenv   func(string) string
	guard    *live.Guard
}

// NewHook returns the hook for a host, with that host's default time-out.
func NewHook(host string, getenv func(string) string) (*Hook, error) {
	p, err := protocolOf(host)
	if err != nil {
		return nil, err
	}
	return &Hook{Timeout: p.timeout, host: host, protocol: p, getenv: getenv, guard: live.New(getenv)}, nil
}

// Answer reads a payload and returns the reply, which is empty for no opinion,
// and a warning for the user. Whatever goes wrong, the reply blocks the call.
func (h *Hook) Answer(ctx context.Context, input io.Reader) (reply []byte, warning string) {
	defer func() {
		if cause := recover(); cause != nil {
			reply = h.Block(fmt.Errorf("internal error: %v; please report it", cause))
		}
	}()
	req := live.Request{Host: h.host}
	payload, err := readPayload(input)
	if err == nil {
		req, err = h.request(payload)
	}
	var result live.Result
	switch {
	case err != nil:
		result = h.guard.Fail(req, err)
	case req.Call.Tool == "":
		return nil, ""
	default:
		req.Wait = h.Timeout - h.Timeout/6
		result = h.decide(ctx, req)
	}

	v := verdict{decision: result.Action.String(), reason: result.Message}
	switch result.Action {
	case rule.Allow:
		v.warning = result.Warning
		if req.Host != "claude" || !vouched(payload, req.Call, result) {
			v.decision = ""
		}
	case rule.Ask:
		// A prompt that a hook raises has no "always".
		if command := live.GrantCommand(req, result.Decision); command != "" {
			v.reason += " To allow it for the session: `" + command + "`"
		}
	}
	return h.render(v), result.Warning
}

// Block returns the reply that blocks a call because of an error.
func (h *Hook) Block(cause error) []byte {
	return h.render(verdict{decision: rule.Deny.String(), reason: eval.Failed(cause).Message()})
}

func (h *Hook) render(v verdict) []byte {
	if v.warning != "" {
		v.warning = "planke: " + v.warning
	}
	reply := h.protocol.reply(v)
	if reply == nil {
		return nil
	}
	data, _ := json.Marshal(reply) // it holds only strings
	return append(data, '\n')
}

func readPayload(r io.Reader) (object, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxPayload+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the hook's payload: %w", err)
	}
	if len(data) > maxPayload {
		return nil, fmt.Errorf("the call is larger than %d MiB; split it", maxPayload>>20)
	}
	var decoded any
	if err := text.ParseJSON(data, &decoded); err != nil {
		return nil, fmt.Errorf("the hook's payload is not JSON: %w", err)
	}
	payload, ok := decoded.(object)
	if !ok {
		return nil, errors.New("the hook's payload is not a JSON object")
	}
	return payload, nil
}

func (h *Hook) request(payload object) (req live.Request, err error) {
	req.Host = h.host
	switch event := str(payload, "hook_event_name"); {
	case event == "BeforeTool" && h.host != "gemini", event == "PreToolUse" && h.host == "gemini":
		return req, fmt.Errorf("%s sends no %s event; `planke install` sets up the right hook", h.host, event)
	case laterEvent(event) || payload["toolResult"] != nil || str(payload, "hookName") == "permissionRequest":
		return req, nil
	}
	req, err = h.protocol.request(h, payload)
	if req.Route == 0 {
		req.Route = routeOwn
	}
	if h.Project {
		req.Route <<= routeKinds
	}
	return req, err
}

// laterEvent reports whether an event is known not to come before a tool's use.
func laterEvent(event string) bool {
	switch event {
	case "PostToolUse", "PostToolUseFailure", "PostToolBatch", "AfterTool", "PermissionRequest", "Notification",
		"SessionStart", "SessionEnd", "Stop", "SubagentStart", "SubagentStop", "UserPromptSubmit", "PreCompact",
		"BeforeAgent", "AfterAgent", "Elicitation", "ElicitationResult":
		return true
	}
	return false
}

// The routes on which one call can arrive. A project's hook has the same again.
const (
	routeOwn     = 1 << iota // the host's hook
	routeForeign             // Claude Code's hook, in Copilot
	routeHeredoc             // Codex's shell, with a patch that it hands on to its patch tool
	routeKinds   = iota
)

// envelope reads the fields that the hosts share, by Claude Code's names.
func envelope(host string, payload object, calls func(*use) []eval.Call) (live.Request, error) {
	cwd := str(payload, "cwd")
	req := live.Request{Host: host, Session: str(payload, "session_id"), Thread: str(payload, "agent_id"), Start: cwd}
	req.Stamp = cmp.Or(str(payload, "parent_tool_use_id"), str(payload, "tool_use_id"), str(payload, "timestamp"))
	tool := str(payload, "tool_name")
	if tool == "" {
		return req, errors.New("the hook's payload names no tool")
	}
	req.Call.Tool = tool
	if !filepath.IsAbs(cwd) {
		return req, errors.New(`the hook's payload has no absolute "cwd"`)
	}
	all, err := mapUse(calls, tool, payload["tool_input"], cwd)
	if err != nil {
		return req, err
	}
	if len(all) == 0 {
		return live.Request{}, nil
	}
	for i := range all {
		all[i].Agent = agentName(str(payload, "agent_type"))
		if req.Thread != "" && all[i].Agent != "" {
			all[i].Via = "build"
		}
	}
	req.Call, req.Also = all[0], all[1:]
	return req, nil
}

// agentName returns OpenCode's name for a host's built-in agents.
func agentName(name string) string {
	switch name {
	case "Explore", "explorer", "codebase_investigator":
		return "explore"
	case "Plan":
		return "plan"
	case "general-purpose", "generalist", "default":
		return "general"
	}
	return name
}
