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

func (c *cli) respondCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "respond",
		Short: "Answer the commands in pull request comments",
		Long: `Answer the comment event in GITHUB_EVENT_PATH, if that is set, and then every
other unanswered command of the last three days.`,
		Example: `  ci-analyser respond
  ci-analyser respond --write`,
		Args: cobra.NoArgs,
		RunE: c.configured(func(ctx context.Context, _ []string) error { return c.respond(ctx) }),
	}
	c.addWriteFlag(cmd)
	return cmd
}

func (c *cli) respond(ctx context.Context) error {
	if c.Config.Repository == "" {
		return usagef("respond needs repository in the configuration")
	}
	if err := c.checkWritable(); err != nil {
		return err
	}
	event, err := c.readEvent()
	if err != nil {
		return usagef("GITHUB_EVENT_PATH: %w", err)
	}
	result, err := c.act(ctx, bot.Task{Commands: true, Event: event})
	if err != nil && len(result.Actions) == 0 {
		return err
	}
	return errors.Join(err, present(c, result.Actions, actionsView))
}

func actionsView(actions []report.ActionResult) view {
	data := map[string]any{"schema": analyser.Schema, "actions": append([]report.ActionResult{}, actions...)}
	return view{data, report.ActionResults(actions)}
}

// readEvent returns the comment event that started a workflow, or the zero Event.
func (c *cli) readEvent() (github.Event, error) {
	path := os.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return github.Event{}, nil
	}
	payload, err := os.ReadFile(path)
	if err != nil {
		return github.Event{}, err
	}
	event, err := github.ParseEvent(payload)
	if event.Comment != 0 && event.Repository != "" && !strings.EqualFold(event.Repository, c.Config.Repository) {
		return event, fmt.Errorf("the comment is in %s, but the configuration names %s", event.Repository, c.Config.Repository)
	}
	return event, err
}
