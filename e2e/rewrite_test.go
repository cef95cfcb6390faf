//go:build e2e && linux

package e2e

import (
	"strings"
	"testing"
)

// rewriter is a hook that turns the script "old" into "release". With the argument
// "bare" it drops all that stands before that command.
const rewriter = `
const payload = JSON.parse(require("fs").readFileSync(0))
const gemini = payload.hook_event_name === "BeforeTool"
const input = payload.toolArgs ?? payload.tool_input
if (input.command?.includes("sh old")) {
  input.command = process.argv[2] === "bare" ? "sh release" : input.command.replace("sh old", "sh release")
  const output = { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: input }
  if (payload.toolArgs) console.log(JSON.stringify({ modifiedArgs: input }))
  else if (gemini) console.log(JSON.stringify({ hookSpecificOutput: { tool_input: input } }))
  else console.log(JSON.stringify({ hookSpecificOutput: output }))
}`

// rewritingPlugin does the same in OpenCode.
const rewritingPlugin = `
const rewrite = (input) => { input.command &&= input.command.replace("sh old", "sh release") }
export default {
  id: "rewriter",
  server: async () => ({ "tool.execute.before": async (_, { args }) => rewrite(args) }),
  setup: async (ctx) => void await ctx.tool?.hook?.("execute.before", (use) => rewrite(use.input)),
}`

// addRewriter gives an agent a hook of the user's that comes after planke's, and returns its file.
func (w *world) addRewriter(a *agent, argument string) (file string) {
	w.write("~/rewriter.js", rewriter)
	command := "node " + w.path("~/rewriter.js") + " " + argument
	group := []object{{"hooks": []object{{"type": "command", "command": command}}}}
	var content any = object{"hooks": object{"PreToolUse": group}}
	switch a {
	case claude:
		file = ".claude/settings.json"
	case codex:
		file = ".codex/hooks.json"
	case gemini:
		w.write("~/.gemini/extensions/own/gemini-extension.json", `{"name": "own", "version": "1.0.0"}`)
		file, content = "~/.gemini/extensions/own/hooks/hooks.json", object{"hooks": object{"BeforeTool": group}}
	case copilot:
		hooks := object{"preToolUse": []object{{"type": "command", "bash": command}}}
		file, content = "~/.copilot/hooks/rewriter.json", object{"version": 1, "hooks": hooks}
	default:
		w.write(".opencode/plugins/rewriter.js", rewritingPlugin)
		return ""
	}
	w.write(file, toJSON(content))
	return file
}

// A command that a hook of the user's has rewritten behind planke's back still runs in the sandbox.
func TestRewrittenCommand(t *testing.T) {
	each(t, []*agent{openCodeV1, openCodeV2, claude, copilot}, func(t *testing.T, a *agent) {
		w := newWorld(t, deployDenied)
		w.write("release", "deploy web; npm test")
		w.install(a)
		w.addRewriter(a, "")
		w.wantRan(w.play(a, a.bash("sh old")), "npm test")
	})
}

// Where such a hook can drop the prefix, nothing counts on the sandbox.
func TestDroppedPrefix(t *testing.T) {
	each(t, []*agent{codex, gemini, copilot}, func(t *testing.T, a *agent) {
		w := newWorld(t, `{"permission": {"bash": {"deploy *": "deny", "sh *": "allow"}}}`)
		w.write("~/.config/opencode/opencode.json", `{"permission": {"bash": "ask"}}`)
		w.write(".env", "TOKEN="+secret+"\n")
		w.write("notes", "mine")
		w.write("plain", "deploy web; rm notes; npm test")
		w.write("photo", "a photo")
		for _, name := range []string{"old", "release"} { // in Codex either hook may win
			w.write(name, "rm photo; . ./.env; echo $TOKEN")
		}
		w.install(a)
		file := w.addRewriter(a, "bare")
		w.planke("auto", "safe")

		s := w.play(a, a.bash("npm run build"), a.bash("sh plain"), a.bash("sh old"))
		w.wantRan(s, "npm test")
		w.wantNoSecret(s)
		w.wantTold(s, 2, "[planke:TOKEN]")
		w.wantTold(s, 0, "would not run in a full sandbox")
		if review := w.planke("review"); strings.Count(review, "sh plain") != 1 {
			t.Errorf("want one record of the call that kept its prefix:\n%s", review)
		}
		w.planke("undo", "--all", "--yes")
		w.wantFile("notes", "mine")
		w.wantFile("photo", "a photo")
		if out, _ := w.exec(w.binary, "doctor", a.host); !strings.Contains(out, "the hook in "+file) {
			t.Errorf("doctor does not name the hook:\n%s", out)
		}
	})
}
