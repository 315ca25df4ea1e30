// Package model holds a conversation with a language model that calls tools, over
// OpenAI's chat and Responses APIs, or Anthropic's Messages API, directly or on Vertex AI.
//
// It keeps to what all servers accept. A tool is never forced, no reply has a schema, and
// the model's own messages go back exactly as they came, since servers sign the reasoning in them.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/sashabaranov/go-openai"
	"golang.org/x/oauth2"

	"github.com/ci-analyser/ci-analyser/internal/retry"
)

// A Conversation is all that has been said. The server keeps none of it.
type Conversation struct {
	Instructions string
	Tools        []Tool
	Opening      string
	Turns        []Turn
}

// A Tool is a function that the model may call. Schema is the JSON schema of its arguments.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// A Turn is one reply of the model's, and the answer to it.
type Turn struct {
	Reply Reply
	// Results has one entry for each of the reply's calls.
	Results []string
	// Note, if any, is said after the results.
	Note string
}

// A Reply is what the model sent. If it has no calls, the model answered in prose.
type Reply struct {
	Calls []Call
	// Tokens counts those of the request and of the reply.
	Tokens int

	messages []any // as they came; none if the reply was empty
}

// A Call asks for a tool to be run. Not every server makes sure that Arguments is JSON.
type Call struct {
	Tool, Arguments string

	id string
}

// An api is one wire format.
type api interface {
	// request returns the body that send posts.
	request(Conversation) any
	send(context.Context, Conversation) (Reply, error)
}

// A Client talks to one model.
type Client struct {
	config Config
	api    api
}

// New returns a client for a configuration that has passed [Config.Check].
// It contacts nothing, and reads no credentials yet.
func New(config Config, endpoints Endpoints) *Client {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.MaxTokens = cmp.Or(config.MaxTokens, defaultTokens)
	if config.API == "" && takesToolsOnlyInResponses(config.Name) {
		config.API = Responses
	}
	client := &http.Client{
		CheckRedirect: retry.SameHost,
		Transport:     retry.Transport{Backoff: 500 * time.Millisecond, Cooldown: time.Second, MaxWait: 30 * time.Second, Harmless: true},
	}
	switch config.API {
	case Responses:
		return &Client{config, newResponses(config, endpoints.OpenAI, client)}
	case Anthropic:
		return &Client{config, newAnthropic(config, endpoints.Anthropic, client)}
	case Vertex:
		return &Client{config, newVertex(config, endpoints.Anthropic.URL, client)}
	default:
		return &Client{config, chat{config, endpoints.OpenAI, client}}
	}
}

// Name returns the model's name.
func (c *Client) Name() string { return c.config.Name }

// Request returns the body of the request that [Client.Reply] would send, as a value for JSON.
func (c *Client) Request(conversation Conversation) any { return c.api.request(conversation) }

// Servers answer 200 even if the reply is of no use.
var (
	errNoReply = errors.New("the model's endpoint gave no reply that could be read")
	errRefused = errors.New("the model refused to answer")
	errCutOff  = errors.New("the model's reply was cut off; raise model.max_tokens")
)

// Reply asks for the model's next reply. The error's text may be published: it leaves out the
// endpoint's address and its message, which can quote the key or the request. Those are logged.
func (c *Client) Reply(ctx context.Context, conversation Conversation) (Reply, error) {
	limited, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	reply, err := c.api.send(limited, conversation)
	if err == nil {
		return reply, nil
	}
	slog.DebugContext(ctx, "the model failed", "text", err)
	if ctx.Err() != nil {
		return reply, errors.New("the time ran out before the model answered")
	}
	return reply, c.publishable(err)
}

func (c *Client) publishable(err error) error {
	address, key := c.config.settings()
	_, tokenRefused := errors.AsType[*oauth2.RetrieveError](err)
	_, unreachable := errors.AsType[*url.Error](err)
	switch status := statusOf(err); {
	case errors.Is(err, errRefused), errors.Is(err, errCutOff):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the model timed out after %s", c.config.Timeout)
	case errors.Is(err, errCredentials), tokenRefused:
		return errors.New("no token for Vertex AI could be had; check model.credentials")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("the model's endpoint answered %d; check %s", status, key)
	case status == http.StatusNotFound:
		return fmt.Errorf("the model's endpoint answered 404; check model.name and %s", address)
	case status != 0:
		return fmt.Errorf("the model's endpoint answered %d; --verbose shows its message", status)
	case unreachable:
		return fmt.Errorf("the model's endpoint could not be reached; check %s", address)
	}
	return errNoReply
}

// statusOf returns the HTTP status in an error of either library, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*openai.APIError](err); ok {
		return e.HTTPStatusCode
	}
	if e, ok := errors.AsType[*openai.RequestError](err); ok {
		return e.HTTPStatusCode
	}
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return e.StatusCode
	}
	return 0
}

// Check asks the model for one small tool call, and reports whether it made it.
func (c *Client) Check(ctx context.Context) error {
	reply, err := c.Reply(ctx, Conversation{
		Instructions: "This is a test of tool calls.",
		Opening:      "Call the tool ping with the word pong.",
		Tools: []Tool{{
			Name:        "ping",
			Description: "Shows that tools can be called.",
			Schema:      json.RawMessage(`{"type": "object", "properties": {"word": {"type": "string"}}}`),
		}},
	})
	if err == nil && len(reply.Calls) == 0 {
		return errors.New("the model answers, but did not call the tool that it was asked to")
	}
	return err
}
