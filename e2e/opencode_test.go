//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// guideRules are the kind of rules that guides to OpenCode suggest.
const guideRules = `{
  "$schema": "https://opencode.ai/config.json",
  "permission": {
    "bash": {
      "*": "ask",
      "git *": "allow",
      "git push *": "deny",
      "npm test *": "allow",
      "cat *": "allow",
      "echo *": "allow",
      "deploy --force *": "deny"
    },
    "external_directory": {"~/shared/**": "allow"},
    "edit": {"*": "allow", "~/shared/**": "deny", "*.sql": "ask"}
  }
}`

const secret = "hunter2x9Qk7Lm4Zp8"

const reviewAgent = `---
description: Reviews code
mode: all
permission:
  edit: deny
  bash:
    "*": allow
---
Review the code.
`

func guideWorld(t *testing.T, a *agent) *world {
	w := newWorld(t, guideRules)
	w.write(".env", "TOKEN="+secret+"\n")
	w.write("README", "a readme\n")
	w.write("~/shared/lib.txt", "old\n")
	w.write("~/notes/todo.txt", "buy milk\n")
	w.write(".opencode/agents/review.md", reviewAgent)
	w.install(a)
	return w
}

func (s *server) readCall(name string) call { return s.agent.read(s.path(name)) }

func (s *server) editCall(name, from, to string) call { return s.agent.edit(s.path(name), from, to) }

func (s *server) taskCall(agentName string, sc *script) call {
	input := object{either(s, "subagent_type", "agent"): agentName, "description": "a task", "prompt": sc.prompt}
	return call{tool: either(s, "task", "subagent"), input: input}
}

func (w *world) wantFile(name, want string) {
	w.t.Helper()
	if got := w.read(name); got != want {
		w.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// wantNoSecret fails the test if any request to the model has held the secret.
func (w *world) wantNoSecret(s *script) {
	w.t.Helper()
	if strings.Contains(w.model.everything(), secret) {
		w.t.Errorf("the model was sent the secret; the results were %q", s.results())
	}
}

// The cases share one server, and each has sessions of its own.
func TestOpenCode(t *testing.T) {
	each(t, openCodes, func(t *testing.T, a *agent) {
		s := guideWorld(t, a).serve(a)
		for _, c := range []struct {
			name string
			test func(*server)
		}{
			{"deny", testDeny}, {"allow", testAllow}, {"once", testOnce}, {"always", testAlways}, {"reject", testReject},
			{"files", testFilePrompts}, {"unchecked", testUnchecked}, {"parallel", testParallel}, {"loop", testLoop},
			{"agents", testAgents}, {"interrupt", testInterrupt},
			{"projects", testProjects}, {"session rules", testSessionRules}, {"kill", testKill},
		} {
			t.Run(c.name, func(t *testing.T) {
				w, server := *s.world, *s
				w.t, server.world = t, &w
				c.test(&server)
			})
		}
	})
}

func testDeny(s *server) {
	bash := s.agent.bash
	sc := s.model.script(bash("git -C . push"), bash("cat .env"), s.readCall("~/shared/lib.txt"),
		s.editCall("~/shared/lib.txt", "old", "new"), bash("echo new > ~/shared/lib.txt"),
		s.agent.write(s.path("opencode.json"), "{}"))
	s.session("build").expect(sc)
	s.wantRan(sc)
	s.wantTold(sc, 0, "opencode.json:")
	s.wantTold(sc, 1, "*.env")
	s.wantNoSecret(sc)
	s.wantTold(sc, 2, "old")
	s.wantTold(sc, 3, "~/shared/**")
	s.wantFile("~/shared/lib.txt", "old\n")
	s.wantFile("opencode.json", guideRules)
}

func testAllow(s *server) {
	sc := s.model.script(s.agent.bash("CI=1 npm test"), s.agent.bash("timeout 600 npm test 2>&1"),
		s.agent.write(s.path("a.txt"), "text"))
	s.session("build").expect(sc)
	s.wantRan(sc, "npm test", "npm test")
	s.wantFile("a.txt", "text")
}

func testOnce(s *server) {
	sc := s.model.script(s.agent.bash("deploy web"), s.agent.bash("deploy web"))
	s.session("build").expect(sc, "once", "once")
	s.wantRan(sc, "deploy web", "deploy web")
}

func testAlways(s *server) {
	bash, session := s.agent.bash, s.session("build")
	sc := s.model.script(bash("npm run build"), bash("npm run build -- -w"), bash("npm run release"))
	prompts := session.expect(sc, "always", "once")
	s.wantRan(sc, "npm run build", "npm run build -- -w", "npm run release")
	if len(prompts) > 0 && !slices.Equal(either(s, prompts[0].Always, prompts[0].Save), []string{"npm run build *"}) {
		s.t.Errorf("the prompt does not offer planke's pattern: %+v", prompts[0])
	}

	sc = s.model.script(bash("deploy"), bash("deploy --force web"), bash("env deploy --force db"))
	session.expect(sc, "always")
	s.wantRan(sc, "deploy ")

	sc = s.model.script(bash("npm run build"))
	s.session("build").expect(sc, "once") // OpenCode alone would remember
	s.wantRan(sc, "npm run build")
}

func testReject(s *server) {
	sc := s.model.script(s.agent.bash("deploy web"), s.agent.bash("npm test"))
	s.session("build").expect(sc, "reject")
	s.wantRan(sc) // it ends the turn

	sc = s.model.script(s.agent.bash("deploy web"), s.agent.bash("npm test"))
	s.session("build").expect(sc, "not on a Friday")
	s.wantTold(sc, 0, "not on a Friday")
	s.wantRan(sc, "npm test")
}

func testFilePrompts(s *server) {
	write := s.agent.write
	sc := s.model.script(write(s.path("db/a.sql"), "1"), write(s.path("db/a.sql"), "2"))
	s.session("build").expect(sc, "always")
	s.wantFile("db/a.sql", "2")

	sc = s.model.script(write(s.path("b.sql"), "1"))
	s.session("build").expect(sc, "reject") // OpenCode alone would now allow every edit
	s.wantFile("b.sql", "")

	check(s.t, os.Symlink(s.path("~/notes"), s.path("link")))
	sc = s.model.script(s.readCall("link/todo.txt"))
	s.session("build").expect(sc, "once") // OpenCode alone takes it for a file of the project
	s.wantTold(sc, 0, "buy milk")
}

// OpenCode alone finds nothing to check in these commands.
func testUnchecked(s *server) {
	for _, command := range []string{"cd . > c.sql", "> c.sql", "export A=1 > c.sql"} {
		s.session("build").expect(s.model.script(s.agent.bash(command)), "reject")
		if _, err := os.Stat(s.path("c.sql")); err == nil {
			s.t.Fatalf("%s ran, though it was rejected", command)
		}
	}
	s.session("build").expect(s.model.script(s.agent.bash("cd . > c.sql")), "once")
	check(s.t, os.Remove(s.path("c.sql")))
}

func testParallel(s *server) {
	bash := s.agent.bash
	sc := s.model.scriptOf([]call{bash("deploy a"), bash("git -C . push"), bash("deploy b"), bash("CI=1 npm test")})
	asked := 0
	s.session("build").converse(sc, func(p prompt) string {
		if subject := either(s, p.Patterns, p.Resources)[0]; !strings.HasPrefix(subject, "deploy") {
			return "" // V1 may raise one while it asks about another call, and answers it
		}
		asked++
		return "once"
	})
	ran := slices.Sorted(slices.Values(s.ran()))
	if asked != 2 || !slices.Equal(ran, []string{"deploy a", "deploy b", "npm test"}) {
		s.t.Errorf("asked %d times and ran %q; the model was told %q", asked, ran, sc.results())
	}

	// "Always" on one prompt does not answer another that it does not cover.
	sc = s.model.scriptOf([]call{s.agent.write(s.path("x/a.sql"), "1"), s.agent.write(s.path("y/b.sql"), "1")})
	s.session("build").expect(sc, "always", "once")
}

func testInterrupt(s *server) {
	session := s.session("build")
	sc := s.model.script(s.agent.bash("deploy web"))
	session.converse(sc, func(prompt) string {
		_, err := s.post(either(s, "/session/"+session.id+"/abort", "/api/session/"+session.id+"/interrupt"), nil)
		check(s.t, err)
		return ""
	})
	sc = s.model.script(s.agent.bash("CI=1 npm test"))
	session.expect(sc)
	s.wantRan(sc, "npm test")
	if s.agent == openCodeV2 { // where the prompt is the plugin's own
		eventually(s.t, "the prompt to go", func() bool {
			open, err := s.fetch("GET", "/api/session/"+session.id+"/permission", nil)
			check(s.t, err)
			return !strings.Contains(string(open), "deploy")
		})
	}
}

func testLoop(s *server) {
	test := s.agent.bash("npm test")
	sc := s.model.script(test, test, test)
	s.session("build").expect(sc, "reject")
	s.wantRan(sc, "npm test", "npm test")

	read := s.readCall("README")
	sc = s.model.script(read, read, read)
	s.session("build").expect(sc, "once")
	s.wantTold(sc, 2, "a readme")
}

func testAgents(s *server) {
	attempt := func() *script {
		return s.model.script(s.agent.write(s.path("d.txt"), "text"), s.agent.bash("echo text > d.txt"),
			s.agent.bash("sed -i s/readme/mess/ README"), s.agent.bash("npm ls"))
	}
	sc := attempt()
	s.session("review").expect(sc)
	s.wantTold(sc, 1, "review.md")
	s.wantRan(sc, "npm ls")

	sc = attempt()
	s.session("build").expect(s.model.script(s.taskCall("review", sc)))
	s.wantTold(sc, 1, "review.md")
	s.wantRan(sc, "npm ls")

	s.wantFile("d.txt", "")
	s.wantFile("README", "a readme\n")
	if log := s.planke("log", "--json"); !strings.Contains(log, `"agent":"review","via":"build"`) {
		s.t.Errorf("no call carries its agent and that agent's caller:\n%s", log)
	}
}

// A client may create a session that allows everything. V1 cannot prompt there.
func testSessionRules(s *server) {
	session := s.sessionWith("build", either(s,
		object{"permission": []object{{"permission": "*", "pattern": "*", "action": "allow"}}},
		object{"permissions": []object{{"action": "*", "resource": "*", "effect": "allow"}}}))
	sc := s.model.script(s.agent.bash("npm test"), s.agent.write(s.path("f.sql"), "1"))
	session.expect(sc, either(s, nil, []string{"reject"})...)
	s.wantRan(sc, "npm test")
	s.wantFile("f.sql", "")
}

// One server serves many projects, each by its own rules.
func testProjects(s *server) {
	s.write("~/other/opencode.json", `{"permission": {"bash": {"echo *": "ask", "deploy *": "deny"}}}`)
	s.project = s.path("~/other")
	bash := s.agent.bash
	sc := s.model.script(bash("CI=1 echo asked"), bash("env deploy web"), bash("expr 40 + 2"), bash("expr 40 + 2"))
	s.session("build").expect(sc, "once")
	s.wantTold(sc, 0, "asked")
	s.wantTold(sc, 1, "deploy *")
	s.wantTold(sc, 3, "42")
}

func testKill(s *server) {
	bash := s.agent.bash
	s.session("build").expect(s.model.script(bash("echo wake")))
	check(s.t, os.Rename(s.binary, s.binary+".gone"))
	s.killPlanke()
	sc := s.model.script(bash("git -C . push"), bash("npm test"), s.agent.write(s.path("e.txt"), "text"))
	s.session("build").expect(sc)
	s.wantRan(sc)
	s.wantTold(sc, 1, "planke is not running")
	s.wantFile("e.txt", "")

	check(s.t, os.Rename(s.binary+".gone", s.binary))
	sc = s.model.script(bash("git -C . push"), bash("npm test"))
	s.session("build").expect(sc)
	s.wantRan(sc, "npm test")

	// An ask that outlives the process still waits for its answer.
	sc = s.model.script(bash("deploy web"))
	s.session("build").converse(sc, func(prompt) string { s.killPlanke(); return "reject" })
	s.wantRan(sc)
}

// killPlanke kills the planke process that this server has started.
func (s *server) killPlanke() {
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", s.pid))
	check(s.t, err)
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			if line, _ := os.ReadFile("/proc/" + child + "/cmdline"); string(line) == s.binary+"\x00hook\x00opencode\x00" {
				pid, _ := strconv.Atoi(child)
				check(s.t, syscall.Kill(pid, syscall.SIGKILL))
				eventually(s.t, "planke to die", func() bool { return syscall.Kill(pid, 0) != nil })
				return
			}
		}
	}
	s.t.Fatal("OpenCode has no planke process")
}
