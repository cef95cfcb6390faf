package all

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/host"
)

const token = "tok9Qk7Lm4Zp8x2Vb"

func TestResultsAreMasked(t *testing.T) {
	u := newUser(t)
	write(t, u.project+"/.env", "TOKEN="+token+"\n")
	const after = `,"hook_event_name":"PostToolUse","tool_response":`
	for _, tt := range []struct{ host, tool, input, result string }{
		{"claude", "Read", `{"file_path":"APP/a"}`, after + `{"file":{"content":"TEXT","numLines":1}}`},
		{"claude", "TaskOutput", `{}`, after + `{"output":["TEXT"]}`},
		{"claude", "Read", `{"unheard":"of"}`, after + `"TEXT"`},
		{"codex", "Bash", `{"command":"make"}`, after + `"TEXT"`},
		{"gemini", "read_file", `{"file_path":"a"}`, `,"hook_event_name":"AfterTool","tool_response":{"llmContent":"TEXT"}`},
		{"copilot", "read_bash", `{}`, `,"toolResult":{"resultType":"success","textResultForLlm":"TEXT"}`},
	} {
		answer := func(text string) host.Object {
			return u.answer(tt.host, payload(tt.host, "s", tt.tool, tt.input, strings.Replace(tt.result, "TEXT", text, 1)))
		}
		if reply := fmt.Sprint(answer("it is " + token)); !strings.Contains(reply, "it is [planke:TOKEN]") {
			t.Errorf("%s %s: got %s", tt.host, tt.tool, reply)
		}
		if reply := answer("nothing"); reply != nil {
			t.Errorf("%s %s: a plain result gets %v", tt.host, tt.tool, reply)
		}
	}
}

// A hook that crashes or hangs over a result must not let it through.
func TestUncheckedResultIsWithheld(t *testing.T) {
	u := newUser(t)
	for name, result := range map[string]string{
		"claude":  `,"hook_event_name":"PostToolUse","tool_response":{"type":"text","file":{"content":"TEXT"}}`,
		"codex":   `,"hook_event_name":"PostToolUse","tool_response":"TEXT"`,
		"gemini":  `,"hook_event_name":"AfterTool","tool_response":{"llmContent":"TEXT"}`,
		"copilot": `,"toolResult":{"textResultForLlm":"TEXT"}`,
	} {
		hook := must(Named(name)).NewHook(u.getenv)
		hook.Guard = nil
		text := strings.ReplaceAll(payload(name, "s", "tool", `{}`, result), "APP", u.project)
		out, _ := hook.Answer(t.Context(), strings.NewReader(text))
		if reply := string(out); strings.Contains(reply, "TEXT") || !strings.Contains(reply, "cannot be checked") {
			t.Errorf("%s: got %s", name, reply)
		}
	}
}

func TestOtherHook(t *testing.T) {
	group := func(event, matcher string) string {
		return `{"hooks": {"` + event + `": [{"matcher": "` + matcher + `", "hooks": [{"command": "mine"}]}]}}`
	}
	for _, tt := range []struct {
		host, file, content string
		found               bool
	}{
		{"codex", "app/.codex/hooks.json", group("PreToolUse", "^Bash$"), true},
		{"codex", "app/.codex/hooks.json", group("PreToolUse", "apply_patch"), false},
		{"codex", "app/.codex/hooks.json", group("Stop", ""), false},
		{"codex", ".codex/config.toml", "[[hooks.PreToolUse]]\n", true},
		{"gemini", "app/.gemini/settings.json", "\ufeff// mine\r\n" + group("BeforeTool", "*"), true},
		{"gemini", "app/.gemini/settings.json", group("BeforeTool", "write_file|replace"), false},
		{"copilot", "app/.github/hooks/a.json", `{"hooks": {"preToolUse": [{"bash": "mine"}]}}`, true},
		{"copilot", "app/.claude/settings.json", group("PreToolUse", "Bash"), true},
	} {
		u, h := newUser(t), must(Named(tt.host))
		apply(t, must(h.Install(&host.Machine{Getenv: u.getenv, Program: "/bin/planke"}, host.User)))
		write(t, u.env["HOME"]+"/"+tt.file, tt.content)
		if got := h.OtherHook(u.project, u.getenv); strings.HasSuffix(got, tt.file) != tt.found || (got != "") != tt.found {
			t.Errorf("%s with %s: got %q", tt.host, tt.content, got)
		}
	}
}

func TestGeminiGetsThePrefixOnlyWhereItLosesNothing(t *testing.T) {
	const deny = "[[rule]]\ncommandRegex = \"deploy\"\ndecision = \"deny\"\n"
	for file, prefixed := range map[string]bool{
		".gemini/policies/a.toml": false, ".gemini/extensions/x/policies/a.toml": false, "team/a.toml": false,
		"app/.gemini/policies/a.toml": false, "unused/a.toml": true,
	} {
		u := newUser(t)
		u.entry.Sandbox = true
		home := u.env["HOME"]
		write(t, home+"/.gemini/settings.json", `{"policyPaths": ["~/team"]}`)
		apply(t, must(must(Named("gemini")).Install(&host.Machine{Getenv: u.getenv, Program: "/bin/planke"}, host.User)))
		write(t, home+"/"+file, deny)
		// An editor may have saved planke's own policy with other line ends.
		own := home + "/.gemini/policies/planke.toml"
		write(t, own, strings.ReplaceAll(string(must(os.ReadFile(own))), "\n", "\r\n"))
		reply := u.answer("gemini", payload("gemini", "s", "run_shell_command", `{"command":"make"}`, ""))
		if (reply != nil) != prefixed {
			t.Errorf("with a deny in %s: got %v", file, reply)
		}
	}
}

func TestReadIsDeniedWithoutAHookForResults(t *testing.T) {
	u := newUser(t)
	write(t, u.project+"/.env", "TOKEN="+token+"\n")
	write(t, u.project+"/app.log", token)
	for results, want := range map[bool]string{true: "", false: "deny"} {
		u.entry.Results = results
		if got, _ := u.hook("claude", payload("claude", "s", "Read", `{"file_path":"APP/app.log"}`, "")); got != want {
			t.Errorf("with a hook for results %v: got %q, want %q", results, got, want)
		}
	}
}

func TestCodexGetsThePrefixOnlyWhereItLosesNothing(t *testing.T) {
	u := newUser(t)
	u.entry.Sandbox = true
	t.Chdir(u.project)
	rewritten := func(command, settings string) string {
		write(t, u.project+"/log", `{"type":"turn_context","payload":{`+settings+`}}`+"\n")
		input := string(must(json.Marshal(host.Object{"command": command})))
		reply := u.answer("codex", payload("codex", settings, "Bash", input, `,"transcript_path":"APP/log"`))
		return host.Text(reply, "hookSpecificOutput", "updatedInput", "command")
	}
	const unconfined = `"sandbox_policy":{"type":"danger-full-access"}`
	for _, settings := range []string{
		"", `"sandbox_policy":{"type":"workspace-write"}`, unconfined + `,"approval_policy":"untrusted"`,
	} {
		if got := rewritten("make", settings); got != "" {
			t.Errorf("under %s the command becomes %s", settings, got)
		}
	}
	once := rewritten("make", unconfined)
	if !strings.HasPrefix(once, ". ") || !strings.HasSuffix(once, "; make") {
		t.Errorf("got %q", once)
	}
	if twice := rewritten(once, unconfined); twice != once {
		t.Errorf("a command that has the prefix becomes %q", twice)
	}
	if got := rewritten(strings.Replace(once, "make", "git push", 1), unconfined); got != "" {
		t.Errorf("a denied command with the prefix becomes %q", got)
	}
}

func TestClaudesHookLeavesCopilotToItsOwn(t *testing.T) {
	u := newUser(t)
	push := payload("foreign", "s", "Bash", `{"command":"git push"}`, "")
	m := &host.Machine{Getenv: u.getenv, Program: "/bin/planke"}
	apply(t, must(must(Named("copilot")).Install(m, host.User)))
	if got, _ := u.hook("claude", push); got != "" {
		t.Errorf("got %q", got)
	}
	if err := os.RemoveAll(u.env["HOME"] + "/.copilot"); err != nil {
		t.Fatal(err)
	}
	if got, _ := u.hook("claude", push); got != "deny" {
		t.Errorf("without Copilot's own hook: got %q", got)
	}
}
