package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/explain"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/report"
)

const evidenceUsage = "private cluster dumps to add: a file, folder, .tar.gz or .zip (repeatable)"

func (a *app) addRepoFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.repo, "repo", "", "the GitOps repository: a local clone, a git address or owner/name")
}

func (a *app) addWriteFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.write, "write", false, "carry out the planned actions, instead of printing them")
}

func (a *app) analyseCommand() *cobra.Command {
	var evidence []string
	var showPrompt bool
	cmd := &cobra.Command{
		Use:     "analyse TARGET",
		Aliases: []string{"analyze"},
		Short:   "Say what failed in a build, since when, and what to do",
		Long: `Say what failed in a build, since when, and what to do.

TARGET is a Prow, gcsweb or gs:// address, or a local folder. If it is a job,
the newest build that ran to its end is analysed.`,
		Example: `  ci-analyser analyse https://prow.example.com/view/gs/BUCKET/logs/JOB/ID
  ci-analyser analyse gs://BUCKET/logs/JOB --repo ~/src/fleet-gitops
  ci-analyser analyse ./build --evidence dump.tar.gz -o html > report.html`,
		Args: needs("the address or folder of a build or a job"),
		RunE: a.configured(func(ctx context.Context, args []string) error {
			if err := a.checkWritable(); err != nil {
				return err
			}
			analysis, err := a.analyser.Analyse(ctx, analyser.Request{Target: args[0], Evidence: evidence, Now: a.now})
			if err != nil {
				return err
			}
			if showPrompt {
				return a.showPrompt(analysis)
			}
			analysis.Explanation = a.explain(ctx, analysis)
			var deeds []report.ActionResult
			if a.write {
				deeds, err = a.act(ctx, bot.Task{Incidents: []*analyser.Analysis{analysis}})
			} else if a.config.Repository != "" {
				deeds = bot.Preview(a.botSettings(), analysis)
			}
			return errors.Join(present(a, analysis, analysisView(deeds, a.write && err == nil)), analysis.Err(), err)
		}),
	}
	a.addRepoFlag(cmd)
	a.addWriteFlag(cmd)
	cmd.Flags().StringArrayVar(&evidence, "evidence", nil, evidenceUsage)
	cmd.Flags().BoolVar(&showPrompt, "show-prompt", false, "print exactly what would be sent to the model, and send nothing")
	cmd.MarkFlagsMutuallyExclusive("write", "show-prompt")
	return cmd
}

func (a *app) showPrompt(analysis *analyser.Analysis) error {
	model := a.config.Model
	if model == nil {
		model = &explain.Model{Secrets: a.secrets.all()}
	}
	a.format = "json"
	return a.printOnly(view{data: model.Request(analysis)})
}
