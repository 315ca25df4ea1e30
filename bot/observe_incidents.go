package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// observeIncidents adds the task's incidents to the state.
func (o *observer) observeIncidents(ctx context.Context) {
	o.revised = map[string]*analysis{}
	for _, given := range o.task.Incidents {
		in, err := o.observeIncident(ctx, given)
		if err != nil {
			o.noteProblem(fmt.Errorf("looking for pull requests about %s: %w", given.Build.Job, err))
			continue
		}
		o.state.incidents = append(o.state.incidents, in)
	}
}

func (o *observer) observeIncident(ctx context.Context, given *analyser.Analysis) (*incident, error) {
	// This comes first, because an old experiment's runs count too.
	experiment, err := o.findExperiment(ctx, given)
	if err != nil {
		return nil, err
	}
	a, err := o.withTrials(ctx, o.analyses[analysisKey(given.Build.Location)], nil)
	if err != nil {
		return nil, err
	}
	o.revised[given.Build.Location] = a
	in := &incident{Analysis: a.public, known: a.known, experiment: experiment}
	if proposesRevert(in.Analysis) && o.OpenReverts {
		if in.target, err = o.targetOfIncident(ctx, in); err != nil {
			return nil, err
		}
	}
	if o.mayBisect(in) {
		in.groups, err = o.groupSuspects(ctx, in.Analysis)
	}
	return in, err
}

// mayBisect reports whether the settings and the evidence allow a new experiment for an incident.
func (o *observer) mayBisect(in *incident) bool {
	allowed := o.Experiments > 0 && in.Job.Presubmit != "" && !in.known
	needed := len(in.Tied) > 1 && in.experiment == nil && o.state.openPullFor(in.Analysis) == nil
	return allowed && needed && isComplete(in.Analysis)
}

// targetOfIncident returns the change to revert. That is the best suspect, unless
// its revert has merged, a later change has put the bad version back, and the job has failed alike since.
func (o *observer) targetOfIncident(ctx context.Context, in *incident) (*revertTarget, error) {
	if err := o.openRepository(ctx); err != nil {
		return nil, err
	}
	target := targetOf(in.Analysis)
	for {
		if err := o.findAttempts(ctx, target); err != nil {
			return nil, err
		}
		last := target.lastAttempt()
		if last == nil || !last.Merged || !last.isRevert() {
			break
		}
		back, err := o.findPutBack(ctx, last)
		if err != nil {
			return nil, err
		}
		if back == nil || !slices.ContainsFunc(in.History.Failures, func(b verdict.BuildRef) bool { return b.Position >= back.position }) {
			break
		}
		next := &revertTarget{change: back.change, commits: []string{back.change.ID}}
		if next.revert, err = o.revertOf(ctx, next.commits, false); err != nil {
			return nil, err
		}
		if next.revert.Patch == "" {
			break
		}
		target = next
	}
	if target.mayOpenUnasked(in.Action) && !in.known {
		return target, o.prepareAttempt(ctx, target)
	}
	return target, nil
}

// findAttempts looks up the bot's pull requests for a target by the names of their branches.
func (o *observer) findAttempts(ctx context.Context, t *revertTarget) error {
	for {
		p, err := o.pullFromBranch(ctx, revertBranch(t.change.ID, len(t.attempts)))
		if p == nil {
			return err
		}
		t.attempts = append(t.attempts, p)
	}
}

// prepareAttempt reads what is needed only to open another revert of a target.
func (o *observer) prepareAttempt(ctx context.Context, t *revertTarget) error {
	merged, err := o.mergedPullOf(ctx, t.change.ID)
	if err != nil {
		return err
	}
	t.author = merged.Author
	if t.theirs, err = o.findTheirRevert(ctx, t.change, t.revert); err != nil {
		return err
	}
	t.fixes = o.openFixes(ctx, t.change, t.revert, nil)
	return nil
}

// revisedAnalyses returns a copy of each incident's analysis, private text included, with the advice for the state.
func (o *observer) revisedAnalyses(s state) map[string]*analyser.Analysis {
	analyses := map[string]*analyser.Analysis{}
	for _, in := range s.incidents {
		revised := *o.revised[in.Build.Location].full
		if advice := s.adviceFor(in); advice != "" {
			revised.Next = advice
		}
		revised.Explanation = in.Explanation
		analyses[in.Build.Location] = &revised
	}
	return analyses
}
