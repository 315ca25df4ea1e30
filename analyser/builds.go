package analyser

import (
	"context"
	"log/slog"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// A buildSet is the build to explain, and those that it is compared with.
type buildSet struct {
	// subject is signed for the first of failures, which are the ways in which it failed.
	subject  history.Build
	failures []incident.Failure
	// others are of the subject's job, of the other jobs, and the bot's trials.
	others []history.Build
	// bounded says that the subject's job has older builds, which might change the answer.
	bounded  bool
	problems unread.Problems
}

// readBuilds reads the builds around a subject, and signs it against them.
func (a *Analyser) readBuilds(ctx context.Context, r Request, subject history.Build, dumps []conditions.Timeline) buildSet {
	own := a.OwnJob(ctx, subject, r.asOf())
	compared := history.Runs(own.Builds)
	signed := history.Sign(subject.Run, compared, a.Knowledge)
	failures := incident.Failures(signed, compared)

	var otherJobs []history.Stretch
	if !r.alone && otherJobsMatter(ctx, failures, compared) {
		otherJobs = a.OtherJobs(ctx, subject, r.asOf())
	}
	// A presubmit may have no build of its own to tell which of its lines are usual, and which failures old.
	if subject.Presubmit && len(otherJobs) > 0 {
		for _, job := range otherJobs {
			compared = slices.Concat(compared, history.Runs(job.Builds))
		}
		signed = history.Sign(subject.Run, compared, a.Knowledge)
		failures = incident.Failures(signed, compared)
	}

	slices.SortStableFunc(failures, func(a, b incident.Failure) int { return list.TrueFirst(a.HasTest(r.Test), b.HasTest(r.Test)) })
	leadingTest := ""
	if len(failures) > 1 {
		leadingTest = failures[0].Tests[0]
	}
	subject.Run = history.SignTest(subject.Run, leadingTest, compared, dumps, a.Knowledge)
	failures[0].Run = subject.Run

	trials := a.Trials(ctx, r.Trials, subject.Series.Job, history.Runs(own.Builds))
	others := slices.Concat(list.Where(own.Builds, func(b history.Build) bool { return b.Location != subject.Location }), trials.Builds)
	problems := unread.Join(subject.Contents.Unread, own.Unread, trials.Unread)
	for _, job := range otherJobs {
		others = append(others, bearingOn(failures, job.Builds)...)
		problems = unread.Join(problems, job.Unread)
	}
	return buildSet{subject: subject, failures: failures, others: others, bounded: own.Bounded, problems: problems}
}

// bearingOn returns another job's builds: all if it has shown one of the failures, and otherwise those that were read or ran the same night.
func bearingOn(failures []incident.Failure, job []history.Build) []history.Build {
	for _, f := range failures {
		if slices.ContainsFunc(job, func(b history.Build) bool { return b.OutcomeFor(f.Run) == history.SameFailure }) {
			return job
		}
	}
	return list.Where(job, func(b history.Build) bool { return b.Read || b.IsOfSameNightAs(failures[0].Run) })
}

// otherJobsMatter is false of a periodic job with no pass: there are no suspects to clear, and its failure is no flake.
func otherJobsMatter(ctx context.Context, failures []incident.Failure, own []history.Run) bool {
	subject := failures[0]
	if !subject.IsRed() {
		return false
	}
	hasPassed := func(f incident.Failure) bool { return incident.Find(f.Run, own, nil).LastPass != nil }
	if subject.Presubmit || slices.ContainsFunc(failures, hasPassed) {
		return true
	}
	slog.DebugContext(ctx, "skipping the other jobs", "reason", "this job has no pass")
	return false
}

// placedOn returns the builds with the commits that they tested.
func (s buildSet) placedOn(b branch) buildSet {
	place := func(build history.Build) history.Build { return build.PlacedOn(b.commits, b.origin().Name) }
	s.subject = place(s.subject)
	s.others = list.Map(s.others, place)
	s.failures = list.Map(s.failures, func(f incident.Failure) incident.Failure {
		build := s.subject
		build.Run = f.Run
		return incident.Failure{Run: place(build).Run, Tests: f.Tests}
	})
	return s
}

// find returns the build of one of the set's runs.
func (s buildSet) find(r history.Run) history.Build {
	if other := list.Find(s.others, func(b history.Build) bool { return b.Location == r.Location }); other != nil {
		return *other
	}
	return s.subject
}

// findIncidents returns the incident of the subject's leading failure. For a
// presubmit those of its other failures follow, since an excuse must cover them all.
func (a *Analyser) findIncidents(ctx context.Context, b branch, builds buildSet) ([]incident.Incident, error) {
	failures := builds.failures
	if !builds.subject.Presubmit {
		failures = failures[:1]
	}
	runs := history.Runs(builds.others)
	var incidents []incident.Incident
	for _, f := range failures {
		rollbacks, err := a.landed(b, f.Paths).Rollbacks(ctx, incident.Judge(f.Run, runs).Recoveries())
		if err != nil {
			return nil, err
		}
		incidents = append(incidents, incident.Find(f.Run, runs, rollbacks))
	}
	return incidents, nil
}
