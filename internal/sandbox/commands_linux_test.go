package sandbox_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestDeniedCommands(t *testing.T) {
	on(t, all, func(w *world) {
		for _, code := range []string{
			"git push origin main", "cd src; /usr/bin/env git -C .. push origin main",
			"sh -c 'timeout 9 git push origin main' 2>/dev/null",
			"git -c alias.p='!git push' p origin main", "git -c alias.p=push p origin main",
		} {
			w.fails(w.script(code), `is denied by the bash rule "git push *" (`)
		}
		w.equal("the remote", w.sh(`git -C "$TMPDIR/remote.git" branch`), "")
		if log := w.sh("planke log --json"); strings.Count(log, `"note":"in the sandbox"`) != 5 {
			w.Errorf("want 5 refusals in the log:\n%s", log)
		}

		// Builds need these, so they answer to the file rules alone.
		w.rules(`{"permission": {"bash": {"sh *": "deny", "cat *": "deny", "chmod *": "deny", "git log*": "ask"}}}`)
		w.works(w.script(`sh -c 'cat src/main.txt'; env chmod +x src/main.txt; git log`))
	})
}

func TestSudo(t *testing.T) {
	on(t, full, func(w *world) {
		w.sh(`mv $TMPDIR/bin/` + w.script(`grep -q "NoNewPrivs:.0" /proc/self/status`) + ` $TMPDIR/bin/sudo`)
		w.fails("sudo true", `sudo cannot work in the sandbox. The user can list "sudo *" under sandbox.unconfined`)
		w.write("~/.config/opencode/planke.json", `{"sandbox": {"unconfined": ["sudo *"]}}`)
		w.works("sudo true")
	})
}

func TestDeniedRm(t *testing.T) {
	on(t, all, func(w *world) {
		w.write("draft", "old")
		w.write("dist/old", "old")
		w.write("dist/kept", "old")
		w.sh("git add -f dist/kept")
		for _, code := range []string{
			"rm -f src/main.txt", "rm -rf src", "rm draft", "unlink draft", "echo draft | xargs rm",
			"find src -type f -delete", "git clean -f draft", "rm dist/kept", "rm .git/HEAD",
		} {
			w.fails(w.script(code), `is denied by the bash rule "rm *" (`)
		}
		w.equal("what changed", w.sh("git status --short"), "A  dist/kept\n?? .env\n?? draft")
		w.works(w.script(`rm dist/old; mkdir -p a/b; touch a/b/c d; mv d e; rm -r a e
			rm -f none; rm $(mktemp); echo >x.log; rm x.log`))
		w.holds("dist/old", "")
	})
}

func TestDeniedRmLeavesGitAlone(t *testing.T) {
	on(t, all, func(w *world) {
		w.sh(`printf '.*\nlogs\n' >>.gitignore; git stash -q; git gc -q`)
		const list = "find .git ! -name hooks ! -name info | sort"
		before := w.sh(list)
		for _, code := range []string{"rm -rf .git", "rm -rf .git/logs", "find .git -type d -empty -delete"} {
			w.run(w.script(code))
			w.equal("left by "+code, w.sh(list), before)
		}
		w.run(w.script("git commit -q --allow-empty -m more; rm -rf .git"))
		w.sh("git fsck && git log -1 --format=%s | grep more")
		w.works(w.script("git init -q a; git init -q $TMPDIR/b; rm -rf a $TMPDIR/b"))
		w.sh("git init -q node_modules/c")
		w.works(w.script("rm -rf node_modules"))
	})
}

func TestInlineCodeBehindAssignments(t *testing.T) {
	on(t, all, func(w *world) {
		if _, err := exec.LookPath("perl"); err != nil {
			w.Skip(err)
		}
		w.rules(`{"permission": {"edit": {"locked.txt": "deny"}}}`)
		w.write("locked.txt", "old")
		w.fails(`F=locked.txt; CI=1 perl -e "open(F, '>', '$F') or die"`, "changing locked.txt is denied")
		w.holds("locked.txt", "old")
	})
}

func TestSignalsToOthers(t *testing.T) {
	on(t, all, func(w *world) {
		users := w.command("exec sleep 600")
		w.check(users.Start())
		defer func() { _, _ = users.Process.Kill(), users.Wait() }()
		w.eventually("the user's process", func() bool { return slices.Contains(w.processes(), "sleep\x00600\x00") })
		w.fails(w.script(fmt.Sprint("kill ", users.Process.Pid)), "no agent started it")
		w.works(fmt.Sprint("kill -0 ", users.Process.Pid))
		w.works(w.script("sleep 600 >/dev/null 2>&1 & echo $! >pid"))
		w.works("kill $(cat pid)")
	})
}

func TestKilledSupervisor(t *testing.T) {
	on(t, all, func(w *world) {
		cmd := w.planke(w.script("(setsid sleep 600 &); echo $PPID >a; mv a supervisor; sleep 600"))
		var stderr strings.Builder
		cmd.Stderr = &stderr
		w.check(cmd.Start())
		w.eventually("the command", w.exists("supervisor"))
		w.sh("kill -9 $(cat supervisor)")
		w.equal("the end", cmd.Wait().Error(), "signal: killed")
		w.equal("what runs on", strings.Join(w.processes(), " "), "")
		if !strings.Contains(stderr.String(), "the command was stopped") {
			w.Error(stderr.String())
		}
	})
}

func TestRisksAtDepthInSafeMode(t *testing.T) {
	on(t, all, func(w *world) {
		w.sh(`mv $TMPDIR/bin/` + w.script("echo ran $*") + ` $TMPDIR/bin/prisma`)
		w.rules(`{"permission": {"bash": {"*": "ask", "job chosen": "allow", "prisma db push *": "allow"}}}`)
		for _, tt := range []struct {
			command, code string
			runs          bool
		}{
			{"job", "prisma migrate reset --force", false},
			{"job", "prisma generate", true},
			{"job", "prisma db push --force-reset", true},
			{"job chosen", "prisma migrate reset --force", true},
		} {
			w.script(tt.code)
			out := w.sh(`planke run --auto=safe "$1" || true`, tt.command)
			if strings.HasPrefix(out, "ran ") != tt.runs || strings.Contains(out, "planke") == tt.runs {
				w.Errorf("%s with %s: %s", tt.command, tt.code, out)
			}
		}
	})
}

func TestGit(t *testing.T) {
	const work = `echo one >>src/main.txt; echo new >new; git add -A; git commit -qm one
		git checkout -qb "side$$" HEAD~; echo two >two; git add .; git stash -q; git stash pop -q; git commit -qam two
		echo x >untracked; git stash -qu; git stash drop -q; git rebase -q -
		git mv two src/two; git rm -q new; git commit -qm three
		git config core.abbrev 9; git fetch -q; git gc -q; test -z "$(git status --short | grep -v .env)"`
	on(t, all, func(w *world) {
		exclude := w.sh("cat .git/info/exclude")
		w.says(w.script(work), ".env is a secret, so git add leaves it out")
		w.equal("committed", w.sh("git ls-files"), ".env.example\n.gitignore\nsrc/main.txt\nsrc/two")
		w.holds(".env", "TOKEN=hunter2")
		w.holds(".git/info/exclude", exclude)
		w.equal("left in the project", w.sh("git status --short --ignored | cut -c4-"), ".env")
		for _, code := range []string{"git add -f .env", "git add --force -A", "git update-index --add .env"} {
			w.run(w.script(code))
			w.equal("staged by "+code, w.sh("git status --short"), "?? .env")
		}
		w.says(w.script("git add -f .env || true"), ".env is a secret by the built-in read rule")

		// A linked worktree, in which git tracks .env and opencode.json.
		w.sh(`git worktree add -q ~/linked main; cd ~/linked; git rm -q new
			echo A=1 >.env; echo {} >opencode.json; git add -f .; git commit -qm env`)
		w.project = w.path("~/linked")
		w.works(w.script(work + "; git checkout -q main~2; git checkout -q main; grep -q A=1 .env"))
		w.fails(w.script("echo x >~/app/.git/hooks/pre-commit"), "is read-only in the sandbox")
	})
}

func TestGitsOwnWork(t *testing.T) {
	on(t, all, func(w *world) {
		w.rules(`{"permission": {"bash": {"rm *": "deny", "git reset --hard*": "deny", "git clean *": "deny"}}}`)
		w.write("draft", "old")
		w.write("src/main.txt", "new")
		w.sh("rm .env")
		w.works("git stash -u && test ! -e draft && grep -q old src/main.txt && git stash pop")
		w.holds("draft", "old")
		w.fails(w.script("git reset --hard"), `the bash rule "git reset --hard*"`)
		w.holds("src/main.txt", "new")

		// A rule file that git did not track when the command began.
		w.write("opencode.json", "{}")
		w.write(".claude/settings.local.json", "{}")
		w.write(".env", "TOKEN=hunter2")
		w.works(w.script("git stash -u; test -f opencode.json; git stash pop"))
		w.works("git stash -a && test ! -e opencode.json && git stash pop")
		w.works("git stash -a")
		w.works("git stash pop")
		w.holds(".claude/settings.local.json", "{}")
		w.holds(".env", "TOKEN=hunter2")
		w.rules("{}")
		w.fails(w.script("git clean -qfx opencode.json"), "opencode.json is read-only")
		w.sh("rm -r .env .claude")
		w.works(`git add -A && git commit -qm rules && git checkout -q HEAD~ &&
			test ! -e opencode.json && git checkout -q main`)
		w.holds("opencode.json", "{}")

		w.sh("mkdir ~/new")
		w.project = w.path("~/new")
		w.works("git init -q && git commit -q --allow-empty -m first")
	})
}

func TestGitFileCannotOpenOtherFolders(t *testing.T) {
	w := newWorld(t, ordinary)
	w.sh(`git worktree add -q ~/linked; git init -q ~/victim; echo "gitdir: $HOME/victim/.git" >~/linked/.git`)
	w.project = w.path("~/linked")
	w.fails(w.script("echo x >~/victim/.git/config"), "outside the project")
}

func TestStreamsAndStatus(t *testing.T) {
	on(t, all, func(w *world) {
		out := w.sh(`echo in | planke run --auto 'cat; echo err >&2; echo three >&3; pwd; exit 7' 3>three || echo $?`)
		w.equal("streams", out, "in\nerr\n"+w.project+"\n7")
		w.holds("three", "three")
		w.equal("a subfolder", w.sh(`cd src; planke run --auto 'touch new; pwd'`), w.project+"/src")
		w.env = append(w.env, "BYTES=\xff")
		w.equal("bytes", w.works("printenv BYTES"), "\xff")
		if _, status := w.run("no-such-program"); status != 127 {
			w.Errorf("a missing program gives %d", status)
		}
		w.equal("processes left", strings.Join(w.processes(), " "), "")
	})
}

func TestSignals(t *testing.T) {
	on(t, all, func(w *world) {
		for _, tt := range []struct {
			sig        syscall.Signal
			trap, want string
		}{
			{syscall.SIGTERM, "", "signal: terminated"},
			{syscall.SIGINT, "", "signal: interrupt"},
			{syscall.SIGKILL, "", "signal: killed"},
			{syscall.SIGTERM, "trap 'exit 9' TERM;", "exit status 9"},
		} {
			cmd := w.planke(w.script(tt.trap + "touch ready; while :; do sleep 0.02; done"))
			w.check(cmd.Start())
			w.eventually("the command", w.exists("ready"))
			w.check(cmd.Process.Signal(tt.sig))
			w.equal(tt.sig.String(), cmd.Wait().Error(), tt.want)
			w.eventually("the end of all processes", w.idle)
			w.sh("rm ready")
		}
	})
}

func TestCtrlC(t *testing.T) {
	on(t, all, func(w *world) {
		cmd := w.planke(w.script(`set +e; trap 'echo interrupt >>log' INT; touch ready; sleep 60
			sleep 0.2; read line; echo "$line" >>log; exit 3`))
		terminal, err := pty.Start(cmd)
		w.check(err)
		defer terminal.Close()
		go func() { _, _ = io.Copy(io.Discard, terminal) }()
		w.eventually("the sleep", func() bool { return strings.Contains(strings.Join(w.processes(), " "), "sleep\x0060") })
		_, err = terminal.WriteString("\x03")
		w.check(err)
		w.eventually("the interrupt", w.exists("log"))
		_, err = terminal.WriteString("typed\n")
		w.check(err)
		w.equal("the end", cmd.Wait().Error(), "exit status 3")
		w.holds("log", "interrupt\ntyped")
	})
}

func TestBackgroundServer(t *testing.T) {
	on(t, all, func(w *world) {
		server := w.script(`set +e; echo $$ >pid; mkfifo requests
			while read line <requests; do sh -c "$line"; echo $? >reply; mv reply replied; done`)
		w.works(server + " >server.log 2>&1 &")
		w.eventually("the server", w.exists("requests"))
		w.Cleanup(func() { _ = w.command(`kill $(cat pid)`).Run() })
		requests := map[string]bool{"git status": false, "git push origin main": true, "touch ~/made": true}
		for request, fails := range requests {
			w.works("echo '" + request + "' >requests")
			w.eventually("the reply", w.exists("replied"))
			if status := w.sh("cat replied; rm replied"); (status != "0") != fails {
				w.Errorf("the server's %s has the status %s", request, status)
			}
		}
		w.works("kill $(cat pid)")
		w.eventually("the end of the server and its supervisor", w.idle)
		w.check(os.Remove(w.path("pid")))
	})
}
