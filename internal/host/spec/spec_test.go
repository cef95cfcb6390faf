package spec

import (
	"slices"
	"testing"
)

func TestPathsFollowTheVariables(t *testing.T) {
	env := map[string]string{"HOME": "/home/dev", "CLAUDE_CONFIG_DIR": "/moved", "GEMINI_CLI_HOME": "/other"}
	got := Paths(func(name string) string { return env[name] }, func(h *Host) []string {
		return slices.Concat(h.Plans, h.Output)
	})
	for _, want := range []string{
		".opencode/plans/*.md", "/home/dev/.local/share/opencode/plans/*.md", "/tmp/opencode/*",
		"/moved/plans/*", "/other/.gemini/tmp/*", "/home/dev/.copilot/session-state/*",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is not among %q", want, got)
		}
	}
}
