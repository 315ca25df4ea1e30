package bot

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/prow"
)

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
		if i := slices.IndexFunc(a.History.Builds, func(b verdict.BuildRef) bool { return b.ID == id }); i >= 0 && a.Build.Job == m.Job {
			return a.History.Builds[i].Location, nil
		}
	}
	for _, job := range o.Analyser.Jobs {
		for _, folder := range job.Addresses() {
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
	if a.Build.Commit != p.Head {
		t.position = max(t.position, o.position(a.Build.Commit))
	}
	switch a.Retests(p.analysis) {
	case verdict.PassedTest:
		t.outcome = passed
	case verdict.SameFailure:
		t.outcome = failedAlike
	}
	return t, nil
}
