package verdict

import (
	"cmp"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Sign returns r as it looks beside the builds of its job that passed its failing
// step: with its usual lines marked, its timelines judged and its signature made.
// r and job are as they were read.
func Sign(r Run, job []Run, knowledge *conditions.Knowledge) Run {
	records, healthy := baseline(r, job)
	r.Record = r.Record.Against(records...)
	return signAgainst(r, healthy, knowledge)
}

// SignSubject is [Sign] for the build to explain. It leads with the newest of
// several failing tests, and adds the timelines of dumps that other builds lack.
func SignSubject(r Run, job []Run, dumps []conditions.Timeline, knowledge *conditions.Knowledge) Run {
	records, healthy := baseline(r, job)
	timelines := slices.Concat(r.Timelines, dumps)
	r.Record = r.Record.Against(records...)
	if test, older := newestFailingTest(r, job); older != nil {
		// What the older failure does to clusters is no evidence about this one.
		healthy = append(healthy, older.Timelines...)
		r.Record.Failure = new(r.Record.Failure.LeadingWith(test))
	}
	// The dumps join after the signature, which other builds must be able to match.
	r = signAgainst(r, healthy, knowledge)
	if len(dumps) > 0 {
		r.Timelines = knowledge.Judge(timelines, healthy)
	}
	return r
}

func signAgainst(r Run, healthy []conditions.Timeline, knowledge *conditions.Knowledge) Run {
	r.Timelines = knowledge.Judge(r.Timelines, healthy)
	if r.Result == prow.Failure {
		r.Signature = signature.Of(r.Record, r.Timelines)
	}
	return r
}

// baseline returns what the builds that passed r's failing step show, nearest first.
func baseline(r Run, job []Run) (records []failure.Record, healthy []conditions.Timeline) {
	if r.Record.Failure == nil {
		return nil, nil
	}
	passing := where(job, func(other Run) bool {
		passedStep := slices.ContainsFunc(other.Record.Steps, func(s failure.Step) bool {
			return s.Name == r.Record.Failure.Step && s.Result == failure.StepPassed
		})
		wouldLeak := other.Private && !r.Private
		isUsable := other.Read && !other.is(r) && !wouldLeak
		return isUsable && (other.Result == prow.Success || passedStep)
	})
	slices.SortStableFunc(passing, func(a, b Run) int {
		return cmp.Compare(a.Started.Sub(r.Started).Abs(), b.Started.Sub(r.Started).Abs())
	})
	for _, other := range passing {
		records = append(records, other.Record)
		// The clusters of a build that failed later on are no model of health.
		if other.Result == prow.Success {
			healthy = append(healthy, other.Timelines...)
		}
	}
	return records, healthy
}

// newestFailingTest finds a test that has begun to fail, twice running, behind one
// that was failing already. It returns the last build in which only the older one did.
func newestFailingTest(r Run, job []Run) (test string, older *Run) {
	if r.Result != prow.Failure || len(r.Record.Failure.Tests) == 0 {
		return "", nil
	}
	earlier := where(job, func(other Run) bool {
		failedTests := other.Record.Failure != nil && len(other.Record.Failure.Tests) > 0
		ranTests := failedTests || len(other.Record.Passed) > 0
		isComparable := other.Job == r.Job && other.Private == r.Private
		return ranTests && isComparable && other.before(r)
	})
	slices.SortFunc(earlier, func(a, b Run) int { return compareRuns(b, a) })
	// earlierFailures counts the builds just before r in which a test failed.
	earlierFailures := func(test string) int {
		n := 0
		for n < len(earlier) && earlier[n].failedTest(test) {
			n++
		}
		return n
	}
	fewest := earlierFailures(r.Record.Failure.Tests[0])
	for _, line := range r.Record.Failure.Lines {
		n := earlierFailures(line.Test)
		if line.Test != "" && n >= 1 && n < fewest {
			fewest = n
			test, older = line.Test, &earlier[n]
		}
	}
	return test, older
}

func (r Run) failedTest(test string) bool {
	return r.Result == prow.Failure && slices.ContainsFunc(r.Record.Failure.Tests, func(failed string) bool { return failure.SameTest(failed, test) })
}
