//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"strings"
)

// An api is as much of a model vendor's streaming API as the agents need.
type api struct {
	path         string
	conversation func(*request) []message
	reply        func([]call) []object // without calls, a last word
	end          string
}

var apis = []api{
	{"/chat/completions", chatConversation, chatReply, "data: [DONE]\n\n"},
	{"/messages", anthropicConversation, anthropicReply, ""},
	{"/responses", responsesConversation, responsesReply, ""},
	{":streamGenerateContent", geminiConversation, geminiReply, ""},
}

// A request has the fields of all APIs.
type request struct {
	Tools                     []json.RawMessage
	Messages, Input, Contents []item
}

type item struct {
	Role, Type, Text string
	Content, Output  json.RawMessage
	Parts            []item
	FunctionResponse json.RawMessage
}

// plain returns a JSON string's value, and any other JSON as it is.
func plain(raw json.RawMessage) string {
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

func chatConversation(r *request) (all []message) {
	for _, m := range r.Messages {
		if m.Role == "user" || m.Role == "tool" {
			all = append(all, message{m.Role == "tool", plain(m.Content)})
		}
	}
	return all
}

func chatReply(calls []call) []object {
	delta, finish := object{"role": "assistant", "content": "done"}, "stop"
	if len(calls) > 0 {
		var list []object
		for i, c := range calls {
			function := object{"name": c.tool, "arguments": toJSON(c.input)}
			list = append(list, object{"index": i, "id": c.id, "type": "function", "function": function})
		}
		delta, finish = object{"role": "assistant", "tool_calls": list}, "tool_calls"
	}
	return []object{
		{"id": "reply", "model": "m", "choices": []object{{"index": 0, "delta": delta}}},
		{"id": "reply", "model": "m", "choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}},
	}
}

func anthropicConversation(r *request) (all []message) {
	for _, m := range r.Messages {
		if m.Role != "user" {
			continue
		}
		var blocks []item
		if json.Unmarshal(m.Content, &blocks) != nil {
			blocks = []item{{Text: plain(m.Content)}}
		}
		for _, b := range blocks {
			all = append(all, message{b.Type == "tool_result", b.Text + plain(b.Content)})
		}
	}
	return all
}

func anthropicReply(calls []call) []object {
	usage, id, stop := object{"input_tokens": 1, "output_tokens": 1}, "msg_done", "end_turn"
	var events []object
	block := func(i int, start, delta object) {
		events = append(events,
			object{"type": "content_block_start", "index": i, "content_block": start},
			object{"type": "content_block_delta", "index": i, "delta": delta},
			object{"type": "content_block_stop", "index": i})
	}
	if len(calls) > 0 {
		id, stop = "msg_"+calls[0].id, "tool_use"
	}
	events = append(events, object{"type": "message_start", "message": object{
		"id": id, "type": "message", "role": "assistant", "model": "m", "content": []object{}, "usage": usage,
	}})
	for i, c := range calls {
		block(i, object{"type": "tool_use", "id": c.id, "name": c.tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": toJSON(c.input)})
	}
	if len(calls) == 0 {
		block(0, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"})
	}
	return append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}

func responsesConversation(r *request) (all []message) {
	for _, m := range r.Input {
		if result := strings.HasSuffix(m.Type, "_call_output"); result || m.Role == "user" {
			all = append(all, message{result, plain(m.Content) + plain(m.Output)})
		}
	}
	return all
}

func responsesReply(calls []call) []object {
	var items []object
	for _, c := range calls {
		if c.tool == "apply_patch" {
			items = append(items, object{"type": "custom_tool_call", "call_id": c.id, "name": c.tool, "input": c.input["input"]})
		} else {
			items = append(items, object{"type": "function_call", "call_id": c.id, "name": c.tool, "arguments": toJSON(c.input)})
		}
	}
	if len(calls) == 0 {
		content := []object{{"type": "output_text", "text": "done"}}
		items = []object{{"type": "message", "role": "assistant", "content": content}}
	}
	events := []object{{"type": "response.created", "response": object{"id": "reply"}}}
	for _, it := range items {
		events = append(events, object{"type": "response.output_item.done", "item": it})
	}
	return append(events, object{"type": "response.completed", "response": object{"id": "reply"}})
}

func geminiConversation(r *request) (all []message) {
	for _, m := range r.Contents {
		for _, p := range m.Parts {
			if m.Role == "user" {
				all = append(all, message{p.FunctionResponse != nil, p.Text + string(p.FunctionResponse)})
			}
		}
	}
	return all
}

func geminiReply(calls []call) []object {
	var parts []object
	for _, c := range calls {
		parts = append(parts, object{"functionCall": object{"name": c.tool, "args": c.input}})
	}
	if len(calls) == 0 {
		parts = []object{{"text": "done"}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}}}}
}
