package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/mask"
	"github.com/leitplanke/planke/internal/patch"
	"github.com/leitplanke/planke/internal/rule"
)

// The limits of one entry.
const (
	maxInput   = 16 << 10 // bytes in a field of the input
	maxText    = 1 << 10  // bytes in any other field
	maxReasons = 8
)

// loggedFields returns the inputs of a tool that rules see. No other is logged.
func loggedFields(tool string) []string {
	switch tool {
	case rule.Bash:
		return []string{"command", "workdir"}
	case rule.Read, rule.Edit, rule.Write:
		return []string{"filePath"}
	case rule.Patch:
		return []string{"patchText"}
	case rule.Glob, rule.Grep, rule.Listing:
		return []string{"pattern", "path", "include"}
	case rule.WebFetch:
		return []string{"url"}
	case rule.WebSearch:
		return []string{"query"}
	case rule.Task:
		return []string{"subagent_type"}
	case rule.Skill:
		return []string{"name"}
	}
	return nil
}

// Logged returns a call without the inputs that the log leaves out.
func Logged(call eval.Call) eval.Call {
	fields := loggedFields(call.Tool)
	call.Input = maps.Clone(call.Input)
	maps.DeleteFunc(call.Input, func(field string, _ any) bool { return !slices.Contains(fields, field) })
	return call
}

// Subject returns the input that says most about the call, such as its command.
func (e *Entry) Subject() string {
	for _, field := range loggedFields(e.Tool) {
		if value, _ := e.Input[field].(string); field == "patchText" {
			return strings.Join(patch.Files(value), " ")
		} else if value != "" {
			return value
		}
	}
	return ""
}

// A maskedInput is a call's input as the log keeps it.
type maskedInput struct {
	masker            mask.Masker
	fields            map[string]any
	parsed, truncated bool
}

func maskInput(call eval.Call) *maskedInput {
	in := &maskedInput{fields: map[string]any{}, parsed: true}
	for _, field := range loggedFields(call.Tool) {
		value, ok := call.Input[field].(string)
		if !ok {
			continue
		}
		switch field {
		case "command":
			value, in.parsed = in.masker.Script(value)
		case "patchText":
			value = patchHeaders(value)
		default:
			value = in.masker.Text(value)
		}
		in.truncated = in.truncated || !in.parsed || len(value) > maxInput
		in.fields[field] = clip(value, maxInput)
	}
	return in
}

// mask replaces the entry's input and reasons with masked copies of bounded size.
func (e *Entry) mask() {
	in := maskInput(e.Call)
	m := &in.masker
	e.Truncated = e.Truncated || in.truncated
	reasons := make([]eval.Reason, min(len(e.Reasons), maxReasons))
	for i := range reasons {
		r := e.Reasons[i]
		if !in.parsed { // nothing says where its secrets are
			r.Subject, r.Always = mask.Hidden, ""
		}
		reasons[i] = maskReason(m, r)
	}
	e.Input, e.Reasons, e.Error = in.fields, reasons, m.Derived(e.Error)
	for _, s := range []*string{&e.Session, &e.Project, &e.Tool, &e.Agent, &e.Via, &e.Dir, &e.Program, &e.Error} {
		*s = clip(*s, maxText)
	}
}

func maskReason(m *mask.Masker, r eval.Reason) eval.Reason {
	r.Subject, r.Note, r.Always = m.Derived(r.Subject), m.Derived(r.Note), m.Derived(r.Always)
	if r.Origin == eval.FromGrant {
		r.Pattern = m.Derived(r.Pattern)
	}
	for _, s := range []*string{&r.Permission, &r.Subject, &r.Pattern, &r.Note, &r.Always} {
		*s = clip(*s, maxText)
	}
	return r
}

// patchHeaders returns a patch with only the lines that name its files.
func patchHeaders(text string) string {
	headers := []string{"Begin Patch", "End Patch", "Add File:", "Update File:", "Delete File:", "Move to:"}
	var b strings.Builder
	for line := range strings.Lines(text) {
		for _, header := range headers {
			if strings.HasPrefix(strings.TrimSpace(line), "*** "+header) {
				b.WriteString(line)
			}
		}
	}
	return b.String()
}

func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.ToValidUTF8(s[:n], "") + "…"
}
