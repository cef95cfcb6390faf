package host

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// MaxCalls is the most calls that one use of a tool may amount to.
const MaxCalls = 1024

// originalField is the field of a call that holds the host's own input.
const originalField = "original"

// Tools returns what a use of a host's tool amounts to, in OpenCode's words. There
// are no calls for a tool that only manages the host itself, such as one that waits
// for a subagent.
type Tools func(*Use) []eval.Call

// Knows reports whether planke has classified a tool. Rules know any other by its
// name alone.
func (tools Tools) Knows(tool string) bool {
	u := NewUse(tool, nil, "/")
	tools(u)
	return !u.unknown
}

// A Use is one use of a host's tool. Its methods note the first way in which the
// input is not what planke knows.
type Use struct {
	Tool  string
	Input Object
	Dir   string

	// Getenv is nil if the use is long past, so that today's files say nothing of it.
	Getenv func(string) string

	Err     error
	unknown bool
}

// NewUse returns a use; input is its decoded JSON.
func NewUse(tool string, input any, dir string) *Use {
	u := &Use{Tool: tool, Dir: dir}
	switch input := input.(type) {
	case Object:
		u.Input = input
	case nil:
	default:
		u.Input = Object{"input": input} // a patch comes as bare text
	}
	return u
}

// Calls returns what the use amounts to.
func (u *Use) Calls(tools Tools) ([]eval.Call, error) {
	calls := tools(u)
	if len(calls) > MaxCalls {
		return nil, fmt.Errorf("%s names more than %d paths or URLs; split the call", u.Tool, MaxCalls)
	}
	if u.Err != nil {
		return nil, u.Err
	}
	return calls, nil
}

// Fail notes what is wrong with the input, as in Fail("has no %q", name).
func (u *Use) Fail(format string, args ...any) {
	if u.Err == nil {
		u.Err = fmt.Errorf("the input of %s %s; if the agent is newer than planke, upgrade planke",
			u.Tool, fmt.Sprintf(format, args...))
	}
}

// May returns a field that hosts, or their versions, know by several names. Two
// that disagree leave it open which one the host will use.
func (u *Use) May(names ...string) (value string) {
	for _, name := range names {
		switch v := u.Input[name].(type) {
		case nil:
		case string:
			if value != "" && v != "" && v != value {
				u.Fail("has two values for %q", names[0])
			}
			value = cmp.Or(value, v)
		default:
			u.Fail("has a %q that is not text", name)
		}
	}
	return value
}

// Must is May for a field without which the call cannot be judged.
func (u *Use) Must(names ...string) string {
	value := u.May(names...)
	if value == "" {
		u.Fail("has no %q", names[0])
	}
	return value
}

// List returns a field that holds a string or a list of them.
func (u *Use) List(name string) []string {
	items, ok := u.Input[name].([]any)
	if !ok {
		if one := u.May(name); one != "" {
			return []string{one}
		}
	}
	values := make([]string, len(items))
	for i, item := range items {
		if values[i], ok = item.(string); !ok {
			u.Fail("has a %q that is not a list of text", name)
		}
	}
	return values
}

// Abs returns the absolute path for one in the input.
func (u *Use) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(u.Dir, path)
}

// Call returns a call of an OpenCode tool, from pairs of its fields and their
// values. The host's own input goes along under one key, where it tells calls
// apart but cannot pass for a field that the host would ignore.
func (u *Use) Call(tool string, fields ...string) []eval.Call {
	original := maps.Clone(u.Input)
	delete(original, "description")
	input := Object{originalField: original}
	for i := 0; i < len(fields); i += 2 {
		if fields[i+1] != "" {
			input[fields[i]] = fields[i+1]
		}
	}
	return []eval.Call{{Tool: tool, Input: input, Dir: u.Dir}}
}

// WithVariants adds a call for each other path that a host may make of a given one.
func WithVariants(calls []eval.Call, variants func(path string) []string) []eval.Call {
	for _, call := range calls {
		if call.Input[originalField] == nil {
			continue
		}
		for _, field := range [...]string{"filePath", "path", "workdir"} {
			for _, path := range variants(Text(call.Input, field)) {
				call.Input = maps.Clone(call.Input)
				call.Input[field] = path
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// Named returns a call that rules know by the tool's name alone.
func (u *Use) Named(name string) []eval.Call {
	input := u.Input
	if input == nil {
		input = Object{}
	}
	return []eval.Call{{Tool: name, Input: input, Dir: u.Dir}}
}

// Other maps an MCP server's tool, or one that planke does not know.
func (u *Use) Other() []eval.Call {
	if rest, ok := strings.CutPrefix(u.Tool, "mcp__"); ok {
		server, tool, _ := strings.Cut(rest, "__")
		return u.Named(MCPName(server, tool))
	}
	u.unknown = true
	return u.Named(u.Tool)
}

// MCPName returns OpenCode's name for the tool of an MCP server.
func MCPName(server, tool string) string {
	return strings.Map(func(r rune) rune {
		alphanumeric := r <= unicode.MaxASCII && unicode.In(r, unicode.Letter, unicode.Digit)
		if alphanumeric || r == '-' {
			return r
		}
		return '_'
	}, server+"_"+tool)
}

// Bash returns the call of a shell command.
func (u *Use) Bash(command, workdir string) []eval.Call {
	return u.Call(rule.Bash, "command", command, "workdir", workdir, "description", Text(u.Input, "description"))
}

// Patch returns the call of a patch. It leaves out the host's own input, so that a
// patch is the same call however it came.
func (u *Use) Patch(text string) []eval.Call {
	return []eval.Call{{Tool: rule.Patch, Input: Object{"patchText": strings.TrimSpace(text)}, Dir: u.Dir}}
}

// Task returns the call that starts a subagent.
func (u *Use) Task(agent string) []eval.Call {
	return u.Call(rule.Task, "subagent_type", agentName(cmp.Or(agent, "general")))
}
