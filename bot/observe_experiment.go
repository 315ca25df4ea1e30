package bot

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// maxTied is the most suspects that one experiment takes on.
const maxTied = 64

// inspectExperiment reads what bears on an open experiment.
func (o *observer) inspectExperiment(ctx context.Context, p *plan.Pull) error {
	if !p.Open {
		return nil
	}
	for _, ids := range p.Marker.Groups {
		var group []gitops.Commit
		for _, id := range ids {
			change, onBranch := o.changeOnBranch(id)
			group = append(group, change)
			p.OffBranch = p.OffBranch || !onBranch
		}
		p.Groups = append(p.Groups, group)
	}
	if err := o.inspectOpen(ctx, p); err != nil {
		return err
	}
	o.observeRun(ctx, p, p.Marker.Presubmit)

	a, err := o.latestAnalysis(ctx, p.Marker, nil)
	if err != nil {
		o.noteUnread(p, "the builds behind", err)
	} else {
		p.Analysis = a.public
		p.Known = a.known
	}
	current, searching := p.Marker.CurrentProbe()
	switch {
	case !searching || p.OffBranch:
	case !p.HoldsCurrentProbe():
		p.Revert, err = o.revertWhole(ctx, p.Marker.CommitsOf(current.Probe))
		return err
	case p.Run.BuildID != "" && a != nil:
		o.judgeProbe(ctx, p, a, p.Run.Trial.Reverting(p.Marker.CommitsOf(current.Probe)))
	}
	return nil
}

// judgeProbe has the verdict give the outcome of the run on p's head.
func (o *observer) judgeProbe(ctx context.Context, p *plan.Pull, a *analysis, t history.Trial) {
	judged, err := o.analyseAgain(ctx, a, t)
	if err != nil {
		o.noteUnread(p, "the presubmit of", err)
		return
	}
	p.HalfSeen = p.HalfSeen || judged.full.Problems.HalfSeen()
	setOutcome(&p.Run, judged.public)
}

// findExperiments returns the experiments, open or closed, for an incident with suspects to test.
func (o *observer) findExperiments(ctx context.Context, a *analyser.Analysis) ([]*plan.Pull, error) {
	hasSuspectsToTest := len(a.Tied) > 0 || a.TestFirst != "" || a.Action == verdict.Draft
	if !hasSuspectsToTest || a.Job.Presubmit == "" {
		return nil, nil
	}
	found := list.Where(o.pulls, func(p *plan.Pull) bool { return p.IsExperiment() && p.Marker.IsAbout(a) })
	for {
		p, err := o.pullFromBranch(ctx, plan.ExperimentBranch(a, len(found)))
		if p == nil {
			return found, err
		}
		found = append(found, p)
	}
}

// prepareExperiment sets an incident's groups and the revert of its lead, if an experiment is due.
func (o *observer) prepareExperiment(ctx context.Context, in *plan.Incident) error {
	suspects, lead := o.state.SuspectsToTest(in), in.TestFirst
	if len(suspects) == 1 {
		lead = suspects[0]
	}
	groups, err := o.groupSuspects(ctx, in.Analysis, suspects)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(groups, func(commits []string) bool { return slices.Contains(commits, lead) }); i >= 0 {
		groups = slices.Concat(groups[:i], groups[i+1:], groups[i:i+1])
		in.LeadRevert, err = o.revertWhole(ctx, groups[len(groups)-1])
	} else if len(groups) < 2 {
		return nil
	}
	for _, commits := range groups {
		in.Groups = append(in.Groups, list.Map(commits, func(id string) gitops.Commit {
			change, _ := o.changeOnBranch(id)
			return change
		}))
	}
	return err
}

// groupSuspects returns the commits of some of a's suspects, oldest first, in groups
// that can each be reverted alone. A suspect that cannot joins the later ones that
// edit its files. If that does not help either, it is left out.
func (o *observer) groupSuspects(ctx context.Context, a *analyser.Analysis, suspects []string) ([][]string, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	if len(suspects) > maxTied {
		o.ignore(fmt.Sprintf("an experiment for %s, whose %d suspects are more than the limit of %d", a.Build.Job, len(suspects), maxTied))
		return nil, nil
	}
	if err := o.openRepository(ctx); err != nil {
		return nil, err
	}
	type group struct{ commits, files []string }
	var groups []group
	for _, id := range slices.Backward(suspects) {
		suspect := plan.SuspectWith(a, id)
		own := group{slices.Concat(suspect.Commits, suspect.LaterIDs()), suspect.Files}
		revert, err := o.revertWhole(ctx, own.commits)
		apart := slices.Clone(groups)
		if err == nil && len(revert.Conflicts) > 0 {
			apart = nil
			for _, later := range groups {
				if slices.ContainsFunc(later.files, func(file string) bool { return slices.Contains(suspect.Files, file) }) {
					own = group{slices.Concat(own.commits, later.commits), slices.Concat(own.files, later.files)}
				} else {
					apart = append(apart, later)
				}
			}
			revert, err = o.revertWhole(ctx, own.commits)
		}
		if err != nil {
			return nil, err
		}
		if revert.Patch == "" {
			slog.DebugContext(ctx, "suspect left out of the experiment", "commit", id, "reason", revert.Refusal)
			continue
		}
		groups = slices.Insert(apart, 0, own)
	}
	return list.Map(groups, func(g group) []string { return o.inOrder(g.commits) }), nil
}
