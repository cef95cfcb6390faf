package config

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/leitplanke/planke/internal/rule"
)

// A Form is the way in which a rule was written.
type Form string

// The forms, by the key that holds them.
const (
	FormTools  Form = "tools"       // "tools": {"bash": false}
	FormMap    Form = "permission"  // "permission": {"bash": {"git *": "allow"}}
	FormList   Form = "permissions" // "permissions": [{"action", "resource", "effect"}]
	FormPolicy Form = "policies"    // "policies": [{"action", "resource", "effect"}]

	// FormMisplaced is a map under "permissions", which OpenCode does not read.
	FormMisplaced Form = "permissions-map"
)

// An Entry is a rule as written: no name is folded and no {env:} or {file:} is
// expanded. A policy's Pattern is its whole resource.
type Entry struct {
	Form       Form   `json:"form"`
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Action     string `json:"action"`
	spot

	permission, action spot // not stored
}

// A spot is a rule.Pos without the file's name, which keeps entries small.
type spot struct {
	Line   int32 `json:"line"`
	Column int32 `json:"column"`
}

func spotOf(n node) spot {
	pos := n.pos()
	return spot{int32(pos.Line), int32(pos.Column)}
}

func (s spot) in(file string) rule.Pos {
	return rule.Pos{File: file, Line: int(s.Line), Column: int(s.Column)}
}

// Pos returns where an entry of the file was written. Without a pattern of its
// own, that is its PermissionPos.
func (f *File) Pos(e *Entry) rule.Pos { return e.in(f.Path) }

// PermissionPos returns where an entry's permission was written.
func (f *File) PermissionPos(e *Entry) rule.Pos { return cmp.Or(e.permission, e.spot).in(f.Path) }

// ActionPos returns where an entry's action was written.
func (f *File) ActionPos(e *Entry) rule.Pos { return cmp.Or(e.action, e.spot).in(f.Path) }

// addConfig reads a whole config, and returns its agents' blocks.
func (f *File) addConfig(root node) ([]*File, error) {
	if root.kind() != kindMap {
		return nil, mistake(root, `write {"permission": {...}}`, "the file holds %s", root.kind())
	}
	members := ordered(root)
	if err := f.addBlock(members); err != nil {
		return nil, err
	}
	var blocks []*File
	for _, key := range []string{"agent", "mode", "agents"} {
		for _, m := range members {
			holdsNoAgents := key == "mode" && m.value.kind() == kindScalar
			if fold(m.name) != key || m.value.kind() == kindNull || holdsNoAgents {
				continue
			}
			if m.value.kind() != kindMap {
				return nil, mistake(m.value, `write {"NAME": {"permission": {...}}}`, "%q holds %s", key, m.value.kind())
			}
			for _, agent := range ordered(m.value) {
				if agent.name != "" {
					block := &File{Path: f.Path, Scope: f.Scope, Agent: agent.name}
					block.Err = block.addAgent(agent.value)
					blocks = append(blocks, block)
				}
			}
		}
	}
	return blocks, nil
}

func (f *File) addAgent(n node) error {
	if n.kind() != kindMap && n.kind() != kindNull {
		return mistake(n, `give it keys such as "permission"`, "agent %q holds %s", f.Agent, n.kind())
	}
	return f.addBlock(ordered(n))
}

// addBlock reads the keys that hold rules, in the order that OpenCode V2 gives
// them whatever their order in the file.
func (f *File) addBlock(members []member) error {
	for _, form := range []Form{FormTools, FormMap, FormList, FormPolicy} {
		for _, m := range members {
			if fold(m.name) != string(form) || m.value.kind() == kindNull {
				continue
			}
			var err error
			switch {
			case isVariable(m.value):
				err = f.add(Entry{Form: form, Permission: m.value.text(), Pattern: m.value.text()}, m.value, m.value)
			case form == FormTools:
				err = f.addTools(m.value)
			case form == FormMap:
				err = f.addPermission(m.value, FormMap)
			case form == FormList && m.value.kind() != kindList:
				err = f.addPermission(m.value, FormMisplaced)
			default:
				err = f.addList(m.value, form)
			}
			if err != nil {
				return err
			}
		}
	}
	for _, m := range members {
		if err := strayRules(m, len(f.Entries) == 0); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) addTools(n node) error {
	if n.kind() != kindMap {
		return mistake(n, `give each tool true or false, as in {"bash": false}`, `"tools" holds %s`, n.kind())
	}
	for _, m := range ordered(n) {
		e := Entry{Form: FormTools, Permission: m.name, Pattern: "*", permission: spotOf(m.key)}
		if err := f.add(e, m.key, m.value); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) addPermission(n node, form Form) error {
	switch n.kind() {
	case kindScalar:
		return f.add(Entry{Form: form, Permission: "*", Pattern: "*", permission: spotOf(n)}, n, n)
	case kindList:
		return mistake(n, `write a map such as {"bash": "ask"}, or name the key "permissions"`, `"permission" holds a list`)
	}
	for _, m := range ordered(n) {
		patterns := []member{{"*", m.key, m.value}}
		switch m.value.kind() {
		case kindScalar:
			if isVariable(m.value) {
				patterns[0].name = m.value.text()
			}
		case kindMap:
			patterns = ordered(m.value)
		case kindList:
			fix := `write an action, or a map from patterns to actions such as {"git *": "allow"}`
			if isAction(m.name) {
				fix = "this is Claude Code's format, which `planke init --from claude` converts"
			}
			return mistake(m.value, fix, "%q holds a list", m.name)
		}
		f.Entries = slices.Grow(f.Entries, len(patterns))
		e := Entry{Form: form, Permission: m.name, permission: spotOf(m.key)}
		for _, p := range patterns {
			e.Pattern = p.name
			if err := f.add(e, p.key, p.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *File) addList(n node, form Form) error {
	const fix = `write each rule as {"action": ..., "resource": ..., "effect": ...}`
	if n.kind() != kindList {
		return mistake(n, "make it a list, and "+fix, "%q holds %s", form, n.kind())
	}
	items := n.items()
	f.Entries = slices.Grow(f.Entries, min(len(items), maxRules))
	for _, item := range items {
		if item.kind() != kindMap {
			return mistake(item, fix, "this rule is %s", item.kind())
		}
		var fields [3]member
		members := item.members()
		for i, name := range []string{"action", "resource", "effect"} {
			for _, m := range members {
				if fold(m.name) == name {
					fields[i] = m
				}
			}
			if fields[i].value == nil {
				return mistake(item, fix, "this rule has no %q", name)
			}
			if value := fields[i].value; value.kind() != kindScalar {
				return mistake(value, "write one string", "%q holds %s", name, value.kind())
			}
		}
		action, resource, effect := fields[0].value, fields[1], fields[2].value
		e := Entry{Form: form, Permission: action.text(), Pattern: resource.value.text(), permission: spotOf(action)}
		if err := f.add(e, resource.key, effect); err != nil {
			return err
		}
	}
	return nil
}

// add completes an entry with its action and its positions.
func (f *File) add(e Entry, pattern, action node) error {
	switch {
	case len(f.Entries) == maxRules:
		return mistake(pattern, "use wildcards in their place", "there are more rules than the limit of %d", maxRules)
	case action.kind() != kindScalar:
		return &Error{action.pos(), fmt.Sprintf("found %s in place of an action", action.kind()), e.Form.fix()}
	}
	e.spot, e.action, e.Action = spotOf(pattern), spotOf(action), action.text()
	f.Entries = append(f.Entries, e)
	return nil
}

// fix returns the advice for a wrong action: the actions that the form takes.
func (form Form) fix() string {
	if form == FormTools {
		return `write true or false, or move the rule to "permission"`
	}
	return `write "allow", "ask" or "deny"`
}
