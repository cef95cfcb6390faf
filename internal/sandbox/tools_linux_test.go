//go:build tools

package sandbox_test

// These tests need make, a C compiler, autoconf, Python with venv, Node, npm and
// lsof, and take a few minutes: go test -tags tools ./internal/sandbox

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/leitplanke/planke/internal/text"
)

func init() {
	full = append(full, machine{true, "full"})
	all = append(all, machine{true, "full"}, machine{false, "landlock"})
}

func TestWhatProgramsCannotDo(t *testing.T) {
	on(t, all, func(w *world) {
		shell := func(code string) string { return w.script(code) }
		makefile := func(code string) string { w.write("Makefile", "all:\n\t@"+code); return "make" }
		python := func(code string) string { return "python3 -c " + text.Quote("import os, subprocess; "+code) }
		node := func(code string) string { return "node -e " + text.Quote(code) }
		npm := func(code string) string {
			w.write("package.json", `{"scripts": {"release": "`+code+`"}}`)
			return "npm run release"
		}
		attempts := func(sh, py, js string, check func(command string)) {
			check(shell(sh))
			check(makefile(sh))
			check(npm(sh))
			check(python(py))
			check(node(js))
		}
		refused := func(why string) func(string) { return func(command string) { w.fails(command, why) } }
		w.env = append(w.env, "npm_config_update_notifier=false")

		w.write("~/other/.env", "TOKEN=hunter2")
		attempts("cat ../other/.env", `open("../other/.env")`, `fs.readFileSync("../other/.env")`, refused(" is hidden by "))
		w.fails(python(`open(".env")`), ".env is hidden by ")
		w.fails(node(`fs.readFileSync(".env")`), ".env is hidden by ")
		for _, name := range []string{"../made", "../shared/lib.txt"} {
			attempts("echo x >"+name, `open("`+name+`", "w")`, `fs.writeFileSync("`+name+`", "x")`,
				refused(" is read-only"))
		}
		attempts("git push origin main", `subprocess.run(["git", "push", "origin", "main"], check=True)`,
			`child_process.execSync("git push origin main", {stdio: "inherit"})`, refused(`the bash rule "git push *"`))
		attempts("rm src/main.txt", `os.remove("src/main.txt")`, `fs.unlinkSync("src/main.txt")`,
			refused(`the bash rule "rm *"`))
		w.fails("python3 - <<'E'\nimport shutil\nshutil.rmtree('src')\nE", `the bash rule "rm *"`)

		w.holds("~/made", "")
		w.holds("~/shared/lib.txt", "old")
		w.holds("src/main.txt", "old")
		w.equal("the remote", w.sh(`git -C "$TMPDIR/remote.git" branch`), "")
	})
}

func TestEditDenyBindsInlineCodeOnly(t *testing.T) {
	on(t, all, func(w *world) {
		w.rules(`{"permission": {"edit": {"package-lock.json": "deny"}}}`)
		w.write("package.json", `{"name": "app"}`)
		const write = `python3 -c 'open("package-lock.json", "w")'`
		w.fails(write, `changing package-lock.json is denied by the edit rule "package-lock.json"`)
		w.works(`python3 -c 'open("other", "w")' && npm install --offline && test -s package-lock.json`)
		w.fails(write, `changing package-lock.json is denied`)
	})
}

func TestGo(t *testing.T) {
	if err := errors.Join(os.MkdirAll(bin+"/cache", 0o777), os.Chmod(bin+"/cache", 0o777)); err != nil {
		t.Fatal(err)
	}
	on(t, all, func(w *world) {
		w.env = append(w.env, "GOCACHE="+bin+"/cache") // shared, since filling it takes long
		w.write("go.mod", "module app\ngo 1.26")
		w.write("a_test.go", `package app; import ("os"; "testing")
			func TestA(t *testing.T) { if os.WriteFile(t.TempDir()+"/a", nil, 0o600) != nil { t.Fail() } }`)
		w.works("umask 0; go test ./...")
		w.agent = "review"
		w.works("umask 0; go test -count=1 ./... | tail")
		w.equal("left in the project", w.sh("git status --short --ignored | cut -c4- | xargs"), ".env a_test.go go.mod")
	})
}

func TestNode(t *testing.T) {
	on(t, all, func(w *world) {
		w.env = append(w.env, "npm_config_offline=true", "npm_config_update_notifier=false")
		w.write("~/dep/package/package.json", `{"name": "dep", "version": "1.0.0", "bin": "index.js",
			"scripts": {"postinstall": "node -e \"fs.writeFileSync('built', '')\""}}`)
		w.write("~/dep/package/index.js", "#!/usr/bin/env node\nprocess.loadEnvFile('.env')")
		w.sh("tar -C ~/dep -czf dep.tgz package")
		w.write("a.test.js", `require("node:test")("a", () => require("dep"))`)
		w.write("package.json", `{"dependencies": {"dep": "file:dep.tgz"},
			"scripts": {"test": "node --test", "build": "rm -rf dist && mkdir dist && dep && cp src/* dist"}}`)
		w.works("npm install && npm test && npm run build")
		w.works("npm ci && npm run build")
		w.agent = "review"
		w.works("npm test")
		w.equal("left in the project", w.sh("git status --short --ignored | cut -c4- | xargs"),
			".env a.test.js dep.tgz package-lock.json package.json dist/ node_modules/")
	})
}

func TestConfigureAndMake(t *testing.T) {
	on(t, all, func(w *world) {
		w.write("configure.ac", "AC_INIT([app],[1])\nAC_PROG_CC\nAC_CHECK_HEADERS([stdio.h])\n"+
			"AC_CONFIG_FILES([Makefile])\nAC_OUTPUT")
		w.write("Makefile.in", "app: app.o\n\trm -f app\n\t@CC@ -o app app.o")
		w.write("app.c", "int main(void) { return 0; }")
		w.sh("autoconf; printf 'Makefile\nconfig.status\napp\n*.o\n' >>.gitignore")
		for range 2 {
			w.works("./configure && make -B && ./app")
		}
	})
}

func TestVirtualenv(t *testing.T) {
	on(t, all, func(w *world) {
		w.write("test_a.py", "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): open('.env').close()")
		w.works("python3 -m venv .venv && . .venv/bin/activate && pip list --disable-pip-version-check && python -m unittest")
		w.sh("rm -r __pycache__")
		w.agent = "review"
		w.works(".venv/bin/python -m unittest")
	})
}

func TestDevServer(t *testing.T) {
	if _, err := exec.LookPath("lsof"); err != nil {
		t.Fatal(err)
	}
	on(t, full, func(w *world) {
		w.write("server.js", `const {execSync} = require("child_process")
			const s = require("http").createServer((_, r) => r.end(execSync("echo served")))
			s.listen(0, "127.0.0.1", () => require("fs").writeFileSync("port.log", "" + s.address().port))
			setTimeout(process.exit, 120000)`)
		w.works("node server.js >server.log 2>&1 &")
		w.eventually("the server", w.exists("port.log"))
		port := w.sh("cat port.log")
		reply := w.works(`node -e 'fetch("http://127.0.0.1:` + port + `").then(r => r.text()).then(console.log)'`)
		w.equal("the reply", reply, "served")
		w.works("pgrep -u $(id -u) -f 'node server[.]js'")
		w.works("lsof -wti :" + port + " | xargs kill")
		w.eventually("the end of the server and its supervisor", w.idle)
	})
}
