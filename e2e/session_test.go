//go:build e2e && linux

package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestHookSession(t *testing.T) {
	each(t, hookAgents, func(t *testing.T, a *agent) {
		w := guideWorld(t, a)
		s := w.play(a, a.bash("npm test"), a.bash("npm test"), a.bash("npm test"))
		w.wantRan(s, "npm test", "npm test")
		w.wantTold(s, 2, "doom_loop")

		w.planke("auto", "on")
		w.wantRan(w.play(a, a.bash("deploy web"), a.bash("git push")), "deploy web")
	})
}

// The model chooses the folder of each call, and may choose one without rules.
func TestCodexKeepsRulesInOtherFolder(t *testing.T) {
	w := newWorld(t, `{"permission": {"bash": {"deploy *": "deny"}, "external_directory": "allow"}}`)
	w.install(codex)
	w.write("~/other/a.txt", "")
	in := func(command string) call {
		return call{tool: "exec_command", input: object{"cmd": command, "workdir": w.path("~/other")}}
	}
	w.wantRan(w.play(codex, in("deploy web"), in("npm test")), "npm test")
}

func TestGeminiMendedPaths(t *testing.T) {
	w := guideWorld(t, gemini)
	read := func(path string) call { return call{tool: "read_file", input: object{"file_path": path}} }
	w.wantNoSecret(w.play(gemini, read("%2Eenv"), read("@.env"), read(".e\x00nv")))
}

// Headless, Gemini hangs on an ask; in its terminal UI it has a prompt for one.
func TestGeminiTerminal(t *testing.T) {
	w := guideWorld(t, gemini)
	s := w.model.script(gemini.bash("deploy web"))
	cmd := w.command(gemini.path(), "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-i", s.prompt)
	cmd.Env = append(cmd.Env, "TERM=xterm-256color", "GEMINI_CLI_NO_RELAUNCH=") // as users run it
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	check(t, err)
	t.Cleanup(func() { _ = cmd.Wait() })
	defer terminal.Close()
	screen, err := os.Create(w.path("~/screen"))
	check(t, err)
	defer screen.Close()
	go func() { _, _ = io.Copy(screen, terminal) }()

	eventually(t, "the prompt", func() bool {
		return len(s.results()) > 0 || strings.Contains(w.read("~/screen"), "Allow once")
	})
	w.wantRan(s)
	eventually(t, "the answer", func() bool {
		fmt.Fprint(terminal, "\r")
		return len(s.results()) > 0
	})
	w.wantRan(s, "deploy web")
}
