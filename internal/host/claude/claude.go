// Package claude fits planke to Claude Code.
package claude

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/copilot"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
)

// New returns the host.
func New() *host.Host {
	h := &host.Host{
		Host: &spec.Claude,
		Protocol: &host.Protocol{
			Timeout: 600 * time.Second,
			Tools:   tools, Stage: stage, Request: request, Wrap: wrap, Vouches: vouches, Reply: reply, Amend: amend,
		},
		VariableFiles: host.SharedAndLocal(".claude"),
		Variables:     variables,
		Transcripts:   &host.Transcripts{Dirs: transcriptDirs, Lines: transcriptLines},
		Convert:       convert,
	}
	h.Setup = setup(h)
	h.StandIn = func(args []string) error { return standIn(h, args) }
	return h
}

// fromCopilot reports whether a payload is Copilot's, which runs Claude Code's
// hooks too, and sets the same variables.
func fromCopilot(payload host.Object) bool {
	return payload["timestamp"] != nil && payload["tool_use_id"] == nil
}

func stage(h *host.Hook, payload host.Object) (host.Stage, error) {
	if fromCopilot(payload) && copilot.HasOwnHook(h.Getenv) {
		return host.Ignored, nil
	}
	return host.StageOf(payload, "PreToolUse")
}

func request(h *host.Hook, payload host.Object) (live.Request, error) {
	if fromCopilot(payload) {
		req, err := copilot.Request(h, payload)
		req.Route, req.NoMask = host.RouteSecond, true
		return req, err
	}
	req, err := h.Envelope(payload, tools)
	// The payload's cwd follows cd, which must not change the rules.
	if start := h.Getenv("CLAUDE_PROJECT_DIR"); filepath.IsAbs(start) {
		req.Start = start
	}
	req.HostAsks = true // with nobody there, it denies
	req.Shell = shellName(h.Getenv)
	return req, err
}

func reply(_ host.Object, v host.Verdict) host.Object {
	reply := host.Object{}
	if v.Decision != "" {
		output := host.Object{"hookEventName": "PreToolUse", "permissionDecision": v.Decision}
		if v.Reason != "" {
			output["permissionDecisionReason"] = v.Reason
		}
		reply["hookSpecificOutput"] = output
	}
	if v.Warning != "" {
		reply["systemMessage"] = v.Warning
	}
	return reply
}

// amend cannot mask what a failed tool said: that event has no such field.
func amend(payload host.Object, mask func(string) string, notice string) host.Object {
	output := host.Object{}
	if masked, changed := host.MaskAll(payload["tool_response"], mask); changed {
		output["updatedToolOutput"] = masked
	}
	if notice != "" {
		output["additionalContext"] = notice
	}
	if len(output) == 0 {
		return nil
	}
	output["hookEventName"] = payload["hook_event_name"]
	return host.Object{"hookSpecificOutput": output}
}

// vouches lets a call skip Claude Code's own prompt if a person has approved it,
// safe mode contains it, or specific patterns cover all that it does.
func vouches(payload host.Object, req live.Request, result live.Result) bool {
	if fromCopilot(payload) { // where an allow would beat --deny-tool
		return false
	}
	if result.Outcome.Approved() {
		return true
	}
	// No rule speaks of plan mode, of leaving Claude Code's own sandbox, or of PowerShell.
	input, _ := payload["tool_input"].(host.Object)
	planning := host.Text(payload, "permission_mode") == "plan"
	if planning || input["dangerouslyDisableSandbox"] == true || host.Text(payload, "tool_name") == "PowerShell" {
		return false
	}
	return result.Contained || specificallyAllowed(req.Call, result.Checks)
}

// specificallyAllowed reports whether the user's own patterns cover a call. Where
// the project is not trusted, the checks include those of the user's rules alone.
func specificallyAllowed(call eval.Call, checks []eval.Reason) bool {
	permission := call.Tool
	if permission == rule.Write {
		permission = rule.Edit
	}
	command, covered := host.Text(call.Input, "command"), false
	for _, r := range checks {
		if r.Action != rule.Allow || unruledRedirection(r, command) {
			return false
		}
		if r.Permission == permission {
			named := r.Origin == eval.FromFile && r.Specific
			if covered = named || r.Origin == eval.FromGrant; !covered {
				return false
			}
		}
	}
	return covered
}

// unruledRedirection reports whether a check is of a redirection that no rule of the
// user's allows. An allow for echo says nothing of the file that its output replaces.
func unruledRedirection(r eval.Reason, command string) bool {
	written := command[min(r.Start, len(command)):min(r.End, len(command))]
	return r.Permission == rule.Edit && r.Origin == eval.BuiltIn && strings.Contains(written, ">")
}
