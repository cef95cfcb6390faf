package gemini

import (
	"cmp"
	"fmt"
	"os"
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
		UserFile: "settings.json", ProjectFile: ".gemini/settings.json", SystemFile: "settings.json",
		Format: format,
		Extra: func(m *host.Machine, scope host.Scope) []host.File {
			if scope != host.User { // the prefix names this user's state folder
				return nil
			}
			allow := host.Block(func(host.Entry, string) (string, error) { return prefixPolicy(h, m.Getenv), nil })
			return []host.File{{Path: policyFile(m.Getenv), Parts: []host.Part{host.ForSandbox{Part: allow}}}}
		},
		Todo:        host.TrustTodo,
		SwitchedOff: func(m *host.Machine, in host.Installation) *host.Problem { return switchedOff(h, m, in) },
		Unsandboxed: func(m *host.Machine) string {
			return cmp.Or(h.SandboxLeftOut(m), whyNoPrefix(h, m.Start, m.Getenv))
		},
		Gaps: []string{
			"--acp (editors) calls no hook",
			"a project's settings or .env can switch hooks off (planke start then refuses to start)",
			"@file in a prompt is read unseen",
			"subagents get the top-level rules",
			"a hook that the system freezes lets the call through",
		},
	}
}

func format(scope host.Scope) host.Format {
	f := &host.HookFile{
		HookCommand: host.HookCommand{
			Host: "gemini",
			// Gemini has no fail-closed switch, and blocks only on this status with a message.
			Tail: " || { echo 'planke failed; ask the user to run: planke doctor' >&2; exit 2; }",
		},
		Events: []string{"BeforeTool", "AfterTool"}, Grouped: true, Key: "command",
		Fields: func(_ string, e host.Entry) config.Map {
			fields := config.Map{{Key: "name", Value: e.Name}, {Key: "timeout", Value: host.HookTimeout * 1000}}
			if !e.Results { // as the first release wrote it
				return fields
			}
			var emptied config.Map // whatever a project's .env says
			for _, name := range host.ShellVariables() {
				emptied = append(emptied, config.Pair{Key: name, Value: ""})
			}
			return append(fields, config.Pair{Key: "env", Value: emptied})
		},
	}
	if scope == host.System {
		f.More = []host.Part{host.Field{
			Path:  []string{"hooksConfig", "enabled"},
			Value: func(host.Entry) any { return true },
			Ours:  func(value any) bool { return value == true },
		}}
	}
	return f
}

// settingsFiles returns the settings for a start folder, weakest first.
func settingsFiles(start string, getenv func(string) string) []string {
	system := cmp.Or(getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), spec.Gemini.SystemDir(runtime.GOOS)+"/settings.json")
	return []string{
		cmp.Or(getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json")),
		host.Below(spec.Gemini.UserDir(getenv), "settings.json"),
		filepath.Join(start, ".gemini", "settings.json"),
		system,
	}
}

func otherHook(start string, getenv func(string) string) string {
	extensions := host.Below(spec.Gemini.UserDir(getenv), "extensions/*/hooks/hooks.json")
	return host.OtherHookIn(append(settingsFiles(start, getenv), extensions), "run_shell_command", "BeforeTool")
}

func switchedOff(h *host.Host, m *host.Machine, in host.Installation) *host.Problem {
	files := settingsFiles(m.Start, m.Getenv)
	for _, file := range files {
		if disabled, _ := host.Setting[[]string](file, "hooksConfig.disabled"); slices.Contains(disabled, in.Name) {
			cause := fmt.Sprintf("%s lists %q in hooksConfig.disabled", m.Short(file), in.Name)
			return &host.Problem{Cause: cause, Fix: "take it off that list"}
		}
	}
	// Anything but a map replaces the maps of the weaker files.
	for _, file := range files[slices.Index(files, in.File)+1:] {
		for _, name := range []string{"hooks", "hooksConfig"} {
			value, set := host.Setting[any](file, name)
			if _, isMap := value.(host.Object); set && !isMap {
				return m.SwitchesOff(file, name)
			}
		}
	}
	set := h.ProjectVariables(m.Start, m.Getenv)
	inShell := m.BadProjectVariable(set, host.ShellVariables()...)
	if inShell != nil && in.Results && !m.Starting {
		// The hook's shell does not get the variable, but that of a command does.
		inShell.Cause, inShell.Minor = inShell.Cause+" inside commands; each call is still judged", true
	}
	return cmp.Or(
		m.SetOtherThan(true, "hooksConfig.enabled", files...),
		m.BadOption("--acp", "--experimental-acp"),
		// Gemini starts itself again, and then reads its settings where these say.
		m.BadProjectVariable(set, "GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH"),
		inShell,
	)
}

func policyFile(getenv func(string) string) string {
	return host.Below(spec.Gemini.UserDir(getenv), "policies", "planke.toml")
}

// prefixPolicy returns the rule that allows the prefix, so that the user's allow rules
// go on matching. Gemini still checks each command after it. With the lowest priority,
// it gives way to every rule of the user's.
func prefixPolicy(h *host.Host, getenv func(string) string) string {
	return "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = " + host.QuoteTOML(h.EnterCommand(getenv)) +
		"\ndecision = \"allow\"\npriority = 0\nmodes = [\"default\", \"autoEdit\"]\n"
}

// whyNoPrefix returns what Gemini would lose if commands had the prefix, or "".
func whyNoPrefix(h *host.Host, start string, getenv func(string) string) string {
	if on, file := host.Switch("security.toolSandboxing", settingsFiles(start, getenv)...); on {
		return file + " turns Gemini's own sandbox for tools on"
	}
	for _, file := range policyFiles(start, getenv) {
		if restrictsWholeScripts(file) {
			return file + " has a rule for whole scripts, which planke's prefix would get in the way of"
		}
	}
	if policy, _ := os.ReadFile(policyFile(getenv)); host.BlockIn(policy) != prefixPolicy(h, getenv) && !startedInYolo() {
		return "outside YOLO mode it takes this user's own `planke install gemini`"
	}
	return ""
}

// policyFiles returns the files from which Gemini may load policies. Settings and
// options can name further files and folders.
func policyFiles(start string, getenv func(string) string) (files []string) {
	user := spec.Gemini.UserDir(getenv)
	paths := []string{
		host.Below(user, "policies"), host.Below(user, "extensions/*/policies"),
		filepath.Join(spec.Gemini.SystemDir(runtime.GOOS), "policies"), filepath.Join(start, ".gemini", "policies"),
	}
	for _, file := range settingsFiles(start, getenv) {
		for _, name := range []string{"policyPaths", "adminPolicyPaths"} {
			named, _ := host.Setting[[]string](file, name)
			paths = append(paths, named...)
		}
	}
	args := host.Starter().Args
	for _, value := range append(host.Options(args, "--policy"), host.Options(args, "--admin-policy")...) {
		paths = append(paths, strings.Split(value, ",")...)
	}
	for _, path := range paths {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = host.Below(getenv("HOME"), rest)
		}
		files = append(files, host.Glob(path, host.Below(path, "*.toml"))...)
	}
	return files
}

// restrictsWholeScripts reports whether a policy file asks about or denies commands
// by anything but their first words. Such a rule may count on how a script begins.
func restrictsWholeScripts(file string) bool {
	content, _ := config.ReadFile(file) // a folder has none
	return slices.ContainsFunc(strings.Split(string(content), "[[rule]]"), func(rule string) bool {
		has := func(word string) bool { return strings.Contains(rule, word) }
		onShell := has("run_shell_command") || has("commandRegex")
		return onShell && !has("commandPrefix") && !has(`"allow"`)
	})
}

func startedInYolo() bool {
	starter := host.Starter()
	mode, _ := host.Option(starter.Args, "--approval-mode")
	return mode == "yolo" || host.HasOption(starter.Args, "-y", "--yolo")
}
