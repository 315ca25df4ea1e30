package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/model"
)

const defaultMaxSteps = 12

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
	follower, _, connectErr := a.Follower(ctx)
	tickets, followErr := follower.Teach(ctx, a.Investigator)
	return tickets, errors.Join(pullsErr, connectErr, followErr)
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
