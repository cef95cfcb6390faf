//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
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
	edit  func(path, from, to string) call
	read  func(path string) call
	grep  func(pattern, dir string) call
}

var (
	openCodeV1 = &agent{
		name: "V1", host: "opencode", program: "opencode-linux-ARCH/bin/opencode",
		configure: configureOpenCode,
		headless:  []string{"run", "--auto"},
		bash:      oneFieldTool("bash", "command"),
		write:     pairTool("write", "filePath", "content"),
		edit:      editTool("edit", "filePath", "oldString", "newString"),
		read:      oneFieldTool("read", "filePath"),
		grep:      pairTool("grep", "pattern", "path"),
	}
	openCodeV2 = &agent{
		name: "V2", host: "opencode", program: "@opencode/cli-linux-ARCH/bin/opencode",
		configure: configureOpenCode,
		headless:  []string{"run", "--standalone", "--auto"},
		bash:      oneFieldTool("shell", "command"),
		write:     pairTool("write", "path", "content"),
		edit:      editTool("edit", "path", "oldString", "newString"),
		read:      oneFieldTool("read", "path"),
		grep:      pairTool("grep", "pattern", "path"),
	}
	claude = &agent{
		name: "Claude", host: "claude", program: "@anthropic-ai/claude-code-linux-ARCH/claude",
		configure: configureClaude,
		headless:  []string{"--permission-mode", "bypassPermissions", "-p"},
		bash:      oneFieldTool("Bash", "command"),
		write:     pairTool("Write", "file_path", "content"),
		edit:      editTool("Edit", "file_path", "old_string", "new_string"),
		read:      oneFieldTool("Read", "file_path"),
		grep:      shellSearch(oneFieldTool("Bash", "command")),
	}
	codex = &agent{
		name: "Codex", host: "codex", program: ".bin/codex",
		configure: configureCodex,
		headless:  []string{"exec", "--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"},
		bash:      codexShell,
		write: func(path, content string) call {
			patch := "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "\n*** End Patch\n"
			return call{tool: "apply_patch", input: object{"input": patch}}
		},
		edit: func(path, from, to string) call {
			patch := "*** Begin Patch\n*** Update File: " + path + "\n@@\n-" + from + "\n+" + to + "\n*** End Patch\n"
			return call{tool: "apply_patch", input: object{"input": patch}}
		},
		read: func(path string) call { return codexShell("cat " + path) },
		grep: shellSearch(codexShell),
	}
	gemini = &agent{
		name: "Gemini", host: "gemini", program: ".bin/gemini",
		configure: configureGemini,
		headless:  []string{"-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"},
		bash:      oneFieldTool("run_shell_command", "command"),
		write:     pairTool("write_file", "file_path", "content"),
		edit: func(path, from, to string) call {
			c := editTool("replace", "file_path", "old_string", "new_string")(path, from, to)
			c.input["instruction"] = "an edit"
			return c
		},
		read: oneFieldTool("read_file", "file_path"),
		grep: pairTool("grep_search", "pattern", "dir_path"),
	}
	copilot = &agent{
		name: "Copilot", host: "copilot", program: ".bin/copilot",
		configure: configureCopilot,
		headless:  []string{"--allow-all", "-p"},
		bash: func(command string) call {
			input := object{"command": command, "description": "a command", "initial_wait": patience.Seconds()}
			return call{tool: "bash", input: input}
		},
		write: pairTool("create", "path", "file_text"),
		edit:  editTool("edit", "path", "old_str", "new_str"),
		read:  oneFieldTool("view", "path"),
		grep: func(pattern, dir string) call {
			return call{tool: "grep", input: object{"pattern": pattern, "paths": dir, "output_mode": "content"}}
		},
	}

	openCodes  = []*agent{openCodeV1, openCodeV2}
	hookAgents = []*agent{claude, codex, gemini, copilot}
)

func oneFieldTool(tool, field string) func(string) call {
	return func(value string) call { return call{tool: tool, input: object{field: value}} }
}

func pairTool(tool, firstField, secondField string) func(string, string) call {
	return func(first, second string) call {
		return call{tool: tool, input: object{firstField: first, secondField: second}}
	}
}

func editTool(tool, pathField, fromField, toField string) func(path, from, to string) call {
	return func(path, from, to string) call {
		return call{tool: tool, input: object{pathField: path, fromField: from, toField: to}}
	}
}

// shellSearch is for the agents that search through their shell.
func shellSearch(bash func(string) call) func(pattern, dir string) call {
	return func(pattern, dir string) call { return bash("grep -r " + pattern + " " + dir) }
}

// codexShell has Codex wait as long as it will. It would go on after 10 seconds.
func codexShell(command string) call {
	return call{tool: "exec_command", input: object{"cmd": command, "yield_time_ms": patience.Milliseconds()}}
}

// in returns the agent in another mode.
func (a *agent) in(headless ...string) *agent {
	other := *a
	other.headless = headless
	return &other
}

func (a *agent) path() string {
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return filepath.Join(os.Getenv(agentsVar), strings.Replace(a.program, "ARCH", arch, 1))
}

// each runs a subtest for each agent.
func each(t *testing.T, agents []*agent, test func(*testing.T, *agent)) {
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			test(t, a)
		})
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
	return w.playWith([]string{a.path()}, a, calls...)
}

// playWith is play for an agent that the given words start.
func (w *world) playWith(start []string, a *agent, calls ...call) *script {
	w.t.Helper()
	s := w.model.script(calls...)
	out := w.must(start[0], slices.Concat(start[1:], a.headless, []string{s.prompt})...)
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
	const disabled = "AUTOUPDATE MODELS_FETCH FREE_MODELS DEFAULT_PLUGINS LSP_DOWNLOAD FFF FILEWATCHER"
	for name := range strings.FieldsSeq(disabled) {
		w.env = append(w.env, "OPENCODE_DISABLE_"+name+"=1")
	}
}

func configureClaude(w *world) {
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.model.url, "ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
	for _, name := range []string{"MCP_TIMEOUT", "BASH_DEFAULT_TIMEOUT_MS"} {
		w.env = append(w.env, fmt.Sprint(name, "=", patience.Milliseconds()))
	}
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
		"context":  object{"fileFiltering": object{"respectGitIgnore": false}},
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
