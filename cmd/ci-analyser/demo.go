package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/report"
)

var demoIncidents = []fixtures.Incident{fixtures.Guilty, fixtures.Innocent, fixtures.Terraform}

func (c *cli) demoCommand() *cobra.Command {
	var names []string
	for _, incident := range demoIncidents {
		names = append(names, incident.Name)
	}
	return &cobra.Command{
		Use:   "demo [" + strings.Join(names, "|") + "]",
		Short: "Analyse three invented incidents, with no network or credentials",
		Long: `Run the real analysis on three invented incidents: an image that is guilty, one
that only looks so, and a Terraform change. Name one to see its whole report.
It needs git, and no network or credentials.`,
		Example: `  ci-analyser demo
  ci-analyser demo guilty -o html > report.html`,
		ValidArgs: names,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 || cobra.OnlyValidArgs(cmd, args) != nil {
				return fmt.Errorf("demo takes %s or nothing", strings.Join(names, ", "))
			}
			return nil
		},
		RunE: c.do(func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return c.demoAll(ctx)
			}
			output, sequel, err := c.analyseInvented(ctx, demoIncidents[slices.Index(names, args[0])])
			if err != nil {
				return err
			}
			whole := output.view()
			whole.document = whole.document.Then(sequel)
			return c.printOnly(whole)
		}),
	}
}

// demoAll prints the essentials of each incident.
func (c *cli) demoAll(ctx context.Context) error {
	var data []any
	var document report.Document
	for i, incident := range demoIncidents {
		output, sequel, err := c.analyseInvented(ctx, incident)
		if err != nil {
			return err
		}
		data = append(data, output)
		title := fmt.Sprintf("Invented incident %d of %d: %s", i+1, len(demoIncidents), incident.Name)
		heading := report.Chapter(title, report.Say("%s", incident.Synopsis))
		document = document.Then(heading).Then(report.Essentials(output.Analysis, output.Actions)).Then(sequel)
	}
	document = document.Then(report.Note(report.Say("For an incident's evidence and its pull request, run 'ci-analyser demo %s'.", fixtures.Guilty.Name)))
	return c.printOnly(view{map[string]any{"schema": analyser.Schema, "incidents": data}, document})
}

// analyseInvented builds an incident's repository and builds in a temporary folder,
// and returns their analysis, what the bot would do about it, and what follows a draft.
func (c *cli) analyseInvented(ctx context.Context, incident fixtures.Incident) (output analysisOutput, sequel report.Document, err error) {
	dir, err := os.MkdirTemp("", "ci-analyser-demo-")
	if err != nil {
		return output, sequel, err
	}
	c.onClose(func() { _ = os.RemoveAll(dir) })
	fleet := fixtures.NewFleet(ctx, dir)
	incident.Tell(fleet)
	if fleet.Err != nil {
		return output, sequel, fmt.Errorf("the demo needs git 2.39 or later: %w", fleet.Err)
	}
	setup := app.Setup{Config: app.Defaults(), Forge: app.Forge{Server: "https://github.example.com"}}
	setup.Config.Repository = fixtures.Repository
	setup.Config.CloneURL = fleet.Clone
	job := fleet.JobDir(fixtures.Nightly)
	setup.Config.Jobs = []history.Job{{URL: job, Presubmit: "on-demand"}}
	if err := c.open(setup); err != nil {
		return output, sequel, err
	}
	analysis, err := c.Analyser.Analyse(ctx, analyser.Request{Target: job, Now: fleet.Now})
	if err != nil {
		return output, sequel, err
	}
	output = analysisOutput{Analysis: analysis, Actions: bot.Preview(c.BotSettings(), c.policy, analysis)}
	if analysis.Action == verdict.Draft {
		sequel, err = c.testInventedDraft(ctx, setup, fleet, analysis, incident.Fails)
	}
	return output, sequel, err
}

// testInventedDraft lets the presubmit pass with a draft's revert and the job fail again, and gives the verdict after each.
func (c *cli) testInventedDraft(ctx context.Context, setup app.Setup, fleet *fixtures.Fleet, draft *analyser.Analysis, fails fixtures.Outcome) (report.Document, error) {
	head := fleet.Git("commit-tree", "-m", "Stand in for the draft", "HEAD^{tree}")
	pass := fleet.Test(900, head, fixtures.Pass)
	trial := history.Trial{Address: filepath.Join(fleet.Results, pass.Dir), Head: head, Base: pass.Base, Reverts: draft.Suspects[0].Commits}
	analyseNow := func() (*analyser.Analysis, error) {
		if err := c.open(setup); err != nil { // an analyser lists a job's builds only once
			return nil, err
		}
		return c.Analyser.Analyse(ctx, analyser.Request{Target: draft.Job.URL, Trials: []history.Trial{trial}, Now: fleet.Now})
	}
	passed, err := analyseNow()
	if err != nil {
		return report.Document{}, err
	}
	fleet.Nights(fails)
	failedAgain, err := analyseNow()
	if err != nil {
		return report.Document{}, err
	}
	return report.Stage("The draft's presubmit passes.", passed).Then(report.Stage("The next night fails alike.", failedAgain)), fleet.Err
}
