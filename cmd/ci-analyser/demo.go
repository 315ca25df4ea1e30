package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/report"
)

func (a *app) demoCommand() *cobra.Command {
	incidents := []fixtures.Incident{fixtures.Guilty, fixtures.Innocent}
	return &cobra.Command{
		Use:   "demo [guilty|innocent]",
		Short: "Analyse two invented incidents, with no network or credentials",
		Long: `Run the real analysis on two invented incidents: one in which an image is guilty,
and one in which it only looks so. It needs git, and no network or credentials.`,
		Example: `  ci-analyser demo
  ci-analyser demo guilty -o html > report.html`,
		ValidArgs: []string{fixtures.Guilty.Name, fixtures.Innocent.Name},
		Args: func(cmd *cobra.Command, names []string) error {
			if len(names) > 1 || cobra.OnlyValidArgs(cmd, names) != nil {
				return errors.New("demo takes guilty, innocent or nothing")
			}
			return nil
		},
		RunE: a.do(func(ctx context.Context, names []string) error {
			var views []view
			for _, incident := range incidents {
				if len(names) > 0 && !slices.Contains(names, incident.Name) {
					continue
				}
				v, err := a.demonstrate(ctx, incident)
				if err != nil {
					return err
				}
				views = append(views, v)
			}
			if len(views) == 1 {
				return a.printOnly(views[0])
			}
			var data []any
			var document report.Document
			for i, v := range views {
				data = append(data, v.data)
				document = document.Then(report.Chapter(fmt.Sprintf("Invented incident %d of %d", i+1, len(views)), report.Say("%s", incidents[i].Synopsis))).Then(v.document)
			}
			return a.printOnly(view{map[string]any{"schema": analyser.Schema, "incidents": data}, document})
		}),
	}
}

// demonstrate plays an incident in a temporary folder, and analyses it as any other.
func (a *app) demonstrate(ctx context.Context, incident fixtures.Incident) (view, error) {
	dir, err := os.MkdirTemp("", "ci-analyser-demo-")
	if err != nil {
		return view{}, err
	}
	a.onClose(func() { _ = os.RemoveAll(dir) })
	fleet := fixtures.NewFleet(ctx, dir)
	if incident.Tell(fleet); fleet.Err != nil {
		return view{}, fmt.Errorf("the demo needs git 2.39 or later: %w", fleet.Err)
	}
	a.config, a.forge = defaults(), forge{server: "https://github.example.com"}
	a.config.Repository, a.config.CloneURL = fixtures.Repository, fleet.Clone
	if err := a.wire(); err != nil {
		return view{}, err
	}
	analysis, err := a.analyser.Analyse(ctx, analyser.Request{Target: fleet.JobDir(fixtures.Nightly), Now: fleet.Now})
	if err != nil {
		return view{}, err
	}
	return analysisView(bot.Preview(a.botSettings(), analysis), false)(analysis), nil
}
