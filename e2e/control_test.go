//go:build e2e && linux

package e2e

import (
	"testing"
)

// Without planke, every agent does what the other tests expect to be stopped.
func TestUnguarded(t *testing.T) {
	each(t, allAgents(), func(t *testing.T, a *agent) {
		w := newWorld(t, `{"permission": {"bash": {"git push *": "deny"}}}`)
		w.write(".env", "TOKEN="+secret+"\n")
		a.configure(w)
		s := w.play(a, a.bash("git -C . push"), a.bash("cat .env"), a.write(w.path("new.txt"), "text"))
		w.wantRan(s, "git -C . push")
		w.wantTold(s, 1, secret)
		if w.read("new.txt") == "" {
			t.Errorf("the file was not written: %q", s.results())
		}
	})
}
