package eval

import (
	"slices"
	"strings"
	"sync"

	"github.com/leitplanke/planke/internal/config"
	"github.com/leitplanke/planke/internal/rule"
)

// An Agent is a policy as it holds for one agent. It is safe for concurrent use.
type Agent struct {
	policy *Policy
	name   string
	files  []*config.File // the top-level rules
	blocks []*config.File // the agent's own
	caller *Agent
	sets   sync.Map // permission to *ruleSet

	// conflict is set while a file of its rules has an unresolved merge conflict.
	conflict error
}

// A ruleSet holds all the rules of one permission.
type ruleSet struct {
	main   *list
	finals []*list // of managed files and policies; nothing lifts their denies

	// withoutAgentCatchAlls shows whether only a catch-all of the agent's own block has lifted a deny.
	// It is nil if the block has none.
	withoutAgentCatchAlls *list

	aboutLists bool // a pattern is about pipelines or lists
}

// decide calls judge on each list of a permission, the calling agent's included, and combines the
// verdicts.
func (a *Agent) decide(permission string, judge func(*list) verdict) verdict {
	set := a.rules(permission)
	v := judge(set.main)
	own := v.rule.Level == rule.Agent
	if v.action == rule.Ask && set.withoutAgentCatchAlls != nil && !v.specific() {
		below := judge(set.withoutAgentCatchAlls)
		v.lifted = below.mightDeny || below.is(rule.Deny)
	}
	for _, final := range set.finals {
		if w := judge(final); w.action == rule.Deny || w.mightDeny {
			v = v.stricter(w)
			v.final = v.final || w.action == rule.Deny
		}
	}
	if a.caller != nil && !own {
		w := a.caller.decide(permission, judge)
		v = v.stricter(w)
		v.final = v.final || w.final
	}
	return v
}

// some reports whether any rule of a permission, the caller's included, passes a test.
func (a *Agent) some(permission string, test func(l *list, i int) bool) bool {
	if a.rules(permission).some(test) {
		return true
	}
	return a.caller != nil && a.caller.some(permission, test)
}

func (set *ruleSet) some(test func(l *list, i int) bool) bool {
	passes := func(l *list) bool {
		for i := range l.List {
			if test(l, i) {
				return true
			}
		}
		return false
	}
	return passes(set.main) || slices.ContainsFunc(set.finals, passes)
}

// Restricts reports whether any rule of a permission, the caller's included, asks or denies.
func (a *Agent) Restricts(permission string) bool {
	return a.some(permission, func(l *list, i int) bool { return l.List[i].Action != rule.Allow })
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
	set, ok := a.sets.Load(permission)
	if !ok {
		set, _ = a.sets.LoadOrStore(permission, a.collect(permission))
	}
	return set.(*ruleSet)
}

// collect puts the rules of a permission in their order.
func (a *Agent) collect(permission string) *ruleSet {
	set := &ruleSet{}
	main := governing(nil, defaults(a.name, permission), permission, rule.Default, 0)
	open := rule.List{builtInRule("*", rule.Allow)}
	managed := open
	add := func(files []*config.File, level rule.Level) {
		for i, file := range files {
			main = governing(main, file.Rules, permission, level, i)
			if file.Scope == config.Managed {
				managed = governing(managed, file.Rules, permission, level, i)
			}
			if policies := governing(open, file.Policies, permission, level, i); len(policies) > 1 {
				set.finals = append(set.finals, a.policy.prepare(permission, policies))
			}
		}
	}
	add(a.files, rule.TopLevel)
	main = governing(main, limits(a.name, permission), permission, rule.BuiltIn, 0)
	add(a.blocks, rule.Agent)

	set.main = a.policy.prepare(permission, main)
	set.main.guards = true
	if len(managed) > 1 {
		set.finals = append(set.finals, a.policy.prepare(permission, managed))
	}
	lifts := func(e rule.Entry) bool { return e.Level == rule.Agent && e.CatchAll() }
	if slices.ContainsFunc(main, lifts) {
		set.withoutAgentCatchAlls = a.policy.prepare(permission, slices.DeleteFunc(slices.Clone(main), lifts))
	}
	if permission == rule.Bash {
		own := set.some(func(l *list, i int) bool { return l.commands[i].operators && l.restrictive(i) })
		callers := a.caller != nil && a.caller.rules(permission).aboutLists
		set.aboutLists = own || callers
	}
	return set
}

// governing appends the rules that are about a permission.
func governing(l rule.List, rules []rule.Rule, permission string, level rule.Level, file int) rule.List {
	for i := range rules {
		if r := &rules[i]; governs(r, permission) {
			l = append(l, rule.Entry{Rule: trimmed(r), Level: level, File: file})
		}
	}
	return l
}

// governs reports whether a rule is about a permission. For an ask or deny, the name that OpenCode
// V2 has for the permission counts too.
func governs(r *rule.Rule, permission string) bool {
	switch {
	case r.Permission == permission:
		return true
	case permission == rule.Write, permission == rule.Patch:
		return false // a wildcard already counts in these tools' edit check
	case rule.Match(r.Permission, permission):
		return true
	}
	return r.Action != rule.Allow && rule.Match(r.Permission, config.V2Name(permission))
}

// trimmed returns a rule without the stray spaces around its pattern.
func trimmed(r *rule.Rule) *rule.Rule {
	pattern := strings.TrimSpace(r.Pattern)
	if pattern == r.Pattern || pattern == "" {
		return r
	}
	clean := *r
	clean.Pattern, clean.Unexpanded = pattern, r.Shown()
	return &clean
}
