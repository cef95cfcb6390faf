package config

// This file writes new rules into a document, in the format that it uses.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

// AddRules adds rules to the top level or to an agent's block, in the format
// that is used there, and returns an error or nil for each. A rule goes after the
// last that covers it, so that it takes effect, and before the exceptions that
// follow, so that they still do. The note, if any, becomes a comment above the first.
func (d *Document) AddRules(agent string, rules []rule.Rule, note string) (errs []error) {
	for len(rules) > 0 {
		if r := rules[0]; expands(r) {
			errs, rules = append(errs, fmt.Errorf("cannot save the pattern %q: OpenCode would expand it", r.Pattern)), rules[1:]
			continue
		}
		before := *d
		path := d.rulesPath(agent)
		if note != "" || len(rules) > maxOnOneLine {
			d.unfold(append(slices.Clip(path), rules[0].Permission))
		}
		some := d.addSome(path, rules, note)
		if slices.Contains(some, nil) {
			note = ""
		} else {
			*d = before
		}
		errs, rules = append(errs, some...), rules[len(some):]
	}
	return errs
}

// maxOnOneLine is how many rules are added to a map or list that is written on one line.
const maxOnOneLine = 4

func expands(r rule.Rule) bool {
	return strings.Contains(r.Pattern, "{env:") || strings.Contains(r.Pattern, "{file:")
}

// rulesPath returns the path of the rules that have the last word in a block.
func (d *Document) rulesPath(agent string) []string {
	blocks := [][]string{nil}
	if agent != "" && !isMarkdown(d.path) {
		blocks = [][]string{{"agents", agent}, {"mode", agent}, {"agent", agent}}
	}
	for _, block := range blocks {
		for _, key := range []Form{FormList, FormMap} {
			if path, ok := d.spelt(append(block, string(key))); ok {
				return path
			}
		}
	}
	_, agents := d.spelt([]string{"agents"})
	list, ok := d.spelt([]string{string(FormList)})
	n, _ := d.walk(list)
	hasList := ok && n.kind() == kindList
	if agents || hasList {
		path := slices.Concat(blocks[0], []string{string(FormList)})
		_ = d.Set([]any{}, path...) // addSome meets the same obstacle
		return path
	}
	return append(blocks[len(blocks)-1], string(FormMap))
}

// spelt returns a path with its keys as the file spells them, if it exists.
func (d *Document) spelt(path []string) ([]string, bool) {
	var found []string
	for _, key := range path {
		n, _ := d.walk(found)
		members := n.members()
		i := slices.IndexFunc(members, func(m member) bool { return m.name == key || fold(m.name) == key })
		if i < 0 {
			return path, false
		}
		found = append(found, members[i].name)
	}
	return found, true
}

// addSome adds the first rule and as many more as fit into the same edit, and
// returns an error or nil for each of those.
func (d *Document) addSome(path []string, rules []rule.Rule, note string) []error {
	r := rules[0]
	n, rest := d.walk(path)
	if len(rest) == 0 && n.kind() == kindList {
		return d.addListed(n, rules, note)
	}
	var members []member
	if len(rest) == 0 {
		if n.kind() == kindScalar {
			if err := d.Set(Map{{"*", n.text()}}, path...); err != nil {
				return []error{err}
			}
			return d.addSome(path, rules, note)
		}
		members = ordered(n)
	}

	// The rule goes under its own key, unless a later wildcard key covers it.
	key, exists := r.Permission, false
	var later []rule.Rule
	for _, m := range members {
		name := Canonical(m.name)
		takesPattern := !TakesNoPatterns(name) || r.Pattern == "*" || m.value.kind() == kindMap
		ownKey := name == r.Permission && takesPattern
		if ownKey || name == r.Permission+"*" {
			key, exists = m.name, true
		} else if exists && name != r.Permission && rule.Match(name, r.Permission) {
			later = append(later, written(m)...)
		}
	}
	if err := firstOverride(later, r); err != nil {
		return []error{err}
	}
	if !exists && TakesNoPatterns(key) && r.Pattern != "*" {
		key += "*" // OpenCode V1 takes patterns under this name only
	}
	path = append(path, key)
	n, rest = d.walk(path)
	switch {
	case r.Pattern == "*" && len(rest) == 1 && n.kind() == kindMap:
		return []error{d.add(n, Pair{key, r.Action.String()}, note)}
	case r.Pattern == "*" && len(rest) > 0, r.Pattern == "*" && n.kind() == kindScalar:
		return []error{d.Set(r.Action.String(), path...)}
	case len(rest) == 1 && n.kind() == kindMap:
		return []error{d.add(n, Pair{key, Map{{r.Pattern, r.Action.String()}}}, note)}
	case len(rest) > 0:
		return []error{d.Set(Map{{r.Pattern, r.Action.String()}}, path...)}
	case n.kind() == kindScalar:
		if err := d.Set(Map{{"*", n.text()}}, path...); err != nil {
			return []error{err}
		}
	}
	return d.addMapped(path, later, rules, note)
}

// TakesNoPatterns reports whether OpenCode V1 rejects a config that has
// patterns under this permission.
func TakesNoPatterns(permission string) bool {
	return slices.Contains([]string{rule.WebFetch, rule.WebSearch, rule.DoomLoop, "question", "todowrite"}, permission)
}

// written returns the rules under one key of a V1 map, in the file's order.
func written(m member) []rule.Rule {
	if m.value.kind() != kindMap {
		return []rule.Rule{writtenRule(m.name, "*", m.value)}
	}
	var rules []rule.Rule
	for _, p := range m.value.members() {
		rules = append(rules, writtenRule(m.name, p.name, p.value))
		rules[len(rules)-1].Pos = p.key.pos()
	}
	return rules
}

func writtenRule(permission, pattern string, action node) rule.Rule {
	r := rule.Rule{Permission: Canonical(permission), Pattern: pattern, Pos: action.pos()}
	_ = r.Action.UnmarshalText([]byte(action.text())) // what cannot be read counts as a deny
	return r
}

func (d *Document) addMapped(path []string, later, rules []rule.Rule, note string) []error {
	n, _ := d.walk(path)
	r := rules[0]
	s := newSection(written(member{name: r.Permission, value: n}))
	// A repeated key would keep its first place, so the old one goes.
	if same := index(n, r.Pattern); same >= 0 {
		i, err := s.place(r)
		if i < 0 {
			return []error{err}
		}
		if firstOverride(s.rules[min(same+1, i):i], r) == nil {
			return []error{d.Set(r.Action.String(), append(path, r.Pattern)...)}
		}
		if err := d.remove(n, same); err != nil {
			return []error{err}
		}
		return d.addMapped(path, later, rules, note)
	}
	return d.insertRules(n, s, rules, note, func(r rule.Rule) (Pair, bool) {
		repeated := slices.ContainsFunc(s.Near(r.Pattern), func(i int) bool { return s.rules[i].Pattern == r.Pattern })
		return Pair{r.Pattern, r.Action.String()}, !repeated && firstOverride(later, r) == nil
	})
}

func (d *Document) addListed(n node, added []rule.Rule, note string) []error {
	f := File{Path: d.path}
	if err := f.addList(n, FormList); err != nil {
		return []error{err}
	}
	var rules []rule.Rule
	for _, e := range f.Entries {
		other := rule.Rule{Permission: Canonical(e.Permission), Pattern: e.Pattern, Pos: f.PermissionPos(&e)}
		_ = other.Action.UnmarshalText([]byte(e.Action)) // what cannot be read counts as a deny
		rules = append(rules, other)
	}
	return d.insertRules(n, newSection(rules), added, note, func(r rule.Rule) (Pair, bool) {
		item := Map{{"action", V2Name(r.Permission)}, {"resource", r.Pattern}, {"effect", r.Action.String()}}
		return Pair{Value: item}, true
	})
}

// V2Name returns OpenCode V2's name for a permission.
func V2Name(permission string) string {
	switch permission {
	case rule.Bash:
		return "shell"
	case rule.Task:
		return "subagent"
	}
	return permission
}
