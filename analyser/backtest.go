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
	Schema    int        `json:"schema"`
	Builds    []Replay   `json:"builds"`
	Proposals []Proposal `json:"proposals"`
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
	var failures []error
	for _, target := range targets {
		failures = append(failures, a.replayJob(ctx, &b, target, builds, now))
	}
	return b, errors.Join(failures...)
}

func (a *Analyser) replayJob(ctx context.Context, b *Backtest, target string, builds int, now time.Time) error {
	folder, id, err := a.Prow.Resolve(ctx, target)
	if err != nil {
		return err
	}
	var problems []error
	runs, err := a.list(ctx, a.seriesOf(ctx, folder), now, builds, func(err error) { problems = append(problems, err) })
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(runs, func(r *run) bool { return r.id == id }); i >= 0 {
		runs = runs[:i+1]
	}
	for _, r := range last(runs, builds) {
		if err := a.describe(ctx, r); err != nil {
			return err
		}
		replay := Replay{BuildRef: r.BuildRef, Verdict: verdict.Passed, Action: verdict.None}
		if r.Result == prow.Failure {
			a.progress("replaying build %s", r.id)
			then, err := a.Analyse(ctx, Request{Target: r.address(), Now: r.build.Finished, replay: true})
			if err == nil && then.Action != verdict.None {
				err = a.score(ctx, b, r, then, now)
			}
			if err != nil {
				return err
			}
			problems = append(problems, then.Err())
			replay.Commit, replay.Verdict, replay.Action, replay.Summary = then.Build.Commit, then.Kind, then.Action, then.Summary
			if len(then.Suspects) > 0 {
				replay.Suspect = then.Suspects[0].ID
			}
		}
		if r.Result.Conclusive() {
			b.Builds = append(b.Builds, replay)
		}
	}
	return errors.Join(problems...)
}

// score records a proposal, unless the same one is there, with what the later builds showed.
func (a *Analyser) score(ctx context.Context, b *Backtest, r *run, then *Analysis, now time.Time) error {
	suspect := then.Suspects[0]
	i := slices.IndexFunc(b.Proposals, func(p Proposal) bool { return p.ID == suspect.ID })
	if i < 0 {
		i, b.Proposals = len(b.Proposals), append(b.Proposals, Proposal{})
	} else if b.Proposals[i].Action == verdict.Revert || then.Action == verdict.Draft {
		return nil
	}
	p := &b.Proposals[i]
	*p = Proposal{suspect.Commit(), then.Action, r.BuildRef, Undecided, "No later build has passed."}

	today, err := a.Analyse(ctx, Request{Target: r.address(), Now: now})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(today.Cleared, func(c verdict.Cleared) bool { return c.ID == suspect.ID }); i >= 0 && today.Cleared[i].By.Outcome == verdict.PassedTest {
		p.Outcome, p.Reason = Wrong, today.Cleared[i].Reason
		return nil
	}
	for _, later := range today.History.Builds {
		if !later.Started.After(r.Started) || later.Position == 0 || later.Outcome != verdict.PassedTest && later.Outcome != verdict.SameFailure {
			continue
		}
		revert, err := then.repository.Revert(ctx, later.Commit, suspect.Commits...)
		if err != nil {
			return err
		}
		stillThere := suspect.RestoredBy(revert)
		switch passed := later.Outcome == verdict.PassedTest; {
		case passed && stillThere:
			p.Outcome, p.Reason = Wrong, fmt.Sprintf("The build of %s passed with the image still there.", later.Day())
		case passed:
			p.Outcome, p.Reason = Supported, fmt.Sprintf("The job recovered on %s, once the image was reverted or replaced.", later.Day())
		case !stillThere:
			p.Reason = fmt.Sprintf("The build of %s failed alike after the image had gone.", later.Day())
		default:
			continue
		}
		return nil
	}
	return nil
}
