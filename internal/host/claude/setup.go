package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
)

func setup(h *host.Host) host.Setup {
	return host.Setup{
		UserFile: "settings.json", ProjectFile: ".claude/settings.json", SystemFile: "managed-settings.d/planke.json",
		Format:      format,
		SwitchedOff: func(m *host.Machine, in host.Installation) *host.Problem { return switchedOff(h, m, in) },
		Inquire:     inquire,
		Unsandboxed: unsandboxed,
		Launch:      launch,
		Gaps: []string{
			"--bare, --safe-mode and a project's settings can switch hooks off (planke start and install --system prevent it)",
			"@file in a prompt is read unseen",
		},
	}
}

func format(host.Scope) host.Format {
	return &host.HookFile{
		HookCommand: host.HookCommand{Host: "claude"},
		Events:      []string{"PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStop"},
		Grouped:     true, Key: "command",
		Fields: func(event string, _ host.Entry) config.Map {
			fields := config.Map{{Key: "timeout", Value: host.HookTimeout}}
			if event == "SubagentStop" { // to block there is to keep the subagent running
				return fields
			}
			return append(fields, config.Pair{Key: "onFailure", Value: "block"})
		},
		More: []host.Part{host.ForSandbox{Part: host.Field{
			Path:  []string{"env", prefixVariable},
			Value: func(e host.Entry) any { return prefixFor(e.Program) },
			Ours:  func(value any) bool { return isOurs(host.AsText(value)) },
		}}},
	}
}

// managedFiles returns the administrator's settings, weakest first.
func managedFiles() []string {
	dir := spec.Claude.SystemDir(runtime.GOOS)
	return host.Glob(dir+"/managed-settings.json", dir+"/managed-settings.d/*.json")
}

func userFile(getenv func(string) string) string {
	return host.Below(spec.Claude.UserDir(getenv), "settings.json")
}

// settingsFiles returns the settings for a start folder, weakest first.
func settingsFiles(start string, getenv func(string) string) []string {
	return slices.Concat([]string{userFile(getenv)}, host.SharedAndLocal(filepath.Join(start, ".claude")), managedFiles())
}

// variables returns the names under "env" in a file of settings.
func variables(file string) []string {
	env, _ := host.Setting[host.Object](file, "env")
	return slices.Collect(maps.Keys(env))
}

// offVariables do what --bare and --safe-mode do.
func offVariables() []string { return []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} }

func switchedOff(h *host.Host, m *host.Machine, in host.Installation) *host.Problem {
	const utf8Mark, utf16LittleEndianMark = "\ufeff", "\xff\xfe"
	skipped := m.NotStrictJSON(in.File, utf8Mark, utf16LittleEndianMark)
	if in.Scope == host.System {
		return cmp.Or(skipped, m.SetOtherThan(false, "disableAllHooks", managedFiles()...))
	}
	files := slices.Concat([]string{userFile(m.Getenv)}, host.SharedAndLocal(filepath.Join(m.Project, ".claude")),
		host.SharedAndLocal(filepath.Join(m.Start, ".claude")), managedFiles())
	if m.Starting && !host.HasOption(m.Args, "--settings") { // launch outranks the project
		files = append([]string{userFile(m.Getenv)}, managedFiles()...)
	}
	// Claude Code starts hooks through the shell prefix too.
	set := h.ProjectVariables(m.Start, m.Getenv)
	prefix, _ := host.Setting[string](set[prefixVariable], "env."+prefixVariable)
	if program, _ := programIn(prefix); prefix == "" || m.IsSelf(program) {
		delete(set, prefixVariable)
	}
	var leftOut *host.Problem
	source := map[host.Scope]string{host.User: "user", host.Project: "project"}[in.Scope]
	if sources, given := host.Option(m.Args, "--setting-sources"); given && !strings.Contains(sources, source) {
		leftOut = m.BadOption("--setting-sources")
	}
	return cmp.Or(
		skipped,
		m.SetOtherThan(false, "allowManagedHooksOnly", managedFiles()...),
		m.SetOtherThan(false, "disableAllHooks", files...),
		m.BadOption("--bare", "--safe-mode"), leftOut,
		m.BadSwitchVariable(offVariables()...),
		m.BadProjectVariable(set, append(offVariables(), prefixVariable, "CLAUDE_CODE_SHELL")...),
		m.BadProjectVariable(set, host.ShellVariables()...),
	)
}

// inquire asks Claude Code whether it accepts the file. One value that does not fit its
// schema, such as a misspelt defaultMode, makes it drop all of the file.
func inquire(m *host.Machine, in host.Installation) *host.Problem {
	if in.Scope == host.Project { // it would have to start in a stranger's folder
		return nil
	}
	// A Claude Code that is missing or too old to tell has no complaint.
	report, _ := host.Output("", "/usr/bin/env", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "claude", "doctor")
	for line := range strings.Lines(report) {
		complaint, aboutFile := strings.CutPrefix(strings.TrimSpace(line), "- "+in.File+" › ")
		aboutSchema := strings.Contains(complaint, ": Expected ") || strings.Contains(complaint, ": Invalid value")
		onlyThatValue := strings.Contains(complaint, "skipped") || strings.Contains(complaint, "ignored")
		if aboutFile && aboutSchema && !onlyThatValue {
			cause := "Claude Code ignores all of " + m.Short(in.File) + " because of " + complaint
			return &host.Problem{Cause: cause, Fix: "correct that setting"}
		}
	}
	return nil
}

func unsandboxed(m *host.Machine) string {
	var prefix, source string
	for _, file := range settingsFiles(m.Start, m.Getenv) {
		if value, set := host.Setting[string](file, "env."+prefixVariable); set {
			prefix, source = value, file
		}
	}
	if source == "" {
		return host.WithoutSandbox
	}
	if !isOurs(prefix) {
		return m.Short(source) + " sets " + prefixVariable + " to something else"
	}
	if file := ownSandbox(m.Start, m.Getenv); file != "" {
		return m.Short(file) + " turns Claude Code's own sandbox on, in which only undo and masking work in full"
	}
	return ""
}

// launch outranks a project's settings, also those that a later checkout brings.
// Claude Code takes one --settings, so the user's own stays.
func launch(m *host.Machine, in host.Installation) (args, env []string, err error) {
	if host.HasOption(m.Args, "--settings") || in.Scope == host.System {
		return m.Args, nil, nil
	}
	settings := host.Object{"disableAllHooks": false}
	if prefix, set := host.Setting[string](in.File, "env."+prefixVariable); set {
		settings["env"] = host.Object{prefixVariable: prefix}
	}
	data, err := json.Marshal(settings)
	return append([]string{"--settings", string(data)}, m.Args...), nil, err
}
