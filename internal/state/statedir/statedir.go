// Package statedir names the folder of planke's state. It stands apart from
// package state because the evaluator, which state imports, guards that folder.
package statedir

import "path/filepath"

// Path returns $XDG_STATE_HOME/planke or else ~/.local/state/planke, and "" if
// neither variable holds an absolute path.
func Path(getenv func(string) string) string {
	if dir := getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "planke")
	}
	if home := getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "state", "planke")
	}
	return ""
}
