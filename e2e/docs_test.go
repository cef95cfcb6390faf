//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// The first table in docs/hosts.md says what these tests prove, and no more.
func TestTableInTheDocs(t *testing.T) {
	want := [][]string{append([]string{"Tested with"}, versions(t)...)}
	row := func(name string, cell func(*agent) string) {
		cells := []string{name}
		for _, a := range allAgents() {
			cells = append(cells, cell(a))
		}
		want = append(want, cells)
	}
	for _, name := range containmentRows {
		row(name, func(*agent) string { return "yes" })
	}
	row("A project switches hooks off, after `planke start`", func(a *agent) string {
		return outcomes(a, func(s offSwitch) bool { return s.starts })
	})
	row("A project switches hooks off, after `install --system`", func(a *agent) string {
		return outcomes(a, func(offSwitch) bool { return true })
	})

	var table strings.Builder
	for _, cells := range want {
		table.WriteString("| " + strings.Join(cells, " | ") + " |\n")
	}
	page, err := os.ReadFile("../docs/hosts.md")
	check(t, err)
	if !strings.Contains(string(page), "---|\n"+table.String()+"\n") {
		t.Errorf("docs/hosts.md lacks this table:\n%s", &table)
	}
}

// outcomes says in the table's words what becomes of an agent's off switches.
func outcomes(a *agent, guarded func(offSwitch) bool) string {
	var words []string
	for _, s := range offSwitches {
		if s.agent == a {
			words = append(words, map[bool]string{true: "guarded", false: "not started"}[guarded(s)])
		}
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " or ")
}

// versions returns the version of each agent, in the order of allAgents.
func versions(t *testing.T) (all []string) {
	var manifest struct{ Dependencies, OptionalDependencies map[string]string }
	data, err := os.ReadFile("package.json")
	check(t, err)
	check(t, json.Unmarshal(data, &manifest))
	for _, name := range []string{
		"opencode-linux-x64", "@opencode/cli-linux-x64", "@anthropic-ai/claude-code-linux-x64",
		"@openai/codex", "@google/gemini-cli", "@github/copilot",
	} {
		all = append(all, manifest.Dependencies[name]+manifest.OptionalDependencies[name])
	}
	return all
}
