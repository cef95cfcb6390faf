// Package lint finds rules that do not do what they seem to, and mends those
// that have one right answer.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// A Code names a kind of finding. Codes are stable.
type Code string

// The codes.
const (
	Broken            Code = "broken"
	TooLarge          Code = "too-large"
	Shadowed          Code = "shadowed"
	CatchAllLast      Code = "catch-all-last"
	MissesArguments   Code = "misses-arguments"
	Overshoots        Code = "overshoots"
	AllowsEverything  Code = "allows-everything"
	LiftsDeny         Code = "lifts-deny"
	UnknownPermission Code = "unknown-permission"
	MisplacedKey      Code = "misplaced-key"
	ClaudePattern     Code = "claude-pattern"
	DuplicateKey      Code = "duplicate-key"
	OutsidePath       Code = "outside-path"
	GuardOff          Code = "guard-off"
	OpenCodeIgnores   Code = "opencode-ignores"
	OpenCodeRejects   Code = "opencode-rejects"
)

// A Severity is "error" for a rule that cannot do what it says, else "warning".
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Finding is one mistake.
type Finding struct {
	Pos      rule.Pos
	Severity Severity
	Code     Code
	Message  string // the consequence, with an example call
	Fix      string

	mend func(*config.Document) error // nil unless there is one right answer
	past rule.Pos                     // for a mend that moves the rule: to the other side of this one
}

// Fixable reports whether Mend can deal with the finding.
func (f *Finding) Fixable() bool { return f.mend != nil }

const maxRules = 5000

// Check returns the findings in the files that want accepts, in order.
func Check(cfg *config.Config, want func(*config.File) bool) []Finding {
	l := &linter{cfg: cfg, project: subject.NewProject(cmp.Or(cfg.Root, cfg.Dir), cfg.Home), seen: map[string]bool{}, repeats: map[string]bool{}}
	var top []rule.Rule
	for _, f := range cfg.Files {
		top = append(top, f.Rules...)
	}
	agents := cfg.Agents()
	own := map[string][]rule.Rule{}
	for _, f := range agents {
		own[f.Agent] = append(own[f.Agent], f.Rules...)
	}
	for _, f := range slices.Concat(cfg.Files, agents) {
		if want(f) {
			b := &block{linter: l, File: f, top: top, all: slices.Concat(top, own[f.Agent])}
			b.check()
		}
	}
	// Editing one of two equal keys would bring the other to life, or do nothing.
	for i, f := range l.findings {
		if f.Code != DuplicateKey && l.repeats[f.Pos.File] {
			l.findings[i].mend = nil
		}
	}
	slices.SortStableFunc(l.findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.Pos.File, b.Pos.File), config.Compare(a.Pos, b.Pos))
	})
	return slices.CompactFunc(l.findings, func(a, b Finding) bool { return a.Pos == b.Pos && a.Code == b.Code })
}

type linter struct {
	cfg      *config.Config
	project  *subject.Project
	findings []Finding
	seen     map[string]bool // what is said once only
	repeats  map[string]bool // the files with a repeated key
}

// first reports whether this is the first time that it is asked about a key.
func (l *linter) first(key ...any) bool {
	s := fmt.Sprintln(key...)
	seen := l.seen[s]
	l.seen[s] = true
	return !seen
}

// report adds a finding, and returns it for its mend to be set.
func (l *linter) report(pos rule.Pos, severity Severity, code Code, fix, format string, args ...any) *Finding {
	l.findings = append(l.findings, Finding{Pos: pos, Severity: severity, Code: code, Message: fmt.Sprintf(format, args...), Fix: fix})
	return &l.findings[len(l.findings)-1]
}

// A block is a file's top-level rules or one agent's, while it is checked.
type block struct {
	*linter
	*config.File
	top     []rule.Rule // of every file
	all     []rule.Rule // those, and then the agent's
	entries map[rule.Pos]*config.Entry
}

func (b *block) check() {
	if e, ok := errors.AsType[*config.Error](b.Err); ok {
		who := "every call"
		if b.Agent != "" {
			who = "every call of agent " + b.Agent
		}
		b.report(e.Pos, Error, Broken, e.Fix, "%s, so %s is denied", e.Cause, who)
		return
	}
	if len(b.all) > maxRules && len(b.Rules) > 0 {
		b.report(b.Rules[0].Pos, Error, TooLarge, "use wildcards in place of long lists",
			"%d rules apply, more than the limit of %d that lint compares with each other", len(b.all), maxRules)
		return
	}
	if b.first("keys", b.Path) {
		b.checkKeys()
	}
	b.entries = map[rule.Pos]*config.Entry{}
	for i := range b.Entries {
		b.entries[b.Pos(&b.Entries[i])] = &b.Entries[i]
		b.checkSpelling(&b.Entries[i])
	}
	for i := range b.Rules {
		r := &b.Rules[i]
		if !b.checkName(r) || !b.checkOrder(i) {
			continue // what else is wrong with it has no effect yet
		}
		if r.Permission == rule.Bash && !r.CatchAll() && r.Unexpanded == "" {
			b.checkCommand(r)
		}
		b.checkLifts(r)
		b.checkGuards(r)
		b.checkOutside(r)
		b.checkPlain(r)
	}
}

// applies reports whether a rule under one name takes part in the checks of
// another. No wildcard reaches the second check that write and patch add.
func applies(name, to string) bool {
	if name == to || to == rule.Write || to == rule.Patch {
		return name == to
	}
	return strings.ContainsAny(name, "*?") && rule.Covered(to, name)
}

// last returns the rule that decides a subject, going by the text alone.
func last(rules []rule.Rule, permission, subject string) *rule.Rule {
	for i := len(rules) - 1; i >= 0; i-- {
		if r := &rules[i]; rule.Match(r.Pattern, subject) && applies(r.Permission, permission) {
			return r
		}
	}
	if permission == rule.ExternalDirectory || permission == rule.DoomLoop {
		return &rule.Rule{Action: rule.Ask}
	}
	return &rule.Rule{Action: rule.Allow}
}

// example returns a short subject that a pattern matches.
func example(pattern string) string {
	head := strings.TrimRight(pattern, "*")
	if head == "" || strings.ContainsAny(head[len(head)-1:], "/.:=-_") {
		head = pattern
	} else if head != pattern {
		head = strings.TrimSuffix(head, " ")
	}
	return strings.NewReplacer("**", "x", "*", "x", "?", "x").Replace(head)
}

// call names the call of a permission with a subject.
func call(permission, subject string) string {
	switch {
	case permission == rule.Bash && subject == "x", permission == "*":
		return "`make`"
	case permission == rule.Bash:
		return "`" + subject + "`"
	case subject == "x":
		return "any " + permission + " call"
	}
	return "`" + permission + " " + subject + "`"
}

// sample names a call that a rule is about, without any variable's value.
func sample(r *rule.Rule) string { return call(r.Permission, example(r.Shown())) }

// is says what an action does to a call.
func is(a rule.Action) string {
	return [...]string{rule.Deny: "is denied", rule.Ask: "asks", rule.Allow: "is allowed"}[a]
}

// show returns a rule much as it was written.
func show(r *rule.Rule) string {
	if r.Pattern == "*" {
		return fmt.Sprintf("%q: %q", r.Permission, r.Action)
	}
	return fmt.Sprintf("%q: %q", r.Shown(), r.Action)
}
