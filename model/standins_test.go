package model_test

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
)

// The stand-ins refuse what each service's documentation, or its users' reports, say that it refuses.

type object = map[string]any

func objects(value any) []object {
	var list []object
	items, _ := value.([]any)
	for _, item := range items {
		list = append(list, item.(object))
	}
	return list
}

// A standIn is one service.
type standIn struct {
	path string
	// replies are two calls after some reasoning, then prose, then nothing.
	replies []string
	// refused and cutOff are replies with the status 200.
	refused, cutOff string
	// check returns what is wrong with a request, given the replies that the server has sent.
	check func(header http.Header, request object, sent []object) error
}

// gemini is the strictest chat server: its calls are signed, and may have no id.
var gemini = standIn{
	path: "/chat/completions",
	replies: []string{
		`{"usage": {"total_tokens": 100}, "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": null, "reasoning": "Hm.", "tool_calls": [
			{"id": "a", "type": "function", "function": {"name": "show", "arguments": "{\"path\":\"one\"}"}, "extra_content": {"google": {"thought_signature": "s"}}},
			{"id": "", "type": "function", "function": {"name": "show", "arguments": "{\"path\":\"two\"}"}}]}}]}`,
		`{"usage": {"total_tokens": 100}, "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "I see."}}]}`,
		`{"usage": {"total_tokens": 100}, "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": null}}]}`,
	},
	refused: `{"choices": [{"finish_reason": "stop", "message": {"refusal": "No."}}]}`,
	cutOff:  `{"choices": [{"finish_reason": "length", "message": {"content": "The"}}]}`,
	check: func(header http.Header, request object, sent []object) error {
		if header.Get("Authorization") != "Bearer "+openAIKey {
			return errors.New("wrong key")
		}
		if request["response_format"] != nil || request["tool_choice"] != nil || request["max_tokens"] != nil {
			return errors.New("unsupported parameter")
		}
		if _, ok := objects(request["tools"])[0]["function"].(object)["parameters"].(object); !ok {
			return errors.New("a function needs parameters")
		}
		var unanswered []object
		for _, message := range objects(request["messages"]) {
			if message["role"] == "tool" {
				if len(unanswered) == 0 || message["tool_call_id"] != unanswered[0]["id"] {
					return errors.New("a tool message must answer a call")
				}
				if message["tool_call_id"] == "" && message["name"] == nil {
					return errors.New("function_response.name cannot be empty")
				}
				unanswered = unanswered[1:]
				continue
			}
			unchanged := func(reply object) bool { return reflect.DeepEqual(objects(reply["choices"])[0]["message"], message) }
			switch {
			case len(unanswered) > 0:
				return errors.New("every call needs its tool message next")
			case message["content"] == nil && message["tool_calls"] == nil:
				return errors.New("a message needs content")
			case message["role"] == "assistant" && !slices.ContainsFunc(sent, unchanged):
				return errors.New("a call is missing its thought_signature")
			}
			unanswered = objects(message["tool_calls"])
		}
		return nil
	},
}

var openAIResponses = standIn{
	path: "/responses",
	replies: []string{
		`{"status": "completed", "usage": {"total_tokens": 100}, "output": [{"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "s"},
			{"type": "function_call", "id": "fc1", "call_id": "a", "name": "show", "arguments": "{\"path\":\"one\"}"},
			{"type": "function_call", "id": "fc2", "call_id": "b", "name": "show", "arguments": "{\"path\":\"two\"}"}]}`,
		`{"status": "completed", "usage": {"total_tokens": 100}, "output": [{"type": "message", "id": "m", "role": "assistant", "phase": "commentary", "content": [{"type": "output_text", "text": "I see."}]}]}`,
		`{"status": "completed", "usage": {"total_tokens": 100}, "output": []}`,
	},
	refused: `{"status": "completed", "output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]}`,
	cutOff:  `{"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": []}`,
	check: func(header http.Header, request object, sent []object) error {
		tool := objects(request["tools"])[0]
		switch {
		case header.Get("Authorization") != "Bearer "+openAIKey:
			return errors.New("wrong key")
		case request["store"] != false || !strings.Contains(fmt.Sprint(request["include"]), "reasoning.encrypted_content"):
			return errors.New("this organization keeps no data")
		case tool["name"] == nil || tool["strict"] != false:
			return errors.New("a tool needs a name, and a strict one must require every property")
		}
		input := objects(request["input"])
		for _, reply := range sent {
			for _, item := range objects(reply["output"]) {
				if !slices.ContainsFunc(input, func(given object) bool { return reflect.DeepEqual(given, item) }) {
					return fmt.Errorf("item %s was not found", item["id"])
				}
				answers := func(given object) bool {
					return given["type"] == "function_call_output" && given["call_id"] == item["call_id"]
				}
				if item["type"] == "function_call" && !slices.ContainsFunc(input, answers) {
					return fmt.Errorf("no tool output found for %s", item["call_id"])
				}
			}
		}
		return nil
	},
}

const claudeUsage = `"usage": {"input_tokens": 10, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 30, "output_tokens": 40}`

var claude = standIn{
	path: "/v1/messages",
	replies: []string{
		`{"role": "assistant", "stop_reason": "tool_use", ` + claudeUsage + `, "content": [{"type": "thinking", "thinking": "", "signature": "s", "new_field": 1},
			{"type": "tool_use", "id": "a", "name": "show", "input": {"path":"one"}}, {"type": "tool_use", "id": "b", "name": "show", "input": {"path":"two"}}]}`,
		`{"role": "assistant", "stop_reason": "end_turn", ` + claudeUsage + `, "content": [{"type": "text", "text": "I see."}]}`,
		`{"role": "assistant", "stop_reason": "end_turn", ` + claudeUsage + `, "content": []}`,
	},
	refused: `{"stop_reason": "refusal", "content": []}`,
	cutOff:  `{"stop_reason": "max_tokens", "content": []}`,
	check: func(header http.Header, request object, sent []object) error {
		if header.Get("X-Api-Key") != anthropicKey || header.Get("Anthropic-Version") == "" || header.Get("Content-Type") != "application/json" || request["model"] != "any" {
			return errors.New("wrong key, version or model")
		}
		return checkMessages(request, sent)
	},
}

var claudeOnVertex = standIn{
	path:    "/v1/projects/example-project/locations/us-east5/publishers/anthropic/models/any:rawPredict",
	replies: claude.replies,
	refused: claude.refused,
	cutOff:  claude.cutOff,
	check: func(header http.Header, request object, sent []object) error {
		switch {
		case header.Get("Authorization") != "Bearer "+googleToken || header.Get("X-Api-Key") != "":
			return errors.New("wrong credentials")
		case request["anthropic_version"] != "vertex-2023-10-16" || request["model"] != nil || request["cache_control"] != nil:
			return errors.New("anthropic_version is required, and extra inputs are not permitted")
		}
		return checkMessages(request, sent)
	},
}

func checkMessages(request object, sent []object) error {
	messages := objects(request["messages"])
	latest := objects(messages[len(messages)-1]["content"])
	switch {
	case request["max_tokens"] == nil || request["tool_choice"] != nil:
		return errors.New("max_tokens is required, and this model takes no tool_choice")
	case objects(request["tools"])[0]["input_schema"].(object)["properties"] == nil:
		return errors.New("input_schema is not the tool's")
	case strings.Count(fmt.Sprint(request), "cache_control") > 4:
		return errors.New("at most 4 blocks may have cache_control")
	case latest[len(latest)-1]["cache_control"] == nil:
		return errors.New("the service would take this, but charge for the whole conversation again")
	}
	var unanswered []any
	for _, message := range messages {
		blocks := objects(message["content"])
		unchanged := func(reply object) bool { return reflect.DeepEqual(reply["content"], message["content"]) }
		switch {
		case len(blocks) == 0:
			return errors.New("all messages must have content")
		case message["role"] == "assistant" && !slices.ContainsFunc(sent, unchanged):
			return errors.New("thinking blocks cannot be modified")
		}
		for i, id := range unanswered {
			if i >= len(blocks) || blocks[i]["tool_use_id"] != id {
				return errors.New("tool_use ids were found without tool_result blocks immediately after")
			}
		}
		unanswered = nil
		for _, block := range blocks {
			if block["type"] == "tool_use" {
				unanswered = append(unanswered, block["id"])
			}
		}
	}
	return nil
}
