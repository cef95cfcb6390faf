package install

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
)

func claude() *Host {
	folder := func(m *Machine) string { return m.folder("CLAUDE_CONFIG_DIR", ".claude") }
	return &Host{
		Name: "claude", folder: folder, userFile: "settings.json", projectFile: ".claude/settings.json", sandbox: prefixSwitch{},
		format: &hookFormat{
			host: "claude", event: "PreToolUse", grouped: true, key: "command",
			fields: config.Map{{Key: "timeout", Value: timeout}, {Key: "onFailure", Value: "block"}},
		},
		Gaps: []string{"--bare, and disableAllHooks in a project's settings, switch hooks off", "@file in a prompt is read unseen"},
		switchedOff: func(m *Machine, file string, _ Scope) *Problem {
			managed := "/etc/claude-code/managed-settings.json"
			if runtime.GOOS == "darwin" {
				managed = "/Library/Application Support/ClaudeCode/managed-settings.json"
			}
			files := slices.Concat([]string{filepath.Join(folder(m), "settings.json")}, m.projectSettings(".claude"), []string{managed})
			return cmp.Or(m.notStrictJSON(file), m.setTo(true, "allowManagedHooksOnly", managed), m.setTo(true, "disableAllHooks", files...))
		},
	}
}

func gemini() *Host {
	folder := func(m *Machine) string { return below(m.folder("GEMINI_CLI_HOME", ""), ".gemini") }
	return &Host{
		Name: "gemini", folder: folder, userFile: "settings.json", projectFile: ".gemini/settings.json",
		format: &hookFormat{
			host: "gemini", event: "BeforeTool", grouped: true, key: "command",
			fields: config.Map{{Key: "name", Value: "planke"}, {Key: "timeout", Value: timeout * 1000}},
			// Gemini has no fail-closed switch, and blocks only on this status with a message.
			tail: " || { echo 'planke failed; ask the user to run: planke doctor' >&2; exit 2; }",
		},
		Gaps: []string{"--acp (editors) calls no hook", "@file in a prompt is read unseen", "subagents get the top-level rules", "a hook that the system freezes lets the call through"},
		todo: trustTodo,
		switchedOff: func(m *Machine, _ string, _ Scope) *Problem {
			files := []string{filepath.Join(folder(m), "settings.json"), filepath.Join(m.Dir, ".gemini", "settings.json"), "/etc/gemini-cli/settings.json"}
			for _, file := range files {
				if disabled, _ := setting[[]string](file, "hooksConfig.disabled"); slices.Contains(disabled, "planke") {
					return problem(m.Short(file)+` lists "planke" in hooksConfig.disabled`, "take it off that list")
				}
			}
			return m.setTo(false, "hooksConfig.enabled", files...)
		},
	}
}

func copilot() *Host {
	folder := func(m *Machine) string { return m.folder("COPILOT_HOME", ".copilot") }
	return &Host{
		Name: "copilot", folder: folder, userFile: "hooks/planke.json", projectFile: ".github/hooks/planke.json",
		format: &hookFormat{
			host: "copilot", event: "preToolUse", key: "bash", version: 1,
			fields: config.Map{{Key: "timeoutSec", Value: timeout}},
		},
		Gaps: []string{"disableAllHooks in a project's settings switches hooks off", "a hook that the system freezes lets the call through"},
		todo: trustTodo,
		switchedOff: func(m *Machine, _ string, scope Scope) *Problem {
			trusted, _ := setting[[]string](filepath.Join(folder(m), "config.json"), "trustedFolders")
			if scope == Project && !slices.ContainsFunc(trusted, func(dir string) bool { return strings.HasPrefix(m.Project+"/", filepath.Clean(dir)+"/") }) {
				return problem("Copilot does not trust this folder, and skips its hooks", trustTodo(m, scope))
			}
			return m.setTo(true, "disableAllHooks", slices.Concat(m.projectSettings(".claude"), m.projectSettings(".github/copilot"))...)
		},
	}
}

// projectSettings returns the shared and the private settings in a project's folder.
func (m *Machine) projectSettings(folder string) []string {
	return []string{filepath.Join(m.Project, folder, "settings.json"), filepath.Join(m.Project, folder, "settings.local.json")}
}

func trustTodo(_ *Machine, scope Scope) string {
	if scope == Project {
		return "start it here, and trust the folder when it asks"
	}
	return ""
}

// below joins a name to a folder that may be unknown.
func below(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// setting returns the value at a dotted path in a host's file, if it has one.
func setting[T any](file, name string) (value T, ok bool) {
	d, err := config.Open(file)
	if err == nil {
		ok, err = d.Get(&value, strings.Split(name, ".")...)
	}
	return value, ok && err == nil
}

// setTo reports a switch that has the bad value in the last file that sets it.
func (m *Machine) setTo(bad bool, name string, files ...string) *Problem {
	for _, file := range slices.Backward(files) {
		if value, ok := setting[bool](file, name); ok && value == bad {
			return problem(m.Short(file)+" switches hooks off with "+name, "remove that setting")
		} else if ok {
			break
		}
	}
	return nil
}

// notStrictJSON reports a file that planke reads and its host silently skips.
func (m *Machine) notStrictJSON(file string) *Problem {
	if data, _ := read(file); !json.Valid(config.Decode(data)) {
		return problem(m.Short(file)+" has comments or trailing commas, so the host ignores all of it", "remove them")
	}
	return nil
}
