package opencode

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/rule"
)

const (
	pluginID        = "planke" // as in index.ts
	userFile        = "plugins/planke.ts"
	systemFile      = "planke/index.ts"
	contentVariable = "OPENCODE_CONFIG_CONTENT"
)

func setup() host.Setup {
	return host.Setup{
		UserFile: userFile, ProjectFile: ".opencode/plugins/planke.ts", SystemFile: systemFile,
		Format:      func(host.Scope) host.Format { return pluginFile{} },
		Extra:       managedConfig,
		SwitchedOff: switchedOff,
		Inquire:     v1SkipsPlugin,
		Launch:      launch,
		Gaps: []string{
			"--pure (V1) switches the plugin off",
			`so does "plugins": ["-planke"] in a project's config (V2; planke start and install --system prevent it)`,
			"@file in a prompt is read unseen",
		},
	}
}

// managedConfig names the plugin in the administrator's config, beside which
// OpenCode looks for none by itself. Both versions know the key.
func managedConfig(_ *host.Machine, scope host.Scope) []host.File {
	if scope != host.System {
		return nil
	}
	dir := spec.OpenCode.SystemDir(runtime.GOOS)
	plugin := url.URL{Scheme: "file", Path: filepath.Join(dir, filepath.Dir(systemFile))}
	parts := []host.Part{host.Item{List: "plugin", Value: plugin.String()}}
	return []host.File{{Path: filepath.Join(dir, "opencode.json"), Parts: parts}}
}

func switchedOff(m *host.Machine, in host.Installation) *host.Problem {
	if pure := cmp.Or(m.BadOption("--pure"), m.BadSwitchVariable("OPENCODE_PURE")); pure != nil {
		return pure
	}
	switch { // the managed config and launch both outrank the project's config
	case in.Scope == host.System:
		return pluginReplaced(m)
	case m.Starting:
		return nil
	}
	return pluginRemoved(m)
}

// pluginReplaced reports a project's plugin that may have planke's ID. V2 keeps the first
// plugin with an ID, and loads the user's, then the project's, then the administrator's.
func pluginReplaced(m *host.Machine) *host.Problem {
	isOurs := func(content []byte) bool { return pluginFile{}.Intact(content) }
	if users, _ := config.ReadFile(host.Below(spec.OpenCode.UserDir(m.Getenv), userFile)); isOurs(users) {
		return nil
	}
	hasID := regexp.MustCompile(`\bid["']?\s*[:=]\s*\W` + pluginID + `["'\x60]`)
	for _, dir := range host.Upward(m.Start) {
		for _, file := range host.Glob(dir+"/.opencode/plugin/*", dir+"/.opencode/plugins/*") {
			if content, _ := config.ReadFile(file); hasID.Match(content) && !isOurs(content) {
				return &host.Problem{Cause: m.Short(file) + " takes the place of planke's plugin", Fix: "planke install opencode"}
			}
		}
	}
	return nil
}

// launch names the plugin in the config that comes last, if an earlier one takes it away.
func launch(m *host.Machine, _ host.Installation) (args, env []string, err error) {
	if pluginRemoved(m) == nil || v1() != "" {
		return m.Args, nil, nil
	}
	d, err := config.Parse(contentVariable, []byte(m.Getenv(contentVariable)))
	if err != nil {
		return nil, nil, err
	}
	err = d.Append(pluginID, "plugins")
	return m.Args, []string{contentVariable + "=" + string(d.Bytes())}, err
}

// v1 returns the version of the OpenCode on PATH if that is V1, and else "".
func v1() string {
	version, err := host.Output("", "opencode", "--version")
	major, _, _ := strings.Cut(version, ".")
	if err != nil || !slices.Contains([]string{"0", "1"}, major) {
		return ""
	}
	return strings.TrimSpace(version)
}

// v1SkipsPlugin reports an OpenCode V1 on PATH that does not load the user's
// plugin, as old releases do in silence. V2 has no command that would tell.
func v1SkipsPlugin(m *host.Machine, in host.Installation) *host.Problem {
	// In a project it would run that project's other plugins too. And it takes seconds.
	if in.Scope == host.Project || m.Starting {
		return nil
	}
	version := v1()
	if version == "" {
		return nil
	}
	switch resolved, err := host.Output("", "opencode", "debug", "config"); {
	case err != nil:
		return &host.Problem{
			Cause: "OpenCode does not start: " + err.Error(),
			Fix:   "see what `opencode debug config` says; offline, it first waits for npm",
		}
	case !strings.Contains(resolved, v1Mark):
		return &host.Problem{Cause: "OpenCode " + version + " does not load the plugin", Fix: "opencode upgrade"}
	}
	return nil
}

// pluginRemoved reports an entry of V2's "plugins" that takes planke away.
func pluginRemoved(m *host.Machine) *host.Problem {
	dirs := spec.OpenCode.UserDirs(m.Getenv)
	for _, dir := range host.Upward(m.Start) {
		dirs = append(dirs, dir, filepath.Join(dir, ".opencode"))
	}
	files := []string{m.Getenv("OPENCODE_CONFIG")}
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc"))
	}
	for _, file := range files {
		for _, key := range []string{"plugin", "plugins"} {
			entries, _ := host.Setting[[]any](file, key)
			for _, entry := range entries {
				name, _ := entry.(string)
				if pattern, ok := strings.CutPrefix(name, "-"); ok && rule.Match(pattern, pluginID) {
					cause := fmt.Sprintf("%s switches the plugin off with %q", m.Short(file), name)
					return &host.Problem{Cause: cause, Fix: "remove that entry"}
				}
			}
		}
	}
	return nil
}
