package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/gitops/github"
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

func (a *app) actOn(ctx context.Context, digest analyser.Digest) ([]report.Deed, error) {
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

// digestView adds the deeds to a digest and, if it is a page, each incident's whole report.
func digestView(deeds []report.Deed, looked, page bool) func(analyser.Digest) view {
	return func(digest analyser.Digest) view {
		document := report.Digest(digest)
		if looked || len(deeds) > 0 {
			document = document.Then(report.Deeds(deeds))
		}
		for _, incident := range digest.Incidents {
			if page {
				document = document.Then(report.Analysis(incident.Analysis))
			}
		}
		return view{struct {
			analyser.Digest
			Actions []report.Deed `json:"actions"`
		}{digest, append([]report.Deed{}, deeds...)}, document}
	}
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

func (a *app) respondCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "respond",
		Short: "Answer the commands in pull request comments",
		Long: `Answer the comment event in GITHUB_EVENT_PATH, if that is set, and then every
other unanswered command of the last three days.`,
		Example: `  ci-analyser respond
  ci-analyser respond --write`,
		Args: cobra.NoArgs,
		RunE: a.configured(func(ctx context.Context, _ []string) error {
			if a.config.Repository == "" {
				return usagef("respond needs repository in the configuration")
			}
			if err := a.checkWritable(); err != nil {
				return err
			}
			event, err := a.readEvent()
			if err != nil {
				return usagef("GITHUB_EVENT_PATH: %w", err)
			}
			deeds, err := a.act(ctx, bot.Task{Commands: true, Event: event})
			if err != nil && len(deeds) == 0 {
				return err
			}
			return errors.Join(err, a.print(view{map[string]any{"schema": analyser.Schema, "actions": append([]report.Deed{}, deeds...)}, report.Deeds(deeds)}))
		}),
	}
	a.addWriteFlag(cmd)
	return cmd
}

func (a *app) readEvent() (github.Event, error) {
	path := os.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return github.Event{}, nil
	}
	payload, err := os.ReadFile(path)
	if err != nil {
		return github.Event{}, err
	}
	event, err := github.ParseEvent(payload)
	if event.Comment != 0 && event.Repository != "" && !strings.EqualFold(event.Repository, a.config.Repository) {
		return event, fmt.Errorf("the comment is in %s, but the configuration names %s", event.Repository, a.config.Repository)
	}
	return event, err
}
