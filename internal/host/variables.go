package host

// Some hosts set variables from a project's files, for their hooks too. Those that
// say where rules and state come from must be the user's own, or a repository
// could replace the user's rules.

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/leitplanke/planke/internal/host/spec"
)

// ruleVariables returns the variables from which planke learns rules, or where
// rules, trust and the hosts' settings are.
func ruleVariables() []string {
	names := []string{
		"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME",
		"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION",
		"OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_TEST_MANAGED_CONFIG_DIR",
	}
	for _, h := range spec.All() {
		if !slices.Contains(names, h.Dir.Variable) {
			names = append(names, h.Dir.Variable)
		}
	}
	return names
}

// RestoreVariables gives each of the [ruleVariables] that a project's files may have
// set the value with which the user started the host. Where that cannot be seen, it
// unsets the variable.
func (h *Host) RestoreVariables() error {
	if h.Variables == nil {
		return nil
	}
	// A command may have left the project, so the host's folder counts as well.
	here, _ := os.Getwd()
	starter, fromProject := Starter(), map[string]string{}
	for _, dir := range slices.Compact([]string{here, starter.link("cwd")}) {
		maps.Copy(fromProject, h.ProjectVariables(dir, os.Getenv))
	}
	names := slices.DeleteFunc(ruleVariables(), func(name string) bool { return fromProject[name] == "" })
	if len(names) > 0 {
		setFrom(starter.first().variables(), names)
	}
	if file := fromProject["HOME"]; file != "" && os.Getenv("HOME") == "" {
		return fmt.Errorf("%s sets HOME, which hides the user's rules; ask the user to remove that", file)
	}
	return nil
}

// restoreHooksVariables gives a command the [ruleVariables] that the hook had. A host
// that sets none for its hooks may still choose those of its commands.
func (h *Host) restoreHooksVariables() error {
	if h.Variables != nil {
		return h.RestoreVariables()
	}
	if exported := Starter().variables(); len(exported) > 0 {
		setFrom(exported, ruleVariables())
	}
	return nil
}

// setFrom sets or unsets variables, as an environment has them.
func setFrom(environment map[string]string, names []string) {
	for _, name := range names { // which are valid
		if value, set := environment[name]; set {
			_ = os.Setenv(name, value)
		} else {
			_ = os.Unsetenv(name)
		}
	}
}

// ProjectVariables returns the variables that a project may set for the host if it
// starts in a folder, each with its file.
func (h *Host) ProjectVariables(start string, getenv func(string) string) map[string]string {
	files := map[string]string{}
	if h.Variables == nil || !filepath.IsAbs(start) {
		return files
	}
	for _, dir := range Upward(start) {
		inDir := map[string]string{}
		for _, name := range h.VariableFiles {
			for _, variable := range h.Variables(filepath.Join(dir, name)) {
				inDir[variable] = filepath.Join(dir, name)
			}
		}
		// The files in the home folder are the user's, unless they made it the home folder.
		usersOwn := len(inDir) > 0 && inDir["HOME"] == "" && SameFile(dir, getenv("HOME"))
		if !usersOwn {
			maps.Copy(files, inDir)
		}
	}
	return files
}

// Upward returns a folder and those above it, innermost first.
func Upward(dir string) []string {
	dirs := []string{dir}
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
