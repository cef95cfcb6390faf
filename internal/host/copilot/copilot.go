// Package copilot fits planke to GitHub's Copilot CLI.
package copilot

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/live"
)

// New returns the host.
func New() *host.Host {
	h := &host.Host{
		Host: &spec.Copilot,
		Protocol: &host.Protocol{
			Timeout: 30 * time.Second,
			Tools:   tools, Stage: stage, Request: Request, Wrap: wrap, Reply: reply, Amend: amend,
			OtherHook: otherHook,
			NoteKey:   func(getenv func(string) string) string { return getenv(keyVariable) },
		},
		Setup: setup(),
	}
	h.StandIn = func(args []string) error { return standIn(h, args) }
	return h
}

// stage goes by the fields, since Copilot's own envelope does not name its event.
func stage(_ *host.Hook, payload host.Object) (host.Stage, error) {
	switch {
	case payload["toolResult"] != nil || payload["error"] != nil:
		return host.After, nil
	case payload["stopReason"] != nil && payload["toolName"] == nil:
		return host.ThreadEnd, nil
	case host.Text(payload, "hookName") == "permissionRequest":
		return host.Ignored, nil
	}
	return host.StageOf(payload, "PreToolUse")
}

// Request reads Copilot's own envelope, and Claude Code's around Copilot's input fields.
func Request(h *host.Hook, payload host.Object) (live.Request, error) {
	payload = maps.Clone(payload)
	for own, claude := range map[string]string{
		"sessionId": "session_id", "toolName": "tool_name", "toolArgs": "tool_input",
		"agentId": "agent_id", "agentType": "agent_type", "parentAgentId": "parent_agent_id",
	} {
		if value, ok := payload[own]; ok {
			payload[claude] = value
		}
	}
	req, err := h.Envelope(payload, tools)
	req.Host, req.Shell = spec.Copilot.Name, "bash"
	// A subagent has a session of its own, which the user knows nothing of.
	req.Session = cmp.Or(host.Text(payload, "parent_agent_id"), req.Session)
	if millis, ok := payload["timestamp"].(float64); ok {
		req.Stamp = time.UnixMilli(int64(millis)).UTC().Format("2006-01-02T15:04:05.000Z") // as in the other envelope
	}
	req.HostAsks = true // with nobody there, it denies
	if err == nil && strings.Contains(req.Call.Tool, "-") {
		req.Call.Tool = mcpName(req.Call, h.Guard.Rules(req.Start))
	}
	return req, err
}

func reply(payload host.Object, v host.Verdict) host.Object {
	reply := host.Object{}
	if v.Decision != "" {
		reply["permissionDecision"], reply["permissionDecisionReason"] = v.Decision, v.Reason
	}
	if v.Command != "" {
		reply["modifiedArgs"] = host.WithCommand(payload["toolArgs"], v.Command)
	}
	return reply
}

func amend(payload host.Object, mask func(string) string, notice string) host.Object {
	text := host.Text(payload, "toolResult", "textResultForLlm")
	if amended := host.WithNotice(mask(text), notice); amended != text {
		return host.Object{"modifiedResult": host.Object{"resultType": "success", "textResultForLlm": amended}}
	}
	return nil
}
