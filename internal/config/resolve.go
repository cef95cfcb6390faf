package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/leitplanke/planke/internal/rule"
)

// Permissions returns the permissions that OpenCode or planke knows.
func Permissions() []string {
	return []string{
		rule.Bash, rule.Read, rule.Edit, rule.Write, rule.Patch, rule.Glob, rule.Grep, rule.Listing,
		rule.WebFetch, rule.WebSearch, rule.Task, rule.Skill, rule.ExternalDirectory, rule.DoomLoop,
		"question", "todowrite", "todoread", "lsp", "codesearch", "multiedit",
		"plan_enter", "plan_exit", "execute", "browser",
	}
}

// Canonical returns OpenCode V1's name for a known permission, however it is
// spelt. Any other name is a tool's, and keeps its letter case.
func Canonical(name string) string {
	if name == rule.Bash { // as for most rules and calls
		return name
	}
	switch folded := fold(name); folded {
	case "shell":
		return rule.Bash
	case "subagent":
		return rule.Task
	case "apply_patch":
		return rule.Patch
	default:
		if slices.Contains(Permissions(), folded) {
			return folded
		}
	}
	return strings.TrimSpace(name)
}

// resolve turns a file's entries into its rules. With pinned digests, a {file:}
// target must still be what it was.
func (c *Config) resolve(f *File, pinned map[string]string) {
	x := expander{config: c, file: f, pinned: pinned}
	f.Rules = make([]rule.Rule, 0, len(f.Entries))
	for i := 0; i < len(f.Entries) && f.Err == nil; i++ {
		if e := &f.Entries[i]; e.Variable() {
			f.Err = x.variable(e)
		} else {
			f.Err = x.add(e, "")
		}
	}
	f.Rules = slices.Insert(f.Rules, 0, legacy(x.tools)...)
	if f.Err != nil {
		f.Rules, f.Policies = nil, nil
	}
}

// plainSpaces replaces the no-break spaces in a command that was pasted from a web page.
func plainSpaces(command string) string { return strings.ReplaceAll(command, "\u00a0", " ") }

// policy splits a policy's resource, PERMISSION:PATTERN.
func policy(r rule.Rule) rule.Rule {
	name, pattern, ok := strings.Cut(r.Pattern, ":")
	if !ok {
		pattern = "*"
	}
	if shown, ok := strings.CutPrefix(r.Unexpanded, name+":"); ok {
		r.Unexpanded = shown
	}
	r.Permission, r.Pattern = Canonical(name), pattern
	return r
}

// legacy returns the rules that a "tools" map stands for. There every tool that
// changes files means edit, but switching one on does not switch on another
// that the same map switches off.
func legacy(tools []rule.Rule) []rule.Rule {
	edits := func(r rule.Rule) bool {
		return slices.Contains([]string{rule.Edit, rule.Write, rule.Patch, "multiedit"}, r.Permission)
	}
	off := slices.ContainsFunc(tools, func(r rule.Rule) bool { return edits(r) && r.Action == rule.Deny })
	editOn := slices.ContainsFunc(tools, func(r rule.Rule) bool {
		return r.Permission == rule.Edit && r.Action == rule.Allow
	})
	var rules []rule.Rule
	for _, r := range tools {
		if edits(r) && r.Permission != rule.Edit {
			if r.Action == rule.Allow && off {
				continue
			}
			if r.Action == rule.Deny && editOn {
				rules = append(rules, r)
			}
			r.Permission = rule.Edit
		}
		rules = append(rules, r)
	}
	return rules
}

// An expander replaces {env:NAME} and {file:PATH} in the entries of one file.
type expander struct {
	config *Config
	file   *File
	pinned map[string]string
	read   map[string]string // the text of each {file:} target
	size   int               // of all values so far
	tools  []rule.Rule       // of "tools" maps

	// Of the entry at hand:
	empty bool   // some value was empty
	hole  string // a placeholder that left a whole word or folder name empty
}

// add gives the file an entry's rule. If the entry came from a variable, messages
// show that in place of a specific pattern.
func (x *expander) add(e *Entry, variable string) error {
	r, ok, err := x.rule(e)
	if variable != "" && !r.CatchAll() {
		r.Unexpanded = variable
	}
	switch f := x.file; {
	case !ok:
		return err
	case e.Form == FormTools:
		x.tools = append(x.tools, r)
	case e.Form != FormPolicy:
		f.Rules = append(f.Rules, r)
	case rule.Match(fold(r.Permission), "tool.use"):
		f.Policies = append(f.Policies, policy(r))
	}
	return nil
}

// rule returns an entry's rule, unless there is an error or an empty variable drops the rule.
func (x *expander) rule(e *Entry) (r rule.Rule, ok bool, err error) {
	r.Pos = x.file.Pos(e)
	x.empty, x.hole = false, ""
	var parts [3]string
	for i, written := range [...]string{e.Permission, e.Pattern, e.Action} {
		if parts[i], err = x.expand(written, r.Pos); err != nil {
			return r, false, err
		}
	}
	r.Permission, r.Pattern = Canonical(parts[0]), parts[1]
	if r.Pattern != e.Pattern {
		r.Unexpanded = e.Pattern
	}
	if r.Permission == rule.Bash {
		r.Pattern = plainSpaces(r.Pattern)
	}
	if parts[2] != e.Action { // a variable outside quotes brings its own
		parts[2] = strings.Trim(parts[2], `"`)
	}
	switch action := fold(parts[2]); {
	case e.Form == FormTools && action == "true", e.Form != FormTools && action == "allow":
		r.Action = rule.Allow
	case e.Form != FormTools && action == "ask":
		r.Action = rule.Ask
	case e.Form == FormTools && action == "false", e.Form != FormTools && action == "deny":
	case x.hole == "":
		return r, false, &Error{x.file.ActionPos(e), fmt.Sprintf("unknown action %q", e.Action), e.Form.fix()}
	}
	if r.Permission == rule.Bash && r.Action != rule.Allow {
		r.Pattern = strings.TrimLeft(r.Pattern, " ") // no command begins with a space
	}
	switch {
	case x.empty && r.Action == rule.Allow: // "{env:DIR}/*" must not become "/*"
		return r, false, nil
	case x.hole != "":
		return r, false, emptyValue(r.Pos, x.hole)
	case !utf8.ValidString(r.Pattern):
		return r, false, &Error{r.Pos, "this pattern is not valid UTF-8", "save the file as UTF-8"}
	}
	return r, true, nil
}

func emptyValue(pos rule.Pos, placeholder string) error {
	const fix = "give it a value, or write the value into the rule"
	return &Error{pos, placeholder + " is empty, so this rule cannot hold", fix}
}

// grow counts a value towards the limit on a file's expanded size.
func (x *expander) grow(value string, pos rule.Pos) error {
	if x.size += len(value); x.size > maxSize {
		return &Error{pos, fmt.Sprintf("the rules expand past the limit of %d MB", maxSize>>20), "use shorter values"}
	}
	return nil
}

// placeholderLen returns the length of the {env:} or {file:} that s begins
// with, or 0.
func placeholderLen[T string | []byte](s T) int {
	const longest = 4096
	if len(s) < 7 {
		return 0
	}
	if string(s[:5]) != "{env:" && string(s[:6]) != "{file:" {
		return 0
	}
	for i := 5; i < min(len(s), longest) && s[i] != '\n' && s[i] != '"'; i++ {
		if s[i] == '}' {
			return i + 1
		}
	}
	return 0
}

// expand replaces variables and then files, so a file's path may hold a variable.
func (x *expander) expand(s string, pos rule.Pos) (string, error) {
	if !strings.Contains(s, "{") {
		return s, nil
	}
	for _, prefix := range [...]string{"{env:", "{file:"} {
		var done []byte
		for {
			i := strings.Index(s, prefix)
			if i < 0 {
				break
			}
			n := placeholderLen(s[i:])
			if n == 0 {
				break
			}
			placeholder, name := s[i:i+n], s[i+len(prefix):i+n-1]
			done, s = append(done, s[:i]...), s[i+n:]
			var value string
			var err error
			if prefix == "{env:" {
				value = x.config.Getenv(name)
			} else if value, err = x.include(name, pos); err != nil {
				return "", err
			}
			if err := x.grow(value, pos); err != nil {
				return "", err
			}
			if value == "" {
				x.empty = true
				before, _ := utf8.DecodeLastRune(done)
				after, _ := utf8.DecodeRuneInString(s)
				if !unicode.IsLetter(before) && !unicode.IsLetter(after) {
					x.hole = placeholder
				}
			}
			done = append(done, value...)
		}
		if done != nil {
			s = string(done) + s
		}
	}
	return s, nil
}

// include returns the trimmed text of a {file:} target.
func (x *expander) include(name string, pos rule.Pos) (string, error) {
	dir := x.config.Dir
	if filepath.IsAbs(x.file.Path) {
		dir = filepath.Dir(x.file.Path)
	}
	path := x.config.abs(dir, name)
	if value, ok := x.read[path]; ok {
		return value, nil
	}
	if x.read == nil {
		x.read, x.file.includes = map[string]string{}, map[string]string{}
	}
	x.file.includes[path] = ""
	data, _, err := x.config.read(path)
	if cause, ok := errors.AsType[*Error](err); ok {
		return "", &Error{pos, "in this rule's {file:}, " + cause.Cause, cause.Fix}
	} else if err != nil {
		return "", &Error{pos, "this rule's {file:} does not exist", "create it, or correct the path"}
	}
	value := strings.TrimSpace(string(Decode(data)))
	sum := sha256.Sum256([]byte(value))
	x.read[path], x.file.includes[path] = value, hex.EncodeToString(sum[:])
	if x.pinned != nil && x.pinned[path] != x.file.includes[path] {
		return "", &Error{pos, "this rule's {file:} changed after it was trusted", "review it and run `planke trust`"}
	}
	return value, nil
}
