package analyser

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/landed"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// readSuspects asks each source what changed between the last pass and the first failure.
func (g *gathering) readSuspects(ctx context.Context) error {
	if !g.failed() || g.alone {
		return nil
	}
	if g.subject.Presubmit {
		return g.readPull(ctx)
	}
	e := &g.evidence
	var err error
	if e.Rollbacks, err = g.landed().Rollbacks(ctx, e.Recoveries()); err != nil {
		return err
	}
	incident := verdict.FindIncident(*e)
	if incident.LastPass == nil {
		return nil
	}
	matcher := e.Matcher(incident)
	if incident.Window != nil {
		g.progress("reading what landed")
		found, err := g.landed().Window(ctx, incident.Window.Span, g.positions(), e.Rollbacks, matcher)
		if err != nil {
			return err
		}
		e.Suspects, e.Undone, e.Older = found.Suspects, found.Undone, found.Older
	}
	if g.Sources != nil {
		answer := g.Sources.Suspects(ctx, g.question(incident, matcher), e.Suspects)
		e.Suspects = answer.Suspects
		e.Findings = append(e.Findings, answer.Findings...)
		e.SteadyTags = answer.SteadyTags
	}
	return g.prepareReverts(ctx, matcher)
}

// question asks what else changed between an incident's last pass and its first failure.
func (g *gathering) question(incident verdict.Incident, matcher *link.Matcher) sources.Question {
	question := sources.Question{
		LastPass:     g.usedBy(*incident.LastPass),
		FirstFailure: g.usedBy(incident.FirstFailure),
		Matcher:      matcher,
		Images:       slices.DeleteFunc(slices.Clone(g.evidence.Deployment.Images), func(i gitops.Image) bool { return !suspect.Deploys(g.job.Paths, i.File) }),
		Local:        g.isLocal(),
	}
	if g.repository != nil {
		question.Repository = g.repository.Repo
	}
	return question
}

// landed returns the source of the GitOps repository. Without that repository no
// build has a position, so the source is asked for nothing.
func (g *gathering) landed() landed.Source {
	if g.repository == nil {
		return landed.Source{}
	}
	diff := func(ctx context.Context, commit string) ([]gitops.FileDiff, error) {
		return remember(g.Analyser, "diff "+commit, func() ([]gitops.FileDiff, error) { return g.repository.Diff(ctx, commit) })
	}
	return landed.Source{Repo: g.repository.Repo, Branch: g.evidence.Branch, Paths: g.job.Paths, Diff: diff}
}

// positions returns where on the branch the builds that were read ran.
func (g *gathering) positions() []int {
	positions := []int{g.subject.Position}
	for _, r := range g.others {
		positions = append(positions, r.Position)
	}
	slices.Sort(positions)
	return slices.DeleteFunc(slices.Compact(positions), func(position int) bool { return position == 0 })
}

func (g *gathering) usedBy(build verdict.Run) sources.Used {
	r := &g.subject
	if i := slices.IndexFunc(g.others, func(other run) bool { return other.Location == build.Location }); i >= 0 {
		r = &g.others[i]
	}
	_, checkouts := g.splitCheckouts(r)
	return sources.Used{Build: r.build, Commit: r.Commit, Checkouts: checkouts, Versions: r.contents.Versions, Private: r.Private}
}

// prepareReverts makes the revert of each suspect with pins that the verdict could accuse.
func (g *gathering) prepareReverts(ctx context.Context, matcher *link.Matcher) error {
	for i, s := range g.evidence.Suspects {
		if s.Kind != suspect.CommitInput || len(s.Pins) == 0 || !g.mayAccuse(s, matcher) {
			continue
		}
		revert, err := remember(g.Analyser, fmt.Sprint("revert ", g.tip(), s.Commits), func() (gitops.Revert, error) {
			return g.repository.Revert(ctx, g.tip(), s.Commits...)
		})
		if err != nil {
			return fmt.Errorf("preparing the revert of %s: %w", s.Name(), err)
		}
		g.evidence.Suspects[i].Revert = &revert
	}
	return nil
}

func (g *gathering) mayAccuse(s suspect.Suspect, matcher *link.Matcher) bool {
	wasTried := slices.ContainsFunc(g.Trials, func(trial Trial) bool { return slices.Contains(trial.Reverts, s.ID) })
	if wasTried || len(s.Repeats) > 0 || matcher.IsLinked(s.Change) {
		return true
	}
	return slices.ContainsFunc(s.Inside, func(inner suspect.InnerCommit) bool { return len(matcher.InnerReasons(inner.Change)) > 0 })
}

// readPull reads the diff of the pull request that a presubmit tested.
func (g *gathering) readPull(ctx context.Context) error {
	if g.repository == nil || g.subject.PullHead == "" {
		return nil
	}
	e := &g.evidence
	pull, err := g.repository.PullChange(ctx, g.subject.PullRequest, g.subject.PullHead)
	if err != nil {
		summary := "Not seen: the pull request's diff, which could not be fetched."
		if errors.Is(err, fs.ErrNotExist) {
			summary = "Not seen: the pull request's diff, as the repository lacks the commit that was tested."
		}
		e.Findings = append(e.Findings, verdict.Finding{ID: verdict.MissingEvidence, Summary: summary})
		return nil
	}
	text, err := g.landed().Pull(ctx, pull, e.Matcher(verdict.Incident{}))
	e.Pull = &text
	return err
}
