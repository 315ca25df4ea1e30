package bot

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// comparedWithFailure is how many open pull requests are compared with a failure. They are the first
// of those that are compared with a revert, and a run reads no diff twice.
const comparedWithFailure = 20

// FixFinder returns a function that adds to an analysis the open pull request that may fix it. It writes nothing.
func (b *Bot) FixFinder(ctx context.Context) (func(*analyser.Analysis) (*analyser.Analysis, error), error) {
	o, err := b.newObserver(ctx, Task{})
	if err != nil {
		return nil, err
	}
	open, err := b.GitHub.OpenPulls(ctx)
	for _, p := range open {
		o.track(p)
	}
	return func(a *analyser.Analysis) (*analyser.Analysis, error) { return o.withFixUnderWay(ctx, a) }, err
}

// withFixUnderWay returns an analysis that names the newest open pull request that may fix its failure, if there is one.
func (o *observer) withFixUnderWay(ctx context.Context, a *analyser.Analysis) (*analyser.Analysis, error) {
	if !a.AwaitsFix() {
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
