package app

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/model"
)

const defaultMaxSteps = 12

// ModelConfig is the value of the key model.
type ModelConfig struct {
	model.Config `yaml:",inline"`
	MaxSteps     int `yaml:"max_steps"`
}

// tidyModel removes stray spaces from the model's keys, and checks them.
func (c *Config) tidyModel() error {
	m := c.Model
	if m == nil {
		return nil
	}
	for _, value := range []*string{&m.Name, &m.API, &m.Project, &m.Region, &m.Credentials} {
		*value = strings.TrimSpace(*value)
	}
	m.API = strings.ToLower(m.API)
	m.Credentials = c.googleCredentials(m.Credentials)
	if m.MaxSteps < 0 {
		return errors.New("model.max_steps cannot be negative")
	}
	return m.Check()
}

// NewInvestigator returns an investigator that asks a model, within the configuration's limits.
func (a *App) NewInvestigator(config ModelConfig) *investigate.Investigator {
	endpoints := model.Endpoints{
		OpenAI:    model.Endpoint{URL: strings.TrimSpace(os.Getenv("OPENAI_BASE_URL")), Key: a.Secrets.OpenAI},
		Anthropic: model.Endpoint{URL: strings.TrimSpace(os.Getenv("ANTHROPIC_BASE_URL")), Key: a.Secrets.Anthropic},
	}
	return &investigate.Investigator{
		Model:    model.New(config.Config, endpoints),
		MaxSteps: cmp.Or(config.MaxSteps, defaultMaxSteps),
		Limit:    a.Config.Limits.InvestigationsPerRun,
		Privacy:  a.Privacy(),
		Cache:    a.cache,
		Progress: a.progress,
	}
}
