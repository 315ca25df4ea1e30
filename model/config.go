package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// The values of Config.API.
const (
	Chat      = "chat"
	Responses = "responses"
	Anthropic = "anthropic"
	Vertex    = "vertex"
)

// DefaultCredentials asks for Google's application default credentials.
const DefaultCredentials = "default"

const (
	defaultTimeout = 2 * time.Minute
	// A reasoning model's hidden tokens count against this too.
	defaultTokens = 8000
)

// A Config names a model and says how to reach it. docs/configuration.md describes the keys.
type Config struct {
	Name string `yaml:"name"`
	API  string `yaml:"api"`

	// These are for Vertex. Credentials is the path of a service account's key, or [DefaultCredentials].
	Project     string `yaml:"project"`
	Region      string `yaml:"region"`
	Credentials string `yaml:"credentials"`

	// Timeout and MaxTokens bound one request and its reply.
	Timeout   time.Duration `yaml:"timeout"`
	MaxTokens int           `yaml:"max_tokens"`
	// LegacyLimit sends MaxTokens to a chat server as max_tokens, which is all that Ollama reads.
	LegacyLimit bool `yaml:"legacy_limit"`
}

// Endpoints holds one for each vendor, so that a key goes only to the address that belongs to it.
type Endpoints struct{ OpenAI, Anthropic Endpoint }

// An Endpoint is a server and its key. An empty URL means the vendor's own.
type Endpoint struct{ URL, Key string }

// A region becomes part of a host's name.
var regionName = regexp.MustCompile(`^[a-z0-9-]+$`)

// Check refuses a configuration that cannot be meant.
func (c Config) Check() error {
	switch {
	case c.Name == "":
		return errors.New("model has no name; give one, or remove model to send nothing")
	case !slices.Contains([]string{"", Chat, Responses, Anthropic, Vertex}, c.API):
		return fmt.Errorf("model.api is %q, but must be chat, responses, anthropic or vertex", c.API)
	case c.Timeout < 0 || c.MaxTokens < 0:
		return errors.New("model.timeout and model.max_tokens cannot be negative")
	case c.API != Vertex && c.Project+c.Region+c.Credentials != "":
		return errors.New("model.project, region and credentials are for Vertex AI; add 'api: vertex'")
	case c.API != Vertex:
		return nil
	case c.Project == "" || c.Region == "" || c.Credentials == "":
		return errors.New("with 'api: vertex', model needs a project, a region, and credentials: a key's path, or default")
	case !regionName.MatchString(c.Region):
		return fmt.Errorf("model.region is %q, but must be a name such as us-east5 or global", c.Region)
	}
	return nil
}

// settings names what a user sets to give the endpoint's address and its key.
func (c Config) settings() (address, key string) {
	switch c.API {
	case Anthropic:
		return "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"
	case Vertex:
		return "model.region", "model.project and model.credentials"
	}
	return "OPENAI_BASE_URL", "OPENAI_API_KEY"
}
