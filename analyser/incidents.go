package analyser

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Handover lists each distinct failure of the configured jobs over some days.
type Handover struct {
	Schema int `json:"schema"`
	// From is the midnight, in UTC, that starts the first day.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Jobs are those that could be read.
	Jobs []string `json:"jobs"`
	// Incidents has the open ones first, then the flaky and the recovered, each by when it was last seen.
	Incidents []IncidentHistory `json:"incidents"`
	// Problems are what could not be read.
	Problems []string `json:"problems,omitempty"`
}

// An IncidentHistory is how one failure has gone, in however many jobs.
type IncidentHistory struct {
	// Summary is its error, and Step and Test where it struck, in the last build that showed it.
	Summary string        `json:"summary"`
	Step    string        `json:"step,omitempty"`
	Test    string        `json:"test,omitempty"`
	State   IncidentState `json:"state"`
	// Jobs are those in which it struck. Ran counts their builds that ran to their end, and Failed those that showed it.
	Jobs      []string        `json:"jobs"`
	Failed    int             `json:"failed"`
	Ran       int             `json:"ran"`
	FirstSeen time.Time       `json:"first_seen"`
	LastSeen  time.Time       `json:"last_seen"`
	Weekday   *WeekdayPattern `json:"weekday,omitempty"`

	// Known is its entry in the configuration, and Ticket that entry's. Without one, Match is a pattern for a new entry.
	Known  *KnownFailure `json:"known,omitempty"`
	Ticket string        `json:"ticket,omitempty"`
	Match  string        `json:"match,omitempty"`
	// PullRequest is the bot's latest for it. See [Handover.WithPullRequest].
	PullRequest *PullRequest `json:"pull_request,omitempty"`

	// Builds are the Ran builds, oldest first. Those that showed it have the outcome [verdict.SameFailure].
	Builds []verdict.BuildRef `json:"builds"`
	// ShortJobs are Jobs as people call them.
	ShortJobs []string `json:"-"`

	// private says that Summary and Match may come from a build or a dump that may not be published.
	private bool
}

// A PullRequest is one of the bot's.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	State  string `json:"state"`
}

// Failures returns the builds that showed the failure, oldest first.
func (h IncidentHistory) Failures() []verdict.BuildRef { return sameFailures(h.Builds) }

// WithPullRequest returns a copy of the hand-over in which the incidents that hold
// any of the builds, given by id, have a pull request, unless they have a newer one.
func (h Handover) WithPullRequest(pull PullRequest, builds []string) Handover {
	h.Incidents = mapped(h.Incidents, func(incident IncidentHistory) IncidentHistory {
		cited := slices.ContainsFunc(incident.Failures(), func(b verdict.BuildRef) bool { return slices.Contains(builds, b.ID) })
		if cited && (incident.PullRequest == nil || incident.PullRequest.Number < pull.Number) {
			incident.PullRequest = &pull
		}
		return incident
	})
	return h
}

// jobRuns are one job's builds that ran to their end, oldest first, with each failed one read and signed.
type jobRuns struct {
	name, short string
	runs        []verdict.Run
}

// Incidents reads the last days of every configured job, today included. One that cannot be read does not stop the others.
func (a *Analyser) Incidents(ctx context.Context, days int, known Known, now time.Time) Handover {
	from := firstMidnight(days, now)
	jobs, problems := a.recentRuns(ctx, from, now)
	h := Handover{Schema: Schema, From: from, To: now.UTC(), Jobs: []string{}, Incidents: a.historiesOf(jobs, known), Problems: problems}
	for _, job := range jobs {
		h.Jobs = append(h.Jobs, job.name)
	}
	return h
}

// firstMidnight returns the start, in UTC, of a period of whole days that ends with today.
func firstMidnight(days int, now time.Time) time.Time {
	return now.UTC().Truncate(oneDay).AddDate(0, 0, 1-days)
}

// recentRuns reads the configured jobs' builds between two times. It leaves out a job of which nothing could be read.
func (a *Analyser) recentRuns(ctx context.Context, from, now time.Time) (jobs []jobRuns, problems []string) {
	read := make([]jobRuns, len(a.Jobs))
	errs := make([]error, len(a.Jobs))
	var group errgroup.Group
	group.SetLimit(jobsAtOnce)
	for i, job := range a.Jobs {
		group.Go(func() error {
			read[i], errs[i] = a.runsOf(ctx, job, from, now)
			return nil
		})
	}
	_ = group.Wait() // each job's error is in errs
	for i, job := range read {
		if errs[i] != nil {
			problems = append(problems, errs[i].Error())
		}
		if errs[i] == nil || len(job.runs) > 0 {
			jobs = append(jobs, job)
		}
	}
	return jobs, problems
}

func (a *Analyser) runsOf(ctx context.Context, job Job, from, now time.Time) (jobRuns, error) {
	s, err := a.series(ctx, job)
	if err != nil {
		return jobRuns{}, err
	}
	runs, err := a.Recent(ctx, job, from, now)
	read := jobRuns{name: s.name(), short: s.name()}
	read.runs = slices.DeleteFunc(runs, func(r verdict.Run) bool { return !r.Result.Conclusive() })
	if n := len(read.runs); n > 0 {
		// Its metadata has been read already, and names the repository and branch that a short name leaves out.
		newest := &run{series: s, folder: s.folders[0], id: read.runs[n-1].ID}
		if a.describe(ctx, newest) == nil {
			read.short = newest.build.ShortName(read.name)
		}
	}
	return read, err
}

// Err returns what could not be read as one error, or nil.
func (h Handover) Err() error { return joinDistinct(h.Problems) }

// Public returns a copy of the hand-over that may leave the machine.
func (h Handover) Public() Handover {
	h.Incidents = mapped(h.Incidents, IncidentHistory.public)
	return h
}

func (h IncidentHistory) public() IncidentHistory {
	if h.private {
		h.Summary = Withheld
		h.Match = ""
	}
	return h
}

// failedRuns returns the jobs' failed builds that could be read, newest first.
func failedRuns(jobs []jobRuns) []verdict.Run {
	var failed []verdict.Run
	for _, job := range jobs {
		for _, r := range job.runs {
			if r.Result == prow.Failure && r.Record.Failure != nil {
				failed = append(failed, r)
			}
		}
	}
	slices.SortStableFunc(failed, func(a, b verdict.Run) int { return b.Started.Compare(a.Started) })
	return failed
}

// historiesOf groups the jobs' failed builds by signature, and tells how each group has gone.
func (a *Analyser) historiesOf(jobs []jobRuns, known Known) []IncidentHistory {
	histories := []IncidentHistory{}
	for _, group := range groupAlike(failedRuns(jobs), func(r verdict.Run) signature.Signature { return r.Signature }) {
		history := historyOf(group, jobs)
		newest := group[0]
		hasPrivateDump := slices.ContainsFunc(newest.Timelines, func(t conditions.Timeline) bool { return t.Private })
		history.private = (newest.Private || hasPrivateDump) && !a.PublishPrivate
		history.Known = known.find(matchableTexts(newest.Record.Failure, newest.Timelines))
		if history.Known != nil {
			history.Ticket = history.Known.Ticket
		} else {
			history.Match = suggestMatch(history.Summary, history.Test)
		}
		histories = append(histories, history)
	}
	slices.SortStableFunc(histories, func(a, b IncidentHistory) int { return cmp.Compare(stateRank[a.State], stateRank[b.State]) })
	return histories
}

// groupAlike puts each item into the first group whose first item has the same failure.
func groupAlike[T any](items []T, signatureOf func(T) signature.Signature) [][]T {
	var groups [][]T
	for _, item := range items {
		own := signatureOf(item)
		i := slices.IndexFunc(groups, func(group []T) bool {
			first := signatureOf(group[0])
			return first.Recurs(own) || own.Recurs(first)
		})
		if i < 0 {
			groups = append(groups, []T{item})
		} else {
			groups[i] = append(groups[i], item)
		}
	}
	return groups
}

// historyOf counts a group of alike failures, newest first, among the builds of the jobs in which they struck.
func historyOf(failures []verdict.Run, jobs []jobRuns) IncidentHistory {
	newest := failures[0]
	h := IncidentHistory{
		Summary:   headlineOf(newest.Record.Failure, newest.Timelines).Text,
		Step:      newest.Signature.Step,
		State:     Recovered,
		Failed:    len(failures),
		FirstSeen: failures[len(failures)-1].Started,
		LastSeen:  newest.Started,
	}
	if tests := newest.Record.Failure.Tests; len(tests) > 0 {
		h.Test = tests[0]
	}
	inGroup := map[string]bool{}
	for _, r := range failures {
		inGroup[r.Location] = true
	}
	for _, job := range jobs {
		builds := outcomesIn(job, inGroup)
		if len(builds) == 0 {
			continue
		}
		h.Jobs = append(h.Jobs, job.name)
		h.ShortJobs = append(h.ShortJobs, job.short)
		h.Builds = append(h.Builds, builds...)
		if state := stateAfter(builds); stateRank[state] < stateRank[h.State] {
			h.State = state
		}
	}
	slices.SortStableFunc(h.Builds, func(a, b verdict.BuildRef) int { return a.Started.Compare(b.Started) })
	h.Ran = len(h.Builds)
	h.Weekday = weekdayPattern(h.Builds)
	return h
}

// outcomesIn returns a job's builds, each with what it says about a group of failures.
// It returns nil if none of them is in the group.
func outcomesIn(job jobRuns, inGroup map[string]bool) []verdict.BuildRef {
	sample := slices.IndexFunc(job.runs, func(r verdict.Run) bool { return inGroup[r.Location] })
	if sample < 0 {
		return nil
	}
	var builds []verdict.BuildRef
	for _, r := range job.runs {
		build := r.BuildRef
		switch {
		case inGroup[r.Location]:
			build.Outcome = verdict.SameFailure
		case r.Result == prow.Success, r.OutcomeFor(job.runs[sample]) == verdict.PassedTest:
			build.Outcome = verdict.PassedTest
		default:
			build.Outcome = verdict.Inconclusive
		}
		builds = append(builds, build)
	}
	return builds
}
