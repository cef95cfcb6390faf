//go:build e2e && linux

package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// TestReplay reads what real agents recorded while planke was not installed.
func TestReplay(t *testing.T) {
	each(t, []*agent{openCodeV1, openCodeV2, claude, codex}, func(t *testing.T, a *agent) {
		w := newWorld(t, "{}")
		a.configure(w)
		w.play(a, a.bash("git push"), a.bash("deploy x"), a.write(w.path("notes.txt"), "x"))
		w.write("other.json", `{"permission": {"bash": {"git push *": "deny"}, "edit": "ask"}}`)

		args := []string{"replay", "--json", "--against", "other.json"}
		if a.host == "opencode" {
			list, export := []string{"session", "list"}, []string{"export"}
			if a == openCodeV2 {
				list, export = []string{"session", "list", "--standalone"}, []string{"session", "export", "--standalone"}
			}
			id := regexp.MustCompile(`ses_\w+`).FindString(w.must(a.path(), list...))
			w.write("session.json", w.must(a.path(), append(export, id)...))
			args = append(args, "--from", "session.json")
		}
		if got := w.planke(args...); !strings.Contains(got, `"calls":3,"allow":1,"ask":1,"deny":1,"skipped":0`) {
			t.Errorf("got %s", got)
		}
	})
}
