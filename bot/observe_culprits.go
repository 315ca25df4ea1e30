package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/plan"
)

// culpritFollowUp is how long after its last edit the comment on a culprit is kept
// up to date. Each further failure edits it, so this covers a weekly job.
const culpritFollowUp = 8 * day

// blamesWithoutPin reports whether a's culprit is a commit whose fault is not in a pin.
func blamesWithoutPin(a *analyser.Analysis) bool {
	if a.Kind != verdict.Culprit || a.Suspects[0].Kind != suspect.CommitInput {
		return false
	}
	return a.History.Recovery == nil && (a.Failed(verdict.ChangesPin) || a.Failed(verdict.PinLinked))
}

// observeCulprits adds the incidents' culprits to the state, and then those that the bot has lately commented on.
func (o *observer) observeCulprits(ctx context.Context) {
	if !o.OpenReverts {
		return
	}
	for _, in := range o.state.Incidents {
		if blamesWithoutPin(in.Analysis) && !in.Known {
			if err := o.observeNewCulprit(ctx, in); err != nil {
				o.noteProblem(fmt.Errorf("reading the pull request of %s: %w", in.Suspects[0].Name(), err))
			}
		}
	}
	for _, c := range o.comments {
		m, own := o.markerOf(c)
		if !own || m.Kind != plan.CulpritComment || len(m.Commits) == 0 {
			continue
		}
		if o.task.Sweep || slices.ContainsFunc(o.task.Incidents, m.BearsOn) {
			if err := o.observeEarlierCulprit(ctx, c.Number, m); err != nil {
				o.noteProblem(fmt.Errorf("reading the builds behind the comment on pull request %d: %w", c.Number, err))
			}
		}
	}
}

func (o *observer) hasCulprit(commit string) bool {
	return slices.ContainsFunc(o.state.Culprits, func(c *plan.Culprit) bool { return c.Change.ID == commit })
}

func (o *observer) observeNewCulprit(ctx context.Context, in *plan.Incident) error {
	change, isSingledOut := in.Suspects[0].Blamed()
	if !isSingledOut || o.hasCulprit(change.ID) {
		return nil
	}
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	revert, err := o.revertWhole(ctx, []string{change.ID})
	if alreadyUndone := revert.Patch == "" && len(revert.Conflicts) == 0; err != nil || alreadyUndone {
		return err
	}
	merged, err := o.mergedPullOf(ctx, change.ID)
	if err != nil || merged.Number == 0 {
		return err
	}
	p := o.track(merged)
	if err := o.inspect(ctx, p); err != nil {
		return err
	}
	o.state.Culprits = append(o.state.Culprits, &plan.Culprit{Pull: p, Change: change, Analysis: in.Analysis, FromDumps: len(o.task.Evidence) > 0})
	return nil
}

func (o *observer) observeEarlierCulprit(ctx context.Context, number int, m plan.Marker) error {
	if o.hasCulprit(m.Change()) {
		return nil
	}
	if err := o.openRepository(ctx); err != nil {
		return err
	}
	p, err := o.lookUp(ctx, number)
	if err != nil || p == nil || !p.HasComment(m.Key) {
		return err
	}
	a, err := o.latestAnalysis(ctx, m, nil)
	if err != nil {
		return err
	}
	if _, err := o.findExperiments(ctx, a.full); err != nil { // its runs may be the evidence
		return err
	}
	if a, err = o.withTrials(ctx, a, nil); err != nil {
		return err
	}
	change, _ := o.changeOnBranch(m.Change())
	o.state.Culprits = append(o.state.Culprits, &plan.Culprit{Pull: p, Change: change, Analysis: a.public, Known: a.known, FromDumps: m.FromDumps})
	return nil
}
