package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/report"
)

// analyseOptions are the flags of analyse.
type analyseOptions struct {
	showPrompt bool
	brief      bool
	hint       string
}

func (c *cli) analyseCommand() *cobra.Command {
	var options analyseOptions
	cmd := &cobra.Command{
		Use:     "analyse TARGET",
		Aliases: []string{"analyze"},
		Short:   "Say what failed in a build or a pull request, since when, and what to do",
		Long: `Say what failed in a build or a pull request, since when, and what to do.

TARGET is a Prow, gcsweb or gs:// address, or a local folder. If it is a job,
the newest build that ran to its end is analysed. If it is the address of a pull
request, its failed Prow jobs are.`,
		Example: `  ci-analyser analyse https://prow.example.com/view/gs/BUCKET/logs/JOB/ID
  ci-analyser analyse https://github.com/OWNER/NAME/pull/123
  ci-analyser analyse gs://BUCKET/logs/JOB --repo ~/src/fleet-gitops
  ci-analyser analyse ./build --evidence dump.tar.gz -o html > report.html`,
		Args: needs("the address or folder of a build or a job, or the address of a pull request"),
		RunE: c.configured(func(ctx context.Context, args []string) error {
			switch {
			case c.Investigator != nil:
				c.Investigator.Limit = max(c.Investigator.Limit, 1) // a limit of 0 is meant for the bot
			case options.hint != "" && !options.showPrompt:
				return usagef("--hint is for a model, and none is configured")
			}
			if address, isPull := github.ParsePullAddress(args[0]); isPull {
				return c.analysePull(ctx, address, options)
			}
			return c.analyseBuild(ctx, args[0], options)
		}),
	}
	c.addRepoFlag(cmd)
	c.addWriteFlag(cmd)
	cmd.Flags().StringArrayVar(&c.evidence, "evidence", nil, evidenceUsage)
	cmd.Flags().BoolVar(&options.showPrompt, "show-prompt", false, "print the first request that would be sent to the model, and send nothing")
	cmd.Flags().StringVar(&options.hint, "hint", "", "tell the model what you know, and have it investigate afresh")
	cmd.Flags().BoolVar(&options.brief, "brief", false, "print only the facts that a model or an agent starts from, and ask no model")
	cmd.MarkFlagsMutuallyExclusive("write", "show-prompt", "brief")
	return cmd
}

func (c *cli) analyseBuild(ctx context.Context, target string, options analyseOptions) error {
	if err := c.checkWritable(); err != nil {
		return err
	}
	analysis, err := c.Analyser.Analyse(ctx, analyser.Request{Target: target, Evidence: c.evidence, Now: c.now})
	if err != nil {
		return err
	}
	analysis = analysis.WithDelay(ctx)
	if options.showPrompt {
		return c.showPrompt(analysis, options.hint)
	}
	if options.brief {
		return c.printBrief(ctx, analysis)
	}
	analysis = c.diagnose(ctx, analysis, options.hint)

	var output analysisOutput
	if c.write {
		output, err = c.actOn(ctx, analysis)
	} else {
		output = c.previewActions(ctx, analysis)
	}
	output.Analysis = c.revised(output.Analysis, c.TicketLinker(ctx))
	return errors.Join(present(c, output, analysisOutput.view), output.Err(), err)
}

// actOn has the bot attend to the pull requests about one analysis.
func (c *cli) actOn(ctx context.Context, analysis *analyser.Analysis) (analysisOutput, error) {
	if c.Config.Follows() {
		c.note("This writes only to pull requests. Tickets and threads are kept by `ci-analyser run --write`.")
	}
	result, err := c.act(ctx, bot.Task{Incidents: []*analyser.Analysis{analysis}, Evidence: c.evidence})
	if result.Observed {
		analysis = result.Analyses[0]
	}
	return analysisOutput{Analysis: analysis, Actions: result.Actions, readGitHub: err == nil}, err
}

// previewActions returns an analysis with the revert that the bot would propose for it, if it had none yet.
func (c *cli) previewActions(ctx context.Context, analysis *analyser.Analysis) analysisOutput {
	mayHaveBeenTested := c.Config.UsesGitHub() && analysis.Job.Presubmit != "" && analysis.Kind == verdict.Suspects
	if c.Secrets.GitHub != "" {
		analysis = c.revised(analysis, c.PullReader(ctx, c.now.Add(-bot.FollowUp), c.now))
	} else if mayHaveBeenTested {
		c.note("Without GITHUB_TOKEN, this does not count any test that the bot has made of a suspect.")
	}
	output := analysisOutput{Analysis: analysis}
	if c.Config.Repository != "" && !c.Config.Known.Tolerates(analysis, c.now) {
		output.Actions = bot.Preview(c.BotSettings(), c.policy, analysis)
	}
	output.mayBeOpen = len(output.Actions) > 0 && c.Config.UsesGitHub()
	return output
}

// revised adds to an analysis something that the report can do without, so a failure is only a warning.
func (c *cli) revised(analysis *analyser.Analysis, revise app.Reviser) *analyser.Analysis {
	revised, err := revise(analysis)
	if err != nil {
		c.note("The report may lack a ticket, a test or an open fix: %s", report.Code(err.Error()))
	}
	return revised
}

// diagnose returns the analysis with a diagnosis, if a model is configured. A kept one will not do if the user brings more to go on.
func (c *cli) diagnose(ctx context.Context, analysis *analyser.Analysis, hint string) *analyser.Analysis {
	if c.write {
		_, _ = c.LearnDiagnoses(ctx) // what cannot be read is paid for again, and the bot reports it
	}
	return c.Investigator.Diagnose(ctx, analysis, investigate.Request{Hint: hint, Afresh: hint != "" || len(c.evidence) > 0, Whole: true})
}

func (c *cli) showPrompt(analysis *analyser.Analysis, hint string) error {
	investigator := cmp.Or(c.Investigator, c.NewInvestigator(app.ModelConfig{}))
	// A CI system's log may be allowed less than the model is.
	onlyPublic := !c.policy.Allows(privacy.Private, outputPlace())
	request, err := investigator.FirstRequest(analysis, investigate.Request{Hint: hint, Public: onlyPublic})
	if err != nil {
		return fmt.Errorf("there is no request to show: %w", err)
	}
	c.format = "json"
	return c.printOnly(view{data: request})
}
