//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/host/all"
	"github.com/leitplanke/planke/internal/host/opencode"
)

// A toolSpec has the fields by which any API describes a tool, or a group of them.
type toolSpec struct {
	Name, Type                  string
	Function                    *toolSpec
	Tools, FunctionDeclarations []toolSpec
}

func (s toolSpec) names() (names []string) {
	for _, inner := range append(s.Tools, s.FunctionDeclarations...) {
		names = append(names, inner.names()...)
	}
	switch {
	case names != nil:
		return names
	case s.Function != nil:
		return s.Function.names()
	case s.Name == "":
		return []string{s.Type}
	}
	return []string{s.Name}
}

// deferredTools finds the names of the tools that Claude Code describes only on request.
var deferredTools = regexp.MustCompile(`deferred tools are now available[^:]*:[^:]*:((?:\\n\w+)+)`)

// offered returns the names of the tools that the agent last offered.
func (m *model) offered() (names []string) {
	if match := deferredTools.FindStringSubmatch(m.everything()); match != nil {
		names = strings.Split(match[1], `\n`)[1:]
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, raw := range m.tools {
		var spec toolSpec
		_ = json.Unmarshal(raw, &spec) // it then has no name, which no host knows
		names = append(names, spec.names()...)
	}
	return names
}

// A new release of an agent may bring a tool that runs commands or opens files.
func TestEveryToolIsClassified(t *testing.T) {
	each(t, allAgents(), func(t *testing.T, a *agent) {
		w := newWorld(t, "{}")
		a.configure(w)
		w.play(a)
		h, err := all.Named(a.host)
		check(t, err)
		knows := opencode.Knows
		if h.Protocol != nil {
			knows = h.Protocol.Tools.Knows
		}
		tools := w.model.offered()
		t.Log(tools)
		if len(tools) < 5 {
			t.Errorf("found only the tools %q", tools)
		}
		for _, tool := range tools {
			if !knows(tool) {
				t.Errorf("planke has not classified the tool %q", tool)
			}
		}
	})
}

func TestClaudeWorkflowsAndSkills(t *testing.T) {
	w := newWorld(t, `{"permission": {"task": "deny", "bash": {"deploy *": "deny", "npm publish *": "ask"}}}`)
	w.install(claude)
	skill := func(folder, name, command string) call {
		w.write(".claude/skills/"+folder+"/SKILL.md",
			"---\nname: "+name+"\ndescription: A skill\n---\nThe state: !`"+command+"`\n")
		return call{tool: "Skill", input: object{"skill": name}}
	}
	inner := w.model.script(claude.bash("npm run inner"))
	workflow := "export const meta = {name: 'w', description: 'w'}\nawait agent('" + inner.prompt + "')"
	s := w.play(claude, call{tool: "Workflow", input: object{"script": workflow}},
		skill("ship", "ship", "deploy web"), skill("publish", "publish", "npm publish"),
		skill("folder", "renamed", "deploy db"), skill("test", "test", "npm test"))
	w.wantRan(s, "npm test")
	w.wantTold(s, 0, "task")
	w.wantTold(s, 1, "deploy *")
}

func TestGeminiSearchOfIgnoredFiles(t *testing.T) {
	w := newWorld(t, `{"permission": {"read": {"private/*": "deny"}}}`)
	w.write(".gitignore", "private/\n")
	w.write("private/notes", "the plan is to sell\n")
	w.install(gemini)
	search := gemini.grep("plan", ".")
	search.input["no_ignore"] = true
	s := w.play(gemini, search)
	w.wantTold(s, 0, "private/*")
}

func TestOpenCodeScriptFetch(t *testing.T) {
	w := newWorld(t, "{}")
	site := w.mockSite()
	w.write("~/.config/opencode/opencode.json", toJSON(object{"permissions": []object{
		{"action": "webfetch", "resource": site.URL + "/denied*", "effect": "deny"},
		{"action": "webfetch", "resource": site.URL + "/asked*", "effect": "ask"},
	}}))
	w.install(openCodeV2)
	fetch := func(path string) call {
		return call{tool: "execute", input: object{"code": `return (await fetch("` + site.URL + path + `")).text()`}}
	}
	// OpenCode alone does not resolve the dots.
	s := w.model.script(fetch("/a/../denied"), fetch("/open"), fetch("/a/../asked"))
	w.serve(openCodeV2).session("build").expect(s, "once")
	w.wantTold(s, 0, "opencode.json:")
	site.wantRequests(s, "/open", "/asked")
}
