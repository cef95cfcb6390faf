package starter

import (
	"strings"

	"github.com/leitplanke/planke/internal/author/expect"
	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// Expectations returns a planke.test that pins what the rules now say to some
// telling calls.
func Expectations(cfg *config.Config, dir string, review bool) ([]byte, error) {
	calls := "bash git status --short,bash git log --oneline | head -5"
	for _, s := range stacks(dir) {
		calls += ",bash " + strings.TrimSuffix(split(s.allow)[0], " *")
	}
	calls += `,bash ./deploy.sh,bash git push,bash git -C . push origin main,bash rm -rf build,bash cat .env,read .env,
edit opencode.json,external_directory /tmp/scratch.txt,external_directory /srv/notes.txt,webfetch https://example.com/`
	if review {
		calls += ",[review],bash git diff,bash ./deploy.sh,edit README.md"
	}

	var b strings.Builder
	b.WriteString("# What the rules must say, one call a line: ACTION PERMISSION SUBJECT.\n")
	b.WriteString("# A line such as [review] names the agent for the lines below. Run: planke test\n\n")
	policy, e := eval.New(cfg), expect.Expectation{}
	for _, call := range split(calls) {
		if call[0] == '[' {
			e.Agent = strings.Trim(call, "[]")
			b.WriteString("\n" + call + "\n")
			continue
		}
		e.Permission, e.Subject, _ = strings.Cut(call, " ")
		d, err := expect.Decide(policy, e)
		if err != nil {
			return nil, err
		}
		b.WriteString([...]string{rule.Deny: "deny  ", rule.Ask: "ask   ", rule.Allow: "allow "}[d.Action] + call + "\n")
	}
	return []byte(b.String()), nil
}
