package starter

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// tellingCalls show what the rules do beyond matching text.
const tellingCalls = `bash git log --oneline | head -5,bash ./deploy.sh,bash git checkout .
bash git -C . push origin main,bash rm -rf src,bash cat .env,read .env,edit opencode.json
external_directory /tmp/scratch.txt,external_directory /srv/notes.txt,webfetch https://example.com/`

// Expectations returns a planke.test that pins what the rules now say to some
// telling calls, and to one call for each rule that those do not reach.
func Expectations(cfg *config.Config, review bool) ([]byte, error) {
	t := testFile{policy: eval.New(cfg), reached: map[rule.Pos]bool{}}
	t.text.WriteString("# What the rules must say, one call a line: ACTION PERMISSION SUBJECT.\n")
	t.text.WriteString("# A line such as [review] names the agent for the lines below. Run: planke test\n\n")
	for _, call := range split(tellingCalls) {
		permission, subject, _ := strings.Cut(call, " ")
		t.add(permission, subject)
	}
	t.text.WriteString("\n# One call for each of the other rules\n")
	t.reach(cfg.Files)
	if review {
		t.agent = "review"
		t.text.WriteString("\n[review]\n")
		t.add(rule.Edit, "README.md")
		blocks, _ := cfg.Agent(t.agent) // if it is broken, add has the error
		t.reach(blocks)
	}
	return []byte(t.text.String()), t.err
}

// A testFile is a planke.test that is being written.
type testFile struct {
	policy  *eval.Policy
	agent   string
	text    strings.Builder
	reached map[rule.Pos]bool
	err     error
}

// add writes a line with the answer that a call gets now.
func (t *testFile) add(permission, subject string) {
	d, err := expect.Decide(t.policy, expect.Expectation{Agent: t.agent, Permission: permission, Subject: subject})
	if err != nil {
		t.err = err
	}
	if err != nil || d.Error != "" {
		return
	}
	for _, check := range d.Checks {
		t.reached[check.Pos] = true
	}
	action := [...]string{rule.Deny: "deny  ", rule.Ask: "ask   ", rule.Allow: "allow "}[d.Action]
	t.text.WriteString(action + permission + " " + subject + "\n")
}

// reach adds a call for each rule of the project that no line has reached. It leaves out
// rules for MCP tools, and rules from a variable, whose value must not be written down.
func (t *testFile) reach(files []*config.File) {
	for _, f := range files {
		for _, r := range f.Rules {
			if f.Scope != config.Project || t.reached[r.Pos] || r.Unexpanded != "" || strings.ContainsAny(r.Pattern, "\r\n") {
				continue
			}
			if subject := example(r); subject != "" {
				t.add(r.Permission, subject)
			}
		}
	}
}

// example returns a subject that a rule matches, or "".
func example(r rule.Rule) string {
	wildcards := strings.NewReplacer("*", "x", "?", "x")
	switch {
	case r.Permission == rule.WebFetch && r.CatchAll():
		return "https://example.com/"
	case r.Permission == rule.Bash && slices.Contains(split(localServers), r.Pattern):
		return strings.ReplaceAll(r.Pattern, "*", "") + ":3000"
	case r.Permission == rule.Bash && !r.CatchAll():
		return wildcards.Replace(strings.ReplaceAll(strings.TrimSuffix(r.Pattern, " *"), " *", " "))
	case r.Permission == rule.Bash, r.Permission == rule.Read, r.Permission == rule.Edit:
		return wildcards.Replace(r.Pattern)
	case r.Permission == rule.ExternalDirectory && !r.CatchAll():
		return wildcards.Replace(r.Pattern)
	}
	return ""
}
