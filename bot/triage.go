package bot

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// reviewersFromOwners is how many of the people in OWNERS are asked to review.
const reviewersFromOwners = 2

// addTriage gives the revert on a branch its labels and reviewers, and then clears
// TriageDue in its marker. It leaves out whatever the pull request has ever had,
// so nothing that a person removed comes back.
type addTriage struct {
	branch string
	revert gitops.Revert
}

func (addTriage) text() report.Document { return report.Document{} }

func (w addTriage) apply(ctx context.Context, e *executor) error {
	listed, err := e.GitHub.PullsFrom(ctx, e.branchRepository, w.branch)
	if err != nil || len(listed) == 0 {
		return err
	}
	p := e.recognise(listed[0])
	if !p.Open || !p.marker.TriageDue {
		return nil
	}
	labels := slices.Clone(e.Labels)
	reviewers := w.reviewers(ctx, e, p.marker.Author)
	err = ensure(func() (bool, error) {
		history, err := e.GitHub.History(ctx, p.Number)
		labels = slices.DeleteFunc(labels, func(label string) bool { return containsFold(history.Labels, label) })
		reviewers = slices.DeleteFunc(reviewers, func(login string) bool { return containsFold(history.ReviewsAskedFor, login) })
		return len(labels)+len(reviewers) == 0, err
	}, func() error {
		failures := []error{addLabels(ctx, e, p, labels)}
		for _, login := range reviewers {
			// GitHub refuses a reviewer who is no collaborator, and a bot that can only read.
			if err := e.GitHub.RequestReview(ctx, p.Number, login); !github.Refused(err) {
				failures = append(failures, err)
			}
		}
		return errors.Join(failures...)
	})
	if err != nil {
		return err
	}
	return p.editMarker(func(m *marker) { m.TriageDue = false }).apply(ctx, e)
}

// reviewers returns the owners of the first reverted file, and the change's author.
func (w addTriage) reviewers(ctx context.Context, e *executor, author string) []string {
	file := "."
	if len(w.revert.Restored) > 0 {
		file = w.revert.Restored[0].File
	}
	var reviewers []string
	for _, login := range reviewersOf(ctx, e.repo.Repo, file) {
		if len(reviewers) < reviewersFromOwners && !containsFold(reviewers, login) {
			reviewers = append(reviewers, login)
		}
	}
	if author != "" && !containsFold(reviewers, author) {
		reviewers = append(reviewers, author)
	}
	return reviewers
}

// addLabels labels p. A bot that can only read may not, but Prow lets anyone
// hold a pull request, so a label that blocks merging becomes a /hold.
func addLabels(ctx context.Context, e *executor, p *pull, labels []string) error {
	if len(labels) == 0 {
		return nil
	}
	err := e.GitHub.Label(ctx, p.Number, labels)
	if !github.Refused(err) {
		return err
	}
	slog.DebugContext(ctx, "GitHub refused the labels", "pull", p.Number, "error", err)
	if !slices.ContainsFunc(labels, func(label string) bool { return strings.HasPrefix(strings.ToLower(label), "do-not-merge") }) {
		return nil
	}
	text := report.Note(report.Say("The bot's account may not add labels, so it asks Prow for the hold."), report.ProwCommand("/hold"))
	return p.comment(commentMarker("hold"), text).apply(ctx, e)
}
