package overview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// A Backtest is what the bot would have said after each build, and how that turned out.
type Backtest struct {
	Schema int `json:"schema"`
	// Jobs are those that were replayed, as people call them.
	Jobs      []string   `json:"-" privacy:"own"`
	Builds    []Replay   `json:"builds"`
	Proposals []Proposal `json:"proposals"`
	// Incidents groups the failed builds, as a [Handover] does.
	Incidents []IncidentHistory `json:"incidents"`
	// Diagnoses has one for each incident, if a model was asked. Tokens is what they cost, with those that came to nothing.
	Diagnoses []PastDiagnosis `json:"diagnoses,omitempty"`
	Tokens    int             `json:"tokens,omitempty"`
	// Problems are what could not be read.
	Problems unread.Problems `json:"problems,omitempty"`
	// Repository is the one whose changes were weighed.
	Repository analyser.Origin `json:"repository,omitzero" privacy:"own"`
}

// A Replay is the verdict on one build, given only what existed when it finished.
type Replay struct {
	history.BuildRef
	Verdict verdict.Kind   `json:"verdict"`
	Action  verdict.Action `json:"action"`
	Summary string         `json:"summary" privacy:"own"`
	Suspect string         `json:"suspect,omitempty" privacy:"own"`
}

// A Proposal is a pull request that the bot would have opened.
type Proposal struct {
	gitops.Commit `privacy:"own"`
	// Action is the furthest that it got, and Build the first build after which it did.
	Action  verdict.Action   `json:"action"`
	Build   history.BuildRef `json:"build"`
	Outcome Outcome          `json:"outcome"`
	Reason  string           `json:"reason" privacy:"own"`
}

// An Outcome scores a proposal by what happened next.
type Outcome string

// The outcomes.
const (
	Supported Outcome = "supported"
	Wrong     Outcome = "wrong"
	Undecided Outcome = "unknown"
)

// RunBacktest replays the last builds of each target's job, up to the target if that is a build.
func RunBacktest(ctx context.Context, a *analyser.Analyser, targets []string, builds int, now time.Time) (Backtest, error) {
	b := Backtest{Schema: analyser.Schema, Builds: []Replay{}, Proposals: []Proposal{}}
	var periods []period
	var problems []error
	end := time.Time{}
	for _, target := range targets {
		replayed, err := lastBuilds(ctx, a, target, builds, now)
		problems = append(problems, err)
		if len(replayed) == 0 {
			continue
		}
		for _, build := range replayed {
			b, err = b.withReplay(ctx, a, build, now)
			problems = append(problems, err)
		}
		first, last := replayed[0], replayed[len(replayed)-1]
		b.Jobs = append(b.Jobs, last.ShortJob)
		periods = append(periods, readJobsPeriod(ctx, a, last.Series, first.Started, last.Ended()))
		if last.Ended().After(end) {
			end = last.Ended()
		}
	}
	// The replays have reported whatever these builds lack.
	b.Incidents, _ = joinPeriods(periods).incidents(ctx, a, analyser.Request{Now: end, Replay: true}, nil)
	b.Problems = unread.Of(problems...)
	return b, errors.Join(problems...)
}

// lastBuilds returns those of a job's last n builds that ran to their end, up to the target if that is a build.
func lastBuilds(ctx context.Context, a *analyser.Analyser, target string, n int, now time.Time) ([]history.Build, error) {
	folder, name, err := a.Prow.Resolve(ctx, target)
	if err != nil {
		return nil, err
	}
	listed, err := a.List(ctx, a.SeriesOf(ctx, folder), now, n)
	if err != nil {
		return nil, err
	}
	builds := listed.Builds
	if i := slices.IndexFunc(builds, func(b history.Build) bool { return b.Name == name }); i >= 0 {
		builds = builds[:i+1]
	}
	described := a.DescribeAll(ctx, list.Last(builds, n))
	return list.Where(described.Builds, hasEnded), unread.Join(listed.Unread, described.Unread).Err()
}

// withReplay returns the backtest with one more build, analysed as of its end.
func (b Backtest) withReplay(ctx context.Context, a *analyser.Analyser, build history.Build, now time.Time) (Backtest, error) {
	if build.IsGreen() {
		b.Builds = append(b.Builds, Replay{BuildRef: build.BuildRef, Verdict: verdict.Passed, Action: verdict.None})
		return b, nil
	}
	a.Tell("replaying build %s", build.Name)
	failures, err := analyseFailures(ctx, a, analyser.Request{Target: build.Address(), Now: build.Metadata.Finished, Replay: true})
	if err != nil {
		return b, err
	}
	then := failures[0]
	replay := Replay{BuildRef: build.BuildRef, Verdict: then.Kind, Action: then.Action, Summary: then.Summary}
	replay.Commit = then.Build.Commit
	if len(then.Suspects) > 0 {
		replay.Suspect = then.Suspects[0].ID
	}
	b.Builds = append(b.Builds, replay)
	if then.Repo() != nil {
		b.Repository = then.Repository
	}
	var problems []error
	for _, failure := range failures {
		b, err = b.withProposal(ctx, a, build, failure, now)
		problems = append(problems, err)
	}
	return b, errors.Join(problems...)
}

// withProposal returns the backtest with the revert that one failure of a replayed build proposes, if that goes further than before.
func (b Backtest) withProposal(ctx context.Context, a *analyser.Analyser, build history.Build, then *analyser.Analysis, now time.Time) (Backtest, error) {
	if then.Action == verdict.None {
		return b, then.Err()
	}

	best := then.Suspects[0]
	earlier := list.Find(b.Proposals, func(p Proposal) bool { return p.ID == best.ID })
	if earlier != nil && actionRank[earlier.Action] >= actionRank[then.Action] {
		return b, then.Err()
	}
	outcome, reason, err := scoreProposal(ctx, a, then, now)
	if err != nil {
		return b, err
	}
	proposal := Proposal{Commit: best.Commit(), Action: then.Action, Build: build.BuildRef, Outcome: outcome, Reason: reason}
	if earlier != nil {
		*earlier = proposal
	} else {
		b.Proposals = append(b.Proposals, proposal)
	}
	return b, then.Err()
}

// scoreProposal judges the revert that a replay proposed by the builds that came after it.
func scoreProposal(ctx context.Context, a *analyser.Analyser, then *analyser.Analysis, now time.Time) (Outcome, string, error) {
	suspect := then.Suspects[0]
	today, err := a.Analyse(ctx, analyser.Request{Target: then.Subject().Address(), Test: then.Test(), Now: now})
	if err != nil {
		return "", "", err
	}
	for _, cleared := range today.Cleared {
		if cleared.ID == suspect.ID && cleared.By.Outcome == history.PassedTest {
			return Wrong, cleared.Reason, nil
		}
	}
	for _, later := range today.History.Builds {
		passed := later.Outcome == history.PassedTest
		informative := later.Position > 0 && (passed || later.Outcome == history.SameFailure)
		if !later.Started.After(then.Subject().Started) || !informative {
			continue
		}
		revert, err := then.Repo().RevertPins(ctx, later.Commit, suspect.Undo())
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
			return Undecided, fmt.Sprintf("The build of %s failed in the same way after the change's version was replaced.", later.Day()), nil
		}
	}
	return Undecided, "No later build has passed.", nil
}
