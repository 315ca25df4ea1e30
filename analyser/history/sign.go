package history

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// Sign returns r as it looks beside the builds of its job that passed its failing step:
// with its key lines chosen, its timelines judged and its signature made. r is as it was read.
func Sign(r Run, job []Run, knowledge *conditions.Knowledge) Run {
	return SignTest(r, "", job, nil, knowledge)
}

// SignTest is [Sign] for the failure of one of r's tests, or of its first if test is "".
// It adds the timelines of dumps, which other builds lack.
func SignTest(r Run, test string, job []Run, dumps []conditions.Timeline, knowledge *conditions.Knowledge) Run {
	records, healthy := baseline(r, job)
	timelines := r.Timelines
	r.Record = r.Record.Against(records...)
	if test != "" {
		// What another test's failure does to clusters is no evidence about this one.
		if other := lastFailureOfOtherTests(r, test, job); other != nil {
			healthy = append(healthy, other.Timelines...)
		}
		r.Record.Failure = new(r.Record.Failure.LeadingWith(test))
	}
	r.Timelines = knowledge.Judge(timelines, healthy)
	if r.IsRed() {
		r.Signature = signature.Of(r.Record, r.Timelines)
	}
	// The dumps join after the signature, which other builds must be able to match.
	if len(dumps) > 0 {
		r.Timelines = knowledge.Judge(slices.Concat(timelines, dumps), healthy)
	}
	return r
}

// LeadingWith returns a signed run with the failure of one of its tests in front.
func (r Run) LeadingWith(test string) Run {
	r.Record.Failure = new(r.Record.Failure.LeadingWith(test))
	r.Signature = signature.Of(r.Record, r.Timelines)
	return r
}

// baseline returns what the builds that passed r's failing step show, nearest first.
func baseline(r Run, job []Run) (records []failure.Record, healthy []conditions.Timeline) {
	if r.Record.Failure == nil {
		return nil, nil
	}
	passing := list.Where(job, func(other Run) bool {
		passedStep := slices.ContainsFunc(other.Record.Steps, func(s failure.Step) bool {
			return s.Name == r.Record.Failure.Step && s.Result == failure.StepPassed
		})
		isComparable := other.Read && !other.Is(r) && other.mayInform(r)
		return isComparable && (other.IsGreen() || passedStep)
	})
	slices.SortStableFunc(passing, r.CompareNearness)
	for _, other := range passing {
		records = append(records, other.Record)
		// The clusters of a build that failed later on are no model of health.
		if other.IsGreen() {
			healthy = append(healthy, other.Timelines...)
		}
	}
	return records, healthy
}

// mayInform reports whether what r printed may shape the report on another build, which could give it away.
func (r Run) mayInform(other Run) bool {
	return r.Private == privacy.Public || other.Private == privacy.Private
}

// lastFailureOfOtherTests returns the job's last build before r that failed another of r's tests, but not this one. It may be nil.
func lastFailureOfOtherTests(r Run, test string, job []Run) *Run {
	earlier := list.Where(job, func(other Run) bool {
		isComparable := other.Job == r.Job && other.mayInform(r) && other.Before(r)
		return isComparable && !other.FailedTest(test) && slices.ContainsFunc(r.FailedTests(), other.FailedTest)
	})
	if len(earlier) == 0 {
		return nil
	}
	return new(slices.MaxFunc(earlier, Compare))
}

// FailedTests returns the names of the tests that failed in a red build.
func (r Run) FailedTests() []string {
	if !r.IsRed() || r.Record.Failure == nil {
		return nil
	}
	return r.Record.Failure.Tests
}

// FailedTest reports whether a test failed in r, for whatever reason.
func (r Run) FailedTest(test string) bool {
	return slices.ContainsFunc(r.FailedTests(), func(failed string) bool { return failure.SameTest(failed, test) })
}
