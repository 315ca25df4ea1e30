package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/prow"
)

// observePull returns a pull request with its conversation and, if it is the bot's, all that bears on it.
func (o *observer) observePull(ctx context.Context, listed github.Pull) (*pull, error) {
	if p, known := o.pulls[listed.Number]; known {
		return p, nil
	}
	p := o.recognise(listed)
	err := o.readConversation(ctx, p)
	if err == nil && p.own() {
		err = o.inspect(ctx, p)
	}
	if err != nil {
		return nil, fmt.Errorf("reading pull request %d: %w", p.Number, err)
	}
	o.pulls[p.Number] = p
	return p, nil
}

func (o *observer) readConversation(ctx context.Context, p *pull) error {
	comments, err := o.GitHub.Comments(ctx, p.Number)
	p.said = map[string]marker{}
	for _, c := range slices.Backward(comments) {
		if m, ok := o.markerOf(c); ok {
			p.said[m.Key] = m
		} else if !c.Author.Robot && c.Author.Login != p.Author {
			p.answered = true
		}
	}
	return err
}

// markerOf returns a comment's marker, if the bot wrote it. Anyone can paste one.
func (o *observer) markerOf(c github.Comment) (marker, bool) {
	m, ok := readMarker(c.Body)
	return m, ok && o.isBot(c.Author.Login)
}

func (o *observer) inspect(ctx context.Context, p *pull) error {
	if p.Merged && p.has(outcomeKey) {
		return nil
	}
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	position := o.position(newest(p.marker.Commits))
	if position == 0 || p.Base != o.repo.Branch() {
		p.marker = marker{} // it is about another branch, and another configuration's to look after
		return nil
	}
	p.change = o.mainline[position-1]
	var err error
	if p.analysis, err = o.analysisOf(ctx, p); err != nil {
		o.note(fmt.Errorf("reading the builds behind pull request %d: %w", p.Number, err))
	}
	if !p.Open {
		p.position = o.position(p.MergeCommit)
		return nil
	}
	if p.head, err = o.repo.FetchBranch(ctx, o.PushURL, p.Branch); err != nil {
		return err
	}
	p.Head, p.position, p.adopted = p.head.ID, o.position(p.head.Base), o.adopted(p.head)
	if p.revert, err = o.revert(ctx, p.marker.Commits, p.marker.Whole); err != nil {
		return err
	}
	if p.reopened, err = o.GitHub.Reopened(ctx, p.Number); err != nil {
		return err
	}
	if p.Draft && !p.answered {
		reviewers, err := o.GitHub.Reviewers(ctx, p.Number)
		if err != nil {
			return err
		}
		p.answered = slices.ContainsFunc(reviewers, func(u github.User) bool { return !u.Robot })
	}
	if p.trial, err = o.trialOf(ctx, p); err != nil {
		p.trial.outcome = unreadable
		o.note(fmt.Errorf("reading the presubmit of pull request %d: %w", p.Number, err))
	}
	return nil
}

// adopted reports whether anyone but the bot has written or amended a commit of a branch.
func (o *observer) adopted(head gitops.Head) bool {
	return o.login != "" && slices.ContainsFunc(head.Commits, func(c gitops.BranchCommit) bool {
		return c.AuthorEmail != o.email() || c.CommitterEmail != o.email()
	})
}

func (o *observer) email() string { return o.login + "@users.noreply.github.com" }

func (o *observer) revert(ctx context.Context, commits []string, whole bool) (gitops.Revert, error) {
	if whole {
		return o.repo.RevertWhole(ctx, o.repo.Tip(), commits...)
	}
	return o.repo.Revert(ctx, o.repo.Tip(), commits...)
}

// analyse returns the public analysis of a build, made once in a run.
func (o *observer) analyse(ctx context.Context, target string) (*analyser.Analysis, error) {
	if a, known := o.analyses[target]; known {
		return a, nil
	}
	a, err := o.Analyser.Analyse(ctx, analyser.Request{Target: target, Now: o.task.Now})
	if err != nil {
		return nil, err
	}
	o.analyses[target] = a.Public()
	return o.analyses[target], nil
}

// analysisOf weighs a pull request's failure again, from the newest build of the
// same streak, which may show more than the one that it was opened for.
func (o *observer) analysisOf(ctx context.Context, p *pull) (*analyser.Analysis, error) {
	if p.marker.Build == "" {
		if i := slices.IndexFunc(o.task.Incidents, func(a *analyser.Analysis) bool { return accuses(a, p.change.ID) }); i >= 0 {
			return o.task.Incidents[i], nil
		}
		return nil, nil
	}
	first, err := o.firstReadable(ctx, p)
	if err != nil {
		return nil, err
	}
	o.note(first.Err())
	for _, b := range slices.Backward(first.History.Failures) {
		if b.Job == first.History.First.Job && b.Location != first.Build.Location && b.Started.After(first.Build.Started) {
			// The newest may lead with another failure, or have the last pass beyond its look-back.
			if latest, err := o.analyse(ctx, b.Location); err != nil || latest.Signature.String() == first.Signature.String() && !latest.Failed(verdict.HasWindow) {
				return latest, err
			}
			break
		}
	}
	return first, nil
}

// firstReadable analyses the build that a pull request was opened for or, once that has expired, one that it cited later.
func (o *observer) firstReadable(ctx context.Context, p *pull) (*analyser.Analysis, error) {
	const stopgaps = 3
	known := slices.Concat(p.marker.Cited, p.said[evidenceKey].Cited)
	var first error
	for _, id := range slices.Concat([]string{p.marker.Build}, known[max(0, len(known)-stopgaps):]) {
		target, err := o.locate(p.marker, id)
		if err != nil {
			return nil, err
		}
		a, err := o.analyse(ctx, target)
		if err == nil {
			return a, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// locate finds a build of a marker's job. A marker holds no local path, which the next run need not share.
func (o *observer) locate(m marker, id string) (string, error) {
	if prow.IsRemote(m.Address) {
		return strings.TrimSuffix(m.Address, m.Build) + id, nil
	}
	for _, a := range o.task.Incidents {
		if i := slices.IndexFunc(a.History.Builds, func(b verdict.Sighting) bool { return b.ID == id }); i >= 0 && a.Build.Job == m.Job {
			return a.History.Builds[i].Location, nil
		}
	}
	for _, job := range o.Analyser.Jobs {
		for _, folder := range append([]string{job.URL}, job.Formerly...) {
			if !prow.IsRemote(folder) && path.Base(folder) == m.Job {
				return path.Join(folder, path.Base(id)), nil
			}
		}
	}
	return "", errors.New("its job is not in the configuration")
}

// trialOf follows the presubmit's status on a pull request's head to its build.
func (o *observer) trialOf(ctx context.Context, p *pull) (trial, error) {
	if p.analysis == nil || p.analysis.Job.Presubmit == "" {
		return trial{}, nil
	}
	statuses, err := o.GitHub.Statuses(ctx, p.Head)
	name := p.analysis.Job.Presubmit
	i := slices.IndexFunc(statuses, func(s github.Status) bool { return s.Context == name || path.Base(s.Context) == name })
	if err != nil || i < 0 {
		return trial{}, err
	}
	if statuses[i].State == "pending" {
		return trial{outcome: running}, nil
	}
	if address, _ := prow.ParseAddress(statuses[i].URL); address.ID == "" {
		return trial{outcome: inconclusive}, nil // overridden or skipped, with no build behind it
	}
	a, err := o.analyse(ctx, statuses[i].URL)
	switch {
	case err != nil, a.Build.PullHead != "" && a.Build.PullHead != p.Head:
		return trial{}, err
	case a.Build.Result == prow.Pending:
		return trial{outcome: running}, nil
	}
	t := trial{inconclusive, a.Build, p.position}
	// Prow merges the head into the tip of the day, unless the job says that it deployed the head itself.
	for _, checkout := range a.Build.Checkouts {
		if a.Build.Commit != p.Head {
			t.position = max(t.position, o.position(checkout.Commit), o.position(a.Build.Commit))
		}
	}
	switch a.Retests(p.analysis) {
	case verdict.GotThrough:
		t.outcome = passed
	case verdict.FailedAlike:
		t.outcome = failedAlike
	}
	return t, nil
}
