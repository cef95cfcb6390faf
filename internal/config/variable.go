package config

import "strings"

// OpenCode replaces {env:NAME} in a file's text, so outside quotes a variable can
// hold a map or a list of rules. Its entry has the placeholder in each part that
// the value supplies, and so trust keeps no value.

// isVariable reports whether a value is an {env:} without quotes.
func isVariable(n node) bool {
	v, ok := n.(*jsonNode)
	return ok && strings.HasPrefix(v.t.text[min(int(v.start), len(v.t.text)):], "{env:")
}

// Variable reports whether the entry stands for the rules that a variable holds.
func (e *Entry) Variable() bool { return e.Pattern == e.Action && strings.HasPrefix(e.Action, "{env:") }

// variable adds the rules that an entry's variable holds.
func (x *expander) variable(e *Entry) error {
	name := strings.TrimSuffix(strings.TrimPrefix(e.Action, "{env:"), "}")
	value := strings.TrimSpace(x.config.Getenv(name))
	if value == "" {
		return emptyValue(x.file.Pos(e), e.Action)
	}
	if err := x.grow(value, x.file.Pos(e)); err != nil {
		return err
	}
	if strings.IndexByte(`{["`, value[0]) < 0 {
		value = quote(value)
	}
	if e.Permission != e.Action {
		value = "{" + quote(e.Permission) + ":" + value + "}"
	}
	key := e.Form
	if key == FormMisplaced {
		key = FormList
	}
	var held File
	root, err := parseJSON("", []byte(value))
	if err == nil {
		err = held.addBlock([]member{{string(key), root, root}})
	}
	for i := 0; i < len(held.Entries) && err == nil; i++ {
		inner := &held.Entries[i]
		inner.spot = e.spot
		err = x.add(inner, e.Action)
	}
	if err != nil { // which would quote the value
		const fix = "give it the JSON that would stand in its place"
		return &Error{x.file.ActionPos(e), e.Action + " holds no valid rules", fix}
	}
	return nil
}
