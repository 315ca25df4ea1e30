package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/report"
)

func (c *cli) backtestCommand() *cobra.Command {
	var builds int
	var withModel bool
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
			case withModel && c.Investigator == nil:
				return usagef("--investigate needs model in the configuration")
			}
			backtest, err := overview.RunBacktest(ctx, c.Analyser, targets, builds, c.now)
			if err != nil && len(backtest.Builds) == 0 {
				return err
			}
			if withModel {
				var modelErr error
				backtest, modelErr = c.diagnosePast(ctx, backtest)
				err = errors.Join(err, modelErr)
			}
			printErr := present(c, backtest, func(b overview.Backtest) view { return view{b, report.Backtest(b)} })
			return errors.Join(printErr, err)
		}),
	}
	c.addRepoFlag(cmd)
	cmd.Flags().IntVar(&builds, "builds", 60, "how many of each job's newest builds to replay")
	cmd.Flags().BoolVar(&withModel, "investigate", false, "also have the model diagnose each incident, from what existed then")
	return cmd
}

// diagnosePast adds a diagnosis of each incident. None is cached, or taken from the cache, whose entries may know what came later.
func (c *cli) diagnosePast(ctx context.Context, backtest overview.Backtest) (overview.Backtest, error) {
	c.Investigator.Cache = nil
	c.Investigator.Limit = len(backtest.Incidents)
	backtest, err := backtest.WithDiagnoses(ctx, c.Analyser, c.now, func(then *analyser.Analysis) *analyser.Analysis {
		return c.Investigator.Diagnose(ctx, then, investigate.Request{})
	})
	backtest.Tokens = c.Investigator.Tokens()
	return backtest, err
}
