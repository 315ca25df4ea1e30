package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	defaultDays = 30
	// maxDays is the longest period that incidents lists. Prow installations keep their builds for less.
	maxDays = 366
)

func (c *cli) incidentsCommand() *cobra.Command {
	var days int
	cmd := &cobra.Command{
		Use:   "incidents",
		Short: "List each distinct failure of the last days, for a hand-over",
		Long: `List each distinct failure of the configured jobs: whether it is open, flaky or
recovered, how often it struck, and its ticket or pull request. Nothing is written.`,
		Example: `  ci-analyser incidents
  ci-analyser incidents --days 7 -o html > week.html`,
		Args: cobra.NoArgs,
		RunE: c.configured(func(ctx context.Context, _ []string) error {
			if len(c.Config.Jobs) == 0 {
				return errNoJobs
			}
			if days < 1 || days > maxDays {
				return usagef("--days must be from 1 to %d", maxDays)
			}
			handover := overview.Incidents(ctx, c.Analyser, days, c.Config.Known, c.now)
			handover = c.withPullRequests(ctx, handover.WithAnalyses(c.DiagnosisFinder(ctx)))
			handover = handover.WithAnalyses(c.PullReader(ctx, handover.From, c.now)).WithAnalyses(c.TicketLinker(ctx))
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			err := present(c, handover, func(h overview.Handover) view { return view{h, report.Handover(h)} })
			return errors.Join(err, handover.Err())
		}),
	}
	cmd.Flags().IntVar(&days, "days", defaultDays, "how many days to list, today included")
	return cmd
}

// withPullRequests adds the bot's reverts to a hand-over. With local builds and a local clone it leaves GitHub alone.
func (c *cli) withPullRequests(ctx context.Context, handover overview.Handover) overview.Handover {
	if !c.Config.UsesGitHub() || len(handover.Incidents) == 0 {
		return handover
	}
	pulls, err := c.PullHistory(ctx, handover.From)
	if err != nil {
		handover.Problems = unread.Join(handover.Problems, unread.Of(fmt.Errorf("reading the bot's pull requests: %w", err)))
	}
	for _, pull := range pulls {
		handover = handover.WithPullRequest(pull.PullRequest, pull.Builds, pull.Test)
	}
	return handover
}
