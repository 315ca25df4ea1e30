package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/packages/param"
	"github.com/anthropics/anthropic-sdk-go/vertex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

// messages is Anthropic's Messages API, on its own servers or on Vertex AI.
type messages struct {
	config Config
	// connection returns the options that say where requests go, and how they are signed.
	connection func() ([]option.RequestOption, error)
}

func newAnthropic(config Config, endpoint Endpoint, client *http.Client) messages {
	options := []option.RequestOption{option.WithHTTPClient(client), option.WithEnvironmentProduction(), option.WithAPIKey(endpoint.Key)}
	if endpoint.URL != "" {
		options = append(options, option.WithBaseURL(endpoint.URL))
	}
	return messages{config, func() ([]option.RequestOption, error) { return options, nil }}
}

var errCredentials = errors.New("reading Google's credentials")

func newVertex(config Config, address string, client *http.Client) messages {
	return messages{config, sync.OnceValues(func() ([]option.RequestOption, error) {
		// The credentials keep this context to renew their token, so it must outlive any one request.
		ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Transport: client.Transport, Timeout: config.Timeout})
		credentials, err := googleCredentials(ctx, config.Credentials)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errCredentials, err)
		}
		options := []option.RequestOption{option.WithHTTPClient(client), vertex.WithCredentials(ctx, config.Region, config.Project, credentials)}
		if mayHaveGoogleToken(address) {
			options = append(options, option.WithBaseURL(address))
		}
		return options, nil
	})}
}

func googleCredentials(ctx context.Context, source string) (*google.Credentials, error) {
	const scope = "https://www.googleapis.com/auth/cloud-platform"
	if source == DefaultCredentials {
		return google.FindDefaultCredentials(ctx, scope)
	}
	key, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	return google.CredentialsFromJSONWithType(ctx, key, google.ServiceAccount, scope)
}

// mayHaveGoogleToken reports whether an address is Google's or this machine's. ANTHROPIC_BASE_URL
// may name a gateway for the sake of other programs, and the token opens far more than a model.
func mayHaveGoogleToken(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	isGoogle := u.Scheme == "https" && strings.HasSuffix(u.Hostname(), ".googleapis.com")
	return isGoogle || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

func (m messages) request(conversation Conversation) any { return m.parameters(conversation) }

func (m messages) parameters(conversation Conversation) anthropic.MessageNewParams {
	said := []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(conversation.Opening))}
	for _, turn := range conversation.Turns {
		for _, message := range turn.Reply.messages {
			said = append(said, param.Override[anthropic.MessageParam](message))
		}
		var answer []anthropic.ContentBlockParamUnion
		for i, call := range turn.Reply.Calls {
			answer = append(answer, anthropic.NewToolResultBlock(call.id, turn.Results[i], false))
		}
		if turn.Note != "" {
			answer = append(answer, anthropic.NewTextBlock(turn.Note))
		}
		said = append(said, anthropic.NewUserMessage(answer...))
	}
	// The server caches only up to a marked block: the instructions for the next conversation, and all of this one for its next turn.
	cached := anthropic.NewCacheControlEphemeralParam()
	latest := said[len(said)-1].Content
	*latest[len(latest)-1].GetCacheControl() = cached

	var tools []anthropic.ToolUnionParam
	for _, tool := range conversation.Tools {
		schema := param.Override[anthropic.ToolInputSchemaParam](tool.Schema)
		definition := &anthropic.ToolParam{Name: tool.Name, Description: anthropic.String(tool.Description), InputSchema: schema}
		tools = append(tools, anthropic.ToolUnionParam{OfTool: definition})
	}
	return anthropic.MessageNewParams{
		Model:     m.config.Name,
		MaxTokens: int64(m.config.MaxTokens),
		System:    []anthropic.TextBlockParam{{Text: conversation.Instructions, CacheControl: cached}},
		Messages:  said,
		Tools:     tools,
	}
}

func (m messages) send(ctx context.Context, conversation Conversation) (Reply, error) {
	options, err := m.connection()
	if err != nil {
		return Reply{}, err
	}
	// A service, unlike a client, looks for no credentials of its own. The transport does the retrying,
	// and without a timeout of ours the library refuses a large max_tokens.
	service := anthropic.NewMessageService(options...)
	response, err := service.New(ctx, m.parameters(conversation), option.WithMaxRetries(0), option.WithRequestTimeout(m.config.Timeout))
	if err != nil {
		return Reply{}, err
	}
	if response == nil || response.StopReason == "" {
		return Reply{}, errNoReply
	}
	usage := response.Usage
	reply := Reply{Tokens: int(usage.InputTokens + usage.CacheCreationInputTokens + usage.CacheReadInputTokens + usage.OutputTokens)}
	switch response.StopReason {
	case anthropic.StopReasonRefusal:
		return reply, errRefused
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		return reply, errCutOff
	}
	for _, block := range response.Content {
		if block.Type == "tool_use" {
			reply.Calls = append(reply.Calls, Call{Tool: block.Name, Arguments: string(block.Input), id: block.ID})
		}
	}
	if len(response.Content) > 0 {
		reply.messages = []any{map[string]any{"role": "assistant", "content": json.RawMessage(response.JSON.Content.Raw())}}
	}
	return reply, nil
}
