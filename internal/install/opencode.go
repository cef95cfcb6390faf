package install

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/opencode"
	"github.com/leitplanke/planke/internal/rule"
)

func openCode() *Host {
	folder := func(m *Machine) string { return below(m.folder("XDG_CONFIG_HOME", ".config"), "opencode") }
	return &Host{
		Name: "opencode", folder: folder, userFile: "plugins/planke.ts", projectFile: ".opencode/plugins/planke.ts",
		format: pluginFormat{}, sandbox: pluginSwitch{},
		Gaps: []string{`--pure (V1) and "plugins": ["-planke"] in a project's config (V2) switch the plugin off`, "@file in a prompt is read unseen"},
		switchedOff: func(m *Machine, _ string, _ Scope) *Problem {
			if slices.Contains([]string{"1", "true"}, strings.ToLower(m.Getenv("OPENCODE_PURE"))) {
				return problem("OPENCODE_PURE switches plugins off", "unset it")
			}
			return m.pluginRemoved(folder(m))
		},
		inquire: v1SkipsPlugin,
	}
}

// v1SkipsPlugin reports an OpenCode V1 on PATH that does not load the user's
// plugin, as old releases do in silence. V2 has no command that would tell.
func v1SkipsPlugin(_ *Machine, _ string, scope Scope) *Problem {
	if scope == Project {
		return nil // there it would run the project's other plugins too
	}
	version, err := output("", "opencode", "--version")
	if err != nil || !strings.HasPrefix(version, "0.") && !strings.HasPrefix(version, "1.") {
		return nil
	}
	if config, err := output("", "opencode", "debug", "config"); err != nil {
		return problem("OpenCode does not start: "+err.Error(), "see what `opencode debug config` says; offline, it first waits for npm")
	} else if !strings.Contains(config, opencode.V1Mark) {
		return problem("OpenCode "+strings.TrimSpace(version)+" does not load the plugin", "opencode upgrade")
	}
	return nil
}

// pluginRemoved reports an entry of V2's "plugins" that takes planke away.
func (m *Machine) pluginRemoved(userDir string) *Problem {
	dirs := []string{userDir, m.Getenv("OPENCODE_CONFIG_DIR")}
	for dir := m.Dir; ; dir = filepath.Dir(dir) {
		if dirs = append(dirs, dir, filepath.Join(dir, ".opencode")); dir == filepath.Dir(dir) {
			break
		}
	}
	files := []string{m.Getenv("OPENCODE_CONFIG")}
	for _, dir := range dirs {
		files = append(files, below(dir, "opencode.json"), below(dir, "opencode.jsonc"))
	}
	for _, file := range files {
		for _, key := range []string{"plugin", "plugins"} {
			entries, _ := setting[[]any](file, key)
			for _, entry := range entries {
				name, _ := entry.(string)
				if pattern, ok := strings.CutPrefix(name, "-"); ok && rule.Match(pattern, "planke") {
					return problem(fmt.Sprintf("%s switches the plugin off with %q", m.Short(file), name), "remove that entry")
				}
			}
		}
	}
	return nil
}

// pluginFormat is a file that planke writes whole.
type pluginFormat struct{}

func (pluginFormat) with(path string, old []byte, program string, _ Scope) ([]byte, error) {
	if len(old) > 0 && opencode.Program(old) == "" {
		return nil, fmt.Errorf("%s is not planke's plugin; move it away", path)
	}
	return opencode.Plugin(program), nil
}

func (pluginFormat) without(_ string, old []byte) ([]byte, error) {
	if opencode.Program(old) == "" {
		return old, nil
	}
	return nil, nil
}

func (pluginFormat) program(_ string, content []byte) (string, error) {
	return opencode.Program(content), nil
}

func (pluginFormat) probe(program string, _ Scope) error {
	return wantDeny(opencode.Probe, program, "hook", "opencode")
}
