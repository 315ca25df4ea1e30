package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/brief"
	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// defaultLimit is how many bytes a tool prints. It is under what agents' shells keep of a command's output.
const defaultLimit = 28_000

// A toolCommand says how a tool's parameters are written on the command line.
type toolCommand struct {
	usage, short, example string
	// required is how many of the words after TARGET must be given, and fields returns where each of them goes.
	required int
	fields   func(*tools.Arguments) []*string
}

func onlyPath(args *tools.Arguments) []*string { return []*string{&args.Path} }

var toolCommands = map[string]toolCommand{
	"ls":      {"[PATH]", "List the evidence about a build", "build/artifacts", 0, onlyPath},
	"grep":    {"PATTERN [PATH]", "Search the evidence", "'quota|limit' pass -C 2", 1, func(args *tools.Arguments) []*string { return []*string{&args.Pattern, &args.Path} }},
	"show":    {"PATH[:FROM[-TO]]", "Print numbered lines of one file of the evidence", "build/build-log.txt:-40", 1, onlyPath},
	"compare": {"[PATH]", "Say how a build's logs differ from recent passes", "", 0, onlyPath},
	"log":     {"[PATH]", "List the commits that touched a path or a text", "repo/terraform -S engine_version", 0, onlyPath},
}

func (c *cli) toolCommand(tool tools.Tool) *cobra.Command {
	syntax := toolCommands[tool.Name]
	var args tools.Arguments
	var evidence []string
	var limit int
	fields := syntax.fields(&args)
	cmd := &cobra.Command{
		Use:     tool.Name + " TARGET " + syntax.usage,
		Short:   syntax.short,
		Long:    ansi.Wordwrap(tool.Description+"\n\nTARGET is a build or a job, as for analyse. PATH: "+list.Find(tool.Parameters, isPath).Description+".", 80, ""),
		Example: strings.TrimRight("  ci-analyser "+tool.Name+" gs://BUCKET/logs/JOB "+syntax.example, " "),
		Args: func(cmd *cobra.Command, words []string) error {
			if len(words) < 1+syntax.required || len(words) > 1+len(fields) {
				return fmt.Errorf("the usage is: %s; put a pattern or a glob in quotes", cmd.Use)
			}
			return nil
		},
		RunE: c.configured(func(ctx context.Context, words []string) error {
			for i, word := range words[1:] {
				*fields[i] = word
			}
			return c.runTool(ctx, tool, analyser.Request{Target: words[0], Evidence: evidence, Now: c.now}, args, limit)
		}),
	}
	c.addRepoFlag(cmd)
	cmd.Flags().StringArrayVar(&evidence, "evidence", nil, evidenceUsage)
	cmd.Flags().IntVar(&limit, "limit", defaultLimit, "print about this many bytes at most; 0 is no limit")
	switch tool.Name {
	case "grep":
		cmd.Flags().IntVarP(&args.Context, "context", "C", 0, "lines to show on each side of a hit")
	case "log":
		cmd.Flags().StringVarP(&args.Text, "text", "S", "", "only commits that added, removed or edited a line with this text")
	}
	return cmd
}

func isPath(p tools.Parameter) bool { return p.Name == "path" }

func (c *cli) runTool(ctx context.Context, tool tools.Tool, r analyser.Request, args tools.Arguments, limit int) error {
	const least = 1000
	if limit != 0 && limit < least {
		return usagef("--limit must be 0, or at least %d", least)
	}
	evidence, _, err := c.Analyser.Tree(ctx, r)
	if err != nil {
		return err
	}
	if !c.policy.Allows(privacy.Private, outputPlace()) {
		evidence = evidence.WithoutPrivate()
	}
	answer, err := tool.Run(ctx, evidence, args, cmp.Or(limit, tools.Unlimited))
	if err != nil {
		return err
	}
	return c.printPlain(answer)
}

// printPlain prints text that has one form only. As JSON it is the field "text".
func (c *cli) printPlain(text string) error {
	if c.format == "json" {
		return c.printOnly(view{data: map[string]any{"schema": analyser.Schema, "text": text}})
	}
	return c.writeOutput(inert.Actions(text))
}

// printBrief prints what a model would start from.
func (c *cli) printBrief(ctx context.Context, analysis *analyser.Analysis) error {
	return errors.Join(c.printPlain(briefOf(ctx, c.App, analysis, outputPlace(), c.now)), analysis.Err())
}

// briefOf returns the brief for a place. With a token it counts the bot's tests of suspects, as the report does.
func briefOf(ctx context.Context, a *app.App, analysis *analyser.Analysis, place privacy.Place, now time.Time) string {
	var note string
	if a.Secrets.GitHub != "" {
		var err error
		if analysis, err = a.PullReader(ctx, now.Add(-bot.FollowUp), now)(analysis); err != nil {
			note = "GitHub could not be read, so this may lack a test that the bot has made of a suspect.\n"
		}
	}
	return brief.Of(privacy.For(a.Privacy(), place, analysis)) + note
}
