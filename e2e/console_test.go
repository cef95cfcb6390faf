//go:build e2e && linux

package e2e

import (
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/console/termtest"
)

// begin is play without the wait, which it returns.
func (w *world) begin(a *agent, calls ...call) (s *script, wait func()) {
	s = w.model.script(calls...)
	var out strings.Builder
	cmd := w.command(a.path(), append(a.headless, s.prompt)...)
	cmd.Stdout, cmd.Stderr = &out, &out
	check(w.t, cmd.Start())
	return s, func() {
		w.t.Helper()
		eventually(w.t, a.name+" to finish", func() bool { return len(s.results()) == len(calls) })
		if err := cmd.Wait(); err != nil {
			w.t.Logf("%s: %v\n%s", a.name, err, &out)
		}
	}
}

func TestTwoAgentsOnOneConsole(t *testing.T) {
	each(t, openCodes, func(t *testing.T, openCode *agent) {
		w := newWorld(t, `{"permission": {"bash": {"*": "allow", "deploy *": "ask", "deploy test prod": "deny"}}}`)
		w.install(claude)
		w.install(openCode)
		cmd := w.command(w.binary, "console")
		console := termtest.Start(t, cmd)
		console.Shows("Nothing is waiting")

		first, firstDone := w.begin(claude,
			claude.bash("deploy test a"), claude.bash("deploy test b"), claude.bash("deploy test prod"))
		console.Shows("Asks 1")
		second, secondDone := w.begin(openCode,
			openCode.bash("deploy test c"), openCode.bash("deploy test d"), openCode.bash("deploy test prod"))
		console.Shows("Asks 2", "claude/build", "opencode/build")

		// Always spares this session's next call, but not the other agent's.
		console.Takes("deploy test a")
		console.Press("a\r")
		firstDone()
		w.wantRan(first, "deploy test a", "deploy test b")
		w.wantTold(first, 2, "deploy test prod")

		console.Takes("deploy test c")
		console.Press("a\r")
		secondDone()
		w.wantRan(second, "deploy test c", "deploy test d")
		w.wantTold(second, 2, "deploy test prod")

		// A new session asks again, and its model hears why it was rejected.
		for _, a := range []*agent{claude, openCode} {
			command := "deploy test by-" + a.host // or the screen of the other agent's ask could be taken for it
			s, done := w.begin(a, a.bash(command))
			console.Takes(command)
			console.Press("rwait for the review\r")
			done()
			w.wantRan(s)
			w.wantTold(s, 0, "wait for the review")
		}
		console.Press("q")
		check(t, cmd.Wait())
	})
}
