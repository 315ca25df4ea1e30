// Package explain asks a language model to put an analysis into words.
//
// Code decides and the model only explains: it is given a finished analysis, and
// nothing that it returns is read by a rule. Its claims cite evidence by number, and
// one that the evidence does not bear out is dropped unseen, because a single
// invented fact makes the reader recheck every other line.
package explain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/internal/retry"
	"github.com/ci-analyser/ci-analyser/prompts"
)

const (
	defaultTimeout = time.Minute
	// A reasoning model's hidden tokens count against this too.
	defaultTokens = 4000
)

// A Model is a chat model behind an OpenAI-compatible endpoint.
type Model struct {
	Name    string        `yaml:"name"`
	Timeout time.Duration `yaml:"timeout"`
	// MaxTokens bounds the reply. LegacyLimit sends it as max_tokens, which is all that Ollama reads.
	MaxTokens   int  `yaml:"max_tokens"`
	LegacyLimit bool `yaml:"legacy_limit"`

	BaseURL string `yaml:"-"`
	Key     string `yaml:"-"`
	// Privacy says whether it may read private text. Its secrets are masked in what comes back, too.
	Privacy privacy.Policy `yaml:"-"`
}

// Request returns exactly what [Model.Explain] sends.
func (m Model) Request(a *analyser.Analysis) openai.ChatCompletionRequest {
	return m.request(newBundle(a, m.Privacy))
}

func (m Model) request(b bundle) openai.ChatCompletionRequest {
	request := openai.ChatCompletionRequest{
		Model: m.Name,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: prompts.Instructions},
			{Role: openai.ChatMessageRoleUser, Content: b.String()},
		},
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "explanation", Strict: true, Schema: json.RawMessage(prompts.AnswerSchema)},
		},
	}
	limit := cmp.Or(m.MaxTokens, defaultTokens)
	if m.LegacyLimit {
		request.MaxTokens = limit //nolint:staticcheck // deprecated by OpenAI, and the only limit that some servers know
	} else {
		request.MaxCompletionTokens = limit
	}
	return request
}

// Explain returns the model's checked claims or, if it gave no usable answer, why not.
func (m Model) Explain(ctx context.Context, a *analyser.Analysis) *analyser.Explanation {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(m.Timeout, defaultTimeout))
	defer cancel()
	evidence := newBundle(a, m.Privacy)
	response, err := m.client().CreateChatCompletion(ctx, m.request(evidence))
	e := &analyser.Explanation{Model: m.Name, Tokens: response.Usage.TotalTokens, Private: a.Private && m.Privacy.Reaching(privacy.Model)}
	var reply answer
	if err == nil {
		reply, err = parse(response)
	}
	if err != nil {
		e.Unavailable = m.describe(err)
		return e
	}
	for _, c := range reply.Claims {
		c.Text = inert.Line(redact.String(inert.Terminal(c.Text), m.Privacy.Secrets...), maxClaimLength)
		if checked, ok := evidence.check(c); ok && len(e.Claims) < maxClaims {
			e.Claims = append(e.Claims, checked)
		} else {
			e.Dropped++
		}
	}
	kinds := []verdict.Kind{verdict.Infrastructure, verdict.Flake, verdict.Culprit, verdict.Suspects, verdict.Unexplained}
	if reply.Verdict != a.Kind && slices.Contains(kinds, reply.Verdict) {
		e.Opinion = reply.Verdict
	}
	return e
}

// ErrUnchecked says that the endpoint answers, but does not show whether it accepts the key.
var ErrUnchecked = errors.New("the model's endpoint answers, but does not list its models to this key, so the key could not be checked")

// Check reports whether the endpoint answers and accepts the key. It sends no prompt.
func (m Model) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(m.Timeout, defaultTimeout))
	defer cancel()
	_, err := m.client().ListModels(ctx)
	if err == nil {
		return nil
	}
	// Not every compatible server lists its models, and a key may be restricted to chat.
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusForbidden {
		return ErrUnchecked
	}
	return errors.New(m.describe(err))
}

func (m Model) client() *openai.Client {
	config := openai.DefaultConfig(m.Key)
	config.BaseURL = strings.TrimRight(cmp.Or(m.BaseURL, config.BaseURL), "/")
	config.HTTPClient = &http.Client{
		CheckRedirect: retry.SameHost,
		Transport:     retry.Transport{Backoff: 500 * time.Millisecond, Cooldown: 500 * time.Millisecond, MaxWait: 5 * time.Second, Harmless: true},
	}
	return openai.NewClientWithConfig(config)
}

// An answer is the model's reply, as prompts/answer.schema.json describes it.
type answer struct {
	Claims  []claim      `json:"claims"`
	Verdict verdict.Kind `json:"verdict"`
}

// parse decodes the model's reply. Servers answer 200 even to a reply that was refused or cut off.
func parse(response openai.ChatCompletionResponse) (answer, error) {
	var reply answer
	if len(response.Choices) == 0 {
		return reply, errors.New("the model gave no reply")
	}
	switch choice := response.Choices[0]; {
	case choice.Message.Refusal != "", choice.FinishReason == openai.FinishReasonContentFilter:
		return reply, errors.New("the model refused to answer")
	case choice.FinishReason == openai.FinishReasonLength:
		return reply, errors.New("the model's reply was cut off; raise model.max_tokens")
	case json.Unmarshal([]byte(choice.Message.Content), &reply) != nil, reply.Claims == nil:
		return reply, errors.New("the model's reply is not the JSON that was asked for")
	}
	return reply, nil
}

// statusOf returns the HTTP status in one of the library's errors, or 0.
func statusOf(err error) int {
	if api, ok := errors.AsType[*openai.APIError](err); ok {
		return api.HTTPStatusCode
	}
	if other, ok := errors.AsType[*openai.RequestError](err); ok {
		return other.HTTPStatusCode
	}
	return 0
}

// describe returns an error in words that may be published. It leaves out the
// endpoint's address and its message, which can quote the key.
func (m Model) describe(err error) string {
	_, unreachable := errors.AsType[*url.Error](err)
	switch status := statusOf(err); {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("the model timed out after %s", cmp.Or(m.Timeout, defaultTimeout))
	case status == http.StatusUnauthorized:
		return "the model's endpoint answered 401; check OPENAI_API_KEY"
	case status != 0:
		return fmt.Sprintf("the model's endpoint answered %d %s", status, http.StatusText(status))
	case unreachable:
		return "the model's endpoint could not be reached; check OPENAI_BASE_URL"
	}
	return inert.Line(redact.String(err.Error(), m.Privacy.Secrets...), 200)
}
