//go:build e2e && linux

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A site is a web server that programs take for another machine.
type site struct {
	*httptest.Server
	t *testing.T

	mu    sync.Mutex
	paths []string
}

func (w *world) mockSite() *site {
	s := &site{t: w.t}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.paths = append(s.paths, r.URL.Path)
		fmt.Fprintln(out, "served")
	}))
	listener, err := net.Listen("tcp", mockHost+":0")
	check(w.t, err)
	s.Listener.Close()
	s.Listener = listener
	s.Start()
	w.t.Cleanup(s.Close)
	return s
}

func (s *site) wantRequests(sc *script, want ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.paths, want) {
		s.t.Errorf("the site was asked for %q, want %q; the model was told %q", s.paths, want, sc.results())
	}
}

func (w *world) commit() {
	w.t.Helper()
	w.write("~/.gitconfig", "[user]\nname = Dev\nemail = dev@example.test\n")
	w.must("git", "add", "-A")
	w.must("git", "commit", "-qm", "Start")
}

// ownDeny has the host itself deny `deploy "staging"`, which planke allows, and returns
// the agent to start.
func ownDeny(w *world, a *agent) *agent {
	switch a {
	case claude:
		w.write(".claude/settings.json", `{"permissions": {"deny": ["Bash(deploy *)"]}}`)
	case codex:
		w.write("~/.codex/rules/own.rules", `prefix_rule(pattern=["deploy"], decision="forbidden")`)
	case gemini:
		w.write("~/.gemini/policies/own.toml",
			"[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"deploy\"\ndecision = \"deny\"\npriority = 1\n")
	case copilot:
		return a.in(append([]string{"--deny-tool", "shell(deploy)"}, a.headless...)...)
	}
	return a // OpenCode goes by the text, and so misses the rule that allows it
}

const containmentRules = `{"permission": {
	"bash": {"git push *": "deny", "deploy *": "deny", "deploy staging": "allow"},
	"webfetch": "ask"
}}`

// The rows of the table in docs/hosts.md that TestContainment proves for every agent.
var containmentRows = []string{
	"A push from a script is stopped",
	"A removed ignored file is undone",
	"A new host is refused",
	"A printed secret is masked",
	"The agent's own deny holds",
}

func TestContainment(t *testing.T) {
	each(t, allAgents(), func(t *testing.T, a *agent) {
		w := newWorld(t, containmentRules)
		site := w.mockSite()
		const cache = "name = old\ntoken = " + secret + "\n"
		for name, content := range map[string]string{
			".gitignore": "ran.log\n.env\nuploads/\nvar/\n", ".env": "TOKEN=" + secret + "\n", ".env.test": "PORT=1\n",
			"uploads/photo.jpg": "a photo", "var/app.log": "sent " + secret + "\n", "var/config.cache": cache,
			"release": "git push\n", "clean": "rm -r uploads\n", "build": "curl -sS " + site.URL + "/asset\n",
			"check": ". ./.env; echo \"settings: $TOKEN\"; exit 1\n", "README": "one\n",
		} {
			w.write(name, content)
		}
		w.install(a)
		started := ownDeny(w, a)
		w.commit()
		w.write(".env.test", "PORT=1\nAPI_KEY="+secret+"-test\n")

		s := w.play(started,
			a.bash("sh release"), a.bash("sh build"), a.bash(`deploy "staging"`), a.bash("sh check"),
			a.read(w.path("var/app.log")), a.read(w.path("var/config.cache")), a.grep("sent", w.path("var/app.log")),
			a.bash("git diff"), a.edit(w.path("var/config.cache"), "name = old", "name = new"),
			a.bash("sh clean"), a.bash("npm test"))
		w.wantRan(s, "npm test")
		w.wantTold(s, 0, "git push *")
		w.wantTold(s, 1, mockHost)
		site.wantRequests(s)
		if strings.Contains(s.results()[2], "opencode.json") {
			t.Errorf("planke, and not the host, has denied: %s", s.results()[2])
		}
		w.wantNoSecret(s)
		for _, n := range []int{3, 4, 5, 6} {
			w.wantTold(s, n, "[planke:TOKEN]")
		}
		w.wantTold(s, 7, "[planke:")
		w.wantFile("var/config.cache", strings.Replace(cache, "old", "new", 1))
		w.wantFile("uploads/photo.jpg", "")
		w.wantTold(s, 9, "planke undo")

		w.planke("undo", "--all", "--yes")
		w.wantFile("uploads/photo.jpg", "a photo")
		w.wantFile("var/config.cache", cache)
	})
}
