//go:build linux

package main

// This file times commands that run with sandbox, undo, network rules and masking
// all on, each by turns with the same command bare or in a peer's sandbox.

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// webApp's packages, with all that they need, are about 450.
const webApp = `{"name": "shop", "private": true, "type": "module", "scripts": {"test": "vitest run"},
	"dependencies": {"axios": "1.9.0", "express": "4.21.2", "knex": "3.1.0", "pg": "8.16.0",
		"lodash": "4.17.21", "react": "19.1.0", "react-dom": "19.1.0"},
	"devDependencies": {"eslint": "9.28.0", "eslint-plugin-react": "7.37.5", "jsdom": "26.1.0", "prettier": "3.5.3",
		"tailwindcss": "3.4.17", "typescript": "5.8.3", "vite": "6.3.5", "vitest": "3.2.4"}}`

// A job is a script to time, and one that prepares each run of it outside the sandbox.
type job struct {
	name, setup, before, script string
}

func (l *lab) jobs() []job {
	packages := "cp " + l.dir + "/app/{package*.json,.npmrc} .; export npm_config_cache=" + l.dir + "/npm\n"
	const install = "npm ci --offline --ignore-scripts --no-audit --no-fund --silent"
	tests := `mkdir test; for i in $(seq 10); do echo "import {test, expect} from 'vitest'; import _ from 'lodash'
		test('sums', () => expect(_.sum([$i, 1])).toBe($i + 1))" >test/$i.test.js; done`
	const program = `printf 'module app\ngo 1.26\n' >go.mod
		echo 'package main; import "encoding/json"; func main() { json.Valid(nil) }' >main.go`
	return []job{
		{"`npm ci`", packages + "cp -r $npm_config_cache ~/.npm", "rm -rf node_modules", install},
		{"cold `go build`", program, "rm -rf ~/.cache/go-build", "go build -o dist/app ."},
		{"a Vitest run", packages + install + "\n" + tests, "", "npm test --silent"},
		{"creating 10,000 files", "", "rm -rf made; mkdir made", "cd made; seq 10000 | xargs touch"},
		{"removing `node_modules`", packages + install + "; mv node_modules ~", "cp -al ~/node_modules .",
			"rm -rf node_modules"},
		{"50,000 appends", "", ": >app.log", "for i in $(seq 50000); do echo $i >>app.log; done"},
		{"`grep -r` in `node_modules`", packages + install, "", "grep -rc needle node_modules >/dev/null || true"},
	}
}

// shop returns a world with a dotenv file, ignored folders and a commit.
func (l *lab) shop() *world {
	w := l.world(10, 1)
	w.env = append(w.env, "PLANKE_SESSION=bench")
	write(w.project+"/.gitignore", ".env\nnode_modules\ndist\n*.log\n")
	write(w.project+"/.env", "PORT=3000\nPAYMENT_KEY=pay_7Kq2Lw9Xd4Rt6Bn1Vc8Mz\nDB_PASSWORD=Hs5uYe3Gp0Ja\n")
	w.sh("git add -A; git -c user.name=Dev -c user.email=dev@example.com commit -qm start")
	return w
}

func (w *world) sh(script string) { w.run("bash", "-ec", script) }

// run returns how long a program takes, which must succeed.
func (w *world) run(program string, args ...string) time.Duration {
	cmd, out := w.command(program, args...), must(os.Create(w.home+"/output"))
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	return timed(func() {
		if err := cmd.Run(); err != nil {
			check(fmt.Errorf("%s %q: %w\n%s", program, args, err, must(os.ReadFile(out.Name()))))
		}
	})
}

// contained runs a command in safe mode. The number keeps it from being a doom loop.
func (l *lab) contained(w *world, command string, n int) time.Duration {
	return w.run(l.planke, "run", "--auto=safe", fmt.Sprint(command, " # ", n))
}

func (l *lab) printStarts(budget time.Duration) {
	fmt.Println("\n| Command | Files | `planke run` | Peer | Its time | × planke |\n|---|--:|--:|---|--:|--:|")
	for _, files := range []int{100, 50_000} {
		w := l.shop()
		for i := range files {
			write(fmt.Sprintf("%s/src/%d/%d/file%d.txt", w.project, i/500, i/10, i), "")
		}
		write(w.home+"/.srt-settings.json", `{"network": {"allowedDomains": [], "deniedDomains": []},
			"filesystem": {"denyRead": [".env"], "allowWrite": ["."], "denyWrite": []}}`)
		write(w.project+"/task.sh", "true")
		w.sh("git add src; sleep 3") // folders that have only just changed are always read
		// planke knows that true does nothing, and must be ready for anything in a script.
		for _, command := range []string{"true", "sh task.sh"} {
			ours := trial{run: func(n int) time.Duration { return l.contained(w, command, n) }}
			for _, peer := range []struct {
				name string
				argv []string
			}{
				{"no sandbox", []string{"bash", "-c", command}},
				{"`codex sandbox`", []string{l.bin("codex"), "sandbox", "--", "bash", "-c", command}},
				{"sandbox-runtime", append([]string{l.bin("srt")}, strings.Fields(command)...)},
			} {
				theirs := trial{run: func(int) time.Duration { return w.run(peer.argv[0], peer.argv[1:]...) }}
				a, b := byTurns(ours, theirs, 50*time.Millisecond, 2*budget)
				fmt.Printf("| `%s` | %d | %s | %s | %s | %.1f |\n",
					command, files, format(a), peer.name, format(b), float64(b)/float64(a))
			}
		}
	}
}

func (l *lab) printJobs(picked func(string) bool, budget time.Duration) {
	fmt.Println("\n| Job | Bare | Contained | × bare |\n|---|--:|--:|--:|")
	for _, j := range l.jobs() {
		if !picked("job " + j.name) {
			continue
		}
		w := l.shop()
		w.sh(j.setup)
		write(w.project+"/task.sh", j.script)
		bare := trial{run: func(int) time.Duration { w.sh(j.before); return w.run("bash", "task.sh") }}
		ours := trial{run: func(n int) time.Duration { w.sh(j.before); return l.contained(w, "bash task.sh", n) }}
		a, b := byTurns(bare, ours, time.Millisecond, budget)
		fmt.Printf("| %s | %s | %s | %.2f |\n", j.name, format(a), format(b), float64(b)/float64(a))
	}
}

func (l *lab) printUndo() {
	fmt.Println("\n| Files removed | The call | `review` | `undo` |\n|--:|--:|--:|--:|")
	for _, files := range []int{1000, 10_000, 100_000} {
		w := l.shop()
		for i := range files {
			write(fmt.Sprintf("%s/uploads/%d/%d.txt", w.project, i/100, i), strings.Repeat(fmt.Sprintln(i), 200))
		}
		write(w.project+"/clean.js", "require('fs').rmSync('uploads', {recursive: true})")
		call, review, undo := l.contained(w, "node clean.js", 0), w.run(l.planke, "review"), w.run(l.planke, "undo", "--yes")
		w.sh(fmt.Sprintf("test $(find uploads -type f | wc -l) = %d", files))
		fmt.Printf("| %d | %s | %s | %s |\n", files, format(call), format(review), format(undo))
	}
}
