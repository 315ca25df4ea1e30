package bot

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// longestRun is how long a status may stay pending before its run is taken to be lost.
const longestRun = day

// observeRun sets p.Run.
func (o *observer) observeRun(ctx context.Context, p *plan.Pull, presubmit string) {
	run, err := o.readRun(ctx, p, presubmit)
	if err != nil {
		o.noteUnread(p, "the presubmit of", err)
	}
	p.Run = run
}

// readRun follows a presubmit's status on p's head to its build. The verdict gives the outcome later.
func (o *observer) readRun(ctx context.Context, p *plan.Pull, presubmit string) (plan.Run, error) {
	statuses, err := o.GitHub.Statuses(ctx, p.Head)
	if err != nil {
		return plan.Run{}, err
	}
	i := slices.IndexFunc(statuses, func(s github.Status) bool { return s.Context == presubmit || path.Base(s.Context) == presubmit })
	if i < 0 {
		return plan.Run{State: plan.NotStarted}, nil
	}
	status := statuses[i]
	// A queued job is pending with no address. So is the placeholder that OpenShift's
	// pipeline controller posts for a job that nobody has started, but that comes before the request.
	if status.Pending() && status.URL == "" && !p.WasAskedBy(status.Updated, presubmit) {
		return plan.Run{State: plan.NotStarted}, nil
	}
	run := plan.Run{State: plan.Ended, Reported: status.Updated, Outcome: history.Inconclusive}
	isLost := !status.Updated.IsZero() && o.task.Now.Sub(status.Updated) > longestRun
	if status.Pending() {
		if isLost {
			return run, nil
		}
		return plan.Run{State: plan.Running}, nil
	}
	if p.Adopted {
		return run, nil // a person's commit may be why it passed or failed
	}
	if address, _ := prow.ParseAddress(status.URL); address.ID == "" {
		return run, nil // overridden or skipped
	}

	build, err := o.readBuild(ctx, status.URL)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return run, nil // it never started, or has expired
	case err != nil:
		return run, err
	case build.PullHead != "" && build.PullHead != p.Head:
		return plan.Run{State: plan.NotStarted}, nil
	case build.Result == prow.Pending && !isLost:
		return plan.Run{State: plan.Running}, nil // its files are still arriving
	}
	run.BuildID = build.ID
	run.Trial = plan.Trial{Address: status.URL, Head: p.Head, Base: p.Pushed.Base, Whole: p.Marker.Whole || p.IsExperiment()}
	return run, nil
}

func (o *observer) readBuild(ctx context.Context, address string) (prow.Build, error) {
	job, id, err := o.Analyser.Prow.Resolve(ctx, address)
	if err != nil {
		return prow.Build{}, err
	}
	return o.Analyser.Scanner.Metadata(ctx, job, id)
}

// setOutcome takes the run's outcome from an analysis that was given its trial.
func setOutcome(r *plan.Run, a *analyser.Analysis) {
	if t := list.Find(a.History.Trials, func(t incident.TrialRun) bool { return t.ID == r.BuildID }); t != nil {
		r.Outcome = t.Outcome
	}
}
