package analyser

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Timelines returns an analysis of which only the timelines and findings count.
// target is a build, a job, or any local file, archive or folder.
func (a *Analyser) Timelines(ctx context.Context, target string, evidence []string, now time.Time) (*Analysis, error) {
	if prow.IsRemote(target) || prow.HoldsBuilds(target) {
		return a.Analyse(ctx, Request{Target: target, Evidence: evidence, Now: now, alone: true})
	}
	contents, err := a.Scanner.Dumps(ctx, []string{target}, false)
	if err != nil {
		return nil, err
	}
	return a.judgeAlone(ctx, contents, evidence)
}

// StreamTimelines is [Analyser.Timelines] for text that has no file.
func (a *Analyser) StreamTimelines(ctx context.Context, name string, text io.Reader, evidence []string) (*Analysis, error) {
	contents, err := a.Scanner.Stream(ctx, name, text)
	if err != nil {
		return nil, err
	}
	return a.judgeAlone(ctx, contents, evidence)
}

func (a *Analyser) judgeAlone(ctx context.Context, contents scan.Contents, evidence []string) (*Analysis, error) {
	dumps, err := a.readEvidence(ctx, evidence)
	if err != nil {
		return nil, err
	}
	timelines := a.Knowledge.Judge(slices.Concat(contents.Timelines, dumps.Timelines), nil)
	analysis := &Analysis{
		Schema:    Schema,
		Timelines: append([]conditions.Timeline{}, timelines...),
		Pods:      slices.Concat(contents.Pods, dumps.Pods),
	}
	analysis.Findings = slices.Concat(a.Knowledge.Findings(timelines), verdict.Gaps(contents.Record.Gaps, false), verdict.Gaps(dumps.Record.Gaps, true))
	analysis.Private = privacy.Within(analysis)
	return analysis, nil
}
