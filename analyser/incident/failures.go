package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A Failure is one of the ways in which a build failed. Tests that have
// always failed together are one, as they have the same history.
type Failure struct {
	// Run is the build, signed for the first of Tests.
	history.Run
	// Tests is empty if the build names none.
	Tests []string
}

// IsAlike reports whether two failures, of any builds, are the same.
func (f Failure) IsAlike(other Failure) bool {
	if !f.Signature.Alike(other.Signature) {
		return false
	}
	return len(f.Tests) == 0 || len(other.Tests) == 0 || f.HasTest(other.Tests[0]) || other.HasTest(f.Tests[0])
}

// HasTest reports whether a test, as any build names it, is part of the failure.
func (f Failure) HasTest(test string) bool {
	return slices.ContainsFunc(f.Tests, func(own string) bool { return failure.SameTest(own, test) })
}

// Failures returns the ways in which a signed build failed, given the other builds. The newest
// comes first, and flakes last. Only earlier builds count, so the order never changes afterwards.
func Failures(subject history.Run, runs []history.Run) []Failure {
	tests := subject.FailedTests()
	if len(tests) < 2 {
		return []Failure{{subject, tests}}
	}
	earlier := list.Where(runs, func(r history.Run) bool { return r.Before(subject) && r.Trial == nil })
	groups := groupByHistory(tests, earlier)
	if len(groups) == 1 {
		return []Failure{{subject, tests}}
	}

	type dated struct {
		Failure
		isFlake   bool
		firstSeen time.Time
	}
	failures := list.Map(groups, func(tests []string) dated {
		in := Find(subject.LeadingWith(tests[0]), earlier, nil)
		first := list.Find(in.OfJobsThatFailed(), history.BuildRef.FailedAlike)
		return dated{Failure{in.Subject, tests}, in.IsFlake, first.Started}
	})
	slices.SortStableFunc(failures, func(a, b dated) int {
		return cmp.Or(list.TrueFirst(!a.isFlake, !b.isFlake), b.firstSeen.Compare(a.firstSeen))
	})
	return list.Map(failures, func(d dated) Failure { return d.Failure })
}

// Distinct returns an incident for each different failure of some failed builds, given newest
// first. Its subject is the newest build that showed it. runs are the builds to count among.
func Distinct(failed, runs []history.Run) []Incident {
	var incidents []Incident
	// counted holds, by a build's location, the failures that an incident has counted it for.
	counted := map[string][]Failure{}
	for _, r := range failed {
		for _, f := range Failures(r, list.Where(runs, func(other history.Run) bool { return other.Job == r.Job })) {
			if slices.ContainsFunc(counted[r.Location], f.IsAlike) {
				continue
			}
			in := Find(f.Run, runs, nil)
			incidents = append(incidents, in)
			for _, b := range list.Where(in.OfJobsThatFailed(), history.BuildRef.FailedAlike) {
				counted[b.Location] = append(counted[b.Location], f)
			}
		}
	}
	return incidents
}

// groupByHistory puts together the tests that failed in the same ones of some builds.
func groupByHistory(tests []string, runs []history.Run) [][]string {
	failedIn := map[string]string{} // by a test's key, the builds' ids
	for _, r := range runs {
		for _, test := range r.FailedTests() {
			failedIn[failure.TestKey(test)] += " " + r.ID
		}
	}
	var groups [][]string
	index := map[string]int{}
	for _, test := range tests {
		builds := failedIn[failure.TestKey(test)]
		i, known := index[builds]
		if !known {
			i = len(groups)
			index[builds] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], test)
	}
	return groups
}
