package verdict

import (
	"maps"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Outcome is what a build says about a failure.
type Outcome string

// The stances.
const (
	PassedTest  Outcome = "passed"
	SameFailure Outcome = "failed-alike"
	// Skipped is a build of the same job that did well without running the failing test or step.
	Skipped      Outcome = "skipped"
	Inconclusive Outcome = "says-nothing"
)

// OutcomeFor returns what r says about the failure of subject.
func (r Run) OutcomeFor(subject Run) Outcome {
	signature := subject.Signature
	if !r.Read || !r.Result.Conclusive() {
		return Inconclusive
	}
	if r.Result == prow.Failure && signature.Recurs(r.Signature) {
		return SameFailure
	}
	green := r.Result == prow.Success
	passedStep := slices.ContainsFunc(r.Record.Steps, func(s failure.Step) bool {
		return s.Short == signature.Step && s.Result == failure.StepPassed
	})
	switch {
	case signature.PassesTest(r.Record), passedStep && len(signature.Tests) == 0:
		return PassedTest
	case r.Job != subject.Job || !green && !passedStep:
		return Inconclusive
	case len(signature.Tests) > 0 && len(r.Record.Passed) > 0:
		return Skipped
	case passedStep, signature.Step == "", len(r.Record.Steps) == 0, r.Renamed:
		return PassedTest // and nothing suggests that it did less than the subject
	}
	return Skipped
}

// History is a failure's place among the builds.
type History struct {
	// Builds are those of the subject's job, oldest first.
	Builds []BuildRef `json:"builds"`
	// Failures are the builds of any job that belong to this incident, oldest first.
	Failures []BuildRef `json:"failures,omitempty"`
	// First is the job's first such failure since LastPass, and Recovery its first pass afterwards.
	LastPass *BuildRef `json:"last_pass,omitempty"`
	First    *BuildRef `json:"first_failure,omitempty"`
	Recovery *BuildRef `json:"recovery,omitempty"`
	// Bounded says that older builds exist and were not read.
	Bounded bool `json:"bounded,omitempty"`
}

// A streak is one job's alike failures with no pass between them.
type streak struct {
	before, after *Run
	failures      []Run
}

// A trace is the evidence's builds, sorted by what they say about the subject's failure.
type trace struct {
	runs       []Run // with the subject, oldest first
	current    streak
	concurrent []streak // in other jobs
	earlier    []streak
}

func (e Evidence) trace() trace {
	t := trace{runs: append(slices.Clone(e.Runs), e.Subject)}
	slices.SortFunc(t.runs, func(a, b Run) int { return compareBuilds(a.BuildRef, b.BuildRef) })
	if e.Subject.Result != prow.Failure {
		return t
	}
	byJob := map[string][]Run{}
	for i := range t.runs {
		r := &t.runs[i]
		// What unmerged code did says nothing about the branch.
		if r.Outcome = Inconclusive; !r.Presubmit || e.Subject.Presubmit && r.Job == e.Subject.Job {
			r.Outcome = r.OutcomeFor(e.Subject)
		}
		if e.isSubject(*r) {
			r.Outcome = SameFailure
		}
		byJob[r.Job] = append(byJob[r.Job], *r)
	}
	var others []streak
	for _, job := range slices.Sorted(maps.Keys(byJob)) {
		for _, s := range streaks(byJob[job]) {
			if slices.ContainsFunc(s.failures, e.isSubject) {
				t.current = s
			} else {
				others = append(others, s)
			}
		}
	}
	for _, s := range others {
		if slices.ContainsFunc(s.failures, t.current.spans) {
			t.concurrent = append(t.concurrent, s)
		} else if s.after != nil && s.after.before(t.current.failures[0]) {
			t.earlier = append(t.earlier, s)
		}
	}
	return t
}

func (e Evidence) isSubject(r Run) bool { return r.ID == e.Subject.ID && r.Job == e.Subject.Job }

func (r Run) before(other Run) bool { return compareBuilds(r.BuildRef, other.BuildRef) < 0 }

// streaks splits one job's runs at its passes. Where the test has never been seen
// to pass, the last build that skipped it marks when the failure began.
func streaks(runs []Run) []streak {
	var all []streak
	var s streak
	for _, r := range runs {
		switch {
		case r.Outcome == SameFailure:
			s.failures = append(s.failures, r)
		case r.Outcome == PassedTest:
			if s.after = &r; len(s.failures) > 0 {
				all = append(all, s)
			}
			s = streak{before: &r}
		case r.Outcome == Skipped && len(s.failures) == 0 && (s.before == nil || s.before.Outcome == Skipped):
			s.before = &r
		}
	}
	if len(s.failures) > 0 {
		all = append(all, s)
	}
	return all
}

// spans reports whether r ran between the passes that bound s.
func (s streak) spans(r Run) bool {
	return (s.before == nil || s.before.before(r)) && (s.after == nil || r.before(*s.after))
}

func (s streak) last() Run { return s.failures[len(s.failures)-1] }

// incident returns the failures of every job that belong with the subject's.
func (t trace) incident() []Run {
	failures := slices.Clone(t.current.failures)
	for _, s := range t.concurrent {
		failures = append(failures, s.failures...)
	}
	slices.SortFunc(failures, func(a, b Run) int { return compareBuilds(a.BuildRef, b.BuildRef) })
	return failures
}

func (t trace) history(e Evidence) History {
	h := History{Bounded: e.Bounded, LastPass: sighting(t.current.before), Recovery: sighting(t.current.after)}
	for _, r := range t.runs {
		if r.Job == e.Subject.Job {
			h.Builds = append(h.Builds, r.BuildRef)
		}
	}
	for _, r := range t.incident() {
		h.Failures = append(h.Failures, r.BuildRef)
	}
	if len(t.current.failures) > 0 {
		h.First = sighting(&t.current.failures[0])
	}
	return h
}

func sighting(r *Run) *BuildRef {
	if r == nil {
		return nil
	}
	return new(r.BuildRef)
}
