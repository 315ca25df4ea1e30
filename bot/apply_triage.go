package bot

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// reviewersFromOwners is how many of the people in OWNERS are asked to review.
const reviewersFromOwners = 2

func (e *executor) addTriage(ctx context.Context, w plan.AddTriage) error {
	listed, err := e.GitHub.PullsFrom(ctx, e.branchRepository, w.Branch)
	if err != nil || len(listed) == 0 {
		return err
	}
	p := e.recognise(listed[0])
	if !p.Open || !p.Marker.TriageDue {
		return nil
	}
	labels := slices.Clone(e.Labels)
	reviewers, err := e.reviewers(ctx, w.Revert, p.Marker.Author)
	if err != nil {
		return err
	}
	err = ensure(func() (bool, error) {
		history, err := e.GitHub.History(ctx, p.Number)
		labels = slices.DeleteFunc(labels, func(label string) bool { return list.ContainsFold(history.Labels, label) })
		reviewers = slices.DeleteFunc(reviewers, func(login string) bool { return list.ContainsFold(history.ReviewsAskedFor, login) })
		return len(labels)+len(reviewers) == 0, err
	}, func() error {
		failures := []error{e.addLabels(ctx, p, labels)}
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
	return e.editPull(ctx, p.Triaged())
}

// reviewers returns the owners of the first reverted file, and the change's author.
func (e *executor) reviewers(ctx context.Context, revert gitops.Revert, author string) ([]string, error) {
	file := "."
	if len(revert.Restored) > 0 {
		file = revert.Restored[0].File
	}
	owners, err := reviewersOf(ctx, e.repo.Repo, file)
	var reviewers []string
	for _, login := range owners {
		if len(reviewers) < reviewersFromOwners && !list.ContainsFold(reviewers, login) {
			reviewers = append(reviewers, login)
		}
	}
	if author != "" && !list.ContainsFold(reviewers, author) {
		reviewers = append(reviewers, author)
	}
	return reviewers, err
}

// addLabels labels p. A bot that can only read may not, but Prow lets anyone
// hold a pull request, so a label that blocks merging becomes a /hold.
func (e *executor) addLabels(ctx context.Context, p *plan.Pull, labels []string) error {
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
	return e.postComment(ctx, p.Hold())
}
