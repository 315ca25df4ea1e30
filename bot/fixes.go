package bot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// comparedWithFailure is how many open pull requests are compared with a failure. They are the first
// of those that are compared with a revert, and a run reads no diff twice.
const comparedWithFailure = 20

// Reviser returns a function that adds to an analysis what the pull requests, open or closed since a time,
// know of it: the runs of the bot's presubmit, and what may fix it. It writes nothing.
func (b *Bot) Reviser(ctx context.Context, since, now time.Time) (func(*analyser.Analysis) (*analyser.Analysis, error), error) {
	o, err := b.newObserver(ctx, Task{Now: now})
	if err != nil {
		return nil, err
	}
	return func(a *analyser.Analysis) (*analyser.Analysis, error) {
		tried, err := o.withTrials(ctx, o.newAnalysis(a), nil)
		if err != nil {
			return a, err
		}
		return o.withFixUnderWay(ctx, tried.full)
	}, o.listPulls(ctx, since)
}

// withFixUnderWay returns an analysis that names the newest open pull request that may fix its failure, if there is one.
func (o *observer) withFixUnderWay(ctx context.Context, a *analyser.Analysis) (*analyser.Analysis, error) {
	if !a.FailedOnBranch() || a.History.Recovery != nil {
		return a, nil
	}
	if err := o.openRepository(ctx); err != nil {
		return a, err
	}
	// A pull request that nobody has touched since the failure began was not written for it.
	began := gitops.Commit{Landed: a.History.Failures[0].Started}
	for _, p := range list.First(o.comparablePulls(began, gitops.Revert{}), comparedWithFailure) {
		patches, err := o.readPatches(ctx, p)
		if err != nil {
			return a, fmt.Errorf("comparing #%d with the failure of %s: %w", p.Number, a.Build.Job, err)
		}
		diffs := list.Map(slices.Sorted(maps.Keys(patches)), func(file string) gitops.FileDiff { return gitops.ParseHunks(file, patches[file]) })
		reason, err := a.WhyItMayFix(ctx, diffs)
		if err != nil {
			return a, err
		} else if reason != "" {
			named := *a
			named.FixUnderWay = &analyser.OpenFix{Number: p.Number, URL: p.URL, Title: p.Title, Author: p.Author, Reason: reason}
			return &named, nil
		}
	}
	return a, nil
}
