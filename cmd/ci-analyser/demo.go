package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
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
			analysis, planned, err := c.analyseInvented(ctx, demoIncidents[slices.Index(names, args[0])])
			if err != nil {
				return err
			}
			return c.printOnly(analysisOutput{Analysis: analysis, Actions: planned}.view())
		}),
	}
}

// demoAll prints the essentials of each incident.
func (c *cli) demoAll(ctx context.Context) error {
	var data []any
	var document report.Document
	for i, incident := range demoIncidents {
		analysis, planned, err := c.analyseInvented(ctx, incident)
		if err != nil {
			return err
		}
		data = append(data, analysisOutput{Analysis: analysis, Actions: planned})
		title := fmt.Sprintf("Invented incident %d of %d: %s", i+1, len(demoIncidents), incident.Name)
		document = document.Then(report.Chapter(title, report.Say("%s", incident.Synopsis))).Then(report.Essentials(analysis, planned))
	}
	document = document.Then(report.Note(report.Say("For an incident's evidence and its pull request, run 'ci-analyser demo %s'.", fixtures.Guilty.Name)))
	return c.printOnly(view{map[string]any{"schema": analyser.Schema, "incidents": data}, document})
}

// analyseInvented builds an incident's repository and builds in a temporary folder,
// and returns their analysis and what the bot would do about it.
func (c *cli) analyseInvented(ctx context.Context, incident fixtures.Incident) (*analyser.Analysis, []report.ActionResult, error) {
	dir, err := os.MkdirTemp("", "ci-analyser-demo-")
	if err != nil {
		return nil, nil, err
	}
	c.onClose(func() { _ = os.RemoveAll(dir) })
	fleet := fixtures.NewFleet(ctx, dir)
	incident.Tell(fleet)
	if fleet.Err != nil {
		return nil, nil, fmt.Errorf("the demo needs git 2.39 or later: %w", fleet.Err)
	}
	setup := app.Setup{Config: app.Defaults(), Forge: app.Forge{Server: "https://github.example.com"}}
	setup.Config.Repository = fixtures.Repository
	setup.Config.CloneURL = fleet.Clone
	if err := c.open(setup); err != nil {
		return nil, nil, err
	}
	analysis, err := c.Analyser.Analyse(ctx, analyser.Request{Target: fleet.JobDir(fixtures.Nightly), Now: fleet.Now})
	if err != nil {
		return nil, nil, err
	}
	return analysis, bot.Preview(c.BotSettings(), c.policy, analysis), nil
}
