package host

// Some hosts set variables from a project's files, for their hooks too. Those that
// say where rules and state come from must be the user's own, or a repository
// could replace the user's rules.

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/host/spec"
)

// RuleVariables returns the variables from which planke learns rules, or where
// rules, trust and the hosts' settings are.
func RuleVariables() []string {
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

// RestoreVariables gives each of the [RuleVariables] that a project's files may
// have set the value with which the user started the host. Where that cannot be
// seen, it unsets the variable. With missing, it also restores those that are unset.
func (h *Host) RestoreVariables(missing bool) error {
	if h.Variables == nil && !missing {
		return nil
	}
	// A command may have left the project, so the host's own folder counts too.
	starter, seen := Starter()
	here, _ := os.Getwd()
	fromProject := map[string]string{}
	for _, dir := range slices.Compact([]string{here, starter.link("cwd")}) {
		maps.Copy(fromProject, h.ProjectVariables(dir, os.Getenv))
	}
	var exported []string
	for _, name := range RuleVariables() {
		_, set := os.LookupEnv(name)
		lost := missing && !set
		if !lost && fromProject[name] == "" {
			continue
		}
		if exported == nil && seen {
			exported = starter.first().list("environ")
		}
		i := slices.IndexFunc(exported, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		switch {
		case i >= 0:
			_ = os.Setenv(name, exported[i][len(name)+1:]) // the name is valid
		case name == "HOME":
			return fmt.Errorf("HOME is not the user's, which hides their rules; ask them to look at %s",
				cmp.Or(fromProject[name], h.Title+"'s settings"))
		default:
			_ = os.Unsetenv(name)
		}
	}
	return nil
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
		if len(inDir) > 0 && (inDir["HOME"] != "" || !SameFile(dir, getenv("HOME"))) {
			maps.Copy(files, inDir)
		}
	}
	return files
}

// AssignedNames returns each word in a file that a "=" or ":" follows. That takes
// in all that a dotenv or TOML file sets, however its reader treats odd lines.
func AssignedNames(file string) (names []string) {
	content, _ := read(file) // the host cannot read it either
	isSign := func(r rune) bool { return r == '=' || r == ':' }
	isPadding := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'\ufeff", r) }
	inName := func(r rune) bool { return r == '_' || unicode.IsUpper(r) || unicode.IsDigit(r) }
	for _, before := range strings.FieldsFunc(string(content), isSign) {
		before = strings.TrimRightFunc(before, isPadding)
		if name := before[len(strings.TrimRightFunc(before, inName)):]; name != "" {
			names = append(names, name)
		}
	}
	return names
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
