package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/report"
)

func (c *cli) backtestCommand() *cobra.Command {
	var builds int
	cmd := &cobra.Command{
		Use:   "backtest [TARGET]",
		Short: "Replay a job's history, and score what the bot would have proposed",
		Long: `Replay a job's history, and score what the bot would have proposed.

Each build sees only what existed when it finished. Without TARGET, every
configured job is replayed. Nothing is written, and no token is needed.`,
		Example: `  ci-analyser backtest
  ci-analyser backtest gs://BUCKET/logs/JOB --repo OWNER/NAME --builds 90`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.configured(func(ctx context.Context, targets []string) error {
			if len(targets) == 0 {
				for _, job := range c.Config.Jobs {
					targets = append(targets, job.URL)
				}
			}
			switch {
			case len(targets) == 0:
				return usagef("name a job, or configure one with 'ci-analyser init URL'")
			case builds < 1:
				return usagef("--builds must be at least 1")
			}
			backtest, err := overview.RunBacktest(ctx, c.Analyser, targets, builds, c.now)
			if err != nil && len(backtest.Builds) == 0 {
				return err
			}
			printErr := present(c, backtest, func(b overview.Backtest) view { return view{b, report.Backtest(b)} })
			return errors.Join(printErr, err)
		}),
	}
	c.addRepoFlag(cmd)
	cmd.Flags().IntVar(&builds, "builds", 60, "how many of each job's newest builds to replay")
	return cmd
}
