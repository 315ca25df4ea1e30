package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// chat is OpenAI's Chat Completions API, which most other servers speak too.
//
// It uses the library's types but posts the request itself, because the library drops the
// fields of a message that it does not know, and Gemini refuses a message without them.
type chat struct {
	config   Config
	endpoint Endpoint
	client   *http.Client
}

type chatRequest struct {
	Model               string        `json:"model"`
	Messages            []any         `json:"messages"`
	Tools               []openai.Tool `json:"tools"`
	MaxTokens           int           `json:"max_tokens,omitempty"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
}

func (c chat) request(conversation Conversation) any {
	request := chatRequest{Model: c.config.Name, Messages: []any{
		openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: conversation.Instructions},
		openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: conversation.Opening},
	}}
	for _, turn := range conversation.Turns {
		request.Messages = append(request.Messages, turn.Reply.messages...)
		for i, call := range turn.Reply.Calls {
			result := map[string]string{"role": openai.ChatMessageRoleTool, "tool_call_id": call.id, "content": turn.Results[i]}
			if call.id == "" {
				result["name"] = call.Tool // Gemini may give no id, and then goes by the name
			}
			request.Messages = append(request.Messages, result)
		}
		if turn.Note != "" {
			request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: turn.Note})
		}
	}
	for _, tool := range conversation.Tools {
		function := &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema}
		request.Tools = append(request.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: function})
	}
	if c.config.LegacyLimit {
		request.MaxTokens = c.config.MaxTokens
	} else {
		request.MaxCompletionTokens = c.config.MaxTokens
	}
	return request
}

func (c chat) send(ctx context.Context, conversation Conversation) (Reply, error) {
	body, err := c.post(ctx, c.request(conversation))
	if err != nil {
		return Reply{}, err
	}
	var response openai.ChatCompletionResponse
	var raw struct {
		Choices []struct{ Message json.RawMessage }
	}
	if err := errors.Join(json.Unmarshal(body, &response), json.Unmarshal(body, &raw)); err != nil {
		return Reply{}, err
	}
	if len(response.Choices) == 0 {
		return Reply{}, errNoReply
	}

	reply := Reply{Tokens: response.Usage.TotalTokens}
	choice := response.Choices[0]
	switch {
	case choice.Message.Refusal != "", choice.FinishReason == openai.FinishReasonContentFilter:
		return reply, errRefused
	case choice.FinishReason == openai.FinishReasonLength:
		return reply, errCutOff
	}
	for _, call := range choice.Message.ToolCalls {
		reply.Calls = append(reply.Calls, Call{Tool: call.Function.Name, Arguments: call.Function.Arguments, id: call.ID})
	}
	if len(reply.Calls) > 0 || choice.Message.Content != "" {
		reply.messages = []any{raw.Choices[0].Message}
	}
	return reply, nil
}

// post sends a request, and returns the body of a successful response.
func (c chat) post(ctx context.Context, request any) ([]byte, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, openAIAddress(c.endpoint)+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if c.endpoint.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.endpoint.Key)
	}
	resp, err := c.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return nil, &openai.APIError{HTTPStatus: resp.Status, HTTPStatusCode: resp.StatusCode, Message: string(body)}
	}
	return body, err
}

func openAIAddress(endpoint Endpoint) string {
	return strings.TrimRight(cmp.Or(endpoint.URL, openai.DefaultConfig("").BaseURL), "/")
}

// takesToolsOnlyInResponses reports whether the library knows that a model refuses tools in a chat.
func takesToolsOnlyInResponses(name string) bool {
	request := openai.ChatCompletionRequest{Model: name, Tools: []openai.Tool{{}}}
	return errors.Is(openai.NewReasoningValidator().Validate(request), openai.ErrReasoningToolsRequireResponses)
}
