package eval

import (
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// An Agent is a policy as it holds for one agent. It is safe for concurrent use.
type Agent struct {
	policy *Policy
	name   string
	files  []*config.File // the top-level rules
	blocks []*config.File // the agent's own
	caller *Agent
	sets   sync.Map // permission to *ruleSet
}

// A ruleSet is all that bears on one permission.
type ruleSet struct {
	main   *list
	finals []*list // whose denies nothing lifts

	// unlifted is main without the agent's catch-alls, if it has any.
	unlifted *list

	lists bool // a pattern is about pipelines or lists
}

// A list is a rule.List with each pattern prepared for its kind of subject.
type list struct {
	rule.List
	paths    []*subject.PathPattern
	commands []commandPattern
	guards   bool // the built-in guards give way to its rules, or hold
}

// A verdict is the answer of the rules to one check.
type verdict struct {
	action rule.Action
	rule   rule.Entry
	note   string

	subject string // the spelling that the rule matched, if not the usual one
	might   bool   // it asks because a deny might apply
	lifted  bool   // it asks only because an agent's catch-all lifted a deny
	granted bool   // the rule is a grant
	silent  bool   // it allows because no rule is needed
}

func (l *list) verdict(i int) verdict { return verdict{action: l.List[i].Action, rule: l.List[i]} }

// stricter returns the stricter verdict, or v if they are alike.
func (v verdict) stricter(other verdict) verdict {
	if other.action < v.action || other.action == v.action && (other.might && !v.might || v.silent && !other.silent) {
		return other
	}
	v.lifted = v.lifted || other.lifted && v.action == rule.Ask
	return v
}

// specific reports whether a rule of the user's, or a guard, singles the subject out.
func (v verdict) specific() bool { return !v.rule.CatchAll() }

// guard reports whether the verdict is that of a built-in guard.
func (v verdict) guard() bool { return v.specific() && v.rule.Pos.File == "" }

// decide gives judge each list that has a say in a permission, and combines the verdicts.
func (a *Agent) decide(permission string, judge func(*list) verdict) verdict {
	set := a.rules(permission)
	v := judge(set.main)
	own := v.rule.Level == rule.Agent
	if v.action == rule.Ask && set.unlifted != nil && !v.specific() {
		below := judge(set.unlifted)
		v.lifted = below.action == rule.Deny && below.specific() || below.might
	}
	for _, final := range set.finals {
		if w := judge(final); w.action == rule.Deny || w.might {
			v = v.stricter(w)
		}
	}
	if a.caller != nil && !own {
		v = v.stricter(a.caller.decide(permission, judge))
	}
	return v
}

// might tightens v to an ask if a stricter rule may match, where must says
// which rules surely do and may which could.
func (l *list) might(v verdict, must, may func(int) bool, note string) verdict {
	for _, action := range []rule.Action{rule.Deny, rule.Ask} {
		if v.action <= action {
			break
		}
		i := l.Last(func(i int) bool { return must(i) || l.List[i].Action == action && may(i) })
		if l.List[i].Action == action {
			return verdict{action: rule.Ask, rule: l.List[i], note: note, might: action == rule.Deny}
		}
	}
	return v
}

// some reports whether any rule of a permission, the caller's included, passes a test.
func (a *Agent) some(permission string, test func(l *list, i int) bool) bool {
	set := a.rules(permission)
	for _, l := range append([]*list{set.main}, set.finals...) {
		for i := range l.List {
			if test(l, i) {
				return true
			}
		}
	}
	return a.caller != nil && a.caller.some(permission, test)
}

// Rules returns the agent's own rules for a permission, lowest first: the
// defaults, the files' rules, and then the policies.
func (a *Agent) Rules(permission string) []rule.Rule {
	var rules []rule.Rule
	for _, entry := range a.rules(permission).main.List {
		rules = append(rules, *entry.Rule)
	}
	for _, file := range a.files {
		for _, entry := range governing(nil, file.Policies, permission, rule.TopLevel, 0) {
			if entry.Action == rule.Deny {
				rules = append(rules, *entry.Rule)
			}
		}
	}
	return rules
}

func (a *Agent) rules(permission string) *ruleSet {
	if set, ok := a.sets.Load(permission); ok {
		return set.(*ruleSet)
	}
	set := &ruleSet{}
	main := governing(nil, builtIn(a.name, permission, rule.Default), permission, rule.Default, 0)
	open := governing(nil, []rule.Rule{{Permission: permission, Pattern: "*", Action: rule.Allow}}, permission, rule.Default, 0)
	managed := open
	add := func(files []*config.File, level rule.Level) {
		for i, file := range files {
			main = governing(main, file.Rules, permission, level, i)
			if file.Scope == config.Managed {
				managed = governing(slices.Clip(managed), file.Rules, permission, level, i)
			}
			if policies := governing(slices.Clip(open), file.Policies, permission, level, i); len(policies) > 1 {
				set.finals = append(set.finals, a.policy.prepare(permission, policies))
			}
		}
	}
	add(a.files, rule.TopLevel)
	main = governing(main, builtIn(a.name, permission, rule.BuiltIn), permission, rule.BuiltIn, 0)
	add(a.blocks, rule.Agent)
	set.main = a.policy.prepare(permission, main)
	set.main.guards = true
	if len(managed) > 1 {
		set.finals = append(set.finals, a.policy.prepare(permission, managed))
	}
	if lifts := func(e rule.Entry) bool { return e.Level == rule.Agent && e.CatchAll() }; slices.ContainsFunc(main, lifts) {
		set.unlifted = a.policy.prepare(permission, slices.DeleteFunc(slices.Clone(main), lifts))
	}
	for _, l := range append(set.finals, set.main) {
		set.lists = set.lists || slices.ContainsFunc(l.commands, func(p commandPattern) bool { return p.operators && p.Action != rule.Allow })
	}
	set.lists = set.lists || a.caller != nil && a.caller.rules(permission).lists
	stored, _ := a.sets.LoadOrStore(permission, set)
	return stored.(*ruleSet)
}

// governing appends the rules that are about a permission.
func governing(l rule.List, rules []rule.Rule, permission string, level rule.Level, file int) rule.List {
	other := config.V2Name(permission)
	// No wildcard reaches the second checks of write and patch: edit has answered to it.
	wild := permission != rule.Write && permission != rule.Patch
	reaches := func(r *rule.Rule) bool {
		return rule.Match(r.Permission, permission) || r.Action != rule.Allow && rule.Match(r.Permission, other)
	}
	for i := range rules {
		if r := &rules[i]; r.Permission == permission || wild && reaches(r) {
			if len(l) == cap(l) {
				l = slices.Grow(l, len(rules)-i)
			}
			l = append(l, rule.Entry{Rule: r, Level: level, File: file})
		}
	}
	return l
}

func (p *Policy) prepare(permission string, rules rule.List) *list {
	l := &list{List: rules}
	switch {
	case permission == rule.Bash:
		l.commands = make([]commandPattern, len(rules))
		for i, r := range rules {
			l.commands[i] = newCommandPattern(r.Rule, p.Project)
		}
	case aboutPaths(permission):
		l.paths = make([]*subject.PathPattern, len(rules))
		for i, r := range rules {
			if !r.CatchAll() {
				l.paths[i] = p.Project.Pattern(r.Pattern, r.Action != rule.Allow)
			}
		}
	}
	return l
}

// aboutPaths reports whether the subjects of a permission are paths.
func aboutPaths(permission string) bool {
	switch permission {
	case rule.Read, rule.Edit, rule.Write, rule.Patch, rule.ExternalDirectory, rule.Listing:
		return true
	}
	return false
}

func (l *list) catchAll(i int) bool { return l.List[i].CatchAll() }
