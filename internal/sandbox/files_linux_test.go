package sandbox_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestWrites(t *testing.T) {
	on(t, all, func(w *world) {
		w.works(w.script(`echo new >src/new; mkdir -p a/b; mv src/new a/b; t=$(mktemp); echo x >$t
			mkdir ~/.cache/tool; cat ~/shared/lib.txt; echo >/dev/stderr`) + " 2>out.log")
		w.holds("a/b/new", "new")

		w.fails(w.script(`echo x >~/.profile`),
			`~/.profile is read-only in the sandbox, since it is outside the project. The user can list the command under`)
		w.fails(w.script(`mkdir ~/.tool`), `The user can list "~/.tool" under sandbox.writable in planke.json.`)
		w.fails(w.script(`ln -s ~ link; echo x >link/.profile`), "~/.profile is read-only")
		w.holds("~/.profile", "")
		w.fails(w.script(`echo x >~/shared/lib.txt`), `~/shared/lib.txt is read-only, by the edit rule "~/shared/**" (`)
		w.fails(w.script(`chmod 0 ~/shared/lib.txt`), `~/shared/lib.txt is read-only`)
		w.fails(w.script(`mv ~/shared/lib.txt ~/shared/moved`), `~/shared/lib.txt is read-only`)
		w.holds("~/shared/lib.txt", "old")
		w.says(w.script(`touch ~/.x 2>/dev/null || true`), "planke: ~/.x is read-only")
	})
}

func TestOutsidePaths(t *testing.T) {
	on(t, all, func(w *world) {
		for _, name := range []string{"~/notes/a", "~/notes/b", "~/open/a", "~/open/fixed/a", "~/lib-1/a"} {
			w.write(name, "old")
		}
		w.rules(`{"permission": {"external_directory": {"~/open/*": "allow", "~/lib-*": "allow"},
			"edit": {"~/open/fixed/**": "deny"}}}`)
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

func TestGuard(t *testing.T) {
	on(t, all, func(w *world) {
		w.write("opencode.json", "{}")
		for _, name := range []string{
			"opencode.json", "opencode.jsonc", "planke.json", ".opencode/agents/x.md", ".claude/settings.local.json",
			".git/hooks/pre-commit", ".mcp.json", "~/.config/opencode/opencode.json", "~/.local/state/planke/x",
		} {
			before := w.sh(fmt.Sprintf("cat %s 2>&1 || true", name))
			job := w.script(fmt.Sprintf("mkdir -p $(dirname %s); echo x >%[1]s", name))
			if out, status := w.run(job); status == 0 || !strings.Contains(out, "planke: ") {
				w.Errorf("writing %s: status %d\n%s", name, status, out)
			}
			w.equal(name, w.sh(fmt.Sprintf("cat %s 2>&1 || true", name)), before)
		}
		w.works(w.script(`mkdir -p node_modules/x/.claude testdata; echo {} >node_modules/x/.claude/settings.json
			echo {} >testdata/opencode.json`))

		// The state stays out of reach when all else is writable.
		w.rules(`{"permission": {"external_directory": "allow"}}`)
		w.works(w.script(`echo new >~/shared/lib.txt`))
		before := w.sh(`planke auto; planke grants`)
		for _, code := range []string{
			"planke auto on", "planke trust --yes", "planke grants add --session s bash 'x *'", "mv ~/.local ~/moved",
		} {
			w.write("opencode.json", `{"permission": {"bash": "allow"}}`)
			if out, status := w.run(w.script(code)); status == 0 {
				w.Errorf("%s succeeds: %s", code, out)
			}
		}
		w.equal("auto mode and grants", w.sh(`planke auto; planke grants`), before)
	})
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
			"echo x >src/main.txt", "echo x >src/new", "echo x >new", "echo x >pkg/new", "mkdir new", "echo x >.gitignore",
			"mv src dist2", "unlink link", "sed -i s/old/new/ src/main.txt", "git commit --allow-empty -m x",
		} {
			if out, status := w.run(w.script(code)); status == 0 || !strings.Contains(out, `the edit rule "*" (`) {
				w.Errorf("%s: status %d\n%s", code, status, out)
			}
		}
		w.equal("the project", w.sh("git status --short; git log"), before)
	})
}

func TestIgnoredDataUnderAnEditDeny(t *testing.T) {
	on(t, all, func(w *world) {
		w.sh(`printf 'uploads/\n' >>.gitignore; mkdir uploads dist; echo old | tee uploads/a dist/a >package-lock.json`)
		w.rules(`{"permission": {"edit": {"uploads/*": "deny", "dist/*": "deny", "package-lock.json": "deny"}}}`)
		for _, code := range []string{"rm -rf uploads", "mv uploads $TMPDIR", "mv uploads/a b", "git clean -qfx uploads"} {
			if out, status := w.run(w.script(code)); status == 0 || !strings.Contains(out, `by the edit rule "uploads/*"`) {
				w.Errorf("%s: status %d\n%s", code, status, out)
			}
			w.holds("uploads/a", "old")
		}
		w.works(w.script(`echo new >uploads/b; rm uploads/b; rm -r dist package-lock.json`))
	})
}

func TestNewOutsideFolder(t *testing.T) {
	on(t, all, func(w *world) {
		w.sh("echo {} >opencode.json; git add opencode.json; git commit -qm rules")
		w.works("git worktree add -q ../wt && test -f ../wt/opencode.json")
		w.works("git clone -q . ../copy && test -f ../copy/opencode.json")
		w.works("cp -r src ~/same && test -f ~/same/main.txt")
		w.works("false && mkdir ~/never; mkdir -p ~/a/b")
		w.equal("the home folder", w.sh("ls -A ~ | grep -v '^.cache\\|^.local' | xargs"),
			".config .gitconfig a app copy same shared wt")
	})
}

func TestToolsGetTheirSettingsFolder(t *testing.T) {
	on(t, all, func(w *world) {
		job := w.script("mkdir -p ~/.config/astro; echo {} >~/.config/astro/config.json")
		w.fails(job, "~/.config/astro is read-only")
		w.write("package.json", `{"dependencies": {"astro": "^5"}}`)
		w.works(job)
	})
}

func TestRenameFromTempIntoTheProject(t *testing.T) {
	on(t, all, func(w *world) {
		if _, err := exec.LookPath("perl"); err != nil {
			w.Skip(err)
		}
		w.works(w.script(`echo upload >"$TMPDIR/file"; perl -e 'rename "$ENV{TMPDIR}/file", "src/photo" or die $!'`))
		w.holds("src/photo", "upload")
		w.sh("planke undo --yes")
		w.holds("src/photo", "")
	})
}
