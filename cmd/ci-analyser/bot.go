package main

import (
	"context"
	"errors"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/report"
)

// checkWritable fails early, before any work is spent on a run that could not write.
func (c *cli) checkWritable() error {
	switch {
	case !c.write:
		return nil
	case c.Config.Repository == "":
		return usagef("--write needs the repository as owner/name: set repository in the configuration, or pass --repo owner/name")
	case c.Secrets.GitHub == "":
		return usagef("--write needs a token in GITHUB_TOKEN")
	}
	return nil
}

// act has the bot do a task on GitHub or, without --write, plan it.
func (c *cli) act(ctx context.Context, task bot.Task) (bot.Result, error) {
	b, err := c.Bot(ctx)
	if err != nil {
		return bot.Result{}, err
	}
	task.Write = c.write
	task.Now = c.now
	return b.Run(ctx, task)
}

// actOnDigest has the bot sweep GitHub for a digest's incidents. It returns the digest with their verdicts
// and advice brought up to date with the bot's pull requests, as the task of following them.
func (c *cli) actOnDigest(ctx context.Context, digest overview.Digest) (bot.FollowTask, []report.ActionResult, error) {
	if c.Config.Repository == "" {
		return bot.FollowTask{Digest: digest, Write: c.write}, nil, nil
	}
	task := bot.Task{Sweep: true, Commands: true}
	for _, job := range digest.Jobs {
		task.Incidents = append(task.Incidents, job.Analyses...)
	}
	result, err := c.act(ctx, task)
	following := bot.FollowTask{
		Digest:        digest.WithAnalyses(result.Analyses),
		Reverts:       result.Reverts,
		RevertsUnread: !result.Observed,
		Write:         c.write,
	}
	return following, result.Actions, err
}

// follow brings the incidents' tickets and threads up to date or, without --write, plans that.
func (c *cli) follow(ctx context.Context, task bot.FollowTask) (bot.FollowResult, error) {
	follower, unset, connectErr := c.Follower(ctx)
	if c.write {
		connectErr = errors.Join(unset, connectErr)
	} else if unset != nil {
		c.note("The plan leaves out what it has no credentials for: %s.", strings.ReplaceAll(unset.Error(), "\n", "; "))
	}
	result, err := follower.Run(ctx, task)
	return result, errors.Join(connectErr, err)
}
