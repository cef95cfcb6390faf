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
