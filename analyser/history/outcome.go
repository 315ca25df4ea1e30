package history

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
)

// An Outcome is what a build says about one failure.
type Outcome string

// The outcomes.
const (
	// PassedTest is a build that got through the failing test or, if none is named, the failing step.
	PassedTest  Outcome = "passed"
	SameFailure Outcome = "failed-alike"
	// Control is a pass on an older commit than the one that had just failed. It is no recovery.
	Control Outcome = "control"
	// Skipped is a build of the same job that did well without running the failing test or step.
	Skipped      Outcome = "skipped"
	Inconclusive Outcome = "says-nothing"
)

// FailedAlike reports whether the build showed the failure.
func (b BuildRef) FailedAlike() bool { return b.Outcome == SameFailure }

// Passed reports whether the build got through what failed, and is no control.
func (b BuildRef) Passed() bool { return b.Outcome == PassedTest }

// GotThrough is true of passes and of controls.
func (b BuildRef) GotThrough() bool { return b.Outcome == PassedTest || b.Outcome == Control }

// IsCounted reports whether the build counts towards the failure's rate.
func (b BuildRef) IsCounted() bool { return b.Passed() || b.FailedAlike() }

// OutcomeFor returns what r, by itself, says about the failure of subject.
func (r Run) OutcomeFor(subject Run) Outcome {
	if !r.Read || !r.Result.Conclusive() {
		return Inconclusive
	}
	sign, own := subject.Signature, r.Signature
	// A presubmit repeats a periodic job, but may call its steps by other names.
	mirrored := r.Presubmit != subject.Presubmit
	if mirrored && !sign.Generic {
		own.Step = sign.Step
	}
	if r.IsRed() && sign.Recurs(own) {
		return SameFailure
	}

	namesTest := len(sign.Tests) > 0
	passedStep := slices.ContainsFunc(r.Record.Steps, func(s failure.Step) bool {
		return s.Short == sign.Step && s.Result == failure.StepPassed
	})
	if sign.PassesTest(r.Record) || passedStep && !namesTest {
		return PassedTest
	}

	repeatsJob := r.Job == subject.Job || r.Trial != nil
	didWell := r.IsGreen() || passedStep
	if !repeatsJob || !didWell {
		return Inconclusive
	}
	if namesTest && len(r.Record.Passed) > 0 {
		return Skipped // it lists its tests, and this one is not among them
	}
	stepsHaveOtherNames := r.Renamed || mirrored && !namesTest
	hasNoSteps := sign.Step == "" || len(r.Record.Steps) == 0
	mayBeUnlisted := slices.ContainsFunc(subject.Record.Steps, func(s failure.Step) bool { return s.Name == sign.Step && s.IsOutsidePhases() })
	if passedStep || stepsHaveOtherNames || hasNoSteps || mayBeUnlisted {
		return PassedTest // nothing suggests that it did less than the subject
	}
	return Skipped
}
