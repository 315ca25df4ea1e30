package verdict

import (
	"maps"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/prow"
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

func (r Run) failedAlike() bool { return r.Outcome == SameFailure }

func (r Run) passedTest() bool { return r.Outcome == PassedTest }

func (r Run) isCounted() bool { return r.passedTest() || r.failedAlike() }

// gotThrough is true of controls too.
func (r Run) gotThrough() bool { return r.Outcome == PassedTest || r.Outcome == Control }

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
	if r.Result == prow.Failure && sign.Recurs(own) {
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
	didWell := r.Result == prow.Success || passedStep
	if !repeatsJob || !didWell {
		return Inconclusive
	}
	if namesTest && len(r.Record.Passed) > 0 {
		return Skipped // it lists its tests, and this one is not among them
	}
	stepsHaveOtherNames := r.Renamed || mirrored && !namesTest
	hasNoSteps := sign.Step == "" || len(r.Record.Steps) == 0
	if passedStep || stepsHaveOtherNames || hasNoSteps {
		return PassedTest // nothing suggests that it did less than the subject
	}
	return Skipped
}

// outcomes is the evidence's builds, each with what it says about the subject's failure.
// Every list is oldest first.
type outcomes struct {
	subject Run
	// own are the builds of the subject's job, the subject among them.
	own []Run
	// others holds the builds of each other job.
	others [][]Run
	trials []Run
}

func (e Evidence) outcomes() outcomes {
	runs := append(slices.Clone(e.Runs), e.Subject)
	slices.SortFunc(runs, compareRuns)
	o := outcomes{subject: e.Subject}
	jobs := map[string][]Run{}
	for _, r := range runs {
		r.Outcome = e.outcomeOf(r)
		if r.Trial != nil {
			o.trials = append(o.trials, r)
		} else {
			jobs[r.Job] = append(jobs[r.Job], r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		job := jobs[name]
		fillUnreadPasses(job)
		markControls(job)
		if name == e.Subject.Job {
			o.own = job
		} else {
			o.others = append(o.others, job)
		}
	}
	return o
}

func (e Evidence) outcomeOf(r Run) Outcome {
	// What people's unmerged code did says nothing about the branch.
	isUnmerged := r.Presubmit && r.Trial == nil && !e.Subject.Presubmit
	switch {
	case e.Subject.Result != prow.Failure:
		return ""
	case r.is(e.Subject):
		return SameFailure
	case isUnmerged:
		return Inconclusive
	}
	return r.OutcomeFor(e.Subject)
}

// fillUnreadPasses counts a job's green builds that were not read as passes, if
// the green builds that were read on both sides of them passed the test.
func fillUnreadPasses(job []Run) {
	isReadGreen := func(r Run) bool { return r.Read && r.Result == prow.Success }
	var previous *Run
	for i, r := range job {
		if isReadGreen(r) {
			previous = &job[i]
		}
		if r.Read || r.Result != prow.Success {
			continue
		}
		neighbours := where([]*Run{previous, first(job[i:], isReadGreen)}, func(n *Run) bool { return n != nil })
		if len(neighbours) > 0 && !slices.ContainsFunc(neighbours, func(n *Run) bool { return !n.passedTest() }) {
			job[i].Outcome = PassedTest
		}
	}
}

// markControls finds a job's passes on an older commit than the one on which it began to fail.
func markControls(job []Run) {
	failingSince := 0 // a position, while the job is failing
	for i, r := range job {
		switch {
		case r.Presubmit:
		case r.failedAlike() && failingSince == 0:
			failingSince = r.Position
		case r.passedTest() && r.recordedCommit() && r.Position < failingSince:
			job[i].Outcome = Control
		case r.passedTest():
			failingSince = 0
		}
	}
}

// A streak is one job's alike failures with no pass between them, and the passes on both sides.
type streak struct {
	before, after *Run
	failures      []Run
}

func (s streak) first() Run { return s.failures[0] }

func (s streak) last() Run { return s.failures[len(s.failures)-1] }

func (s streak) holds(r Run) bool { return slices.ContainsFunc(s.failures, r.is) }

// streaks splits one job's builds at its passes. Where the test has never been seen
// to pass, the last build that skipped it marks when the failure began.
func streaks(job []Run) []streak {
	var all []streak
	var current streak
	for i, r := range job {
		nothingYet := len(current.failures) == 0 && (current.before == nil || current.before.Outcome == Skipped)
		switch {
		case r.failedAlike():
			current.failures = append(current.failures, r)
		case r.passedTest():
			if len(current.failures) > 0 {
				current.after = &job[i]
				all = append(all, current)
			}
			current = streak{before: &job[i]}
		case r.Outcome == Skipped && nothingYet:
			current.before = &job[i]
		}
	}
	if len(current.failures) > 0 {
		all = append(all, current)
	}
	return all
}
