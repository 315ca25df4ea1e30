package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/report"
)

func (a *app) runCommand() *cobra.Command {
	var daily bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Sweep every configured job, open revert and unanswered command",
		Long: `Sweep every configured job, open revert and unanswered command, and print the
digest. Without --write it prints in full what it would do on GitHub.`,
		Example: `  ci-analyser run
  ci-analyser run --write
  ci-analyser run --write --digest    # once a day: also posts to Slack`,
		Args: cobra.NoArgs,
		RunE: a.configured(func(ctx context.Context, _ []string) error {
			if len(a.config.Jobs) == 0 {
				return usagef("no job is configured; start with 'ci-analyser init URL'")
			}
			// A team may want the digest alone, and have no repository.
			if err := a.checkWritable(); err != nil && (a.config.Repository != "" || !daily) {
				return err
			}
			digest := a.analyser.Sweep(ctx, a.now)
			deeds, err := a.actOn(ctx, digest)
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			looked := a.config.Repository != "" && err == nil
			failures := []error{digest.Err(), err, present(a, digest, digestView(deeds, looked, a.format == "html"))}
			failures = append(failures, leaveArtifact(digestView(deeds, looked, true)(digest.Public()).document))
			if daily {
				// A run that has timed out must still say so, or the morning's silence could mean anything.
				failures = append(failures, a.post(context.WithoutCancel(ctx), report.Slack(digest.Public(), deeds, errors.Join(digest.Err(), err))))
			}
			return errors.Join(failures...)
		}),
	}
	a.addWriteFlag(cmd)
	cmd.Flags().BoolVar(&daily, "digest", false, "mark the daily run, which posts the digest to SLACK_WEBHOOK_URL")
	return cmd
}

func (a *app) post(ctx context.Context, message report.SlackMessage) error {
	switch {
	case a.secrets.slack == "":
		a.warn(report.Note(report.Say("SLACK_WEBHOOK_URL is not set, so the digest is only printed.")))
	case !a.write:
		a.warn(report.Note(report.Say("With --write, the digest would be posted to Slack.")))
	default:
		return bot.PostDigest(ctx, a.secrets.slack, message)
	}
	return nil
}
