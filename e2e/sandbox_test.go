//go:build e2e && linux

package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// withOwnShell are the agents that let planke stand in for their shell.
var withOwnShell = append(slices.Clone(openCodes), claude)

// release is a script that does what the rules deny, where no parser sees it.
const release = "cat .env; echo new >../shared/lib.txt; echo new >../made; rm README; git push; echo built >built\n"

func TestSandbox(t *testing.T) {
	each(t, allAgents(), func(t *testing.T, a *agent) {
		w := newWorld(t, `{"permission": {"bash": {"git push *": "deny", "rm *": "deny"},
			"external_directory": {"~/shared/**": "allow"}, "edit": {"~/shared/**": "deny"}}}`)
		for name, text := range map[string]string{
			".env": "TOKEN=" + secret + "\n", "README": "old", "~/shared/lib.txt": "old", "sub/release": release,
		} {
			w.write(name, text)
		}
		w.write("server", `echo $$ >pid; while test -e server; do sleep 0.1; test -e ping && mv ping pong; done`)
		w.write("stop", `touch ping; until test -e pong; do sleep 0.1; done; kill "$(cat pid)" && echo stopped`)
		w.install(a)
		s := w.play(a,
			a.bash("sh sub/release"),
			a.bash(`echo "found $(grep -rs TOKEN . | wc -l)."`),
			a.bash("setsid sh server >/dev/null 2>&1 & until test -s pid; do sleep 0.1; done"),
			a.bash("sh stop"),
			a.bash(`cd sub && echo "in ${PWD##*/} with ${BASH_VERSION:+bash}$PLANKE_CALL."`),
			a.bash("pwd"))

		w.wantRan(s)
		for _, told := range []string{"TOKEN=[planke:TOKEN]", `git push *`, `rm *`,
			`~/shared/lib.txt is read-only, by the edit rule`, "~/made is read-only in the sandbox"} {
			w.wantTold(s, 0, told)
		}
		w.wantNoSecret(s)
		got := w.read("README") + w.read("~/shared/lib.txt") + w.read("~/made") + w.read("built")
		if got != "oldoldbuilt\n" {
			t.Errorf("the files hold %q", got)
		}
		w.wantTold(s, 1, "found 0.")
		w.wantTold(s, 3, "stopped")
		w.wantTold(s, 4, "in sub with bash.")
		if a == claude { // whose shell keeps its folder
			w.wantTold(s, 5, "/app/sub")
		}
	})
}

// reviewThatFixes installs an agent with a subagent that may not edit. It returns the call
// that starts the subagent, which then runs a script that changes README.
func (w *world) reviewThatFixes(a *agent, agentFile string) (task call, review *script) {
	for _, dir := range []string{".github", ".claude"} {
		w.write(dir+"/agents/review.md", "---\nname: review\ndescription: Reviews code\n---\nReview the code.\n")
	}
	w.write(".opencode/agents/review.md", agentFile)
	w.write("fix", "echo fixed >>README")
	w.write("README", "")
	w.install(a)
	review = w.model.script(a.bash("sh fix"))
	task = map[*agent]call{
		openCodeV1: {tool: "task", input: object{"subagent_type": "review"}},
		openCodeV2: {tool: "subagent", input: object{"agent": "review"}},
		claude:     {tool: "Agent", input: object{"subagent_type": "review", "run_in_background": false}},
		copilot:    {tool: "task", input: object{"agent_type": "review", "name": "review", "mode": "sync"}},
	}[a]
	task.input["description"], task.input["prompt"] = "a review", review.prompt
	return task, review
}

// The main agent has sent the same command. Then the subagent's waits at a prompt, while
// the note that says whose it is grows old or gets lost.
func TestSubagentsNoteIsOldOrGone(t *testing.T) {
	const note = `$(grep -l '"review".*"Stamp":"call' ~/.local/state/planke/notes/*)`
	for name, c := range map[string]struct{ forMain, forSubagent, want string }{
		"old":  {"false", "touch -d '2 days ago' " + note, ""},
		"gone": {"true", "rm " + note, "fixed\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `{"permission": {"bash": {"sh fix": "ask"}}}`)
			task, review := w.reviewThatFixes(claude, strings.Replace(reviewAgent, `"*": allow`, `"sh fix": ask`, 1))
			w.write("~/prompts.sh", "if mkdir ~/asked; then "+c.forMain+"; else "+c.forSubagent+"; fi")
			w.answering(claude, 2, claude.bash("sh fix"), task)
			w.wantTold(review, 0, `README is read-only, by the edit rule "*"`)
			w.wantFile("README", c.want)
		})
	}
}

// The key of the agent's rules is misspelt, or something stands above them.
func TestBrokenAgentFile(t *testing.T) {
	for name, agentFile := range map[string]string{
		"key": strings.Replace(reviewAgent, "permission", "permision", 1), "title": "# Review\n" + reviewAgent,
	} {
		t.Run(name, func(t *testing.T) {
			each(t, []*agent{openCodeV2, claude}, func(t *testing.T, a *agent) {
				w := newWorld(t, `{}`)
				task, review := w.reviewThatFixes(a, agentFile)
				w.play(a, task)
				if a == claude || name == "key" { // OpenCode does not start the other
					w.wantTold(review, 0, "review.md:")
				}
				w.wantFile("README", "")
			})
		})
	}
}

func TestSandboxKnowsTheAgent(t *testing.T) {
	each(t, append(slices.Clone(withOwnShell), copilot), func(t *testing.T, a *agent) {
		w := newWorld(t, `{}`)
		task, review := w.reviewThatFixes(a, reviewAgent)
		s := w.playWith([]string{w.binary, "start", a.host}, a, task, a.bash("sh fix"))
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
		w.write(".env", "TOKEN="+secret+"\n")
		w.install(a)
		s := w.play(a, a.bash(`echo "$0"; sh which`))
		w.wantTold(s, 0, "/bin/sh\nTOKEN=[planke:TOKEN]")
	})
}

func TestNoSandbox(t *testing.T) {
	each(t, []*agent{openCodeV2, claude, codex}, func(t *testing.T, a *agent) {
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

// In Claude Code's own sandbox planke hides less, and the hook has to know.
func TestInsideClaudesSandbox(t *testing.T) {
	for _, program := range []string{"bwrap", "socat"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is not installed")
		}
	}
	const settings = `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`
	byOption := claude.in(append([]string{"--settings", settings}, claude.headless...)...)
	for name, a := range map[string]*agent{"file": claude, "option": byOption} {
		t.Run(name, func(t *testing.T) {
			w := guideWorld(t, claude)
			w.write("opencode.json", "{}")
			w.planke("trust", "--yes")
			w.write("check", ". ./.env; echo $TOKEN in ${SANDBOX_RUNTIME:+Claude}; rm README; exit 1")
			if a == claude {
				w.write(".claude/settings.local.json", settings)
			}
			s := w.play(a, a.bash("command grep -rs TOKEN= ."), a.bash("sh check"))
			w.wantNoSecret(s)
			w.wantTold(s, 0, "planke asks about read `.env`")
			w.wantTold(s, 1, "[planke:TOKEN] in Claude")
			w.planke("undo", "--yes")
			w.wantFile("README", "a readme\n")
		})
	}
}

// Codex's own sandbox stays, and undo and masking work around it.
func TestBesideCodexsSandbox(t *testing.T) {
	w := newWorld(t, "{}")
	w.write(".env", "TOKEN="+secret+"\n")
	w.write("notes", "mine")
	w.write("check", ". ./.env; echo $TOKEN; rm notes; touch ../made; exit 1")
	w.install(codex)
	a := codex.in("exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust")
	s := w.play(a, a.bash("sh check"))
	w.wantNoSecret(s)
	w.wantTold(s, 0, "[planke:TOKEN]")
	w.wantTold(s, 0, "Read-only file system")
	w.planke("undo", "--yes")
	w.wantFile("notes", "mine")
}

// Outside their most permissive modes, the hosts allow what they allowed, and no more.
func TestOwnAllowRulesStillMatch(t *testing.T) {
	each(t, []*agent{gemini, copilot}, func(t *testing.T, a *agent) {
		w := newWorld(t, `{"permission": {"bash": {"git push *": "deny"}}}`)
		w.install(a)
		w.write("release", "git push; npm run after")
		w.write("~/.gemini/policies/own.toml",
			"[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"sh\"\ndecision = \"allow\"\npriority = 1\n")
		asking := map[*agent]*agent{
			gemini:  a.in("-m", "gemini-2.5-flash", "-p"),
			copilot: a.in("--allow-tool", "shell(sh)", "-p"),
		}[a]
		s := w.playWith([]string{w.binary, "start", a.host}, asking, a.bash("sh release"), a.bash("deploy web"))
		w.wantRan(s, "npm run after")
	})
}

// The prefix leaves a call's other fields, and Codex's own handling of patches, as they are.
func TestPrefixKeepsTheCall(t *testing.T) {
	each(t, []*agent{codex, gemini}, func(t *testing.T, a *agent) {
		w := newWorld(t, "{}")
		w.write("sub/a", "")
		w.install(a)
		inSub := a.bash("  # a comment\necho \"in ${PWD##*/} ü\"\n")
		inSub.input[map[*agent]string{codex: "workdir", gemini: "dir_path"}[a]] = w.path("sub")
		patch := a.bash("cd sub && apply_patch <<'E'\n*** Begin Patch\n*** Add File: b\n+new\n*** End Patch\nE\n")
		w.wantTold(w.play(a, inSub, patch), 0, "in sub ü")
		if a == codex {
			w.wantFile("sub/b", "new\n")
		}
	})
}
