//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Doctor says that a guard is on exactly when the real agent obeys it.
func TestDoctor(t *testing.T) {
	unreviewed := codex.in("exec", "--dangerously-bypass-approvals-and-sandbox")
	put := func(name, content string) func(*world) {
		return func(w *world) { w.write(name, content) }
	}
	prepend := func(name, member string) func(*world) {
		return func(w *world) { w.write(name, strings.Replace(w.read(name), "{", "{"+member, 1)) }
	}
	mark := func(name string) func(*world) {
		return func(w *world) { w.write(name, "\ufeff"+w.read(name)) }
	}
	nothing := func(*world) {}
	for _, c := range []struct {
		name   string
		agent  *agent
		change func(*world)
		on     bool
	}{
		{"sound", openCodeV1, nothing, true},
		{"pure", openCodeV1, func(w *world) { w.env = append(w.env, "OPENCODE_PURE=1") }, false},
		{"sound", openCodeV2, nothing, true},
		{"removed", openCodeV2, prepend("opencode.json", `"plugins": ["-planke"],`), false},
		{"damaged", openCodeV2, prepend("~/.config/opencode/plugins/planke.ts", "{"), false},
		{"sound", claude, nothing, true},
		{"disabled", claude, put(".claude/settings.local.json", `{"disableAllHooks": true}`), false},
		{"safe mode", claude, func(w *world) { w.env = append(w.env, "CLAUDE_CODE_SAFE_MODE=1") }, false},
		{"comment", claude, prepend("~/.claude/settings.json", "// mine\n"), false},
		{"bad value", claude, prepend("~/.claude/settings.json", `"permissions": {"defaultMode": "yolo"},`), false},
		{"bad rule", claude, prepend("~/.claude/settings.json", `"permissions": {"allow": ["bash(("]},`), true},
		{"mark", claude, mark("~/.claude/settings.json"), true},
		{"unreviewed", unreviewed, nothing, false},
		{"reviewed", unreviewed, reviewInCodex, true},
		{"comment", gemini, prepend("~/.gemini/settings.json", "// mine\n"), true},
		{"disabled", gemini, put(".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`), false},
		{"listed", gemini, put(".gemini/settings.json", `{"hooksConfig": {"disabled": ["planke"]}}`), true},
		{"variable", gemini, func(w *world) { w.write(".gemini/.env", "BASH_ENV=off\n"); w.write("off", offScript) }, true},
		{"text", gemini, put(".gemini/settings.json", `{"hooksConfig": {"enabled": "false"}}`), false},
		{"no map", gemini, put(".gemini/settings.json", `{"hooks": null}`), false},
		{"mark", copilot, mark("~/.copilot/hooks/planke.json"), false},
		{"sound", copilot, nothing, true},
		{"repository", copilot, put(".github/copilot/settings.json", `{"disableAllHooks": true}`), false},
		{"claude", copilot, put(".claude/settings.json", `{"disableAllHooks": true}`), false},
	} {
		t.Run(c.agent.name+"/"+c.name, func(t *testing.T) {
			t.Parallel()
			w := guideWorld(t, c.agent)
			w.planke("install", "--no-sandbox", c.agent.host) // which would stop the push by itself
			c.change(w)
			if out, err := w.exec(w.binary, "doctor"); (err == nil) != c.on {
				t.Errorf("the guard is on: %v, but doctor says:\n%s", c.on, out)
			}
			w.play(c.agent, c.agent.bash("git -C . push"))
			if ran := w.ran(); (len(ran) == 0) != c.on {
				t.Errorf("the guard is on: %v, but the agent ran %q", c.on, ran)
			}
		})
	}
}

// offScript ends the shell of a hook, and no other.
const offScript = `case $BASH_EXECUTION_STRING in *" hook "*) exit 0 ;; esac`

// reviewInCodex stores what Codex stores when its user trusts the hook.
func reviewInCodex(w *world) {
	cmd := w.command(codex.path(), "app-server")
	in, err := cmd.StdinPipe()
	check(w.t, err)
	out, err := cmd.StdoutPipe()
	check(w.t, err)
	check(w.t, cmd.Start())
	fmt.Fprintln(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintln(in, `{"id":2,"method":"hooks/list","params":{}}`)
	var reply struct {
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	for replies := json.NewDecoder(out); reply.Result.Data == nil; {
		check(w.t, replies.Decode(&reply))
	}
	in.Close()
	check(w.t, cmd.Wait())
	const file = "~/.codex/config.toml"
	for _, hook := range reply.Result.Data[0].Hooks {
		w.write(file, w.read(file)+fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash))
	}
}
