package overview

import (
	"context"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// DigestDays is how many days a digest shows of each job.
	DigestDays = 8
	// maxDigestBuilds is how many of a job's builds a digest counts: two an hour for eight days.
	maxDigestBuilds = 400
	// maxJobFailures is how many different failures of one job a digest analyses.
	maxJobFailures = 5
	// rhythmBuilds is how many start times it takes to tell how often a job runs.
	rhythmBuilds = 4
)

// A State is how a job stands today.
type State string

// The states. All but the last two are the result of the job's newest build.
const (
	Passed     State = "passed"
	Failed     State = "failed"
	Running    State = "running"
	Aborted    State = "aborted"
	NoRun      State = "no run" // it is overdue, by its own rhythm
	Unreadable State = "unreadable"
)

// A JobStatus is one job's line in a digest.
type JobStatus struct {
	Name  string `json:"name" privacy:"own"`
	Short string `json:"-" privacy:"own"`
	State State  `json:"state"`
	// Days ends with today.
	Days   [DigestDays]Day  `json:"days"`
	Newest history.BuildRef `json:"newest,omitzero"`
	// Problems are what could not be read. JSON has them as the lines of Problem.
	Problems unread.Problems `json:"-"`
	Problem  string          `json:"problem,omitempty" privacy:"own"`
	// Analyses has one for each way in which the newest build that ran to its end failed.
	Analyses []*analyser.Analysis `json:"-"`
}

// A Day is what a job did on one day, in UTC.
type Day struct {
	// BuildRef is the day's last build. Its ID is empty if there was none.
	history.BuildRef
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// LastFailure is the web address of the day's last failed build.
	LastFailure string `json:"-" privacy:"own,exact"`
	// Unread says that the day may have further builds, which were not read.
	Unread bool `json:"unread,omitempty"`
}

// A jobSweep is all that a digest needs of one job.
type jobSweep struct {
	status JobStatus
	analysedDay
}

// An analysedDay holds the analyses of one job's last day.
type analysedDay struct {
	failures []jobFailure
	// These are of the job's newest build that ran to its end.
	newest           []*analyser.Analysis
	passedWithErrors *analyser.Analysis
}

func sweepJob(ctx context.Context, a *analyser.Analyser, job history.Job, now time.Time) jobSweep {
	series, err := a.Series(ctx, job)
	if err != nil {
		return unreadableJob(job.URL, err)
	}
	builds, starts, err := lastDays(ctx, a, series.Present(), now)
	if err != nil {
		return unreadableJob(series.Name(), err)
	}
	newest := builds[len(builds)-1]
	lastDay, problems := analyseLastDay(ctx, a, list.Where(builds, hasEnded), now)
	status := JobStatus{
		Name:     series.Name(),
		Short:    newest.ShortJob,
		State:    stateOf(newest.BuildRef, starts, now),
		Days:     countDays(builds, now),
		Newest:   newest.BuildRef,
		Problems: problems,
		Problem:  problems.String(),
		Analyses: lastDay.newest,
	}
	return jobSweep{status, lastDay}
}

func unreadableJob(name string, err error) jobSweep {
	status := JobStatus{Name: name, Short: name, State: Unreadable, Problems: unread.Of(err), Problem: err.Error()}
	for i := range status.Days {
		status.Days[i].Unread = true
	}
	return jobSweep{status: status}
}

// lastDays reads the metadata of a job's builds in the digest's days, and further back
// until one ran to its end. It also returns every start time that it knows. Both are oldest first.
func lastDays(ctx context.Context, a *analyser.Analyser, series history.Series, now time.Time) (builds []history.Build, starts []time.Time, err error) {
	listed, err := a.List(ctx, series, now, 1)
	if err != nil {
		return nil, nil, err
	}
	// Read several at once where the ids tell the day. The loop below finds them remembered, with any errors.
	inDays := list.Where(listed.Builds, func(b history.Build) bool { return dayIndex(b.Issued(), now) >= 0 })
	a.DescribeAll(ctx, list.Last(inDays, maxDigestBuilds))

	enough, anyEnded := false, false
	for _, entry := range slices.Backward(listed.Builds) {
		issued := entry.Issued()
		tooOld := !issued.IsZero() && dayIndex(issued, now) < 0 && anyEnded
		if enough || tooOld {
			starts = append(starts, issued)
			continue
		}
		b, err := a.Describe(ctx, entry)
		if err != nil {
			return nil, nil, err
		}
		builds = append(builds, b)
		starts = append(starts, b.Started)
		anyEnded = anyEnded || hasEnded(b)
		// Ids that are counters tell no time, so the builds themselves must say when to stop.
		coversDays := dayIndex(b.Started, now) < 0 && len(builds) >= rhythmBuilds && anyEnded
		enough = coversDays || len(builds) == maxDigestBuilds
	}
	slices.Reverse(builds)
	starts = slices.DeleteFunc(starts, time.Time.IsZero)
	slices.SortFunc(starts, time.Time.Compare)
	return builds, starts, nil
}

func hasEnded(b history.Build) bool { return b.Result.Conclusive() }

// dayIndex returns the index in [JobStatus.Days] of a time, or a negative one if it is too old.
func dayIndex(t, now time.Time) int { return DigestDays - 1 - max(0, DaysBetween(t, now)) }

// DaysBetween returns how many midnights, in UTC, lie between two times.
func DaysBetween(from, to time.Time) int {
	return int(to.Truncate(oneDay).Sub(from.Truncate(oneDay)) / oneDay)
}

func countDays(builds []history.Build, now time.Time) [DigestDays]Day {
	var days [DigestDays]Day
	for _, r := range builds {
		i := dayIndex(r.Started, now)
		if i < 0 {
			continue
		}
		days[i].BuildRef = r.BuildRef
		switch r.Result {
		case prow.Success:
			days[i].Passed++
		case prow.Failure:
			days[i].Failed++
			days[i].LastFailure = r.URL
		}
	}
	if len(builds) == maxDigestBuilds {
		for i := range dayIndex(builds[0].Started, now) + 1 {
			days[i].Unread = true
		}
	}
	return days
}

func stateOf(newest history.BuildRef, starts []time.Time, now time.Time) State {
	if len(starts) == 0 || overdue(starts, now) {
		return NoRun
	}
	switch newest.Result {
	case prow.Success:
		return Passed
	case prow.Failure:
		return Failed
	case prow.Pending:
		return Running
	case prow.Aborted:
		return Aborted
	}
	return Unreadable
}

// analyseLastDay analyses the newest of the builds that ran to their end, and each
// different failure that struck or was followed by a pass in the last day.
func analyseLastDay(ctx context.Context, a *analyser.Analyser, ended []history.Build, now time.Time) (analysedDay, unread.Problems) {
	var day analysedDay
	var problems unread.Problems
	for i, b := range slices.Backward(ended) {
		isNewest := i == len(ended)-1
		if !isNewest && !failedLately(b, ended[i+1], now) {
			continue
		}
		if day.explains(b) || len(day.failures) >= maxJobFailures {
			continue
		}
		analyses, err := analyseFailures(ctx, a, analyser.Request{Target: b.Address(), Now: now})
		problems = unread.Join(problems, unread.Of(err))
		for _, analysis := range analyses {
			problems = unread.Join(problems, analysis.Problems)
			if _, found := analysis.ErrorInPassingBuild(); found {
				day.passedWithErrors = analysis
			}
			if analysis.Build.Result != prow.Failure {
				continue
			}
			if isNewest {
				day.newest = analyses
			}
			fix, err := analysis.FindFix(ctx)
			problems = unread.Join(problems, unread.Of(err))
			day.failures = append(day.failures, jobFailure{job: b.ShortJob, analysis: analysis, fix: fix})
		}
	}
	return day, problems
}

// analyseFailures analyses a build, and then each other way in which it failed, up to maxJobFailures in all.
func analyseFailures(ctx context.Context, a *analyser.Analyser, r analyser.Request) ([]*analyser.Analysis, error) {
	leading, err := a.Analyse(ctx, r)
	if err != nil {
		return nil, err
	}
	analyses := []*analyser.Analysis{leading}
	for _, f := range list.First(leading.Failures(), maxJobFailures)[1:] {
		r.Test = f.Tests[0]
		other, err := a.Analyse(ctx, r)
		if err != nil {
			return analyses, err
		}
		analyses = append(analyses, other)
	}
	return analyses, nil
}

// failedLately reports whether a build failed in the last day, or the next one passed in that time.
func failedLately(b, next history.Build, now time.Time) bool {
	recoveredLately := next.IsGreen() && inLastDay(next.Ended(), now)
	return b.IsRed() && (recoveredLately || inLastDay(b.Ended(), now))
}

func inLastDay(t, now time.Time) bool { return now.Sub(t) <= oneDay }

// explains reports whether a build failed in the same way as one that is analysed already.
func (d analysedDay) explains(b history.Build) bool {
	isAlike := func(ref history.BuildRef) bool { return ref.Location == b.Location && ref.FailedAlike() }
	return slices.ContainsFunc(d.failures, func(f jobFailure) bool { return slices.ContainsFunc(f.analysis.History.Builds, isAlike) })
}
