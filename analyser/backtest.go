package analyser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Backtest is what the bot would have said after each build, and how that turned out.
type Backtest struct {
	Schema int `json:"schema"`
	// Jobs are those that were replayed, as people call them.
	Jobs      []string   `json:"-"`
	Builds    []Replay   `json:"builds"`
	Proposals []Proposal `json:"proposals"`
	// Incidents groups the failed builds, as a [Handover] does.
	Incidents []IncidentHistory `json:"incidents"`
	// Repository is the one whose changes were weighed.
	Repository Origin `json:"repository,omitzero"`
}

// A Replay is the verdict on one build, given only what existed when it finished.
type Replay struct {
	verdict.BuildRef
	Verdict verdict.Kind   `json:"verdict"`
	Action  verdict.Action `json:"action"`
	Summary string         `json:"summary"`
	Suspect string         `json:"suspect,omitempty"`
}

// A Proposal is a pull request that the bot would have opened.
type Proposal struct {
	gitops.Commit
	// Action is the furthest that it got, and Build the first build after which it did.
	Action  verdict.Action   `json:"action"`
	Build   verdict.BuildRef `json:"build"`
	Outcome Outcome          `json:"outcome"`
	Reason  string           `json:"reason"`
}

// An Outcome scores a proposal by what happened next.
type Outcome string

// The outcomes.
const (
	Supported Outcome = "supported"
	Wrong     Outcome = "wrong"
	Undecided Outcome = "unknown"
)

// Backtest replays the last builds of each target's job, up to the target if that is a build.
func (a *Analyser) Backtest(ctx context.Context, targets []string, builds int, now time.Time) (Backtest, error) {
	b := Backtest{Schema: Schema, Builds: []Replay{}, Proposals: []Proposal{}}
	var jobs []jobRuns
	var problems []error
	for _, target := range targets {
		job, err := a.replayJob(ctx, &b, target, builds, now)
		problems = append(problems, err)
		if len(job.runs) > 0 {
			jobs = append(jobs, job)
			b.Jobs = append(b.Jobs, job.short)
		}
	}
	b.Incidents = a.historiesOf(jobs, nil)
	return b, errors.Join(problems...)
}

// Public returns a copy of the backtest that may leave the machine.
func (b Backtest) Public() Backtest {
	b.Incidents = mapped(b.Incidents, IncidentHistory.public)
	return b
}

// replayJob adds one job's replays and proposals to b, and returns the builds that it replayed.
func (a *Analyser) replayJob(ctx context.Context, b *Backtest, target string, builds int, now time.Time) (jobRuns, error) {
	var job jobRuns
	folder, id, err := a.Prow.Resolve(ctx, target)
	if err != nil {
		return job, err
	}
	var problems []error
	runs, err := a.list(ctx, a.seriesOf(ctx, folder), now, builds, func(err error) { problems = append(problems, err) })
	if err != nil {
		return job, err
	}
	if i := slices.IndexFunc(runs, func(r *run) bool { return r.id == id }); i >= 0 {
		runs = runs[:i+1]
	}
	for _, r := range last(runs, builds) {
		if err := a.describe(ctx, r); err != nil {
			return job, err
		}
		job.name = r.Job
		job.short = r.build.ShortName(r.Job)
		switch r.Result {
		case prow.Success:
			job.runs = append(job.runs, r.Run)
			b.Builds = append(b.Builds, Replay{BuildRef: r.BuildRef, Verdict: verdict.Passed, Action: verdict.None})
		case prow.Failure:
			then, err := a.replayFailure(ctx, b, r, now)
			if err != nil {
				return job, err
			}
			job.runs = append(job.runs, then.subject)
			problems = append(problems, then.Err())
		}
	}
	return job, errors.Join(problems...)
}

// replayFailure analyses a failed build as of its end, and adds the result to b.
func (a *Analyser) replayFailure(ctx context.Context, b *Backtest, r *run, now time.Time) (*Analysis, error) {
	a.progress("replaying build %s", r.id)
	then, err := a.Analyse(ctx, Request{Target: r.address(), Now: r.build.Finished, replay: true})
	if err != nil {
		return nil, err
	}
	replay := Replay{BuildRef: r.BuildRef, Verdict: then.Kind, Action: then.Action, Summary: then.Summary}
	replay.Commit = then.Build.Commit
	if len(then.Suspects) > 0 {
		replay.Suspect = then.Suspects[0].ID
	}
	b.Builds = append(b.Builds, replay)
	if then.repository != nil {
		b.Repository = then.Repository
	}
	if then.Action == verdict.None {
		return then, nil
	}

	earlier := slices.IndexFunc(b.Proposals, func(p Proposal) bool { return p.ID == replay.Suspect })
	if earlier >= 0 && actionRank[b.Proposals[earlier].Action] >= actionRank[then.Action] {
		return then, nil
	}
	proposal := Proposal{Commit: then.Suspects[0].Commit(), Action: then.Action, Build: r.BuildRef}
	proposal.Outcome, proposal.Reason, err = a.scoreProposal(ctx, r, then, now)
	if err != nil {
		return nil, err
	}
	if earlier >= 0 {
		b.Proposals[earlier] = proposal
	} else {
		b.Proposals = append(b.Proposals, proposal)
	}
	return then, nil
}

// scoreProposal judges the revert that a replay proposed by the builds that came after it.
func (a *Analyser) scoreProposal(ctx context.Context, r *run, then *Analysis, now time.Time) (Outcome, string, error) {
	suspect := then.Suspects[0]
	today, err := a.Analyse(ctx, Request{Target: r.address(), Now: now})
	if err != nil {
		return "", "", err
	}
	for _, cleared := range today.Cleared {
		if cleared.ID == suspect.ID && cleared.By.Outcome == verdict.PassedTest {
			return Wrong, cleared.Reason, nil
		}
	}
	for _, later := range today.History.Builds {
		passed := later.Outcome == verdict.PassedTest
		informative := later.Position > 0 && (passed || later.Outcome == verdict.SameFailure)
		if !later.Started.After(r.Started) || !informative {
			continue
		}
		revert, err := then.repository.Revert(ctx, later.Commit, suspect.Commits...)
		if err != nil {
			return "", "", err
		}
		stillDeployed := suspect.RestoredBy(revert)
		switch {
		case passed && stillDeployed:
			return Wrong, fmt.Sprintf("The build of %s did not fail this way, with the change still deployed.", later.Day()), nil
		case passed:
			return Supported, fmt.Sprintf("The job recovered on %s, once the change was reverted or replaced.", later.Day()), nil
		case !stillDeployed:
			return Undecided, fmt.Sprintf("The build of %s failed in the same way after the change had gone.", later.Day()), nil
		}
	}
	return Undecided, "No later build has passed.", nil
}
