// Package rule holds actions, patterns and the search for the last match.
package rule

import (
	"fmt"
	"strconv"
	"strings"
)

// An Action is what a rule says of a call. The zero Action denies, and a
// smaller Action is a stricter one, so min picks the stricter of two.
type Action uint8

// The actions, strictest first.
const (
	Deny Action = iota
	Ask
	Allow
)

func (a Action) String() string {
	switch a {
	case Allow:
		return "allow"
	case Ask:
		return "ask"
	}
	return "deny"
}

// MarshalText returns the action's name.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads an action's name, in any letter case and with any
// spaces around it.
func (a *Action) UnmarshalText(text []byte) error {
	for _, action := range []Action{Deny, Ask, Allow} {
		if strings.EqualFold(strings.TrimSpace(string(text)), action.String()) {
			*a = action
			return nil
		}
	}
	return fmt.Errorf(`unknown action %q; write "allow", "ask" or "deny"`, text)
}

// The permissions that planke gives a meaning to, by OpenCode V1's names. Any
// other permission is the name of a tool.
const (
	Bash              = "bash"
	Read              = "read"
	Edit              = "edit"
	Write             = "write"
	Patch             = "patch"
	Glob              = "glob"
	Grep              = "grep"
	Listing           = "list"
	WebFetch          = "webfetch"
	WebSearch         = "websearch"
	Task              = "task"
	Skill             = "skill"
	ExternalDirectory = "external_directory"
	DoomLoop          = "doom_loop"
)

// A Pos is where a rule was written. File is an absolute path or the name of
// an environment variable, and is empty for a built-in rule. Line and Column
// count from 1.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	switch {
	case p.File == "":
		return "built-in"
	case p.Line == 0:
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line) + ":" + strconv.Itoa(p.Column)
}

// A Rule gives an action to the subjects that match its pattern, under the
// permissions that match its permission.
type Rule struct {
	Permission string
	Pattern    string
	Action     Action
	Pos        Pos

	// Unexpanded is the pattern as written, if {env:} or {file:} changed it.
	Unexpanded string
}

// Shown returns the pattern for a message, which never holds a variable's value.
func (r *Rule) Shown() string {
	if r.Unexpanded != "" {
		return r.Unexpanded
	}
	return r.Pattern
}

// CatchAll reports whether the pattern is made only of * and /.
func (r *Rule) CatchAll() bool {
	for _, c := range []byte(r.Pattern) {
		if c != '*' && c != '/' {
			return false
		}
	}
	return strings.Contains(r.Pattern, "*")
}
