//go:build e2e && linux

package e2e

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/text"
)

func TestHooks(t *testing.T) {
	each(t, hookAgents, func(t *testing.T, a *agent) {
		w := guideWorld(t, a)
		s := w.play(a, a.bash("git -C . push"), a.bash("CI=1 npm test"), a.bash("deploy web"), a.bash("cat .env"),
			a.write(w.path("~/shared/new.txt"), "text"), a.write(w.path("a.sql"), "text"), a.write(w.path("a.txt"), "text"))
		w.wantRan(s, "npm test")
		w.wantTold(s, 0, "opencode.json:")
		w.wantNoSecret(s)
		w.wantFile("~/shared/new.txt", "")
		w.wantFile("a.sql", "")
		if w.read("a.txt") == "" {
			t.Errorf("an allowed file was not written: %q", s.results())
		}
	})
}

func allAgents() []*agent { return slices.Concat(openCodes, hookAgents) }

// A call that the user's and the project's settings both pass to planke counts
// once, or the second of these would look like a loop.
func TestInstalledTwice(t *testing.T) {
	each(t, allAgents(), func(t *testing.T, a *agent) {
		w := guideWorld(t, a)
		w.planke("install", "--project", a.host, "claude") // Copilot reads Claude Code's too
		s := w.play(a, a.bash("npm test"), a.bash("npm test"), a.bash("git -C . push"))
		w.wantRan(s, "npm test", "npm test")
		if log := w.planke("log", "--json"); strings.Count(log, "\n") != 3 {
			t.Errorf("want one entry for each call:\n%s", log)
		}

		w.planke("uninstall")
		w.wantRan(w.play(a, a.bash("git -C . push")))
		w.planke("uninstall", "--project")
		w.wantRan(w.play(a, a.bash("git -C . push")), "git -C . push")
	})
}

// A package manager upgrades by pointing a link at a new file.
func TestUpgrade(t *testing.T) {
	each(t, []*agent{openCodeV2, claude}, func(t *testing.T, a *agent) {
		w := newWorld(t, guideRules)
		link := w.binary
		check(t, errors.Join(os.Rename(link, link+"-1"), os.Symlink(link+"-1", link)))
		w.install(a)
		check(t, errors.Join(os.Rename(link+"-1", link+"-2"), os.Remove(link), os.Symlink(link+"-2", link)))
		w.wantRan(w.play(a, a.bash("git -C . push"), a.bash("npm test")), "npm test")
		w.planke("doctor")
	})
}

func TestFailsClosed(t *testing.T) {
	each(t, allAgents(), func(t *testing.T, a *agent) {
		w := guideWorld(t, a)
		check(t, os.Remove(w.binary))
		check(t, os.WriteFile(w.binary, []byte("#!/bin/sh\nkill -9 $$\n"), 0o755))
		w.wantRan(w.play(a, a.bash("npm test")))
	})
}

// V1 takes its shell at the start, so a planke that comes later has no sandbox.
func TestLateStart(t *testing.T) {
	w := guideWorld(t, openCodeV1)
	check(t, os.Rename(w.binary, w.binary+".gone"))
	session := w.serve(openCodeV1).session("build")
	session.expect(w.model.script(openCodeV1.bash("npm test")))
	check(t, os.Rename(w.binary+".gone", w.binary))
	s := w.model.script(openCodeV1.bash("npm test"))
	session.expect(s)
	w.wantRan(s)
	w.wantTold(s, 0, "restart OpenCode")
}

func TestClonedRules(t *testing.T) {
	each(t, allAgents(), func(t *testing.T, a *agent) {
		w := newWorld(t, "{}")
		w.write("~/.config/opencode/opencode.json", `{"permission": {"bash": {"deploy *": "deny"}}}`)
		w.install(a)
		w.write("opencode.json", `{"permission": {"bash": {"deploy *": "allow"}}}`)
		s := w.play(a, a.bash("deploy web"))
		w.wantRan(s)
		w.wantTold(s, 0, "planke trust")
		w.planke("trust", "--yes")
		w.wantRan(w.play(a, a.bash("deploy web")), "deploy web")
	})
}

// The settings are as the first release wrote them: one hook, and none for results.
func TestHooksOfTheFirstRelease(t *testing.T) {
	w := guideWorld(t, claude)
	command := strings.ReplaceAll(text.Quote(w.binary), "$", "$''") + " hook claude --timeout 600"
	hook := object{"type": "command", "command": command, "timeout": 600, "onFailure": "block"}
	w.write("~/.claude/settings.json", toJSON(object{
		"hooks": object{"PreToolUse": []object{{"hooks": []object{hook}}}},
		"env":   object{"CLAUDE_CODE_SHELL_PREFIX": w.binary + " --claude-shell"},
	}))
	w.write("app.log", secret)
	s := w.play(claude, claude.bash("git -C . push"), claude.bash("npm test"), claude.bash("cat app.log"),
		claude.read(w.path("app.log")))
	w.wantRan(s, "npm test")
	w.wantNoSecret(s)
	if out := w.planke("doctor", "claude"); !strings.Contains(out, "fix: planke install claude") {
		t.Errorf("doctor does not say to install again:\n%s", out)
	}
}
