// Package gemini fits planke to Gemini CLI.
package gemini

import (
	"strings"
	"time"
	"unicode"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
)

// New returns the host.
func New() *host.Host {
	h := &host.Host{
		Host: &spec.Gemini,
		Protocol: &host.Protocol{
			Timeout: 60 * time.Second,
			Tools:   tools, Stage: stage, Request: request, Reply: reply, Amend: amend, OtherHook: otherHook,
		},
		VariableFiles: []string{".env", ".gemini/.env"},
		Variables:     variables,
	}
	h.Setup = setup(h)
	h.Protocol.Wrap = func(hook *host.Hook, _ host.Object, req live.Request) host.Wrapping {
		if hook.Sandbox && whyNoPrefix(h, req.Start, hook.Getenv) == "" {
			return host.ByPrefix
		}
		return host.Bare
	}
	return h
}

// variables returns each word in a dotenv file that a "=" or ":" follows. That takes in
// all that the file sets, however Gemini treats odd lines. It leaves out HOME, since
// Gemini sets no variable that is set already.
func variables(file string) (names []string) {
	content, _ := config.ReadFile(file) // Gemini cannot read it either
	isSign := func(r rune) bool { return r == '=' || r == ':' }
	isPadding := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }
	inName := func(r rune) bool { return r == '_' || unicode.IsUpper(r) || unicode.IsDigit(r) }
	for _, before := range strings.FieldsFunc(string(content), isSign) {
		before = strings.TrimRightFunc(before, isPadding)
		if name := before[len(strings.TrimRightFunc(before, inName)):]; name != "" && name != "HOME" {
			names = append(names, name)
		}
	}
	return names
}

func stage(_ *host.Hook, payload host.Object) (host.Stage, error) {
	return host.StageOf(payload, "BeforeTool")
}

func request(h *host.Hook, payload host.Object) (live.Request, error) {
	calls := tools
	if server := host.Text(payload, "mcp_context", "server_name"); server != "" {
		name := host.MCPName(server, host.Text(payload, "mcp_context", "tool_name"))
		calls = func(u *host.Use) []eval.Call { return u.Named(name) }
	}
	req, err := h.Envelope(payload, calls)
	req.HostAsks = attended(h.Getenv) // headless, an ask hangs
	req.Shell = "bash"
	return req, err
}

func reply(payload host.Object, v host.Verdict) host.Object {
	reply := host.Object{}
	if v.Decision != "" {
		reply["decision"], reply["reason"] = v.Decision, v.Reason
	}
	if v.Decision == rule.Ask.String() { // its prompt shows the message, not the reason
		reply["systemMessage"] = v.Reason
	} else if v.Warning != "" {
		reply["systemMessage"] = v.Warning
	}
	if v.Command != "" {
		reply["hookSpecificOutput"] = host.Object{"tool_input": host.WithCommand(payload["tool_input"], v.Command)}
	}
	return reply
}

// amend denies a result that holds a secret, which puts the reason in its place.
func amend(payload host.Object, mask func(string) string, notice string) host.Object {
	response, _ := payload["tool_response"].(host.Object)
	content, inContent := host.MaskAll(response["llmContent"], mask)
	if _, inError := host.MaskAll(response["error"], mask); inContent || inError {
		const explanation = "planke has masked a secret. The tool did run, and this is its result:\n"
		return host.Object{"decision": "deny", "reason": host.WithNotice(explanation+host.AsText(content), notice)}
	}
	if notice == "" {
		return nil
	}
	return host.Object{"hookSpecificOutput": host.Object{"hookEventName": "AfterTool", "additionalContext": notice}}
}
