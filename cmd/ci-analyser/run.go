package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/report"
	"github.com/ci-analyser/ci-analyser/slack"
)

var errNoJobs = usagef("no job is configured; start with 'ci-analyser init URL'")

// The shares of --timeout after which run stops reading buckets: first for the sweep,
// and then for the builds that its pull requests depend on. A model is stopped between
// the two, so that it cannot use up their time. The rest is GitHub's alone.
const (
	sweepShare    = 0.5
	runModelShare = 0.6
	bucketsShare  = 0.7
)

func (c *cli) runCommand() *cobra.Command {
	var daily bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Sweep every configured job, open revert and unanswered command",
		Long: `Sweep every configured job, open revert and unanswered command, and print the
digest. Without --write it prints in full what it would do on GitHub, in the
tracker and in Slack.`,
		Example: `  ci-analyser run
  ci-analyser run --write
  ci-analyser run --write --digest    # once a day: also posts to Slack`,
		Args: cobra.NoArgs,
		RunE: c.configured(func(ctx context.Context, _ []string) error { return c.run(ctx, daily) }),
	}
	c.addWriteFlag(cmd)
	cmd.Flags().BoolVar(&daily, "digest", false, "mark the daily run, which posts the digest to Slack")
	return cmd
}

func (c *cli) run(ctx context.Context, daily bool) error {
	if len(c.Config.Jobs) == 0 {
		return errNoJobs
	}
	hasRepository := c.Config.Repository != ""
	writesElsewhere := daily || c.Config.Follows()
	if hasRepository || !writesElsewhere {
		if err := c.checkWritable(); err != nil {
			return err
		}
	}

	deadline := limitBuckets(c.Analyser.Prow)
	deadline.set(c.now, c.timeout, sweepShare)
	digest := overview.Sweep(ctx, c.Analyser, c.now).WithKnown(c.Config.Known)
	deadline.set(c.now, c.timeout, bucketsShare)
	c.limitModel(runModelShare)
	digest = c.DiagnoseIncidents(ctx, digest, c.write, daily)
	if !c.write && c.Investigator != nil && len(digest.Incidents) > 0 {
		c.note("Without --write no model is asked, so the plan lacks whatever a new diagnosis would add.")
	}
	task, results, actErr := c.actOnDigest(ctx, digest)
	followed, followErr := c.follow(ctx, task)
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}

	problems := errors.Join(digest.Err(), actErr, followErr)
	output := digestOutput{
		Digest:     followed.Digest,
		Actions:    append([]report.ActionResult{}, results...),
		Following:  followed.Actions,
		readGitHub: hasRepository && actErr == nil,
	}
	compose := digestOutput.view
	if c.format == "html" {
		compose = digestOutput.page
	}
	printErr := present(c, output, compose)
	artifactErr := leaveArtifact(func() report.Document { return privacy.For(c.policy, privacy.Log, output).page().document })
	var postErr error
	if daily {
		forSlack := privacy.For(c.policy, privacy.Slack, output)
		// A run that has timed out still posts, so that a silent morning means that the bot did not run.
		postErr = c.post(context.WithoutCancel(ctx), report.Slack(forSlack.Digest, forSlack.actionsForSlack(), problems))
	}
	return errors.Join(problems, printErr, artifactErr, postErr)
}

// post sends the digest to the configured channel or, if the bot cannot connect to that, to the webhook.
func (c *cli) post(ctx context.Context, message report.SlackMessage) error {
	switch {
	case c.Secrets.Slack == "" && c.Config.Slack.Channel == "":
		c.note("Neither slack.channel nor SLACK_WEBHOOK_URL is set, so the digest is only printed.")
		return nil
	case !c.write:
		c.note("With --write, the digest would be posted to Slack.")
		return nil
	}
	channel, err := c.Slack(ctx)
	switch {
	case channel != nil:
		return channel.Post(ctx, slack.Post{Content: message})
	case c.Secrets.Slack != "":
		return slack.PostWebhook(ctx, c.Secrets.Slack, message)
	}
	return fmt.Errorf("posting the digest: %w", err)
}
