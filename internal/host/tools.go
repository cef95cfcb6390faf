package host

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

const maxCalls = 1024 // in one use of a tool

// An object is a decoded JSON object.
type object = map[string]any

// str returns a field that holds a string, or "".
func str(o object, key string) string {
	s, _ := o[key].(string)
	return s
}

// Calls returns what one use of a host's tool amounts to; input is its decoded
// JSON. There are no calls for a tool that only keeps the host's own books, such
// as one that waits for a subagent.
func Calls(host, tool string, input any, cwd string) ([]eval.Call, error) {
	p, err := protocolOf(host)
	if err != nil {
		return nil, err
	}
	return mapUse(p.calls, tool, input, cwd)
}

func mapUse(mapping func(*use) []eval.Call, tool string, input any, cwd string) ([]eval.Call, error) {
	u := &use{tool: tool, cwd: cwd}
	switch input := input.(type) {
	case object:
		u.input = input
	case nil:
	default:
		u.input = object{"input": input} // a patch comes as bare text
	}
	calls := mapping(u)
	if len(calls) > maxCalls {
		return nil, fmt.Errorf("%s names more than %d paths or URLs; split the call", tool, maxCalls)
	}
	if u.err != nil {
		return nil, u.err
	}
	return calls, nil
}

// A use is one use of a host's tool. Its methods note the first way in which the
// input is not what planke knows.
type use struct {
	tool  string
	input object
	cwd   string
	err   error
}

func (u *use) fail(format string, args ...any) {
	if u.err == nil {
		u.err = fmt.Errorf("the input of %s %s; if the agent is newer than planke, upgrade planke", u.tool, fmt.Sprintf(format, args...))
	}
}

// may returns a field that hosts, or their versions, know by several names. Two
// that disagree leave it open which one the host will use.
func (u *use) may(names ...string) (value string) {
	for _, name := range names {
		switch v := u.input[name].(type) {
		case nil:
		case string:
			if value != "" && v != "" && v != value {
				u.fail("has two values for %q", names[0])
			}
			value = cmp.Or(value, v)
		default:
			u.fail("has a %q that is not text", name)
		}
	}
	return value
}

// must is may for a field without which the call cannot be judged.
func (u *use) must(names ...string) string {
	value := u.may(names...)
	if value == "" {
		u.fail("has no %q", names[0])
	}
	return value
}

// list returns a field that holds a string or a list of them.
func (u *use) list(name string) []string {
	items, ok := u.input[name].([]any)
	if !ok {
		if one := u.may(name); one != "" {
			return []string{one}
		}
	}
	values := make([]string, len(items))
	for i, item := range items {
		if values[i], ok = item.(string); !ok {
			u.fail("has a %q that is not a list of text", name)
		}
	}
	return values
}

// call returns a call of an OpenCode tool, from pairs of its fields and their
// values. The host's own input goes along under one key, where it tells calls
// apart but cannot pass for a field that the host would ignore.
func (u *use) call(tool string, fields ...string) []eval.Call {
	original := maps.Clone(u.input)
	delete(original, "description")
	input := object{"original": original}
	for i := 0; i < len(fields); i += 2 {
		if fields[i+1] != "" {
			input[fields[i]] = fields[i+1]
		}
	}
	return []eval.Call{{Tool: tool, Input: input, Dir: u.cwd}}
}

// withMends adds a call for each path that a host may make of a given one.
func withMends(calls []eval.Call, mends func(path string) []string) []eval.Call {
	for _, call := range calls {
		if call.Input["original"] == nil {
			continue
		}
		for _, field := range [...]string{"filePath", "path", "workdir"} {
			for _, path := range mends(str(call.Input, field)) {
				call.Input = maps.Clone(call.Input)
				call.Input[field] = path
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// named returns a call that rules know by the tool's name alone.
func (u *use) named(name string) []eval.Call {
	input := u.input
	if input == nil {
		input = object{}
	}
	return []eval.Call{{Tool: name, Input: input, Dir: u.cwd}}
}

// other maps any tool that has no permission of its own.
func (u *use) other() []eval.Call {
	if rest, ok := strings.CutPrefix(u.tool, "mcp__"); ok {
		server, tool, _ := strings.Cut(rest, "__")
		return u.named(mcpName(server, tool))
	}
	return u.named(u.tool)
}

// mcpName returns OpenCode's name for the tool of an MCP server.
func mcpName(server, tool string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, server+"_"+tool)
}

func (u *use) bash(command, workdir string) []eval.Call {
	return u.call(rule.Bash, "command", command, "workdir", workdir, "description", str(u.input, "description"))
}

// patch leaves out the original, so that a patch is the same call however it came.
func (u *use) patch(text string) []eval.Call {
	return []eval.Call{{Tool: rule.Patch, Input: object{"patchText": strings.TrimSpace(text)}, Dir: u.cwd}}
}

func (u *use) task(agent string) []eval.Call {
	return u.call(rule.Task, "subagent_type", agentName(cmp.Or(agent, "general")))
}
