package bot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/plan"
)

// A PullSummary is one of the bot's reverts.
type PullSummary struct {
	overview.PullRequest
	// Test and Builds are the failure that it was opened for. They are empty if it has none.
	Test   string
	Builds []string
}

// Cites reports whether the revert was opened for a's failure, in any of some builds.
func (s PullSummary) Cites(a *analyser.Analysis, builds []history.BuildRef) bool {
	return a.IsOfTest(s.Test) && slices.ContainsFunc(builds, func(b history.BuildRef) bool { return slices.Contains(s.Builds, b.ID) })
}

// History returns the bot's reverts that are open, or were closed since a time, oldest first. It writes nothing.
func (b *Bot) History(ctx context.Context, since time.Time) ([]PullSummary, error) {
	o, err := b.newObserver(ctx, Task{})
	if err != nil {
		return nil, err
	}
	if err := o.listPulls(ctx, since); err != nil {
		return nil, err
	}
	return o.revertSummaries(), nil
}

// revertSummaries returns the bot's reverts among this round's pull requests, oldest first.
func (o *observer) revertSummaries() []PullSummary {
	var summaries []PullSummary
	for _, p := range o.pulls {
		if p.IsRevert() {
			summaries = append(summaries, summaryOf(p))
		}
	}
	slices.SortFunc(summaries, func(a, b PullSummary) int { return a.Number - b.Number })
	return summaries
}

// PointToRevert returns a failed presubmit's analysis with advice that names the open
// revert of the branch's failure, if that is its cause. It does not modify a.
func PointToRevert(a *analyser.Analysis, reverts []PullSummary) *analyser.Analysis {
	if a.Presubmit == nil || a.Presubmit.Cause != verdict.CauseBaseBranch {
		return a
	}
	for _, revert := range reverts {
		if revert.Cites(a, a.Presubmit.Builds) && revert.State == "open" {
			pointed := *a
			pointed.Next = fmt.Sprintf("%s A revert is open as #%d: %s", a.Next, revert.Number, revert.URL)
			return &pointed
		}
	}
	return a
}

func summaryOf(p *plan.Pull) PullSummary {
	s := PullSummary{
		PullRequest: overview.PullRequest{Number: p.Number, URL: p.URL, State: "dismissed", Draft: p.Draft},
		Test:        p.Marker.Test,
		Builds:      p.Marker.Cited,
	}
	if p.Marker.Build != "" && !slices.Contains(s.Builds, p.Marker.Build) {
		s.Builds = append(s.Builds, p.Marker.Build)
	}
	switch {
	case p.Open:
		s.State = "open"
	case p.Merged:
		s.State = "merged"
	case p.Marker.Withdrawn != "" && p.Marker.Dismissed == nil:
		s.State = "withdrawn"
	}
	return s
}
