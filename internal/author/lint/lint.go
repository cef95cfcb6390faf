// Package lint finds rules that do not do what they seem to, and mends those
// that have one right answer.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// A Code names a kind of finding. Codes are stable.
type Code string

// The codes.
const (
	Broken            Code = "broken"
	Shadowed          Code = "shadowed"
	CatchAllLast      Code = "catch-all-last"
	MissesArguments   Code = "misses-arguments"
	MissesFiles       Code = "misses-files"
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

	mend *config.Edit // nil unless there is one right answer
}

// Fixable reports whether Mend can deal with the finding.
func (f *Finding) Fixable() bool { return f.mend != nil }

// Check returns the findings in the files that want accepts, in order.
func Check(cfg *config.Config, want func(*config.File) bool) []Finding {
	l := &linter{cfg: cfg, project: subject.NewProject(cmp.Or(cfg.Root, cfg.Dir), cfg.Home), seen: map[string]bool{}, repeats: map[string]bool{}}
	l.policies = map[*config.File]*index{}
	var top []rule.Rule
	for _, f := range cfg.Files {
		top, l.policies[f] = append(top, f.Rules...), newIndex(f.Policies)
	}
	l.top = newIndex(top)
	agents := cfg.Agents()
	own := map[string][]rule.Rule{}
	for _, f := range agents {
		own[f.Agent] = append(own[f.Agent], f.Rules...)
	}
	for _, f := range slices.Concat(cfg.Files, agents) {
		if want(f) {
			b := &block{linter: l, File: f, own: newIndex(own[f.Agent]), written: newIndex(f.Rules)}
			b.overlaps = sync.OnceValue(func() *config.Overlaps { return config.RuleOverlaps(f.Rules) })
			b.allowed = sync.OnceValue(func() []string { return b.commands(rule.Allow) })
			b.denied = sync.OnceValue(func() []string { return b.commands(rule.Deny) })
			b.nearDenied = sync.OnceValue(func() *config.Overlaps { return config.NewOverlaps(b.denied(), strings.Clone) })
			b.outside = sync.OnceValue(b.findOutside)
			b.check()
		}
	}
	_, err := cfg.Settings(config.Snapshot{})
	if e, ok := errors.AsType[*config.Error](err); ok && want(&config.File{Path: e.Pos.File}) {
		l.report(e.Pos, Error, Broken, e.Fix, "%s, so no command runs in the sandbox", e.Cause)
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
	top      *index // the top-level rules of every file
	policies map[*config.File]*index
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
	own     *index // the agent's rules, of every file
	written *index // the block's
	entries map[rule.Pos]*config.Entry

	names map[spelling]bool // the permissions, as written

	overlaps, nearDenied func() *config.Overlaps // of the block's rules, and of denied
	allowed, denied      func() []string
	outside              func() outsideRules
}

type spelling struct {
	form       config.Form
	permission string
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
	if b.first("keys", b.Path) {
		b.checkKeys()
	}
	b.entries, b.names = map[rule.Pos]*config.Entry{}, map[spelling]bool{}
	for i := range b.Entries {
		e := &b.Entries[i]
		b.entries[b.Pos(e)], b.names[spelling{e.Form, e.Permission}] = e, true
	}
	for i := range b.Entries {
		if e := &b.Entries[i]; !e.Variable() {
			b.checkSpelling(e)
		}
	}
	for i := range b.Rules {
		r := &b.Rules[i]
		if b.entries[r.Pos].Variable() {
			continue // a finding would show the value
		}
		if !b.checkName(r) || !b.checkOrder(i) || !b.checkPath(r) {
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

// matching returns the rules that match a subject: the top-level ones, and then the agent's.
func (b *block) matching(permission, subject string) []*rule.Rule {
	return append(b.top.matching(permission, subject), b.own.matching(permission, subject)...)
}

// last returns the rule that decides a subject.
func (b *block) last(permission, subject string) *rule.Rule {
	return winner(permission, b.matching(permission, subject))
}

// under returns, in order, the top-level rules and the agent's that have a say
// in a permission.
func (b *block) under(permission string) []*rule.Rule {
	var rules []*rule.Rule
	for _, x := range []*index{b.top, b.own} {
		for i := range x.rules {
			if applies(x.rules[i].Permission, permission) {
				rules = append(rules, &x.rules[i])
			}
		}
	}
	return rules
}
