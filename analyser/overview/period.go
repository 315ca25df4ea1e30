package overview

import (
	"context"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// A period is the builds of some jobs between two times, with each failed one read and signed.
type period struct {
	// jobs are those of which anything could be read.
	jobs []string
	runs []history.Run
	// builds holds the same as runs, job by job, with where their files are.
	builds   [][]history.Build
	problems unread.Problems
}

func readPeriod(ctx context.Context, a *analyser.Analyser, jobs []history.Job, from, to time.Time) period {
	read := list.MapConcurrently(jobs, jobsAtOnce, func(job history.Job) period {
		series, err := a.Series(ctx, job)
		if err != nil {
			return period{problems: unread.Of(err)}
		}
		return readJobsPeriod(ctx, a, series, from, to)
	})
	return joinPeriods(read)
}

func readJobsPeriod(ctx context.Context, a *analyser.Analyser, series history.Series, from, to time.Time) period {
	recent, err := a.Recent(ctx, series, from, to)
	if err != nil {
		return period{problems: unread.Of(err)}
	}
	p := period{runs: history.Runs(recent.Builds), builds: [][]history.Build{recent.Builds}, problems: recent.Unread}
	if len(p.runs) > 0 || len(p.problems) == 0 {
		p.jobs = []string{series.Name()}
	}
	return p
}

func joinPeriods(periods []period) period {
	var all period
	for _, p := range periods {
		all.jobs = append(all.jobs, p.jobs...)
		all.runs = append(all.runs, p.runs...)
		all.builds = append(all.builds, p.builds...)
		all.problems = unread.Join(all.problems, p.problems)
	}
	return all
}

// failedRuns returns the failed builds that could be read, newest first.
func (p period) failedRuns() []history.Run {
	failed := list.Where(p.runs, func(r history.Run) bool { return r.IsRed() && r.Record.Failure != nil })
	slices.SortStableFunc(failed, func(a, b history.Run) int { return history.Compare(b, a) })
	return failed
}

// incidents tells how each distinct failure of the period has gone, and what could not be read of that.
// asked gives the time as of which to analyse them.
func (p period) incidents(ctx context.Context, a *analyser.Analyser, asked analyser.Request, known Known) ([]IncidentHistory, unread.Problems) {
	type result struct {
		row      IncidentHistory
		problems unread.Problems
	}
	results := list.MapConcurrently(incident.Distinct(p.failedRuns(), p.runs), analysesAtOnce, func(in incident.Incident) result {
		row := rowOf(in)
		matched := in.Subject
		analysis, problems := analyseMostUrgent(ctx, a, asked, in)
		if analysis != nil {
			row = row.withAnalysis(analysis)
			matched = analysis.Subject().Run // which has the conditions of its dumps
		}
		if row.Known = known.find(matchableTexts(matched)); row.Known != nil {
			row.Ticket = row.Known.Ticket
		} else {
			row.Match = suggestMatch(row.Summary, row.Test)
		}
		return result{row, problems}
	})
	rows := []IncidentHistory{}
	var problems unread.Problems
	for _, r := range results {
		rows = append(rows, r.row)
		problems = unread.Join(problems, r.problems)
	}
	slices.SortStableFunc(rows, func(a, b IncidentHistory) int { return a.State.Compare(b.State) })
	return rows, problems
}

// analyseMostUrgent analyses a failure's newest build in each job, and returns the analysis whose state
// needs the most attention. An analysis looks further back than a short period, and knows of reverts.
func analyseMostUrgent(ctx context.Context, a *analyser.Analyser, asked analyser.Request, in incident.Incident) (*analyser.Analysis, unread.Problems) {
	newest := []history.Run{in.Subject}
	for _, job := range in.Others {
		newest = append(newest, list.Last(list.Where(job, history.Run.FailedAlike), 1)...)
	}
	if tests := in.Subject.FailedTests(); len(tests) > 0 {
		asked.Test = tests[0]
	}
	var urgent *analyser.Analysis
	var problems unread.Problems
	for _, r := range newest {
		asked.Target = r.Location
		analysis, err := a.Analyse(ctx, asked)
		if err != nil {
			problems = unread.Join(problems, unread.Of(err))
			continue
		}
		problems = unread.Join(problems, analysis.Problems)
		if urgent == nil || analysis.History.State.Compare(urgent.History.State) < 0 {
			urgent = analysis
		}
	}
	return urgent, problems
}

// rowOf describes a failure by the builds of one period.
func rowOf(in incident.Incident) IncidentHistory {
	newest := in.Subject
	builds := in.OfJobsThatFailed()
	failures := sameFailures(builds)
	h := IncidentHistory{
		Summary:   analyser.HeadlineOf(newest.Record.Failure, newest.Timelines).Text,
		Step:      newest.Signature.Step,
		State:     in.State,
		Failed:    len(failures),
		Ran:       len(builds),
		FirstSeen: failures[0].Started,
		LastSeen:  failures[len(failures)-1].Started,
		Weekday:   in.Weekday,
		Builds:    builds,
		Private:   privacy.Within(newest),
	}
	if tests := newest.FailedTests(); len(tests) > 0 {
		h.Test = tests[0]
	}
	for _, b := range failures {
		if !slices.Contains(h.Jobs, b.Job) {
			h.Jobs = append(h.Jobs, b.Job)
			h.ShortJobs = append(h.ShortJobs, b.ShortJob)
		}
	}
	return h
}
