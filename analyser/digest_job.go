package analyser

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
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
	Name  string `json:"name"`
	Short string `json:"-"`
	State State  `json:"state"`
	// Days ends with today.
	Days   [DigestDays]Day  `json:"days"`
	Newest verdict.BuildRef `json:"newest,omitzero"`
	// Problem is what could not be read.
	Problem string `json:"problem,omitempty"`
	// Analysis is of the newest build that ran to its end, if that failed.
	Analysis *Analysis `json:"-"`
}

// A Day is what a job did on one day, in UTC.
type Day struct {
	// BuildRef is the day's last build. Its ID is empty if there was none.
	verdict.BuildRef
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// LastFailure is the web address of the day's last failed build.
	LastFailure string `json:"-"`
	// Unread says that the day may have further builds, which were not read.
	Unread bool `json:"unread,omitempty"`
}

// A jobSweep is all that a digest needs of one job.
type jobSweep struct {
	status           JobStatus
	failures         []jobFailure
	passedWithErrors *Analysis
}

func (a *Analyser) sweepJob(ctx context.Context, job Job, now time.Time) jobSweep {
	s, err := a.series(ctx, job)
	if err != nil {
		return unreadableJob(job.URL, err)
	}
	name := s.name()
	builds, starts, err := a.lastDays(ctx, s, now)
	if err != nil {
		return unreadableJob(name, err)
	}
	newest := builds[len(builds)-1]
	sweep := jobSweep{status: JobStatus{
		Name:   name,
		Short:  newest.build.ShortName(name),
		State:  stateOf(newest.BuildRef, starts, now),
		Days:   countDays(builds, now),
		Newest: newest.BuildRef,
	}}
	ended := slices.DeleteFunc(builds, func(r *run) bool { return !r.Result.Conclusive() })
	if err := a.analyseLastDay(ctx, &sweep, ended, now); err != nil {
		sweep.status.Problem = err.Error()
	}
	return sweep
}

func unreadableJob(name string, err error) jobSweep {
	status := JobStatus{Name: name, Short: name, State: Unreadable, Problem: err.Error()}
	for i := range status.Days {
		status.Days[i].Unread = true
	}
	return jobSweep{status: status}
}

// lastDays reads the metadata of a job's builds in the digest's days, and further back
// until one ran to its end. It also returns every start time that it knows. Both are oldest first.
func (a *Analyser) lastDays(ctx context.Context, s series, now time.Time) (builds []*run, starts []time.Time, err error) {
	s.folders = s.folders[:1]
	listed, err := a.list(ctx, s, now, 1, nil)
	if err != nil {
		return nil, nil, err
	}
	// Read several at once where the ids tell the day. The loop below finds them remembered, with any errors.
	inDays := slices.DeleteFunc(slices.Clone(listed), func(r *run) bool { return dayIndex(prow.IssuedAt(r.id), now) < 0 })
	each(ctx, last(inDays, maxDigestBuilds), a.describe)

	enough := false
	for _, r := range slices.Backward(listed) {
		issued := prow.IssuedAt(r.id)
		tooOld := !issued.IsZero() && dayIndex(issued, now) < 0 && hasEnded(builds)
		if enough || tooOld {
			starts = append(starts, issued)
			continue
		}
		if err := a.describe(ctx, r); err != nil {
			return nil, nil, err
		}
		builds = append(builds, r)
		starts = append(starts, r.Started)
		// Ids that are counters tell no time, so the builds themselves must say when to stop.
		coversDays := dayIndex(r.Started, now) < 0 && len(builds) >= rhythmBuilds && hasEnded(builds)
		enough = coversDays || len(builds) == maxDigestBuilds
	}
	slices.Reverse(builds)
	starts = slices.DeleteFunc(starts, time.Time.IsZero)
	slices.SortFunc(starts, time.Time.Compare)
	return builds, starts, nil
}

func hasEnded(builds []*run) bool {
	return slices.ContainsFunc(builds, func(r *run) bool { return r.Result.Conclusive() })
}

// dayIndex returns the index in [JobStatus.Days] of a time, or a negative one if it is too old.
func dayIndex(t, now time.Time) int { return DigestDays - 1 - max(0, DaysBetween(t, now)) }

// DaysBetween returns how many midnights, in UTC, lie between two times.
func DaysBetween(from, to time.Time) int {
	return int(to.Truncate(oneDay).Sub(from.Truncate(oneDay)) / oneDay)
}

func countDays(builds []*run, now time.Time) [DigestDays]Day {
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

func stateOf(newest verdict.BuildRef, starts []time.Time, now time.Time) State {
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
func (a *Analyser) analyseLastDay(ctx context.Context, sweep *jobSweep, ended []*run, now time.Time) error {
	var problems []error
	for i, r := range slices.Backward(ended) {
		isNewest := i == len(ended)-1
		if !isNewest && !failedLately(r, ended[i+1], now) {
			continue
		}
		if sweep.explains(r) || len(sweep.failures) == maxJobFailures {
			continue
		}
		analysis, err := a.Analyse(ctx, Request{Target: r.address(), Now: now})
		if err != nil {
			problems = append(problems, err)
			continue
		}
		problems = append(problems, analysis.Err())
		if analysis.Build.Result != prow.Failure {
			if _, found := analysis.ErrorInPassingBuild(); found {
				sweep.passedWithErrors = analysis
			}
			continue
		}
		if isNewest {
			sweep.status.Analysis = analysis
		}
		fix, err := analysis.findFix(ctx)
		problems = append(problems, err)
		sweep.failures = append(sweep.failures, jobFailure{job: sweep.status.Short, analysis: analysis, fix: fix})
	}
	return errors.Join(problems...)
}

// failedLately reports whether a build failed in the last day, or the next one passed in that time.
func failedLately(r, next *run, now time.Time) bool {
	if r.Result != prow.Failure {
		return false
	}
	recoveredLately := next.Result == prow.Success && inLastDay(endOf(next.build), now)
	return recoveredLately || inLastDay(endOf(r.build), now)
}

func inLastDay(t, now time.Time) bool { return now.Sub(t) <= oneDay }

// endOf returns when a build finished or, if that is not recorded, when it started.
func endOf(b prow.Build) time.Time {
	if b.Finished.IsZero() {
		return b.Started
	}
	return b.Finished
}

// explains reports whether a build failed in the same way as one that is analysed already.
func (s *jobSweep) explains(r *run) bool {
	sameFailure := func(b verdict.BuildRef) bool { return b.Location == r.Location && b.Outcome == verdict.SameFailure }
	return slices.ContainsFunc(s.failures, func(f jobFailure) bool {
		return slices.ContainsFunc(f.analysis.History.Builds, sameFailure)
	})
}

// ErrorInPassingBuild returns the finding that a build passed with a new error, if there is one.
func (a *Analysis) ErrorInPassingBuild() (verdict.Finding, bool) {
	i := slices.IndexFunc(a.Findings, func(f verdict.Finding) bool { return f.ID == verdict.ErrorInPassingBuild })
	if i < 0 {
		return verdict.Finding{}, false
	}
	return a.Findings[i], true
}
