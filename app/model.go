package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/bot/plan"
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

// LearnDiagnoses tells the investigator of the diagnoses in the markers of the bot's pull requests,
// tickets and threads. It returns the tickets, which it has had to read. Without a model it reads nothing.
func (a *App) LearnDiagnoses(ctx context.Context) (plan.Tickets, error) {
	if a.Investigator == nil {
		return nil, nil
	}
	var pullsErr error
	if a.Config.UsesGitHub() {
		_, pullsErr = a.PullHistory(ctx, time.Now().Add(-bot.FollowUp)) // the bot learns from each marker that it reads
	}
	follower, connectErr := a.Follower(ctx, false)
	tickets, followErr := follower.Teach(ctx, a.Investigator)
	return tickets, errors.Join(pullsErr, connectErr, followErr)
}

// DiagnosisFinder adds to an analysis the diagnosis that an earlier command has left, if it can find one.
func (a *App) DiagnosisFinder(ctx context.Context) Reviser {
	learn := sync.OnceValues(func() (plan.Tickets, error) { return a.LearnDiagnoses(ctx) })
	return func(analysis *analyser.Analysis) (*analyser.Analysis, error) {
		_, err := learn()
		return a.Investigator.Recall(ctx, analysis), err
	}
}

// DiagnoseIncidents returns a digest whose incidents have their kept diagnoses and, if the run may write, new ones where those are due.
func (a *App) DiagnoseIncidents(ctx context.Context, digest overview.Digest, write, daily bool) overview.Digest {
	if len(digest.Incidents)+len(digest.Recovered) == 0 {
		return digest
	}
	// A marker that cannot be read may hold the answer, so nothing is asked then. The bot meets the same error, and reports it.
	if tickets, err := a.LearnDiagnoses(ctx); write && err == nil {
		var toFile []plan.Step
		if a.Config.Tickets.Tracker != "" {
			toFile = tickets.Steps(digest.Incidents, a.Config.Limits, digest.Time)
		}
		for _, analysis := range slices.Concat(plan.ToPublish(toFile), plan.ToInvestigate(digest, daily)) {
			a.Investigator.Diagnose(ctx, analysis, investigate.Request{})
		}
	}
	return digest.WithIncidents(func(in overview.Incident) overview.Incident {
		in.Analysis = a.Investigator.Recall(ctx, in.Analysis)
		return in
	})
}
