package session

import (
	"cmp"
	"os"
	"testing"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

const (
	asksRules = `{"permission": {"edit": "ask", "webfetch": "ask", "mcp_*": "ask",
		"bash": {"*": "ask", "npm publish *": "deny", "git commit *": "ask", "gh pr view *": "allow"}}}`
	allowsRules = `{"permission": {"external_directory": "allow", "edit": "ask", "bash": {"ssh ci *": "allow"}}}`
)

func policyOf(t *testing.T, rules string) *eval.Policy {
	home := t.TempDir()
	if err := os.Mkdir(home+"/app", 0o755); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"HOME": home, "OPENCODE_CONFIG_CONTENT": rules}
	return eval.Load(home+"/app", func(name string) string { return env[name] })
}

func callOf(tool, subject string) eval.Call {
	return eval.Call{Tool: tool, Input: map[string]any{cmp.Or(eval.SubjectField(tool), "text"): subject}}
}

func TestSafeMode(t *testing.T) {
	asks, allows := policyOf(t, asksRules), policyOf(t, allowsRules)
	for _, test := range []struct {
		policy        *eval.Policy
		tool, subject string
		// The outcomes with a full sandbox, with undo alone, and with nothing.
		full, undo, nothing Outcome
	}{
		{asks, "bash", "ls -l | wc -l", Contained, Contained, Contained},
		{asks, "bash", "mkdir a && cp b a/", Contained, Contained, Asked},
		{asks, "edit", "a.txt", Contained, Contained, Asked},
		{asks, "bash", "npm test", Contained, Asked, Asked},
		{asks, "bash", "ls && ./build.sh", Contained, Asked, Asked},
		{asks, "bash", "gh pr view 1 | wc -l", Contained, Contained, Contained},
		{asks, "bash", "npm publish", Denied, Denied, Denied},
		{asks, "bash", "npm $(cat x)", Asked, Asked, Asked},
		{asks, "bash", "git commit -m x", Asked, Asked, Asked},
		{asks, "bash", "echo x >> ~/.bashrc", Asked, Asked, Asked},
		{asks, "bash", "gh pr view 1 && gh pr merge 1", Asked, Asked, Asked},
		{asks, "bash", "sudo ls", Asked, Asked, Asked},
		{asks, "bash", "curl https://example.com", Asked, Asked, Asked},
		{asks, "webfetch", "https://example.com", Asked, Asked, Asked},
		{asks, "mcp_deploy", "", Asked, Asked, Asked},

		{allows, "bash", "npm test", Allowed, Allowed, Allowed},
		{allows, "bash", "ssh ci uptime", Allowed, Allowed, Allowed},
		{allows, "bash", "ssh prod uptime", Asked, Asked, Asked},
		{allows, "bash", "timeout 60 npx vercel --prod", Asked, Asked, Asked},
		{allows, "bash", "npm install -g pnpm", Asked, Asked, Asked},
		{allows, "bash", "php artisan migrate:fresh", Asked, Asked, Asked},
		{allows, "bash", "curl -o page https://example.com", Contained, Asked, Asked},
		{allows, "write", "../.bashrc", Asked, Asked, Asked},
	} {
		for holds, want := range map[Containment]Outcome{{true, true}: test.full, {Undo: true}: test.undo, {}: test.nothing} {
			turn := Turn{Call: callOf(test.tool, test.subject), Policies: []*eval.Policy{test.policy}, Mode: Safe}
			turn.Containment = func(eval.Facts) Containment { return holds }
			if d, got := turn.Settle(); got != want {
				t.Errorf("%s %s with %+v: got %s, want %s: %s", test.tool, test.subject, holds, got, want, d.Message())
			}
		}
	}
}

func TestAlwaysLiftsWhatSafeModeAsks(t *testing.T) {
	turn := Turn{Call: callOf("bash", "gh pr merge 1"), Policies: []*eval.Policy{policyOf(t, allowsRules)}, Mode: Safe}
	d, _ := turn.Settle()
	for _, g := range Offers(d.Reasons) {
		turn.Grants = append(turn.Grants, g.Rule())
	}
	if d, outcome := turn.Settle(); len(turn.Grants) != 1 || outcome.Action() != rule.Allow || !d.Facts.Chosen {
		t.Errorf("with %v: got %s", turn.Grants, outcome)
	}
}

func TestSafeModeLeavesALoopOpen(t *testing.T) {
	turn := Turn{Call: callOf("bash", "ls"), Policies: []*eval.Policy{policyOf(t, asksRules)}, Mode: Safe, Loop: "again"}
	if d, outcome := turn.Settle(); outcome != Asked || len(d.Reasons) != 1 || d.Reasons[0].Permission != rule.DoomLoop {
		t.Errorf("got %s for %v", outcome, d.Reasons)
	}
}

func TestAnUntrustedAllowChoosesNothing(t *testing.T) {
	policies := []*eval.Policy{policyOf(t, allowsRules), policyOf(t, "{}")}
	turn := Turn{Call: callOf("bash", "ssh ci uptime"), Policies: policies, Mode: Safe}
	if d, outcome := turn.Settle(); outcome != Asked || d.Facts.Chosen {
		t.Errorf("got %s, chosen: %v", outcome, d.Facts.Chosen)
	}
}
