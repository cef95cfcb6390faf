package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestWrites(t *testing.T) {
	on(t, all, func(w *world) {
		w.works(w.script(`echo new >src/new; mkdir -p a/b; mv src/new a/b; t=$(mktemp); echo x >$t; mkdir ~/.cache/tool; cat ~/shared/lib.txt; echo >/dev/stderr`) + " 2>out.log")
		w.holds("a/b/new", "new")

		w.fails(w.script(`echo x >~/.profile`), `~/.profile is read-only in the sandbox, since it is outside the project. The user can list the command under sandbox.unconfined`)
		w.fails(w.script(`mkdir ~/.tool`), `The user can list "~/.tool" under sandbox.writable in planke.json.`)
		w.fails(w.script(`ln -s ~ link; echo x >link/.profile`), "~/.profile is read-only")
		w.holds("~/.profile", "")
		w.fails(w.script(`echo x >~/shared/lib.txt`), `~/shared/lib.txt is read-only, by the edit rule "~/shared/**" (`)
		w.fails(w.script(`chmod 0 ~/shared/lib.txt`), `~/shared/lib.txt is read-only`)
		w.fails(w.script(`mv ~/shared/lib.txt ~/shared/moved`), `~/shared/lib.txt is read-only`)
		w.holds("~/shared/lib.txt", "old")
		if out, _ := w.run(w.script(`touch ~/x`) + " | tail -1"); !strings.Contains(out, "planke: ~/x is read-only") {
			w.Errorf("a failure behind a pipe is not explained: %s", out)
		}
	})
}

func TestOutsidePaths(t *testing.T) {
	on(t, all, func(w *world) {
		for _, name := range []string{"~/notes/a", "~/notes/b", "~/open/a", "~/open/fixed/a", "~/lib-1/a"} {
			w.write(name, "old")
		}
		w.rules(`{"permission": {"external_directory": {"~/open/*": "allow", "~/lib-*": "allow"}, "edit": {"~/open/fixed/**": "deny"}}}`)
		w.works(w.script(`echo new >~/open/a; echo new >~/lib-1/b`))
		w.fails(w.script(`echo new >~/open/fixed/a`), `by the edit rule "~/open/fixed/**"`)

		// What the approved command names is writable, and nothing beside it.
		w.works(`echo new >~/notes/c && sed -i s/old/new/ ~/notes/a && mkdir -p ~/notes/d/e`)
		w.holds("~/notes/a", "new")
		w.fails(`echo new >~/notes/c && `+w.script(`echo new >~/notes/b`), "~/notes/b is read-only")
		w.fails(`cat ~/notes/b && `+w.script(`echo new >~/notes/b`), "~/notes/b is read-only")
		w.fails(`ls ~/notes / && `+w.script(`echo new >~/notes/b`), "~/notes/b is read-only")
		w.holds("~/notes/b", "old")
		w.works(`cd ~/notes && ` + w.script(`echo new >b`))
	})
}

func TestHidden(t *testing.T) {
	on(t, full, func(w *world) {
		secrets := []string{".env", "a/b/.env.local", "dist/prod.env", "keys/Server.pem", "vault/a/b", "~/shared/.env", "~/other/.env", "~/.ssh/id", "~/private/x"}
		for _, name := range secrets[1:] {
			w.write(name, "hunter2")
		}
		for _, name := range []string{"tracked/.env", "vault/tracked", "vault/README", "node_modules/x/.env", "venv.env/x", "~/.ssh/known_hosts"} {
			w.write(name, "plain")
		}
		w.sh(`git add tracked vault/tracked; mkdir linked; echo hunter2 >~/elsewhere; ln -s ~/elsewhere linked/.env`)
		w.rules(`{"permission": {
			"read": {"*.pem": "deny", "vault/*": "deny", "vault/README": "allow", "~/.ssh/*": "deny", "~/.ssh/known_hosts": "allow"},
			"external_directory": {"~/private/*": "deny", "~/shared/*": "allow", "/etc/*": "deny"}}}`)
		out, _ := w.run(w.script(`cat linked/.env ` + strings.Join(secrets, " ") + ` || grep -r hunter ~ --exclude-dir=state`))
		if strings.Contains(out, "hunter2") {
			w.Errorf("a secret leaks:\n%s", out)
		}
		w.equal("what is not hidden", w.works(w.script(`cat tracked/.env vault/tracked vault/README node_modules/x/.env venv.env/x ~/.ssh/known_hosts .env.example; test -s /etc/passwd`)),
			strings.Repeat("plain\n", 6)+"TOKEN=")

		if out := w.works(w.script(`. ./.env; echo "[$TOKEN]"; cat .env`)); !strings.HasPrefix(out, "[]\n# planke hides this") {
			w.Errorf("loading .env: %s", out)
		}
		w.fails(w.script(`. ./.env; test "$TOKEN"`), `.env looked empty, because the sandbox hides it by the built-in read rule "*.env". The user can list the command under sandbox.secrets`)
		w.fails(w.script(`echo x >>.env`), ".env is hidden by")
		w.fails(w.script(`mv .env seen`), ".env is hidden by")
		w.fails(w.script(`mv vault seen`), "vault holds a file that is hidden")
		w.holds(".env", "TOKEN=hunter2")
		w.works(w.script(`mv a c; rm -rf dist`)) // a build may clear away its old copy
		w.holds("dist/prod.env", "")
	})
}

func TestManyHiddenFiles(t *testing.T) {
	w := newWorld(t, ordinary)
	w.sh(`mkdir data; for i in $(seq 300); do echo hunter2 >data/$i; done`)
	w.rules(`{"permission": {"read": {"data/**": "deny"}}}`)
	w.equal("the folder", w.works(w.script(`ls data; git status --short`)), "HIDDEN-BY-PLANKE")
}

func TestHiddenHome(t *testing.T) {
	w := newWorld(t, ordinary)
	w.rules(`{"permission": {"external_directory": {"~/*": "deny"}}}`)
	w.works(w.script(`test ! -e ~/shared; echo new >src/main.txt; git commit -qam second`))
}

func TestSearchAsksOnlyWhereNothingIsHidden(t *testing.T) {
	on(t, all, func(w *world) {
		w.rules(`{}`)
		out := w.sh(`planke run 'grep -r TOKEN .' || echo "status $?"`)
		if strings.Contains(out, "hunter2") || strings.HasSuffix(out, "status 126") != (w.level == "landlock") {
			w.Error(out)
		}
	})
}

func TestGuard(t *testing.T) {
	on(t, all, func(w *world) {
		w.write("opencode.json", "{}")
		for _, name := range []string{
			"opencode.json", "opencode.jsonc", "planke.json", ".opencode/agents/x.md", ".claude/settings.local.json", ".git/hooks/pre-commit",
			"~/.config/opencode/opencode.json", "~/.local/state/planke/x",
		} {
			before := w.sh(fmt.Sprintf("cat %s 2>&1 || true", name))
			if out, status := w.run(w.script(fmt.Sprintf("mkdir -p $(dirname %s); echo x >%[1]s", name))); status == 0 || !strings.Contains(out, "planke: ") {
				w.Errorf("writing %s: status %d\n%s", name, status, out)
			}
			w.equal(name, w.sh(fmt.Sprintf("cat %s 2>&1 || true", name)), before)
		}
		w.works(w.script(`mkdir -p node_modules/x/.claude testdata; echo {} >node_modules/x/.claude/settings.json; echo {} >testdata/opencode.json`))

		// The state stays out of reach when all else is writable.
		w.rules(`{"permission": {"external_directory": "allow"}}`)
		w.works(w.script(`echo new >~/shared/lib.txt`))
		before := w.sh(`planke auto; planke grants`)
		for _, code := range []string{"planke auto on", "planke trust --yes", "planke grants add --session s bash 'x *'", "mv ~/.local ~/moved"} {
			w.write("opencode.json", `{"permission": {"bash": "allow"}}`)
			if out, status := w.run(w.script(code)); status == 0 {
				w.Errorf("%s succeeds: %s", code, out)
			}
		}
		w.equal("auto mode and grants", w.sh(`planke auto; planke grants`), before)
	})
}

func TestSocketsThatLeadOutAreHidden(t *testing.T) {
	w := newWorld(t, ordinary)
	w.env = append(w.env, "TMUX_TMPDIR="+w.path("~/../tmp"))
	const folders = `~/.local/state/planke/console $TMPDIR/tmux-$(id -u)`
	w.sh(`for dir in ` + folders + `; do mkdir -p $dir; chmod 700 $dir; touch $dir/stand-in; done`)
	w.equal("in sight", w.works(w.script(`find `+folders+` -name stand-in`)), "")
}

func TestReviewAgent(t *testing.T) {
	on(t, all, func(w *world) {
		w.write("pkg/package.json", "{}")
		w.write("src/node_modules/old", "old")
		w.sh("ln -s src link; mkdir log; touch log/.keep; echo '/log/*' >>.gitignore; git add -f log/.keep")
		w.agent = "review"
		w.works(w.script(`git status; git diff; git log; echo x >src/node_modules/new; echo x >$(mktemp)`))
		if w.level == "full" {
			w.works(w.script(`for dir in . pkg; do mkdir $dir/dist; echo x >$dir/dist/out; echo x >$dir/test.log; done`))
			w.works(w.script(`rm -rf dist pkg/dist; mkdir dist; echo y >test.log; echo x >log/test`))
			w.works(w.script(`echo x >vite.config.ts.timestamp-1.mjs; rm *.mjs`))
		}
		before := w.sh("git status --short; git log")
		for _, code := range []string{
			"echo x >src/main.txt", "echo x >src/new", "echo x >new", "echo x >pkg/new", "mkdir new", "echo x >.gitignore", "mv src dist2",
			"unlink link", "sed -i s/old/new/ src/main.txt", "git commit --allow-empty -m x",
		} {
			if out, status := w.run(w.script(code)); status == 0 || !strings.Contains(out, `the edit rule "*" (`) {
				w.Errorf("%s: status %d\n%s", code, status, out)
			}
		}
		w.equal("the project", w.sh("git status --short; git log"), before)
	})
}

func TestSettings(t *testing.T) {
	w := newWorld(t, ordinary)
	w.write("planke.json", `{"sandbox": {"writable": ["~/.tool"], "secrets": ["job dev*"], "unconfined": ["job setup"]}}`)
	job := w.script(`case $1 in dev) . ./.env; echo $TOKEN; test "$TOKEN" ;; setup) touch ~/made ;; *) mkdir -p ~/.tool/x ;; esac`)
	w.fails(job, "counts only after `planke trust`")
	w.fails(job+" dev", "counts only after `planke trust`")
	w.fails(job+" setup", "~/made is read-only")

	if out := w.sh("planke trust --yes"); !strings.Contains(out, `secrets "job dev*"`) {
		w.Errorf("trust does not show the setting:\n%s", out)
	}
	w.works(job)
	w.equal("the secret", w.works("cd . && job dev 2>&1 | tail -1"), "hunter2")
	w.fails("sh -c true && job dev", "in a call of its own")
	w.fails("X=1 job setup", "~/made is read-only")
	w.works(job + " setup")

	w.write("planke.json", `{"sandbox": {"level": "most"}}`)
	if out, status := w.run("echo ran"); status != 126 || !strings.Contains(out, "planke.json:1:23: this is not a level") {
		w.Errorf("a broken planke.json: status %d\n%s", status, out)
	}
}

func TestLowerLevelsAreNamed(t *testing.T) {
	w := newWorld(t, machine{false, "landlock"})
	w.sh("rm ~/.config/opencode/planke.json")
	out := w.sh("for i in 1 2; do planke run --auto --session s 'echo ran'; done")
	if strings.Count(out, `the sandbox's level is "landlock", because user namespaces are not available`) != 1 || strings.Count(out, "ran") != 2 {
		w.Error(out)
	}
	w.write("planke.json", `{"sandbox": {"level": "full"}}`)
	if out, status := w.run("echo ran"); status != 126 || !strings.Contains(out, `planke.json:1:23 asks for "full"`) {
		w.Errorf("below the least level: status %d\n%s", status, out)
	}

	w = newWorld(t, ordinary)
	w.sh("rm ~/.config/opencode/planke.json")
	if out, _ := w.run(w.script(`planke run 'git status'`)); !strings.Contains(out, `the sandbox's level is "none"`) || !strings.Contains(out, "On branch") {
		w.Errorf("nested: %s", out)
	}
}

func TestInstallAndDoctorNameTheLevel(t *testing.T) {
	on(t, []machine{ordinary, {false, "landlock"}}, func(w *world) {
		want := "hidden from commands: .env\n"
		if w.level == "landlock" {
			want = "not covered: programs can read the files that would be hidden"
		}
		for _, command := range []string{"planke install claude", "planke doctor claude"} {
			if out := w.sh(command); !strings.Contains(out, "level "+w.level) || !strings.Contains(out, want) {
				w.Errorf("%s:\n%s", command, out)
			}
		}
	})
}

// A large project's folders are remembered from one command to the next.
func TestSecretsInALargeProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(`mkdir $(seq -f src/%g 400); for name in 1/.env 2/key.pem; do echo hunter2 >src/$name; done; sleep 3`)
	search := w.script(`grep -rl hunter2 src | sort | xargs`)
	w.equal("at first", w.works(search), "src/2/key.pem")
	w.equal("remembered", w.works(search), "src/2/key.pem")
	w.sh(`touch -r src/3 then; echo hunter2 >src/3/.env; touch -r then src/3; sleep 3`)
	w.equal("with a new secret", w.works(search), "src/2/key.pem")
	w.rules(`{"permission": {"read": {"*.pem": "deny"}}}`)
	w.equal("with a new rule", w.works(search), "")
}
