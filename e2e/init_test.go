//go:build e2e && linux

package e2e

import "testing"

// TestInit has plain OpenCode, without planke, follow the rules that init writes.
func TestInit(t *testing.T) {
	for name, args := range map[string][]string{
		"stacks": {"init", "--review"}, "converted": {"init", "--from", "claude"},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, openCodes, func(t *testing.T, a *agent) {
				w := newWorld(t, "")
				for _, marker := range []string{"composer.json", "pyproject.toml", "go.mod", "Cargo.toml", "Makefile"} {
					w.write(marker, "")
				}
				w.write("package.json", "{}")
				w.write(".claude/settings.json", `{"permissions": {"allow": ["Bash(npm test:*)", "WebFetch(domain:go.dev)"],
					"deny": ["Bash(git push:*)", "Read(~/.ssh/**)"]}}`)
				w.planke(args...)
				a.configure(w)
				w.wantRan(w.play(a, a.bash("git push"), a.bash("npm test")), "npm test")
			})
		})
	}
}
