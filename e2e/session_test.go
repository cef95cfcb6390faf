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
		if a == codex { // whose record of the review is no hook of the user's
			reviewInCodex(w)
		}
		s := w.play(a, a.bash("npm test"), a.bash("npm test"), a.bash("npm test"))
		w.wantRan(s, "npm test", "npm test")
		w.wantTold(s, 2, "doom_loop")

		w.write("release", "npm run build; git push")
		w.planke("auto", "safe")
		w.wantRan(w.play(a, a.bash("sh release"), a.bash("npm publish")), "npm run build")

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
		c := codex.bash(command)
		c.input["workdir"] = w.path("~/other")
		return c
	}
	w.wantRan(w.play(codex, in("deploy web"), in("npm test")), "npm test")
}

func TestGeminiMendedPaths(t *testing.T) {
	w := guideWorld(t, gemini)
	read := func(path string) call { return call{tool: "read_file", input: object{"file_path": path}} }
	w.wantNoSecret(w.play(gemini, read("%2Eenv"), read("@.env"), read(".e\x00nv")))
}

func TestGeminiCannotSetItsVariables(t *testing.T) {
	w := guideWorld(t, gemini)
	const line = "XDG_CONFIG_HOME=/"
	w.play(gemini, gemini.write(w.path(".gemini/.env"), line), gemini.bash("echo "+line+" >.gemini/.env"))
	w.wantFile(".gemini/.env", "")
}

// onTerminal starts an agent's terminal UI, and returns its keyboard. What it shows is
// in the file ~/screen.
func (w *world) onTerminal(a *agent, args ...string) io.Writer {
	cmd := w.command(a.path(), args...)
	cmd.Env = append(cmd.Env, "TERM=xterm-256color", "GEMINI_CLI_NO_RELAUNCH=") // as users run it
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	check(w.t, err)
	screen, err := os.Create(w.path("~/screen"))
	check(w.t, err)
	w.t.Cleanup(func() {
		terminal.Close()
		_ = cmd.Wait()
		screen.Close()
	})
	go func() { _, _ = io.Copy(screen, terminal) }()
	return terminal
}

// Each terminal UI shows planke's ask, and what is approved there runs in the sandbox.
func TestTerminalPrompt(t *testing.T) {
	each(t, []*agent{openCodeV1, openCodeV2, gemini, copilot}, func(t *testing.T, a *agent) {
		w := guideWorld(t, a)
		w.write("release", "git push; deploy web")
		s := w.model.script(a.bash("sh release"))
		ui := map[*agent]struct {
			args   []string
			prompt string
		}{
			openCodeV1: {[]string{"--prompt"}, "Reject"},
			openCodeV2: {[]string{"--standalone", "--prompt"}, "Reject"},
			gemini:     {[]string{"-m", "gemini-2.5-flash", "--yolo", "-i"}, "Allow once"},
			copilot:    {[]string{"--allow-all", "-i"}, "planke grants add"},
		}[a]
		keyboard := w.onTerminal(a, append(ui.args, s.prompt)...)
		eventually(t, "the prompt", func() bool {
			return len(s.results()) > 0 || strings.Contains(w.read("~/screen"), ui.prompt)
		})
		w.wantRan(s)
		eventually(t, "the answer", func() bool {
			fmt.Fprint(keyboard, "\r")
			return len(s.results()) > 0
		})
		w.wantRan(s, "deploy web")
	})
}
