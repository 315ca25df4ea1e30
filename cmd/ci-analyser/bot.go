package main

import (
	"context"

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

// actOnDigest has the bot sweep GitHub for a digest's incidents. It returns the digest
// with their verdicts and advice brought up to date with the bot's pull requests.
func (c *cli) actOnDigest(ctx context.Context, digest overview.Digest) (overview.Digest, []report.ActionResult, error) {
	if c.Config.Repository == "" {
		return digest, nil, nil
	}
	task := bot.Task{Sweep: true, Commands: true}
	for _, job := range digest.Jobs {
		if job.Analysis != nil {
			task.Incidents = append(task.Incidents, job.Analysis)
		}
	}
	result, err := c.act(ctx, task)
	return digest.WithAnalyses(result.Analyses), result.Actions, err
}
