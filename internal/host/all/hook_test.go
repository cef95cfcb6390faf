package all

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/state"
)

const rules = `{
  "permission": {
    "bash": {"git push *": "deny", "deploy *": "ask", "npm test *": "allow", "echo *": "allow", "mkdir *": "allow"},
    "edit": {"*.lock": "deny"},
    "webfetch": {"https://bad.test/*": "deny"},
    "task": {"explore": "deny"},
    "skill": {"ship": "deny"},
    "demo_drop": "deny",
    "my-db_*": "deny"
  },
  "agent": {"reviewer": {"permission": {"edit": "deny"}}}
}`

// A user has the rules above, and a project with a .env.
type user struct {
	testing.TB
	env     map[string]string
	project string
	entry   host.Entry
}

func newUser(t testing.TB) *user {
	home := must(filepath.EvalSymlinks(t.TempDir()))
	for name, text := range map[string]string{
		".config/opencode/opencode.json":   rules,
		"app/.claude/skills/tidy/SKILL.md": "Say `hi!` and `git push`. Status: !`npm test $ARGUMENTS`",
		"app/.claude/commands/ops/go.md":   "```!\nls\ngit push\n```",
		"app/.claude/workflows/look.js":    "await agent('x', {agentType: 'Explore'})",
		"app/.gitignore":                   "logs/", "app/logs/old/.env": "",
		"app/.git/HEAD": "", "app/.env": "", "app/sub/a.lock": "", "other/a": "",
	} {
		write(t, filepath.Join(home, name), text)
	}
	return &user{t, map[string]string{"HOME": home}, filepath.Join(home, "app"), host.Entry{Results: true}}
}

func (u *user) getenv(name string) string { return u.env[name] }

// answer returns the reply of a host's hook, as this release installs it.
func (u *user) answer(name, payload string) (reply host.Object) {
	u.Helper()
	hook := must(Named(name)).NewHook(u.getenv)
	hook.Entry = u.entry
	out, _ := hook.Answer(u.Context(), strings.NewReader(strings.ReplaceAll(payload, "APP", u.project)))
	if out != nil && json.Unmarshal(out, &reply) != nil {
		u.Fatalf("the reply is not JSON: %s", out)
	}
	return reply
}

// hook returns the decision in a host's reply, or "" for no opinion, and its reason.
func (u *user) hook(name, payload string) (decision, reason string) {
	u.Helper()
	reply := u.answer(name, payload)
	switch {
	case reply == nil:
		return "", ""
	case name == "gemini":
		return host.Text(reply, "decision"), host.Text(reply, "reason")
	case name == "claude", name == "codex":
		if name == "codex" && len(reply) != 1 {
			u.Errorf("Codex would ignore %v", reply)
		}
		if reply, _ = reply["hookSpecificOutput"].(host.Object); reply["hookEventName"] != "PreToolUse" {
			u.Errorf("no event in %v", reply)
		}
	}
	return host.Text(reply, "permissionDecision"), host.Text(reply, "permissionDecisionReason")
}

// payload puts a tool's use into a host's envelope. The keys in more replace the usual ones.
func payload(name, session, tool, input, more string) string {
	const (
		start = `{"session_id":%q,"cwd":"APP","hook_event_name":`
		end   = `"tool_name":%q,"tool_input":%s%s}`
	)
	format := map[string]string{
		"claude":  start + `"PreToolUse","tool_use_id":"1",` + end,
		"codex":   start + `"PreToolUse","tool_use_id":"1",` + end,
		"gemini":  start + `"BeforeTool",` + end,
		"foreign": start + `"PreToolUse","timestamp":"2027-01-01T04:44:50.857Z",` + end,
		"copilot": `{"sessionId":%q,"cwd":"APP","timestamp":1798778690857,"toolName":%q,"toolArgs":%s%s}`,
	}[name]
	for _, key := range []string{`"cwd"`, `"hook_event_name"`, `"tool_use_id"`} {
		if strings.Contains(more, key) {
			format = strings.Replace(format, key, `"replaced `+key[1:], 1)
		}
	}
	return fmt.Sprintf(format, session, tool, input, more)
}

const patch = `"*** Begin Patch\n*** Add File: ok.txt\n+x\n*** Delete File: sub/a.lock\n*** End Patch"`

const heredoc = `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: `

// The host "foreign" is Copilot, running Claude Code's hook.
var uses = []struct{ host, tool, input, more, want string }{
	{"claude", "Bash", `{"command":"git -C . push"}`, ``, "deny"},
	{"claude", "Bash", `{"command":"git push","COMMAND":"ls"}`, ``, "deny"},
	{"claude", "Bash", `{"command":"git push","command":"ls"}`, ``, "deny"},
	{"claude", "Bash", `{"command":"npm test \ud83d"}`, ``, "allow"},
	{"claude", "Bash", `{"command":"deploy x"}`, ``, "ask"},
	{"claude", "Bash", `{"command":"CI=1 npm test"}`, ``, "allow"},
	{"claude", "Bash", `{"command":"mkdir out"}`, ``, "allow"},
	{"claude", "Bash", `{"command":"mkdir out"}`, `,"permission_mode":"plan"`, ""},
	{"claude", "Bash", `{"command":"mkdir out","dangerouslyDisableSandbox":true}`, ``, ""},
	{"claude", "Bash", `{"command":"make"}`, ``, ""},
	{"claude", "Bash", `{"command":"npm test && make"}`, ``, ""},
	{"claude", "Bash", `{"command":"echo x > main.go"}`, ``, ""},
	{"claude", "Bash", `{"command":"X=1"}`, ``, ""},
	{"claude", "Bash", `{"command":"cat ../other/a","workdir":"APP/sub"}`, ``, "ask"},
	{"claude", "Bash", `{"cmd":"ls"}`, ``, "deny"},
	{"claude", "Bash", `{"command":["ls"]}`, ``, "deny"},
	{"claude", "Monitor", `{"command":"git push"}`, ``, "deny"},
	{"claude", "Read", `{"file_path":"APP/.env"}`, ``, "deny"},
	{"claude", "Read", `{"path":"APP/.env"}`, ``, "deny"},
	{"claude", "Read", `{"file_path":"APP/a"}`, ``, ""},
	{"claude", "Write", `{"file_path":"APP/a.lock","content":""}`, ``, "deny"},
	{"claude", "Write", `{"file_path":"APP/a","content":""}`, ``, ""},
	{"claude", "Write", `{"file_path":"APP/a","content":""}`, `,"agent_id":"1","agent_type":"reviewer"`, "deny"},
	{"claude", "Write", `{"file_path":"APP/a","content":""}`, `,"agent_id":"1","agent_type":"Explore"`, "deny"},
	{"claude", "Write", `{"file_path":"APP/a","content":""}`, `,"agent_id":"1","agent_type":"unheard-of"`, ""},
	{"claude", "NotebookEdit", `{"notebook_path":"APP/a.lock"}`, ``, "deny"},
	{"claude", "Grep", `{"pattern":"x","path":"APP/.env"}`, ``, "deny"},
	{"claude", "Grep", `{"pattern":"x","type":"go"}`, ``, ""},
	{"claude", "Grep", `{"pattern":"x","type":"go","glob":"!*_test.go"}`, ``, ""},
	{"claude", "Grep", `{"pattern":"x","glob":"!*_test.go"}`, ``, "ask"},
	{"claude", "Grep", `{"pattern":"x","glob":"!.env*"}`, ``, ""},
	{"claude", "Grep", `{"pattern":"x","glob":"!*_test.go !.env*"}`, ``, ""},
	{"claude", "Grep", `{"pattern":"x","glob":"!*_test.go !*.{md,txt}"}`, ``, "ask"},
	{"claude", "Grep", `{"pattern":"x","type":"md"}`, ``, ""},
	{"claude", "Grep", `{"pattern":"x","type":"sh"}`, ``, "ask"},
	{"claude", "Grep", `{"pattern":"x","glob":"*.yml,*.env"}`, ``, "ask"},
	{"claude", "Grep", `{"pattern":"x","glob":"*.{js,ts} .env*"}`, ``, "ask"},
	{"claude", "Grep", `{"pattern":"x","glob":"*.{js,ts} *.go, !*_test.go"}`, ``, ""},
	{"claude", "Read", `{"file_path":"APP/.env "}`, ``, "deny"},
	{"claude", "Skill", `{"skill":"/ship"}`, ``, "deny"},
	{"claude", "Glob", `{"pattern":"*","path":"APP/../other"}`, ``, "ask"},
	{"claude", "WebFetch", `{"url":"https://BAD.test/a"}`, ``, "deny"},
	{"claude", "Agent", `{"subagent_type":"Explore"}`, ``, "deny"},
	{"claude", "Agent", `{"prompt":"x"}`, ``, ""},
	{"claude", "Skill", `{"skill":"ship"}`, ``, "deny"},
	{"claude", "Skill", `{"skill":"tidy"}`, ``, ""},
	{"claude", "Skill", `{"skill":"tidy","args":"; deploy x"}`, ``, "ask"},
	{"claude", "Skill", `{"skill":"ops:go"}`, ``, "deny"},
	{"claude", "Workflow", `{"script":"await agent('explore')"}`, ``, ""},
	{"claude", "Workflow", `{"script":"agent('explore', {agentType: \"reviewer\"})"}`, ``, ""},
	{"claude", "Workflow", `{"script":"const t = 'Explore'; agent('x', {agentType: t})"}`, ``, "deny"},
	{"claude", "Workflow", `{"name":"look"}`, ``, "deny"},
	{"claude", "Monitor", `{"ws":{"url":"wss://bad.test/a"}}`, ``, "deny"},
	{"claude", "mcp__demo__drop", `{}`, ``, "deny"},
	{"claude", "mcp__demo__echo", `{"text":"x"}`, ``, ""},
	{"claude", "Bash", `{"command":"git push"}`, `,"hook_event_name":"PostToolUse"`, ""},
	{"claude", "Bash", `{"command":"ls"}`, `,"cwd":null`, "deny"},

	{"codex", "Bash", `{"command":"git push"}`, ``, "deny"},
	{"codex", "Bash", `{"command":"deploy x"}`, ``, "deny"},
	{"codex", "Bash", `{"command":"npm test"}`, ``, ""},
	{"codex", "Bash", `{"command":"` + heredoc + `b.lock\n+x\n*** End Patch\nEOF"}`, ``, "deny"},
	{"codex", "Bash", `{"command":"` + heredoc + `b\n+x\n*** End Patch\nEOF\ngit push\nEOF"}`, ``, "deny"},
	{"codex", "apply_patch", `{"command":` + patch + `}`, ``, "deny"},
	{"codex", "Bash", `{"command":"cd ../other && apply_patch <<E\n*** Add File: b\n+x\nE"}`, ``, "deny"},
	{"codex", "Bash", `{"command":"apply_patch <<E\n*** Add File: b\n+$(git push)\nE"}`, ``, "deny"},
	{"codex", "view_image", `{"path":"APP/.env"}`, ``, "deny"},
	{"codex", "collaborationspawn_agent", `{"agent_type":"explorer"}`, ``, "deny"},
	{"codex", "collaborationwait_agent", `{}`, ``, ""},
	{"codex", "mcp__demo__drop", `{}`, ``, "deny"},

	{"gemini", "run_shell_command", `{"command":"touch a.lock","dir_path":"sub"}`, ``, "deny"},
	{"gemini", "run_shell_command", `{"command":"deploy x"}`, ``, "deny"},
	{"gemini", "run_shell_command", `{"command":"npm test"}`, ``, ""},
	{"gemini", "read_file", `{"file_path":".env"}`, ``, "deny"},
	{"gemini", "read_file", `{"file_path":"%2Een%76"}`, ``, "deny"},
	{"gemini", "read_file", `{"file_path":"@../other/a"}`, ``, "deny"},
	{"gemini", "read_file", `{"file_path":"100%.txt"}`, ``, ""},
	{"gemini", "read_many_files", `{"include":["a",".env"]}`, ``, "deny"},
	{"gemini", "read_many_files", `{"include":["**/*.go"]}`, ``, ""},
	{"gemini", "grep_search", `{"pattern":"x","dir_path":"logs","no_ignore":true}`, ``, "deny"},
	{"gemini", "replace", `{"file_path":"lock","old_string":"a","new_string":"b"}`, ``, "deny"},
	{"gemini", "write_file", `{"file_path":"a.lock","content":""}`, ``, "deny"},
	{"gemini", "web_fetch", `{"prompt":"compare https://ok.test/a with [b](https://bad.test/b)."}`, ``, "deny"},
	{"gemini", "web_fetch", `{"prompt":"read https://ok.test/?from=https://bad.test/b"}`, ``, ""},
	{"gemini", "web_fetch", `{"prompt":"read bad.test"}`, ``, "deny"},
	{"gemini", "mcp_x_drop", `{}`, `,"mcp_context":{"server_name":"demo","tool_name":"drop"}`, "deny"},
	{"gemini", "complete_task", `{"result":"ok"}`, ``, ""},

	{"copilot", "bash", `{"command":"git push"}`, ``, "deny"},
	{"copilot", "bash", `"{\"command\":\"deploy x\"}"`, ``, "ask"},
	{"copilot", "bash", `{"command":"npm test"}`, ``, ""},
	{"copilot", "view", `{"path":"APP/.env"}`, ``, "deny"},
	{"copilot", "create", `{"path":"APP/a"}`, `,"agentId":"2","agentType":"reviewer","parentAgentId":"1"`, "deny"},
	{"copilot", "apply_patch", patch, ``, "deny"},
	{"copilot", "grep", `{"pattern":"x","paths":["APP/sub","APP/.env"]}`, ``, "deny"},
	{"copilot", "demo-drop", `{}`, ``, "deny"},
	{"copilot", "my-db-list-tables", `{}`, ``, "deny"},
	{"copilot", "demo-echo", `{}`, ``, ""},

	{"foreign", "Read", `{"path":"APP/.env"}`, ``, "deny"},
	{"foreign", "Write", `{"path":"APP/a","file_text":""}`, ``, ""},
	{"foreign", "Edit", patch, ``, "deny"},
	{"foreign", "Bash", `{"command":"npm test"}`, ``, ""}, // an allow would beat --deny-tool
}

func TestUses(t *testing.T) {
	u := newUser(t)
	for i, tt := range uses {
		name := strings.Replace(tt.host, "foreign", "claude", 1)
		got, reason := u.hook(name, payload(tt.host, fmt.Sprint(i), tt.tool, tt.input, tt.more))
		if got != tt.want || (reason == "") != (got == "" || got == "allow") {
			t.Errorf("%s %s %s%s: got %q (%s), want %q", tt.host, tt.tool, tt.input, tt.more, got, reason, tt.want)
		}
	}
}

func TestBadPayloadBlocks(t *testing.T) {
	u := newUser(t)
	for _, host := range []string{"claude", "codex", "gemini", "copilot"} {
		for _, text := range []string{"", "{", "null", "[]", "{}", `{"tool_name":7}`, "{} {}", strings.Repeat("[", 1<<20)} {
			if got, reason := u.hook(host, text); got != "deny" || !strings.Contains(reason, "payload") {
				t.Errorf("%s %.20q: got %q (%s)", host, text, got, reason)
			}
		}
	}
	h := must(Named("copilot")).NewHook(u.getenv)
	if out, _ := h.Answer(t.Context(), iotest.ErrReader(os.ErrClosed)); !strings.Contains(string(out), `"deny"`) {
		t.Errorf("unreadable: got %s", out)
	}
	if out, _ := h.Answer(t.Context(), nil); !strings.Contains(string(out), "internal error") {
		t.Errorf("panic: got %s", out)
	}
}

func TestLeavingTheProjectKeepsItsRules(t *testing.T) {
	u := newUser(t)
	write(t, u.project+"/opencode.json", `{"permission":{"bash":{"make *":"deny"}}}`)
	u.env["CLAUDE_PROJECT_DIR"] = u.project
	t.Chdir(u.project)
	for _, host := range []string{"claude", "codex"} {
		for _, transcript := range []string{`null`, `"APP/removed.jsonl"`} {
			text := payload(host, "s", "Bash", `{"command":"make"}`,
				`,"cwd":"APP/../other","transcript_path":`+transcript)
			if got, reason := u.hook(host, text); got != "deny" || !strings.Contains(reason, "make *") {
				t.Errorf("%s, transcript %s: got %q (%s)", host, transcript, got, reason)
			}
		}
	}
}

func TestEchoOfARefusalIsRefused(t *testing.T) {
	u := newUser(t)
	const outside = `*** Begin Patch\n*** Add File: ../other/b\n+x\n*** End Patch`
	for _, text := range []string{
		payload("codex", "s", "Bash", `{"command":"apply_patch <<'EOF'\n`+outside+`\nEOF"}`, ""),
		payload("codex", "s", "apply_patch", `{"command":"`+outside+`"}`, `,"tool_use_id":"2","parent_tool_use_id":"1"`),
	} {
		if got, reason := u.hook("codex", text); got != "deny" || !strings.Contains(reason, "external_directory") {
			t.Errorf("%s: got %q (%s)", text, got, reason)
		}
	}
}

func TestUntrustedAllowSkipsNoPrompt(t *testing.T) {
	u := newUser(t)
	write(t, u.project+"/opencode.json", `{"permission":{"bash":{"make *":"allow"}}}`)
	for command, want := range map[string]string{"make": "", "npm test": "allow"} {
		if got, _ := u.hook("claude", payload("claude", "s", "Bash", `{"command":"`+command+`"}`, "")); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestCopilotCallCountsOnce(t *testing.T) {
	u := newUser(t)
	for i, want := range []string{"", "", "ask"} {
		own, _ := u.hook("copilot", payload("copilot", "s", "view", `{"path":"APP/a"}`, ""))
		foreign, _ := u.hook("claude", payload("foreign", "s", "Read", `{"path":"APP/a"}`, ""))
		if own != want || foreign != "" {
			t.Errorf("call %d: got %q and %q, want %q and no opinion", i+1, own, foreign, want)
		}
	}
	if entries, err := state.Open(u.getenv).Tail(9).Next(); len(entries) != 3 {
		t.Errorf("got %d entries, %v", len(entries), err)
	}
	// At another time it may be another call, which nobody has approved.
	u.hook("copilot", payload("copilot", "s", "bash", `{"command":"deploy"}`, `,"timestamp":1`))
	if got, _ := u.hook("claude", payload("foreign", "s", "Bash", `{"command":"deploy"}`, "")); got != "ask" {
		t.Errorf("got %q", got)
	}
}

func FuzzPayload(f *testing.F) {
	for _, tt := range uses {
		f.Add(payload(tt.host, "s", tt.tool, tt.input, tt.more))
	}
	u := newUser(f)
	f.Fuzz(func(t *testing.T, text string) {
		u := user{t, u.env, u.project, u.entry}
		for _, host := range []string{"claude", "codex", "gemini", "copilot"} {
			got, reason := u.hook(host, text)
			freer := got == "allow" && host != "claude"
			unheeded := got == "ask" && host == "codex"
			if freer || unheeded || strings.Contains(reason, "internal error") {
				t.Errorf("%s: got %q (%s)", host, got, reason)
			}
		}
	})
}
