// Package codex fits planke to OpenAI's Codex CLI.
package codex

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
)

// New returns the host.
func New() *host.Host {
	return &host.Host{
		Host: &spec.Codex,
		Protocol: &host.Protocol{
			Timeout: 600 * time.Second,
			Tools:   tools, Stage: stage, Request: request, Wrap: wrap, Reply: reply, Amend: amend,
			OtherHook: otherHook,
		},
		Setup:       setup(),
		Transcripts: &host.Transcripts{Dirs: transcriptDirs, Lines: transcriptLines},
	}
}

func stage(_ *host.Hook, payload host.Object) (host.Stage, error) {
	return host.StageOf(payload, "PreToolUse")
}

// request leaves HostAsks false: Codex runs a call that a hook asks about.
func request(h *host.Hook, payload host.Object) (live.Request, error) {
	req, err := h.Envelope(payload, tools)
	// The payload's cwd is the one that the model chose for this call, which must
	// not change the rules. Codex runs its hooks in the session's own folder.
	if dir, err := os.Getwd(); err == nil {
		if fromCodex(payload) || hasProjectRules(h.Guard.Rules(dir).Config) {
			req.Start = dir
		}
	}
	if req.Call.Tool == rule.Patch && host.Text(payload, "tool_name") == "Bash" {
		req.Route = host.RouteSecond // Codex hands it on to its patch tool
	}
	return req, err
}

// fromCodex tells a running session, whose transcript exists or is off, from a
// payload that someone pipes in to try it.
func fromCodex(payload host.Object) bool {
	if transcript, named := payload["transcript_path"]; named && transcript == nil {
		return true
	}
	info, err := os.Stat(host.Text(payload, "transcript_path"))
	return err == nil && info.Mode().IsRegular()
}

// hasProjectRules reports whether there are rules that must not be lost along
// with the transcript, which a command can remove.
func hasProjectRules(c *config.Config) bool {
	return slices.ContainsFunc(c.Files, func(f *config.File) bool { return f.Scope == config.Project })
}

// wrap leaves a command alone where the prefix would cost Codex something. Inside
// its own sandbox, the user's allow rules would stop matching; and where it asks about
// all that it does not know to be harmless, it would ask about everything.
func wrap(h *host.Hook, payload host.Object, _ live.Request) host.Wrapping {
	if !h.Sandbox {
		return host.Bare
	}
	turn := currentTurn(host.Text(payload, "transcript_path"))
	unconfined := slices.Contains([]string{"danger-full-access", "external-sandbox"}, turn.SandboxPolicy.Type)
	if unconfined && turn.ApprovalPolicy != "untrusted" {
		return host.ByPrefix
	}
	return host.Bare
}

// otherHook looks in the user's folder, the administrator's and the project's. Each may
// list hooks as JSON or as TOML.
func otherHook(start string, getenv func(string) string) string {
	user, system := spec.Codex.UserDir(getenv), spec.Codex.SystemDir(runtime.GOOS)
	dirs := []string{user, system}
	for _, dir := range host.Upward(start) {
		dirs = append(dirs, filepath.Join(dir, ".codex"))
	}
	asJSON := []string{host.Below(user, "plugins/cache/*/*/*/hooks/hooks.json")}
	asTOML := []string{filepath.Join(system, "requirements.toml")}
	for _, dir := range dirs {
		asJSON, asTOML = append(asJSON, host.Below(dir, "hooks.json")), append(asTOML, host.Below(dir, "config.toml"))
	}
	for _, file := range asTOML {
		content, _ := config.ReadFile(file) // most of them do not exist
		if others, _ := host.Block(nil).Without(file, content); bytes.Contains(others, []byte("PreToolUse")) {
			return file
		}
	}
	return host.OtherHookIn(asJSON, "Bash", "PreToolUse")
}

// reply has no field that Codex does not know, since it would ignore a deny for that.
// It takes a new command only along with "allow", which skips none of its own checks.
func reply(payload host.Object, v host.Verdict) host.Object {
	output := host.Object{"hookEventName": "PreToolUse"}
	switch {
	case v.Decision != "":
		output["permissionDecision"], output["permissionDecisionReason"] = v.Decision, v.Reason
	case v.Command != "":
		output["permissionDecision"], output["updatedInput"] = "allow", host.WithCommand(payload["tool_input"], v.Command)
	default:
		return nil
	}
	return host.Object{"hookSpecificOutput": output}
}

// amend blocks a result that holds a secret, which puts the reason in its place.
func amend(payload host.Object, mask func(string) string, notice string) host.Object {
	if masked, changed := host.MaskAll(payload["tool_response"], mask); changed {
		return host.Object{"decision": "block", "reason": host.WithNotice(host.AsText(masked), notice)}
	}
	if notice == "" {
		return nil
	}
	return host.Object{"hookSpecificOutput": host.Object{"hookEventName": "PostToolUse", "additionalContext": notice}}
}
