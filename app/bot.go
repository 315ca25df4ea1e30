package app

import (
	"cmp"
	"context"
	"time"

	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

// BotSettings returns what the configuration says of the bot.
func (a *App) BotSettings() plan.Settings {
	c := a.Config
	s := plan.Settings{
		Fork: c.Fork, PushURL: cmp.Or(c.CloneURL, a.Forge.gitURL(c.Repository)), Login: c.Login,
		OpenReverts: c.OpenReverts, CommentOnPresubmits: c.CommentOnPresubmits, Experiments: c.Experiments, Known: c.Known,
		Allow: c.Allow, TitlePrefix: c.TitlePrefix, Labels: c.Labels, Buckets: c.Buckets(), Limits: c.Limits,
	}
	if c.Fork != "" {
		s.PushURL = a.Forge.gitURL(c.Fork)
	}
	return s
}

// Connect returns a client for the configured repository.
func (a *App) Connect(ctx context.Context) (*github.Client, error) {
	return a.ConnectTo(ctx, a.Config.Repository)
}

// ConnectTo returns a client for a repository on the configured GitHub.
func (a *App) ConnectTo(ctx context.Context, repository string) (*github.Client, error) {
	if err := a.Forge.check(); err != nil {
		return nil, UsageError{err}
	}
	a.progress("reading GitHub")
	return github.Connect(ctx, a.Forge.API, a.Secrets.GitHub, repository)
}

// Bot connects to GitHub, and returns a bot for the configured repository.
func (a *App) Bot(ctx context.Context) (*bot.Bot, error) {
	client, err := a.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &bot.Bot{Settings: a.BotSettings(), GitHub: client, Analyser: a.Analyser, Investigator: a.Investigator}, nil
}

// PullHistory returns the bot's reverts that are open, or were closed since a time.
func (a *App) PullHistory(ctx context.Context, since time.Time) ([]bot.PullSummary, error) {
	b, err := a.Bot(ctx)
	if err != nil {
		return nil, err
	}
	return b.History(ctx, since)
}
