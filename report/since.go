package report

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
)

// since says when the failure began, and when the job last got past it.
func since(a *analyser.Analysis) Line {
	h := a.History
	_, passedWithError := a.ErrorInPassingBuild()
	switch {
	case passedWithError:
		return Say("this build; earlier passes did not print that error")
	case h.First == nil:
		return sameResultSince(a)
	case len(h.Builds) == 1:
		return Say("not known, as no other build of the job was found")
	case comesAndGoes(a) && h.IsFailingRepeatedly():
		return Say("%s, on and off; no pass since it struck again on %s", dayLink(firstSeen(h)), dayLink(*h.First))
	case comesAndGoes(a):
		return Say("%s, on and off", dayLink(firstSeen(h)))
	}
	began := dayLink(*h.First)
	switch {
	case h.Recovery != nil:
		return Say("%s; recovered on %s", began, dayLink(*h.Recovery))
	case h.LastPass == nil:
		return Say("%s; no earlier pass was found", began)
	case h.LastPass.Outcome == history.Skipped:
		return Say("%s; the build of %s did not run %s", began, dayLink(*h.LastPass), failingPart(a))
	case h.LastPass.Result != prow.Success:
		return Say("%s; the build of %s got through %s", began, dayLink(*h.LastPass), failingPart(a))
	}
	return Say("%s; last passed on %s", began, dayLink(*h.LastPass))
}

// comesAndGoes is true of a flake, and of an outage that keeps returning.
func comesAndGoes(a *analyser.Analysis) bool {
	return a.Kind == verdict.Flake || a.Kind == verdict.Infrastructure && a.History.State == incident.Flaky
}

// firstSeen returns the job's oldest build that showed the failure, in this incident or before it.
func firstSeen(h incident.History) history.BuildRef {
	if i := slices.IndexFunc(h.Builds, func(b history.BuildRef) bool { return b.Outcome == history.SameFailure }); i >= 0 {
		return h.Builds[i]
	}
	return *h.First
}

// failureCount says how often the build's job has failed this way, and which other jobs have:
//
//	0 of 23 builds before, 6 of 7 since, in nightly; it also fails europe
func failureCount(a *analyser.Analysis) Line {
	h := a.History
	if h.First == nil || len(h.Builds) == 1 {
		return nil
	}
	line := Say("%s, in %s", h.Counts, shortJob(a))
	if total := h.Counts.Total(); comesAndGoes(a) {
		line = Say("%s of %s of %s", total.Failed, prose.Count(total.Ran, "build"), shortJob(a))
	}
	// Those that failed alike that night have a line of their own.
	var others []string
	for _, job := range jobsOf(h.Failures) {
		failedThatNight := slices.ContainsFunc(h.OtherJobs, func(b history.BuildRef) bool { return b.Job == job && b.FailedAlike() })
		if job != h.First.Job && !failedThatNight {
			others = append(others, a.Build.ShortName(job))
		}
	}
	if len(others) > 0 {
		return Say("%s; it also fails %s", line, prose.List(others))
	}
	return line
}

// failingPart names what failed, for a sentence about another build.
func failingPart(a *analyser.Analysis) string {
	if len(a.Failure.Tests) > 0 {
		return "this test"
	}
	return "this step"
}

// sameResultSince says, of a build that did not fail, since when the job's builds have ended as it did.
func sameResultSince(a *analyser.Analysis) Line {
	builds := a.History.Builds
	end := slices.IndexFunc(builds, func(b history.BuildRef) bool { return b.Location == a.Build.Location })
	if end < 0 || a.Build.Started.IsZero() {
		return Say("not known")
	}
	start := end
	for start > 0 && builds[start-1].Result == a.Build.Result {
		start--
	}
	if start == 0 && end > 0 {
		return Say("%s or earlier", dayLink(builds[start]))
	}
	return Line{dayLink(builds[start])}
}

// jobsOf returns the builds' jobs, each once.
func jobsOf(builds []history.BuildRef) []string {
	return list.Unique(list.Map(builds, func(b history.BuildRef) string { return b.Job }))
}
