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
	"github.com/leitplanke/planke/internal/eval"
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
	AllowsDestructive Code = "allows-destructive"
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
	l := newLinter(cfg)
	agents := cfg.Agents()
	blocks := map[string][]*config.File{}
	for _, f := range agents {
		blocks[f.Agent] = append(blocks[f.Agent], f)
	}
	for _, f := range slices.Concat(cfg.Files, agents) {
		if want(f) {
			l.newBlock(f, blocks[f.Agent]).check()
		}
	}
	if e, ok := errors.AsType[*config.Error](cfg.SettingsErr()); ok && want(&config.File{Path: e.Pos.File}) {
		consequence := ", so no command runs in the sandbox"
		if config.Conflicted(cfg.SettingsErr()) {
			consequence = ""
		}
		l.report(e.Pos, Error, Broken, e.Fix, "%s%s", e.Cause, consequence)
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
	policy   *eval.Policy
	project  *subject.Project
	top      *judge // of the top-level rules alone
	indexes  map[*config.File]*index
	findings []Finding
	seen     map[string]bool // what is said only once
	repeats  map[string]bool // the files with a repeated key
}

func newLinter(cfg *config.Config) *linter {
	l := &linter{cfg: cfg, policy: eval.New(cfg), seen: map[string]bool{}, repeats: map[string]bool{}}
	l.project, l.indexes = l.policy.Project, map[*config.File]*index{}
	l.top = l.newJudge("", cfg.Files, nil)
	return l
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
	message := fmt.Sprintf(format, args...)
	l.findings = append(l.findings, Finding{Pos: pos, Severity: severity, Code: code, Message: message, Fix: fix})
	return &l.findings[len(l.findings)-1]
}

// A block is a file's top-level rules or one agent's, while it is checked.
type block struct {
	*linter
	*config.File
	all     *judge // of the top-level rules and the agent's, from every file
	entries map[rule.Pos]*config.Entry
	names   map[spelling]bool // the permissions, as written

	overlaps        func() *config.Overlaps // of the block's rules
	allowed, denied func() []string         // the sorted patterns of bash
	nearDenied      func() *config.Overlaps
}

type spelling struct {
	form       config.Form
	permission string
}

// newBlock prepares to check a file, given all blocks of its agent.
func (l *linter) newBlock(f *config.File, blocks []*config.File) *block {
	b := &block{linter: l, File: f, all: l.top, entries: map[rule.Pos]*config.Entry{}, names: map[spelling]bool{}}
	if f.Agent != "" {
		b.all = l.newJudge(f.Agent, l.cfg.Files, blocks)
	}
	for i := range f.Entries {
		e := &f.Entries[i]
		b.entries[f.Pos(e)], b.names[spelling{e.Form, e.Permission}] = e, true
	}
	b.overlaps = sync.OnceValue(func() *config.Overlaps { return config.RuleOverlaps(f.Rules) })
	b.allowed = sync.OnceValue(func() []string { return b.commands(rule.Allow) })
	b.denied = sync.OnceValue(func() []string { return b.commands(rule.Deny) })
	b.nearDenied = sync.OnceValue(func() *config.Overlaps { return config.NewOverlaps(b.denied(), strings.Clone) })
	return b
}

func (b *block) check() {
	if b.Err != nil {
		b.reportBroken()
		return
	}
	if b.first("keys", b.Path) {
		b.checkKeys()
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

func (b *block) reportBroken() {
	e, ok := errors.AsType[*config.Error](b.Err)
	if !ok {
		e = &config.Error{Pos: rule.Pos{File: b.Path}, Cause: b.Err.Error(), Fix: "make the file readable"}
	}
	who := "every call"
	if b.Agent != "" {
		who = "every call of agent " + b.Agent
	}
	f := b.report(e.Pos, Error, Broken, e.Fix, "%s, so %s is denied", e.Cause, who)
	if slip, ok := errors.AsType[*config.Misspelling](b.Err); ok && !b.hasSibling(e.Pos, string(slip.Meant)) {
		f.mend = replace(e.Pos, string(slip.Meant))
	}
}
