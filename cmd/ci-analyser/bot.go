package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// botConfig holds the keys that say how the bot acts on GitHub.
type botConfig struct {
	OpenReverts bool       `yaml:"open_reverts"`
	Login       string     `yaml:"login"`
	Allow       []string   `yaml:"allow"`
	Labels      []string   `yaml:"labels"`
	Limits      bot.Limits `yaml:"limits"`
}

var defaultBotConfig = botConfig{OpenReverts: true, Limits: bot.DefaultLimits}

func (c *config) tidyBot() error {
	c.Login = strings.TrimSpace(c.Login)
	for i, login := range c.Allow {
		c.Allow[i] = strings.TrimPrefix(strings.TrimSpace(login), "@")
	}
	if min(c.Limits.PullsPerRun, c.Limits.PullsPerDay, c.Limits.CommentsPerRun, c.Limits.CommentsPerDay) < 0 {
		return errors.New("limits cannot be negative")
	}
	return nil
}

func (a *app) botSettings() bot.Settings {
	c := a.config
	s := bot.Settings{
		Fork: c.Fork, PushURL: cmp.Or(c.CloneURL, a.forge.gitURL(c.Repository)), Login: c.Login,
		OpenReverts: c.OpenReverts, Allow: c.Allow, Labels: c.Labels, Buckets: c.buckets(), Limits: c.Limits,
	}
	if c.Fork != "" {
		s.PushURL = a.forge.gitURL(c.Fork)
	}
	return s
}

// checkWritable fails early, before any work is spent on a run that could not write.
func (a *app) checkWritable() error {
	switch {
	case !a.write:
		return nil
	case a.config.Repository == "":
		return usagef("--write needs the repository as owner/name: set repository in the configuration, or pass --repo owner/name")
	case a.secrets.github == "":
		return usagef("--write needs a token in GITHUB_TOKEN")
	}
	return nil
}

func (a *app) connect(ctx context.Context) (*github.Client, error) {
	if err := a.forge.check(); err != nil {
		return nil, usageError{err}
	}
	return github.Connect(ctx, a.forge.api, a.secrets.github, a.config.Repository)
}

// act has the bot do a task on GitHub or, without --write, plan it. The
// incidents' advice is brought up to date with their pull requests.
func (a *app) act(ctx context.Context, task bot.Task) ([]report.ActionResult, error) {
	a.progress("reading GitHub")
	client, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	b := bot.Bot{Settings: a.botSettings(), GitHub: client, Analyser: a.analyser}
	if a.config.Model != nil {
		b.Explain = a.explain
	}
	task.Write, task.Now = a.write, a.now
	result, err := b.Run(ctx, task)
	for _, incident := range task.Incidents {
		incident.Next = cmp.Or(result.Advice[incident.Build.Location], incident.Next)
	}
	return result.ActionResults, err
}

func (a *app) actOn(ctx context.Context, digest analyser.Digest) ([]report.ActionResult, error) {
	if a.config.Repository == "" {
		return nil, nil
	}
	task := bot.Task{AllPulls: true, Commands: true}
	for _, job := range digest.Jobs {
		if job.Analysis != nil {
			task.Incidents = append(task.Incidents, job.Analysis)
		}
	}
	return a.act(ctx, task)
}
