package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
)

// readable returns the files, of some, that a script can read a secret from.
func (w *world) readable(names ...string) string {
	w.Helper()
	out, _ := w.run(w.script(`for f in ` + strings.Join(names, " ") + `; do
		if grep -qs hunter2 "$f"; then echo "$f" >>$TMPDIR/read; fi; done`))
	if strings.Contains(out, "hunter2") {
		w.Errorf("a secret leaks:\n%s", out)
	}
	return w.sh(`touch $TMPDIR/read; xargs <$TMPDIR/read | sed "s|$HOME|~|g"; rm $TMPDIR/read`)
}

func TestHidden(t *testing.T) {
	on(t, all, func(w *world) {
		hidden := []string{
			"keys/Server.pem", "vault/a/b", "dist/key.pem", "~/shared/.env", "~/clients/a/b/c/d/.env.local", "~/.ssh/id",
			"~/private/x", "~/.aws/credentials", "~/.bash_history", "~/.local/state/planke/undo/x",
		}
		open := []string{
			"a/b/.env.local", "tracked/key.pem", "vault/tracked", "vault/README", "node_modules/x/key.pem", "venv.env/x",
			"~/.ssh/known_hosts", "~/other/.env.example",
		}
		for _, name := range append(hidden, open...) {
			w.write(name, "hunter2")
		}
		w.sh(`git add tracked vault/tracked; ln -s ~/shared/.env innocent; echo hunter2 >~/plain; ln -s ~/plain linked.pem`)
		w.rules(`{"permission": {
			"read": {"*.env.*": "deny", "*.env.example": "allow", "*.pem": "deny", "vault/*": "deny", "vault/README": "allow",
				"~/.ssh/*": "deny", "~/.ssh/known_hosts": "allow"},
			"external_directory": {"~/private/*": "deny", "~/shared/*": "allow", "/etc/*": "deny"}}}`)
		w.equal("of the hidden files", w.readable(append(hidden, "innocent", "linked.pem")...), "")
		w.equal("of the others", w.readable(open...), strings.Join(open, " "))

		w.fails(w.script(`cat keys/Server.pem`), `keys/Server.pem is hidden by the read rule "*.pem"`)
		for _, code := range []string{"echo x >>keys/Server.pem", "mv keys/Server.pem seen", "ln keys/Server.pem seen"} {
			w.fails(w.script(code), "keys/Server.pem is hidden by")
		}
		w.fails(w.script(`mv vault seen`), "vault holds a file that is hidden")
		w.holds("keys/Server.pem", "hunter2")
		w.works(w.script(`mv keys other; echo own >made.pem; cat made.pem; test -s /etc/passwd`))
	})
}

func TestDotenvFiles(t *testing.T) {
	on(t, all, func(w *world) {
		w.works(w.script(`. ./.env; test "$TOKEN" = hunter2; mkdir dist; cp .env dist; cmp .env dist/.env`))
		w.says(w.script(`grep -r TOKEN . || true`), "The project's own programs get it, but not a search")

		w.write("planke.json", `{"sandbox": {"dotenv": "hidden"}}`)
		w.fails(w.script(`cat .env`), `.env is hidden by the built-in read rule "*.env". The user can list a command`)
	})
}

func TestSecretsInTheTempFolder(t *testing.T) {
	on(t, all, func(w *world) {
		w.sh(`cd $TMPDIR; git init -q other; mkdir fixture; echo hunter2 | tee other/.env >fixture/.env; sleep 0.1`)
		w.equal("readable", w.readable("$TMPDIR/other/.env", "$TMPDIR/fixture/.env"), w.path("~/../tmp/fixture/.env"))
		w.works(w.script(`cd $TMPDIR; git init -q new; echo A=1 >new/.env; cat new/.env`))
	})
}

func TestSecretSavedDuringACommand(t *testing.T) {
	on(t, all, func(w *world) {
		cmd := w.planke(w.script("touch ready; until test -e saved; do sleep 0.02; done; ! cat ~/shared/.env"))
		w.check(cmd.Start())
		w.eventually("the command", w.exists("ready"))
		w.sh("echo TOKEN=hunter2 >~/shared/.env; touch saved")
		w.check(cmd.Wait())
	})
}

func TestOwnersGetTheirCredentials(t *testing.T) {
	on(t, all, func(w *world) {
		w.write("~/.aws/credentials", "hunter2")
		w.write("~/.ssh/id_rsa", "hunter2")
		w.sh(`mv $TMPDIR/bin/` + w.script(`read key <$1; test $key = hunter2`) + ` $TMPDIR/bin/aws`)
		for _, rules := range []string{`{}`, `{"permission": {"read": {"~/.aws/*": "deny"}}}`} {
			w.rules(rules)
			w.works(w.script("aws ~/.aws/credentials"))
			w.fails(w.script("aws ~/.ssh/id_rsa"), "~/.ssh/id_rsa is hidden by")
			w.fails(w.script("cat ~/.aws/credentials"), "~/.aws/credentials is hidden by")
		}
	})
}

func TestSandboxChangesNoHiddenFile(t *testing.T) {
	on(t, all, func(w *world) {
		w.sh("printf 'build/\ntmp/\n' >>.gitignore")
		w.write("planke.json", `{"sandbox": {"dotenv": "hidden"}}`)
		w.rules(`{"permission": {"read": {"*.sqlite": "deny"}}}`)
		for _, name := range []string{"build/prod.env", "build/dev.sqlite", "tmp/dev.sqlite"} {
			w.write(name, "hunter2")
			w.run(w.script(fmt.Sprintf("chmod -R u+w build tmp || true; : <>%s; : >>%[1]s", name)))
			w.holds(name, "hunter2")
		}
		w.fails(w.script("rm tmp/dev.sqlite"), "tmp/dev.sqlite is hidden by")

		// A build replaces its own copy.
		w.works(w.script("echo new >build/prod.env; cat build/prod.env"))
		w.works(w.script("echo new >next; mv next build/prod.env"))
		w.works(w.script("rm -rf build"))
	})
}

func TestSecretsSetting(t *testing.T) {
	on(t, all, func(w *world) {
		w.rules(`{"permission": {"read": {"*.pem": "deny"}}}`)
		w.write("key.pem", "hunter2")
		w.write("planke.json", `{"sandbox": {"secrets": ["job dev*"]}}`)
		w.write(".git/hooks/pre-commit", "#!/bin/sh\njob dev")
		w.sh("chmod +x .git/hooks/pre-commit")
		job := w.script(`grep -q hunter2 key.pem`)
		w.fails("job dev", "counts only after `planke trust`")
		w.sh("planke trust --yes")
		for _, command := range []string{
			"job dev", "CI=1 timeout 60 job dev", "nohup job dev >/dev/null 2>&1 & wait $!", "true && job dev | cat",
			"git commit -q --allow-empty -m hook",
		} {
			w.works(command)
		}
		w.fails("job dev && "+job, "key.pem is hidden by")
	})
}

func TestManyHiddenFiles(t *testing.T) {
	on(t, all, func(w *world) {
		w.sh(`mkdir data; for i in $(seq 300); do echo hunter2 >data/$i; done`)
		w.rules(`{"permission": {"read": {"data/**": "deny"}}}`)
		w.equal("readable", w.readable("data/1", "data/300"), "")
	})
}

func TestHiddenHome(t *testing.T) {
	w := newWorld(t, ordinary)
	w.rules(`{"permission": {"external_directory": {"~/*": "deny"}}}`)
	w.works(w.script(`test ! -e ~/shared; echo new >src/main.txt; git commit -qam second`))
}

func TestSearchNeedsNoAsk(t *testing.T) {
	on(t, all, func(w *world) {
		w.rules(`{}`)
		out := w.sh(`planke run 'grep -r TOKEN .' || echo "status $?"`)
		if strings.Contains(out, "hunter2") || !strings.Contains(out, ".env.example:TOKEN=") {
			w.Error(out)
		}
	})
}

func TestSocketsThatLeadOut(t *testing.T) {
	on(t, all, func(w *world) {
		if w.level == "landlock" && !features().ClosesSockets() {
			w.Skip("this kernel's Landlock does not know socket files")
		}
		w.env = append(w.env, "TMUX_TMPDIR="+w.path("~/../tmp"))
		tmux := w.sh(`mkdir $TMPDIR/tmux-$(id -u); echo $TMPDIR/tmux-$(id -u)`) + "/default"
		database := w.path("~/../tmp/database")
		for _, name := range []string{tmux, database} {
			listener, err := net.Listen("unix", name)
			w.check(err)
			defer listener.Close()
			w.check(os.Chmod(name, 0o777))
		}
		job := w.script(`perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new($ARGV[0]) or exit 1' $(cat $1)`)
		for name, want := range map[string]int{tmux: 1, database: 0} {
			w.write("name", name)
			if out, status := w.run(job + " name"); status != want {
				w.Errorf("connecting to %s: status %d\n%s", name, status, out)
			}
		}
	})
}

// A large project's folders are remembered from one command to the next. Only a
// mount, which needs the search, changes a file's size.
func TestSecretsInALargeProject(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.rules(`{"permission": {"read": {"*.pem": "deny"}}}`)
	w.sh(`mkdir $(seq -f src/%g 400); for name in 1/a.pem 2/b.key; do echo hunter2 >src/$name; done; sleep 3`)
	search := w.script(`find src -type f -size 0 | sort | xargs`)
	w.equal("at first", w.works(search), "src/1/a.pem")
	w.equal("remembered", w.works(search), "src/1/a.pem")
	w.sh(`touch -r src/3 then; echo hunter2 >src/3/c.pem; touch -r then src/3; sleep 3`)
	w.equal("with a new secret", w.works(search), "src/1/a.pem src/3/c.pem")
	w.rules(`{"permission": {"read": {"*.key": "deny"}}}`)
	w.equal("with a new rule", w.works(search), "src/2/b.key")
}
