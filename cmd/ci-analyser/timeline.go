package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/report"
)

func (c *cli) timelineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "timeline TARGET",
		Short: "Show the condition timelines in a build, a file, a folder or standard input",
		Example: `  ci-analyser timeline https://prow.example.com/view/gs/BUCKET/logs/JOB/ID
  ci-analyser timeline must-gather.tar.gz
  kubectl get hostedclusters -A -o yaml | ci-analyser timeline -`,
		Args: needs("a build's address, a file, a folder, or - for standard input"),
		RunE: c.configured(func(ctx context.Context, args []string) (err error) {
			var analysis *analyser.Analysis
			if args[0] == "-" {
				analysis, err = c.Analyser.StreamTimelines(ctx, "stdin", interruptible(ctx, c.stdin), c.evidence)
			} else {
				analysis, err = c.Analyser.Timelines(ctx, args[0], c.evidence, c.now)
			}
			if err != nil {
				return err
			}
			return errors.Join(present(c, analysis, timelineView), analysis.Err())
		}),
	}
	cmd.Flags().StringArrayVar(&c.evidence, "evidence", nil, evidenceUsage)
	return cmd
}

func timelineView(analysis *analyser.Analysis) view {
	return view{struct {
		Schema    int                   `json:"schema"`
		Findings  []verdict.Finding     `json:"findings"`
		Timelines []conditions.Timeline `json:"timelines"`
	}{analyser.Schema, append([]verdict.Finding{}, analysis.Findings...), analysis.Timelines}, report.Timelines(analysis)}
}

// interruptible lets ctx end a read that would otherwise wait on a terminal or a pipe for ever.
func interruptible(ctx context.Context, r io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, r)
		writer.CloseWithError(err)
	}()
	return reader
}
