package app

import (
	"errors"
	"strings"

	"github.com/ci-analyser/ci-analyser/model"
)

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
