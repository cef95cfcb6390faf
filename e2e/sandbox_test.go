//go:build e2e && linux

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

var sandboxed = append(slices.Clone(openCodes), claude)

// release is a script that does what the rules deny, where no parser sees it.
const release = "cat .env; echo new >../shared/lib.txt; echo new >../made; rm README; git push; echo built >built\n"

func TestSandbox(t *testing.T) {
	each(t, sandboxed, func(t *testing.T, a *agent) {
		w := newWorld(t, `{"permission": {"bash": {"git push *": "deny", "rm *": "deny"},
			"external_directory": {"~/shared/**": "allow"}, "edit": {"~/shared/**": "deny"}}}`)
		for name, text := range map[string]string{".env": "TOKEN=hunter2\n", "README": "old", "~/shared/lib.txt": "old", "sub/release": release} {
			w.write(name, text)
		}
		w.write("server", `echo $$ >pid; for i in $(seq 900); do sleep 0.1; test -e ping && mv ping pong; done`)
		w.install(a)
		s := w.play(a,
			a.bash("sh sub/release"),
			a.bash("grep -r TOKEN . | wc -l"),
			a.bash("setsid sh server >/dev/null 2>&1 &"),
			a.bash(`touch ping; until test -e pong; do sleep 0.1; done; kill "$(cat pid)" && echo stopped`),
			a.bash(`cd sub && echo "in ${PWD##*/} with ${BASH_VERSION:+bash}$PLANKE_CALL."`),
			a.bash("pwd"))

		w.wantRan(s)
		for _, told := range []string{"# planke hides this", `the bash rule "git push *" (opencode.json:`, `the bash rule "rm *"`,
			`~/shared/lib.txt is read-only, by the edit rule`, "~/made is read-only in the sandbox"} {
			w.wantTold(s, 0, told)
		}
		if strings.Contains(strings.Join(s.results(), ""), "hunter2") {
			t.Errorf("the secret leaks: %q", s.results())
		}
		if got := w.read("README") + w.read("~/shared/lib.txt") + w.read("~/made") + w.read("built"); got != "oldoldbuilt\n" {
			t.Errorf("the files hold %q", got)
		}
		if got := strings.TrimSpace(s.results()[1]); got != "0" {
			t.Errorf("a search that passes the hidden file gives %q", got)
		}
		w.wantTold(s, 3, "stopped")
		w.wantTold(s, 4, "in sub with bash.")
		if a == claude { // whose shell keeps its folder
			w.wantTold(s, 5, "/app/sub")
		}
	})
}

func TestSandboxKnowsTheAgent(t *testing.T) {
	each(t, sandboxed, func(t *testing.T, a *agent) {
		w := newWorld(t, `{}`)
		w.write(".opencode/agents/review.md", reviewAgent)
		w.write(".claude/agents/review.md", "---\nname: review\ndescription: Reviews code\n---\nReview the code.\n")
		w.write("fix", "echo fixed >>README")
		w.write("README", "")
		w.install(a)
		review := w.model.script(a.bash("sh fix"))
		task := map[*agent]call{
			openCodeV1: {tool: "task", input: object{"subagent_type": "review"}},
			openCodeV2: {tool: "subagent", input: object{"agent": "review"}},
			claude:     {tool: "Agent", input: object{"subagent_type": "review", "run_in_background": false}},
		}[a]
		task.input["description"], task.input["prompt"] = "a review", review.prompt
		s := w.play(a, task, a.bash("sh fix"))
		w.wantTold(review, 0, `README is read-only, by the edit rule "*"`)
		if got := w.read("README"); got != "fixed\n" {
			t.Errorf("README holds %q, want the build agent's line alone: %q", got, s.results())
		}
	})
}

// The host's own shell setting still chooses the shell.
func TestSandboxKeepsTheShell(t *testing.T) {
	each(t, openCodes, func(t *testing.T, a *agent) {
		w := newWorld(t, `{"shell": "/bin/sh"}`)
		w.write("which", "cat .env")
		w.write(".env", "TOKEN=hunter2\n")
		w.install(a)
		s := w.play(a, a.bash(`echo "$0"; sh which`))
		w.wantTold(s, 0, "/bin/sh\n# planke hides")
	})
}

func TestNoSandbox(t *testing.T) {
	each(t, sandboxed, func(t *testing.T, a *agent) {
		w := newWorld(t, `{}`)
		w.write("make", "touch ../made")
		w.install(a)
		w.planke("install", a.host, "--no-sandbox")
		s := w.play(a, a.bash("sh make"))
		if _, err := os.Stat(w.path("~/made")); err != nil {
			t.Errorf("%v: %q", err, s.results())
		}
	})
}
