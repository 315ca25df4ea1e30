package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// maxTitlePrefix leaves room for the rest of a title within GitHub's 256 characters.
const maxTitlePrefix = 100

// botConfig holds the keys that say how the bot acts on GitHub.
type botConfig struct {
	OpenReverts         bool       `yaml:"open_reverts"`
	CommentOnPresubmits bool       `yaml:"comment_on_presubmits"`
	Experiments         int        `yaml:"experiments"`
	TitlePrefix         string     `yaml:"title_prefix"`
	Login               string     `yaml:"login"`
	Allow               []string   `yaml:"allow"`
	Labels              []string   `yaml:"labels"`
	Limits              bot.Limits `yaml:"limits"`
}

var defaultBotConfig = botConfig{OpenReverts: true, Limits: bot.DefaultLimits}

// tidyBot removes stray spaces from the bot's keys, and checks them.
func (c *config) tidyBot() error {
	c.Login = strings.TrimSpace(c.Login)
	for i, login := range c.Allow {
		c.Allow[i] = strings.TrimPrefix(strings.TrimSpace(login), "@")
	}
	for i, label := range c.Labels {
		c.Labels[i] = strings.TrimSpace(label)
	}
	c.TitlePrefix = strings.Join(strings.Fields(c.TitlePrefix), " ")
	if n := utf8.RuneCountInString(c.TitlePrefix); n > maxTitlePrefix {
		return fmt.Errorf("title_prefix has %d characters, and the limit is %d", n, maxTitlePrefix)
	}
	if c.TitlePrefix != "" {
		c.TitlePrefix += " "
	}
	if c.Experiments < 0 {
		return errors.New("experiments cannot be negative; it is the number of presubmit runs a day")
	}
	l := c.Limits
	if min(l.PullsPerRun, l.PullsPerDay, l.CommentsPerRun, l.CommentsPerDay, l.AuthorRepliesPerDay, l.PresubmitCommentsPerDay) < 0 {
		return errors.New("limits cannot be negative")
	}
	return nil
}

func (a *app) botSettings() bot.Settings {
	c := a.config
	s := bot.Settings{
		Fork: c.Fork, PushURL: cmp.Or(c.CloneURL, a.forge.gitURL(c.Repository)), Login: c.Login,
		OpenReverts: c.OpenReverts, CommentOnPresubmits: c.CommentOnPresubmits, Experiments: c.Experiments, Known: c.known,
		Allow: c.Allow, TitlePrefix: c.TitlePrefix, Labels: c.Labels, Buckets: c.buckets(), Limits: c.Limits,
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

// connect returns a client for the configured repository.
func (a *app) connect(ctx context.Context) (*github.Client, error) {
	return a.connectTo(ctx, a.config.Repository)
}

func (a *app) connectTo(ctx context.Context, repository string) (*github.Client, error) {
	if err := a.forge.check(); err != nil {
		return nil, usageError{err}
	}
	a.progress("reading GitHub")
	return github.Connect(ctx, a.forge.api, a.secrets.github, repository)
}

func (a *app) newBot(ctx context.Context) (*bot.Bot, error) {
	client, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	b := &bot.Bot{Settings: a.botSettings(), GitHub: client, Analyser: a.analyser}
	if a.config.Model != nil {
		b.Explain = a.explain
	}
	return b, nil
}

// act has the bot do a task on GitHub or, without --write, plan it.
func (a *app) act(ctx context.Context, task bot.Task) (bot.Result, error) {
	b, err := a.newBot(ctx)
	if err != nil {
		return bot.Result{}, err
	}
	task.Write = a.write
	task.Now = a.now
	return b.Run(ctx, task)
}

// actOnDigest has the bot sweep GitHub for a digest's incidents. It returns the digest
// with their verdicts and advice brought up to date with the bot's pull requests.
func (a *app) actOnDigest(ctx context.Context, digest analyser.Digest) (analyser.Digest, []report.ActionResult, error) {
	if a.config.Repository == "" {
		return digest, nil, nil
	}
	task := bot.Task{Sweep: true, Commands: true}
	for _, job := range digest.Jobs {
		if job.Analysis != nil {
			task.Incidents = append(task.Incidents, job.Analysis)
		}
	}
	result, err := a.act(ctx, task)
	return digest.WithAnalyses(result.Analyses), result.Actions, err
}

// pullHistory returns the bot's reverts that are open, or were closed since a time.
func (a *app) pullHistory(ctx context.Context, since time.Time) ([]bot.PullSummary, error) {
	b, err := a.newBot(ctx)
	if err != nil {
		return nil, err
	}
	return b.History(ctx, since)
}
