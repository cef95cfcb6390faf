// Package expect reads and runs planke.test, which pins what a project's rules
// say to calls.
package expect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// FileName is the name of a project's expectations.
const FileName = "planke.test"

// An Expectation is one line: ACTION PERMISSION SUBJECT.
type Expectation struct {
	Pos                 rule.Pos
	Agent, Via          string
	Action              rule.Action
	Permission, Subject string
}

func (e *Expectation) String() string {
	return strings.TrimSpace(fmt.Sprint(e.Action, " ", e.Permission, " ", e.Subject))
}

// Parse reads a file of expectations.
func Parse(path string, data []byte) ([]Expectation, error) {
	var all []Expectation
	var agent, via string
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(config.Decode(data)))
	for i, line := range strings.Split(text, "\n") {
		pos := rule.Pos{File: path, Line: i + 1, Column: 1}
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			inner, rest, closed := strings.Cut(line[1:], "]")
			words := strings.Fields(inner)
			rest, _, _ = strings.Cut(rest, "#")
			if !closed || len(words) == 0 || strings.TrimSpace(rest) != "" {
				return nil, &config.Error{Pos: pos, Cause: "this is no heading", Fix: "write [AGENT] or [AGENT via CALLER]"}
			}
			agent, via, _ = strings.Cut(strings.Join(words, " "), " via ")
		default:
			e := Expectation{Pos: pos, Agent: agent, Via: via}
			if err := e.parse(line); err != nil {
				return nil, err
			}
			all = append(all, e)
		}
	}
	return all, nil
}

func (e *Expectation) parse(line string) error {
	const form = "write ACTION PERMISSION SUBJECT, as in: deny bash git push"
	action, rest := firstWord(line)
	permission, subject := firstWord(rest)
	e.Permission = config.Canonical(permission)
	if e.Permission != rule.Bash { // the shell has its own comments
		subject, _, _ = strings.Cut(" "+subject, " # ")
	}
	e.Subject = strings.TrimSpace(subject)
	known := slices.Contains(config.Permissions(), e.Permission)
	needSubject := []string{rule.Bash, rule.Read, rule.Edit, rule.Write, rule.Patch, rule.WebFetch, rule.ExternalDirectory}
	var cause string
	switch {
	case e.Action.UnmarshalText([]byte(action)) != nil:
		cause = fmt.Sprintf("%q is not allow, ask or deny", action)
	case permission == "":
		cause = "the permission is missing"
	case !known && e.Subject != "" && e.Subject != "*":
		cause = fmt.Sprintf("%q is no permission that takes a subject", permission)
	case e.Subject == "" && slices.Contains(needSubject, e.Permission):
		cause = "the subject is missing"
	default:
		return nil
	}
	return &config.Error{Pos: e.Pos, Cause: cause, Fix: form}
}

func firstWord(s string) (word, rest string) {
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

// A Result is an expectation and the decision that it got.
type Result struct {
	Expectation
	Got eval.Decision
}

// Met reports whether the rules gave the expected action. A call that could not
// be judged meets no expectation.
func (r *Result) Met() bool { return r.Got.Action == r.Action && r.Got.Error == "" }

// Decide judges the call that an expectation stands for. The error is that of a
// broken file.
func Decide(policy *eval.Policy, e Expectation) (eval.Decision, error) {
	agent, err := policy.For(e.Agent, e.Via)
	if err != nil {
		return eval.Decision{}, err
	}
	tool, subject := e.Permission, cmp.Or(e.Subject, "*")
	switch tool {
	case rule.DoomLoop:
		check := agent.Check(tool, subject)
		return eval.Decision{Action: check.Action, Reasons: []eval.Reason{check}, Checks: []eval.Reason{check}}, nil
	case rule.ExternalDirectory:
		tool = rule.Read
	case rule.Patch:
		subject = "*** Begin Patch\n*** Update File: " + subject + "\n*** End Patch\n"
	}
	input := map[string]any{eval.SubjectField(tool): subject}
	d := policy.Decide(eval.Call{Tool: tool, Input: input, Agent: e.Agent, Via: e.Via})
	if e.Permission == rule.ExternalDirectory && d.Error == "" { // which is no tool: only its own check counts
		checks := slices.DeleteFunc(slices.Clone(d.Checks), func(c eval.Reason) bool { return c.Permission != e.Permission })
		d = eval.Decision{Action: rule.Allow, Reasons: checks, Checks: checks}
		for _, check := range checks {
			d.Action = min(d.Action, check.Action)
		}
	}
	return d, nil
}

// CheckAgent returns an error for a name that neither OpenCode nor a file gives
// to an agent. Such an agent gets the top-level rules, which hides a misspelling.
func CheckAgent(cfg *config.Config, name string) error {
	names := []string{"build", "plan", "general", "explore"}
	builtIn := slices.Contains(names, name) || slices.Contains([]string{"", "title", "summary", "compaction"}, name)
	anyBroken := slices.ContainsFunc(cfg.Files, func(f *config.File) bool { return f.Err != nil }) // it may name the agent
	if blocks, _ := cfg.Agent(name); len(blocks) > 0 || builtIn || anyBroken {
		return nil
	}
	for _, f := range cfg.Agents() {
		names = append(names, cmp.Or(f.Name(), f.Agent))
	}
	slices.Sort(names)
	return fmt.Errorf("no agent is called %q (there are %s)", name, strings.Join(slices.Compact(names), ", "))
}

// Run decides every expectation, and returns the project's rules that decided
// none of their checks.
func Run(cfg *config.Config, all []Expectation) (results []Result, unreached []rule.Rule, err error) {
	policy := eval.New(cfg)
	reached := map[rule.Pos]bool{}
	for _, e := range all {
		for _, name := range []string{e.Agent, e.Via} {
			if err := CheckAgent(cfg, name); err != nil {
				return nil, nil, &config.Error{Pos: e.Pos, Cause: err.Error(), Fix: "correct the heading above"}
			}
		}
		got, err := Decide(policy, e)
		if err != nil {
			return nil, nil, err
		}
		results = append(results, Result{e, got})
		for _, check := range got.Checks {
			reached[check.Pos] = true
		}
	}
	for _, f := range slices.Concat(cfg.Files, cfg.Agents()) {
		for _, r := range slices.Concat(f.Rules, f.Policies) {
			if f.Scope == config.Project && !reached[r.Pos] {
				r.Pos.File = policy.Project.Short(r.Pos.File)
				unreached = append(unreached, r)
			}
		}
	}
	return results, unreached, nil
}
