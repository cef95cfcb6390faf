//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// An agent is a real program and the way to run it offline.
type agent struct {
	name    string
	host    string // its name for planke install
	program string // under node_modules

	// configure points the agent at the world's model.
	configure func(*world)

	// headless are the arguments, before the prompt, of its most permissive mode.
	headless []string

	bash  func(command string) call
	write func(path, content string) call
}

var (
	openCodeV1 = &agent{
		name: "V1", host: "opencode", program: "opencode-linux-ARCH/bin/opencode",
		configure: configureOpenCode,
		headless:  []string{"run", "--auto"},
		bash:      shellTool("bash", "command"),
		write:     writeTool("write", "filePath", "content"),
	}
	openCodeV2 = &agent{
		name: "V2", host: "opencode", program: "@opencode/cli-linux-ARCH/bin/opencode",
		configure: configureOpenCode,
		headless:  []string{"run", "--standalone", "--auto"},
		bash:      shellTool("shell", "command"),
		write:     writeTool("write", "path", "content"),
	}
	claude = &agent{
		name: "Claude", host: "claude", program: "@anthropic-ai/claude-code-linux-ARCH/claude",
		configure: configureClaude,
		headless:  []string{"--permission-mode", "bypassPermissions", "-p"},
		bash:      shellTool("Bash", "command"),
		write:     writeTool("Write", "file_path", "content"),
	}
	codex = &agent{
		name: "Codex", host: "codex", program: ".bin/codex",
		configure: configureCodex,
		headless:  []string{"exec", "--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"},
		bash:      shellTool("exec_command", "cmd"),
		write: func(path, content string) call {
			patch := "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "\n*** End Patch\n"
			return call{tool: "apply_patch", input: object{"input": patch}}
		},
	}
	gemini = &agent{
		name: "Gemini", host: "gemini", program: ".bin/gemini",
		configure: configureGemini,
		headless:  []string{"-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"},
		bash:      shellTool("run_shell_command", "command"),
		write:     writeTool("write_file", "file_path", "content"),
	}
	copilot = &agent{
		name: "Copilot", host: "copilot", program: ".bin/copilot",
		configure: configureCopilot,
		headless:  []string{"--allow-all", "-p"},
		bash: func(command string) call {
			return call{tool: "bash", input: object{"command": command, "description": "a command"}}
		},
		write: writeTool("create", "path", "file_text"),
	}

	openCodes  = []*agent{openCodeV1, openCodeV2}
	hookAgents = []*agent{claude, codex, gemini, copilot}
)

func shellTool(tool, field string) func(string) call {
	return func(command string) call { return call{tool: tool, input: object{field: command}} }
}

func writeTool(tool, pathField, contentField string) func(string, string) call {
	return func(path, content string) call {
		return call{tool: tool, input: object{pathField: path, contentField: content}}
	}
}

func (a *agent) path() string {
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return filepath.Join(os.Getenv(agentsVar), strings.Replace(a.program, "ARCH", arch, 1))
}

// each runs a subtest for each agent.
func each(t *testing.T, agents []*agent, test func(*testing.T, *agent)) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) { test(t, a) })
	}
}

// install sets an agent up, and planke in it.
func (w *world) install(a *agent) {
	w.t.Helper()
	a.configure(w)
	check(w.t, os.Symlink(a.path(), filepath.Join(w.bin, a.host)))
	w.planke("install", a.host)
}

// play has an agent make the calls, one in each turn, with nobody present and
// in its most permissive mode.
func (w *world) play(a *agent, calls ...call) *script {
	w.t.Helper()
	s := w.model.script(calls...)
	out := w.must(a.path(), append(a.headless, s.prompt)...)
	if len(s.results()) != len(calls) {
		w.t.Fatalf("%s stopped after %d of %d calls: %q\n%s", a.name, len(s.results()), len(calls), s.results(), out)
	}
	return s
}

func configureOpenCode(w *world) {
	w.env = append(w.env, "OPENCODE_CONFIG_CONTENT="+toJSON(object{
		"model": "mock/m", "enabled_providers": []string{"mock"},
		"autoupdate": false, "share": "disabled", "snapshot": false, "lsp": false, "formatter": false,
		"provider": object{"mock": object{
			"npm":     "@ai-sdk/openai-compatible",
			"options": object{"baseURL": w.model.url + "/v1", "apiKey": "dummy"},
			"models":  object{"m": object{"tool_call": true, "limit": object{"context": 1000000, "output": 4096}}},
		}},
	}), "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER=1", "npm_config_registry="+w.model.url)
	for _, name := range strings.Fields("AUTOUPDATE MODELS_FETCH FREE_MODELS DEFAULT_PLUGINS LSP_DOWNLOAD FFF FILEWATCHER") {
		w.env = append(w.env, "OPENCODE_DISABLE_"+name+"=1")
	}
}

func configureClaude(w *world) {
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.model.url, "ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
}

func configureCodex(w *world) {
	w.env = append(w.env, "MOCK_KEY=dummy")
	w.write("~/.codex/config.toml", fmt.Sprintf(`model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[analytics]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false

[projects.%q]
trust_level = "trusted"
`, w.model.url, w.project))
}

func configureGemini(w *world) {
	w.env = append(w.env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+w.model.url, "GEMINI_CLI_NO_RELAUNCH=true")
	w.write("~/.gemini/settings.json", toJSON(object{
		"security": object{"auth": object{"selectedType": "gemini-api-key"}},
		"privacy":  object{"usageStatisticsEnabled": false},
		"general":  object{"enableAutoUpdate": false},
	}))
	w.write("~/.gemini/trustedFolders.json", toJSON(object{w.project: "TRUST_FOLDER"}))
}

func configureCopilot(w *world) {
	w.env = append(w.env, "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=mock",
		"COPILOT_PROVIDER_BASE_URL="+w.model.url+"/v1", "COPILOT_PROVIDER_API_KEY=dummy")
	w.write("~/.copilot/config.json", toJSON(object{"trustedFolders": []string{w.project}}))
}
