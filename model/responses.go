package model

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/sashabaranov/go-openai"
)

// responses is OpenAI's Responses API. The server is asked to store nothing, so the
// model's reasoning travels in the conversation, encrypted.
type responses struct {
	config Config
	client *openai.Client
}

func newResponses(config Config, endpoint Endpoint, client *http.Client) responses {
	options := openai.DefaultConfig(endpoint.Key)
	options.BaseURL = openAIAddress(endpoint)
	options.HTTPClient = client
	return responses{config, openai.NewClientWithConfig(options)}
}

func (r responses) request(conversation Conversation) any { return r.parameters(conversation) }

func (r responses) parameters(conversation Conversation) openai.CreateResponseRequest {
	input := []any{openai.ResponseInputMessage{Role: openai.ChatMessageRoleUser, Content: conversation.Opening}}
	for _, turn := range conversation.Turns {
		input = append(input, turn.Reply.messages...)
		for i, call := range turn.Reply.Calls {
			input = append(input, openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: call.id, Output: turn.Results[i]})
		}
		if turn.Note != "" {
			input = append(input, openai.ResponseInputMessage{Role: openai.ChatMessageRoleUser, Content: turn.Note})
		}
	}
	var tools []openai.ResponseTool
	for _, tool := range conversation.Tools {
		function := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema})
		function.Parameters["strict"] = false // this API's default is true, which makes every argument required
		tools = append(tools, function)
	}
	return openai.CreateResponseRequest{
		Model:           r.config.Name,
		Instructions:    conversation.Instructions,
		Input:           input,
		Tools:           tools,
		MaxOutputTokens: r.config.MaxTokens,
		Store:           new(false),
		Include:         []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	}
}

func (r responses) send(ctx context.Context, conversation Conversation) (Reply, error) {
	response, err := r.client.CreateResponse(ctx, r.parameters(conversation))
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{messages: response.Output}
	if response.Usage != nil {
		reply.Tokens = response.Usage.TotalTokens
	}
	switch incomplete := response.IncompleteDetails; {
	case incomplete != nil && incomplete.Reason == "content_filter":
		return reply, errRefused
	case response.Status == openai.ResponseStatusIncomplete:
		return reply, errCutOff
	case response.Error != nil, response.Output == nil:
		return reply, fmt.Errorf("%w: %v", errNoReply, response.Error)
	}

	// The library leaves the items untyped, which keeps the fields that it does not know.
	var items []openai.ResponseOutputItem
	encoded, _ := json.Marshal(response.Output) // it was decoded from JSON
	if err := json.Unmarshal(encoded, &items); err != nil {
		return reply, err
	}
	for _, item := range items {
		switch {
		case item.Type == "function_call":
			reply.Calls = append(reply.Calls, Call{Tool: item.Name, Arguments: item.Arguments, id: item.CallID})
		case len(item.Content) > 0 && item.Content[0].Type == "refusal":
			return reply, errRefused
		}
	}
	return reply, nil
}
