package eval

import (
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/rule"
)

func TestConnection(t *testing.T) {
	agent := newProject(t, `{"permission": {"webfetch": {"*": "ask", "https://*.example.com/*": "allow",
		"https://docs.test/guide/*": "allow", "db.test:5432": "allow", "http://plain.test/*": "allow",
		"https://prod.example.com/*": "deny", "https://api.example.com/admin/*": "deny", "ftp://*": "deny",
		"https://[2001:db8::1]/*": "allow"}}}`).agent()
	for _, test := range []struct {
		host string
		port int
		want rule.Action
	}{
		{"api.example.com", 443, rule.Allow},
		{"API.example.com.", 443, rule.Allow},
		{"api.example.com", 80, rule.Ask},
		{"api.example.com", 5432, rule.Ask},
		{"docs.test", 443, rule.Ask},
		{"db.test", 5432, rule.Allow},
		{"db.test", 22, rule.Ask},
		{"plain.test", 80, rule.Allow},
		{"prod.example.com", 443, rule.Deny},
		{"prod.example.com", 80, rule.Deny},
		{"prod.example.com", 5432, rule.Deny},
		{"2001:db8::1", 443, rule.Allow},
	} {
		if got := agent.Connection(test.host, test.port); got.Action != test.want {
			t.Errorf("%s:%d: got %v: %v", test.host, test.port, got.Action, got)
		}
	}
	for _, port := range []int{443, 22} {
		grants := grant(rule.WebFetch, agent.Connection("new.test", port).Always).Grants
		same, other := agent.Connection("new.test", port, grants...), agent.Connection("new.test", 25, grants...)
		if same.Action != rule.Allow || other.Action != rule.Ask {
			t.Errorf("a grant for port %d gives %v and %v", port, same, other)
		}
	}
}

func TestFinal(t *testing.T) {
	agent := newProject(t, `{"permission": {"webfetch": "deny"},
		"policies": [{"action": "tool.use", "resource": "webfetch:https://a.test/*", "effect": "deny"}]}`).agent()
	if !agent.Connection("a.test", 443).Final || agent.Connection("b.test", 443).Final {
		t.Error("only the policy's deny should be final")
	}
}

func TestCovers(t *testing.T) {
	p := newProject(t, "{}")
	for command, want := range map[string]bool{
		"npm test":                     true,
		"timeout 60 env CI=1 npm test": true,
		"nohup npm test -- --watch":    true,
		"npm run build":                false,
		"./npm test":                   false,
		"env LD_PRELOAD=x npm test":    false,
		"sudo npm test":                false,
	} {
		if got := p.policy().CoversArgs([]string{"npm test *"}, strings.Fields(command), p.root); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}

func TestCheckJudgesByOnePermission(t *testing.T) {
	agent := newProject(t, `{"permission": {"bash": {"npm install *": "deny", "npm i": "deny"},
		"edit": {"db/*": "ask"}, "task": {"x": "deny"}}}`).agent()
	for _, test := range []struct{ permission, subject, pattern string }{
		{rule.Bash, "npm i x", "npm install *"},
		{rule.Bash, "cat .env", "*"},
		{rule.Edit, "./db/new.sql", "db/*"},
		{rule.Read, ".env", "*.env"},
		{rule.Task, "x", "x"},
	} {
		if got := agent.Check(test.permission, test.subject); got.Pattern != test.pattern {
			t.Errorf("%s: got %v", test.subject, got)
		}
	}
}
