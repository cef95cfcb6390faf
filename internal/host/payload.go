package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/text"
)

// MaxPayload is the size in bytes of the largest call that planke reads.
const MaxPayload = 32 << 20

// An Object is a decoded JSON object.
type Object = map[string]any

// Text returns the string at a path of keys, or "".
func Text(o Object, keys ...string) string {
	for _, key := range keys[:len(keys)-1] {
		o, _ = o[key].(Object)
	}
	s, _ := o[keys[len(keys)-1]].(string)
	return s
}

// MaskAll returns a decoded JSON value with each of its strings masked, and
// reports whether that changed any.
func MaskAll(value any, mask func(string) string) (masked any, changed bool) {
	var visit func(value any) any
	visit = func(value any) any {
		switch value := value.(type) {
		case string:
			text := mask(value)
			changed = changed || text != value
			return text
		case []any:
			items := make([]any, len(value))
			for i, item := range value {
				items[i] = visit(item)
			}
			return items
		case Object:
			fields := make(Object, len(value))
			for key, field := range value {
				fields[key] = visit(field)
			}
			return fields
		}
		return value
	}
	masked = visit(value)
	return masked, changed
}

// AsText returns a decoded JSON string as it is, and any other value as JSON.
func AsText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	data, _ := json.Marshal(value) // it was decoded
	return string(data)
}

func readPayload(r io.Reader) (Object, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxPayload+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the hook's payload: %w", err)
	}
	if len(data) > MaxPayload {
		return nil, fmt.Errorf("the call is larger than %d MiB; split it", MaxPayload>>20)
	}
	var decoded any
	if err := text.ParseJSON(data, &decoded); err != nil {
		return nil, fmt.Errorf("the hook's payload is not JSON: %w", err)
	}
	payload, ok := decoded.(Object)
	if !ok {
		return nil, errors.New("the hook's payload is not a JSON object")
	}
	return payload, nil
}

// Envelope reads the fields that the hosts' payloads share, by Claude Code's
// names. The request has no tool if the use amounts to no call.
func (h *Hook) Envelope(payload Object, tools Tools) (live.Request, error) {
	cwd, tool := Text(payload, "cwd"), Text(payload, "tool_name")
	req := live.Request{
		Host: h.host.Name, Session: Text(payload, "session_id"), Thread: Text(payload, "agent_id"), Start: cwd,
		Stamp: cmp.Or(Text(payload, "parent_tool_use_id"), Text(payload, "tool_use_id"), Text(payload, "timestamp")),
	}
	req.Call.Tool = tool
	if tool == "" {
		return req, errors.New("the hook's payload names no tool")
	}
	if !filepath.IsAbs(cwd) {
		return req, errors.New(`the hook's payload has no absolute "cwd"`)
	}
	use := NewUse(tool, payload["tool_input"], cwd)
	use.Getenv = h.Getenv
	calls, err := use.Calls(tools)
	if err != nil {
		return req, err
	}
	if len(calls) == 0 {
		req.Call.Tool = ""
		return req, nil
	}
	for i := range calls {
		calls[i].Agent = agentName(Text(payload, "agent_type"))
		if req.Thread != "" && calls[i].Agent != "" {
			calls[i].Via = "build"
		}
	}
	req.Call, req.Also = calls[0], calls[1:]
	return req, nil
}

// agentName returns OpenCode's name for a host's built-in agents.
func agentName(name string) string {
	switch name {
	case "Explore", "explorer", "codebase_investigator":
		return "explore"
	case "Plan":
		return "plan"
	case "general-purpose", "generalist", "default":
		return "general"
	}
	return name
}
