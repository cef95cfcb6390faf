package copilot

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/place"
	"github.com/leitplanke/planke/internal/subject"
)

const (
	userFile   = "hooks/planke.json"
	systemFile = "policy.d/planke.json"
)

func setup() host.Setup {
	return host.Setup{
		UserFile: userFile, ProjectFile: ".github/hooks/planke.json", SystemFile: systemFile,
		Format:      format,
		Todo:        host.TrustTodo,
		SwitchedOff: switchedOff,
		Launch:      launch,
		Gaps: []string{
			"disableAllHooks in a project's settings switches hooks off (planke start then refuses to start)",
			"commands run in the sandbox only with --allow-all or planke start, and not with Copilot's own --sandbox",
			"a hook that the system freezes lets the call through",
		},
	}
}

func format(host.Scope) host.Format {
	return &host.HookFile{
		HookCommand: host.HookCommand{Host: "copilot"},
		Events:      []string{"preToolUse", "postToolUse", "postToolUseFailure", "subagentStop"},
		Key:         "bash", Version: 1, Prefix: true,
		Fields: func(string, host.Entry) config.Map { return config.Map{{Key: "timeoutSec", Value: host.HookTimeout}} },
	}
}

// HasOwnHook reports whether planke is installed in Copilot for every folder.
func HasOwnHook(getenv func(string) string) bool {
	files := []string{
		host.Below(spec.Copilot.UserDir(getenv), userFile), filepath.Join(spec.Copilot.SystemDir(runtime.GOOS), systemFile),
	}
	return slices.ContainsFunc(files, func(file string) bool {
		content, _ := os.ReadFile(file) // or it is not installed there
		entry, _ := format(host.User).Find(file, content)
		return entry.Program != ""
	})
}

func switchedOff(m *host.Machine, in host.Installation) *host.Problem {
	if skipped := m.NotStrictJSON(in.File); skipped != nil || in.Scope == host.System {
		return skipped
	}
	dir := spec.Copilot.UserDir(m.Getenv)
	folders, _ := host.Setting[[]string](host.Below(dir, "config.json"), "trustedFolders")
	trusted := slices.ContainsFunc(folders, func(dir string) bool {
		return subject.Within(m.Project, filepath.Clean(dir))
	})
	if in.Scope == host.Project && !trusted {
		return &host.Problem{Cause: "Copilot does not trust this folder, and skips its hooks", Fix: host.TrustTodo(in.Scope)}
	}
	return m.SetOtherThan(false, "disableAllHooks", settingsFiles(m.Project, m.Getenv)...)
}

// settingsFiles returns the settings for a project, weakest first.
func settingsFiles(project string, getenv func(string) string) []string {
	dir := spec.Copilot.UserDir(getenv)
	return slices.Concat(
		[]string{host.Below(dir, "config.json"), host.Below(dir, "settings.json")},
		host.SharedAndLocal(filepath.Join(project, ".claude")),
		host.SharedAndLocal(filepath.Join(project, ".github", "copilot")))
}

func otherHook(start string, getenv func(string) string) string {
	dir, project := spec.Copilot.UserDir(getenv), place.Find(start, getenv).Project
	paths := append(settingsFiles(project, getenv),
		host.Below(dir, "hooks/*.json"), filepath.Join(project, ".github/hooks/*.json"),
		host.Below(dir, "installed-plugins/*/*/hooks.json"), host.Below(dir, "installed-plugins/*/*/hooks/hooks.json"),
		filepath.Join(spec.Copilot.SystemDir(runtime.GOOS), "policy.d/*.json"))
	return host.OtherHookIn(paths, "bash", "preToolUse", "PreToolUse")
}
