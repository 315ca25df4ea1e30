package analyser

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/landed"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// A question asks what changed around an incident.
type question struct {
	incident   incident.Incident
	builds     buildSet
	branch     branch
	deployment link.Deployment
	matcher    *link.Matcher
}

// readChanges reads what is different since the last pass or, for a presubmit, its pull request.
func (a *Analyser) readChanges(ctx context.Context, r Request, q question) (verdict.Changes, error) {
	subject := q.builds.subject
	switch {
	case !subject.IsRed() || r.alone:
		return verdict.Changes{}, nil
	case subject.Presubmit:
		return a.readPull(ctx, q)
	case q.incident.Good == nil:
		return verdict.Changes{}, nil
	}

	var changes verdict.Changes
	if _, placed := q.incident.Window(); placed {
		a.Tell("reading what landed")
		found, err := a.landed(q.branch, subject.Paths).Window(ctx, q.incident, q.matcher)
		if err != nil {
			return verdict.Changes{}, err
		}
		changes = verdict.Changes{Suspects: found.Suspects, Undone: found.Undone, Older: found.Older}
	}
	if a.Sources != nil {
		answer := a.Sources.Suspects(ctx, q.forSources(), changes.Suspects)
		changes.Suspects = answer.Suspects
		changes.Gaps = answer.Findings
		changes.Unread = answer.Unread
		changes.SteadyTags = answer.SteadyTags
	}
	var err error
	changes.Suspects, err = a.withReverts(ctx, q.branch, changes.Suspects, q.mayAccuse)
	return changes, err
}

// forSources asks what else changed between the incident's last pass and its first failure.
func (q question) forSources() sources.Question {
	used := func(r history.Run) sources.Used {
		b := q.builds.find(r)
		return sources.Used{Build: b.Metadata, Commit: b.Commit, Checkouts: b.Checkouts, Versions: b.Contents.Versions, Private: b.Private}
	}
	subject := q.builds.subject
	asked := sources.Question{
		LastPass:     used(*q.incident.Good),
		FirstFailure: used(q.incident.Bad),
		Matcher:      q.matcher,
		Images:       list.Where(q.deployment.Images, func(image gitops.Image) bool { return suspect.Deploys(subject.Paths, image.File) }),
		Local:        subject.IsLocal(),
	}
	if q.branch.repository != nil {
		asked.Repository = q.branch.repository.Repo
	}
	return asked
}

// landed returns the source of the GitOps repository, for a job that deploys some paths.
// Without that repository no build has a position, so the source is asked for nothing.
func (a *Analyser) landed(b branch, paths []string) landed.Source {
	if b.repository == nil {
		return landed.Source{}
	}
	return landed.Source{Repo: b.repository.Repo, Branch: b.commits, Paths: paths}
}

// withReverts returns a copy of the suspects in which the chosen ones with pins have their reverts.
func (a *Analyser) withReverts(ctx context.Context, b branch, suspects []suspect.Suspect, isChosen func(suspect.Suspect) bool) ([]suspect.Suspect, error) {
	suspects = slices.Clone(suspects)
	for i, s := range suspects {
		if s.Kind != suspect.CommitInput || len(s.Pins) == 0 || !isChosen(s) {
			continue
		}
		revert, err := a.reverts.Get(fmt.Sprint(b.tip(), s.Undo()), func() (gitops.Revert, error) {
			return b.repository.RevertPins(ctx, b.tip(), s.Undo())
		})
		if err != nil {
			return nil, fmt.Errorf("preparing the revert of %s: %w", s.Name(), err)
		}
		suspects[i].Revert = &revert
	}
	return suspects, nil
}

// mayAccuse reports whether the verdict could propose a suspect's revert: a build may have tested it, or the failure points to it.
func (q question) mayAccuse(s suspect.Suspect) bool {
	wasTried := slices.ContainsFunc(q.incident.Trials, func(r history.Run) bool { return slices.Contains(r.Trial.Reverts, s.Commits[0]) })
	hasControl := slices.ContainsFunc(q.incident.Own, func(r history.Run) bool { return r.Outcome == history.Control })
	if wasTried || hasControl || len(s.Repeats) > 0 || q.matcher.IsLinked(s.Change) {
		return true
	}
	return slices.ContainsFunc(s.Inside, func(inner suspect.InnerCommit) bool { return q.matcher.IsLinked(inner.Change) })
}

// readPull reads the diff of the pull request that a presubmit tested.
func (a *Analyser) readPull(ctx context.Context, q question) (verdict.Changes, error) {
	subject := q.builds.subject
	if q.branch.repository == nil || subject.PullHead == "" {
		return verdict.Changes{}, nil
	}
	pull, err := q.branch.repository.PullChange(ctx, subject.PullRequest, subject.PullHead)
	if err != nil {
		summary := "Not seen: the pull request's diff, which could not be fetched."
		if errors.Is(err, fs.ErrNotExist) {
			summary = "Not seen: the pull request's diff, as the repository lacks the commit that was tested."
		}
		return verdict.Changes{
			Gaps:   []verdict.Finding{{ID: verdict.MissingEvidence, Summary: summary}},
			Unread: unread.IfPassing(err, fmt.Sprintf("fetching pull request %d: %v", subject.PullRequest, err)),
		}, nil
	}
	text, err := a.landed(q.branch, subject.Paths).Pull(ctx, pull, q.matcher)
	return verdict.Changes{Pull: &text}, err
}
