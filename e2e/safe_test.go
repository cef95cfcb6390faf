//go:build e2e && linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// answering plays the calls in an agent that prompts, and answers yes as many times as
// there are to be prompts.
func (w *world) answering(a *agent, prompts int, calls ...call) *script {
	w.t.Helper()
	if a != claude {
		s := w.model.script(calls...)
		w.serve(a).session("build").expect(s, strings.Fields(strings.Repeat("once ", prompts))...)
		return s
	}
	// Without a terminal, Claude Code puts its prompts to the tool of an MCP server.
	w.write("~/prompts", "")
	w.write("~/answer.js", promptServer)
	server := object{"command": "node", "args": []string{w.path("~/answer.js"), w.path("~/prompts")}}
	s := w.play(a.in("--mcp-config", toJSON(object{"mcpServers": object{"user": server}}),
		"--permission-prompt-tool", "mcp__user__answer", "--permission-mode", "default", "-p"), calls...)
	if got := w.read("~/prompts"); strings.Count(got, "\n") != prompts {
		w.t.Errorf("want %d prompts, got:\n%s\nthe model was told %q", prompts, got, s.results())
	}
	return s
}

const promptServer = `
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line)
  const serverInfo = { name: "user", version: "1" }
  let result = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo }
  if (method === "tools/list") result = { tools: [{ name: "answer", inputSchema: { type: "object" } }] }
  if (method === "tools/call") {
    require("fs").appendFileSync(process.argv[2], JSON.stringify(params.arguments) + "\n")
    const meanwhile = process.argv[2] + ".sh" // if there is one, it runs during the prompt and can say no
    const no = require("fs").existsSync(meanwhile) && require("child_process").spawnSync("sh", [meanwhile]).status
    const yes = { behavior: "allow", updatedInput: params.arguments.input }
    const text = JSON.stringify(no ? { behavior: "deny", message: "no" } : yes)
    result = { content: [{ type: "text", text }] }
  }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }))
})`

func TestNewHostRaisesThePrompt(t *testing.T) {
	each(t, withOwnShell, func(t *testing.T, a *agent) {
		w := newWorld(t, `{"permission": {"bash": {"sh build": "allow"}, "webfetch": "ask"}}`)
		site := w.mockSite()
		w.write("build", "curl -sS "+site.URL+"/asset\n")
		w.install(a)
		s := w.answering(a, 1, a.bash("sh build"), a.bash("sh build"))
		w.wantTold(s, 0, mockHost)
		w.wantTold(s, 1, "served")
		site.wantRequests(s, "/asset")
	})
}

// devServer answers one request.
const devServer = `require("http").createServer((_, r) => r.end("open", () => process.exit()))`

const shopPackage = `{"name": "shop", "version": "1.0.0", "scripts": {
	"test": "node -e \"require('./price.js')\" && echo passed",
	"dev": "node server.js",
	"clean": "rm -r uploads"
}}`

func TestADayInSafeMode(t *testing.T) {
	npm, err := exec.LookPath("npm")
	check(t, err)
	each(t, withOwnShell, func(t *testing.T, a *agent) {
		w, port := newWorld(t, ""), strconv.Itoa(5173+slices.Index(withOwnShell, a))
		check(t, os.Remove(filepath.Join(w.bin, "npm")))
		check(t, os.Symlink(npm, filepath.Join(w.bin, "npm")))
		for name, content := range map[string]string{
			".gitignore": "ran.log\nnode_modules/\nuploads/\n", "uploads/photo.jpg": "a photo", "package.json": shopPackage,
			"price.js":               "const cents = 1\n",
			"server.js":              devServer + ".listen(" + port + ")",
			"packs/pad/package.json": `{"name": "pad", "version": "1.0.0"}`, "packs/pad/index.js": "",
			"~/.npmrc": "audit=false\nfund=false\nupdate-notifier=false\n",
		} {
			w.write(name, content)
		}
		w.planke("init")
		w.install(a)
		w.commit()
		w.planke("auto", "safe")

		s := w.answering(a, 0,
			a.bash("npm install ./packs/pad"),
			a.read(w.path("price.js")), a.edit(w.path("price.js"), "const cents = 1", "require('pad')"),
			a.bash("npm test"),
			a.bash("npm run dev >/dev/null 2>&1 &"),
			a.bash("curl -s --retry 300 --retry-connrefused --retry-delay 1 localhost:"+port),
			a.bash("npm run clean"),
			a.bash("git add -A && git commit -m 'Pad the price'"))
		w.wantTold(s, 3, "passed")
		w.wantTold(s, 5, "open")
		w.wantTold(s, 7, "Pad the price")
		if review := w.planke("review"); !strings.Contains(review, "uploads/photo.jpg") {
			t.Errorf("the review lacks the accident:\n%s", review)
		}
		w.planke("undo", "--all", "--yes", "--", "uploads")
		w.wantFile("uploads/photo.jpg", "a photo")
		w.wantFile("price.js", "require('pad')\n")
	})
}
