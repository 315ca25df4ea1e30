package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// observeIncidents adds the task's incidents to the state.
func (o *observer) observeIncidents(ctx context.Context) {
	o.revised = map[string]*analysis{}
	for _, given := range o.task.Incidents {
		in, err := o.observeIncident(ctx, given)
		if err != nil {
			o.noteProblem(fmt.Errorf("looking for pull requests about %s: %w", given.Build.Job, err))
			a := o.analyses[keyOf(given)]
			o.revised[keyOf(a.full)] = a
			in = &plan.Incident{Analysis: a.public, HalfSeen: true}
		}
		o.state.Incidents = append(o.state.Incidents, in)
	}
}

func (o *observer) observeIncident(ctx context.Context, given *analyser.Analysis) (*plan.Incident, error) {
	// This comes first, because an old experiment's runs count too.
	experiments, err := o.findExperiments(ctx, given)
	if err != nil {
		return nil, err
	}
	a, err := o.withTrials(ctx, o.analyses[keyOf(given)], nil)
	if err != nil {
		return nil, err
	}
	o.revised[keyOf(a.full)] = a
	in := &plan.Incident{Analysis: a.public, Known: a.known, Experiments: experiments}
	if plan.ProposesRevert(in.Analysis) && o.OpenReverts {
		if in.Target, err = o.targetOfIncident(ctx, in); err != nil {
			return nil, err
		}
	}
	return in, o.prepareExperiment(ctx, in)
}

// targetOfIncident returns the change to revert. That is the best suspect, unless
// its revert has merged, a later change has put the bad version back, and the job has failed alike since.
func (o *observer) targetOfIncident(ctx context.Context, in *plan.Incident) (*plan.RevertTarget, error) {
	if err := o.openRepository(ctx); err != nil {
		return nil, err
	}
	target := plan.TargetOf(in.Analysis)
	for {
		if err := o.findAttempts(ctx, target); err != nil {
			return nil, err
		}
		last := target.LastAttempt()
		if last == nil || !last.Merged || !last.IsRevert() {
			break
		}
		back, err := o.findPutBack(ctx, last)
		if err != nil {
			return nil, err
		}
		if back == nil || !slices.ContainsFunc(in.History.Failures, func(b history.BuildRef) bool { return b.Position >= back.Position }) {
			break
		}
		next := &plan.RevertTarget{Change: back.Change, Commits: []string{back.Change.ID}}
		if next.Revert, err = o.revertOf(ctx, next.Commits, nil, plan.Scope{}); err != nil {
			return nil, err
		}
		if next.Revert.Patch == "" {
			break
		}
		target = next
	}
	if target.MayOpenUnasked(in.Action) && !in.Known {
		return target, o.prepareAttempt(ctx, target, in.Analysis)
	}
	return target, nil
}

// findAttempts looks up the bot's pull requests for a target by the names of their branches.
func (o *observer) findAttempts(ctx context.Context, t *plan.RevertTarget) error {
	for {
		p, err := o.pullFromBranch(ctx, t.NextBranch())
		if p == nil {
			return err
		}
		t.Attempts = append(t.Attempts, p)
	}
}

// prepareAttempt reads what is needed only to open another revert of a target. a may be nil.
func (o *observer) prepareAttempt(ctx context.Context, t *plan.RevertTarget, a *analyser.Analysis) error {
	merged, err := o.mergedPullOf(ctx, plan.Blamed(a, t.Change).ID)
	if err != nil {
		return err
	}
	t.Author = merged.Author
	if t.Theirs, err = o.findTheirRevert(ctx, t.Change, t.Revert); err != nil {
		return err
	}
	t.Fixes, err = o.openFixes(ctx, t.Change, t.Revert, nil)
	return err
}

// revisedAnalyses returns a copy of each incident's analysis, private text included, with the advice for the state.
func (o *observer) revisedAnalyses(s plan.State) []*analyser.Analysis {
	var analyses []*analyser.Analysis
	for _, in := range s.Incidents {
		revised := *o.revised[keyOf(in.Analysis)].full
		if advice := s.AdviceFor(in); advice != "" {
			revised.Next = advice
		}
		analyses = append(analyses, &revised)
	}
	return analyses
}

// findPutBack returns the first change that undid a merged revert, or nil.
func (o *observer) findPutBack(ctx context.Context, p *plan.Pull) (*plan.PutBack, error) {
	first, merge := o.mainline.Position(p.Marker.Commits[0]), o.mainline.Position(p.MergeCommit)
	if first == 0 || merge == 0 {
		return nil, nil
	}
	changes, err := o.repo.Changes(ctx, o.mainline.Commit(first).Parent, o.repo.Tip())
	if err != nil {
		return nil, err
	}
	var reverted []gitops.PinChange
	for _, change := range changes {
		if slices.Contains(p.Marker.Commits, change.ID) || change.ID == p.Marker.NewestBump() {
			reverted = append(reverted, change.Pins...)
		}
		position := o.mainline.Position(change.ID)
		if position <= merge {
			continue
		}
		for _, pin := range change.Pins {
			sameAsReverted := func(bad gitops.PinChange) bool {
				return bad.Place == pin.Place && bad.File == pin.File && bad.After == pin.After
			}
			if slices.ContainsFunc(reverted, sameAsReverted) {
				return &plan.PutBack{Change: change.Commit, Pin: pin, Position: position}, nil
			}
		}
	}
	return nil, nil
}
