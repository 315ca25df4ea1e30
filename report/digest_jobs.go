package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
)

// maxJobRows is how many jobs a digest shows in its table.
const maxJobRows = 12

var jobStateTones = map[analyser.State]tone{analyser.Passed: good, analyser.Failed: bad, analyser.Unreadable: caution, analyser.NoRun: caution}

// splitJobs separates the jobs that are green and have not failed in the digest's days
// from the rest, which it orders worst first.
func splitJobs(digest analyser.Digest) (troubled, quiet []analyser.JobStatus) {
	for _, job := range digest.Jobs {
		hasFailed := slices.ContainsFunc(job.Days[:], func(day analyser.Day) bool { return day.Failed > 0 })
		if job.State == analyser.Passed && !hasFailed {
			quiet = append(quiet, job)
		} else {
			troubled = append(troubled, job)
		}
	}
	slices.SortStableFunc(troubled, func(a, b analyser.JobStatus) int {
		return slices.Index(statesWorstFirst, a.State) - slices.Index(statesWorstFirst, b.State)
	})
	return troubled, quiet
}

// addJobs adds the table of jobs. Past maxJobRows it names the rest in a line, and folds their rows away.
func (d *Document) addJobs(digest analyser.Digest) {
	troubled, quiet := splitJobs(digest)
	if len(digest.Jobs) <= maxJobRows {
		d.add("", jobTable(digest, slices.Concat(troubled, quiet))...)
		return
	}
	shown := firstN(troubled, maxJobRows)
	rest := troubled[len(shown):]
	blocks := jobTable(digest, shown)
	if len(rest) > 0 {
		blocks = append(blocks, Say("Not all green either: %s.", jobNames(rest)))
	}
	if len(quiet) > 0 {
		blocks = append(blocks, quietJobs(quiet))
	}
	d.add("", blocks...)
	d.addFolded("The other jobs", jobTable(digest, slices.Concat(rest, quiet))...)
}

func quietJobs(quiet []analyser.JobStatus) Line {
	return Say("No failure in %s days: %s.", analyser.DigestDays, jobNames(quiet))
}

func jobNames(jobs []analyser.JobStatus) string {
	var names []string
	for _, job := range jobs {
		names = append(names, job.Short)
	}
	return prose.List(names)
}

// jobTable returns a row for each job, and a legend:
//
//	24  25  26  27  28  29  30   31   Now     Job
//	P   P   P   P   P   F   1/3  1/3  passed  smoke
func jobTable(digest analyser.Digest, jobs []analyser.JobStatus) []block {
	if len(jobs) == 0 {
		return nil
	}
	var tb table
	for back := analyser.DigestDays - 1; back >= 0; back-- {
		tb.Head = append(tb.Head, digest.Time.AddDate(0, 0, -back).Format("02"))
	}
	tb.Head = append(tb.Head, "Now", "Job")
	for _, job := range jobs {
		var row []Line
		for _, day := range job.Days {
			row = append(row, Line{daySign(day).span(cmp.Or(day.LastFailure, day.URL))})
		}
		row = append(row, Line{toned(jobStateTones[job.State], string(job.State))}, jobName(job))
		tb.Rows = append(tb.Rows, row)
	}
	return []block{tb, daysLegend(jobs)}
}

func jobName(job analyser.JobStatus) Line {
	name := Line{Link(job.Short, job.Newest.URL)}
	if job.State == analyser.NoRun {
		return Say("%s (last ran on %s: %s)", name, job.Newest.Day(), signOf(job.Newest).Meaning)
	}
	return name
}

// daySign stands for all of a day's builds: their result, or how many of them passed.
func daySign(day analyser.Day) sign {
	ran := day.Passed + day.Failed
	switch {
	case day.Passed > 0 && day.Failed > 0:
		return sign{fmt.Sprintf("%d/%d", day.Passed, ran), caution, fmt.Sprintf("is %d passed of %d", day.Passed, ran)}
	case day.Failed > 0:
		return signOf(verdict.BuildRef{ID: day.ID, Result: prow.Failure})
	case day.Unread:
		return sign{"?", faint, "not read"}
	case day.Passed > 0:
		return signOf(verdict.BuildRef{ID: day.ID, Result: prow.Success})
	}
	return signOf(day.BuildRef)
}

// daysLegend explains the jobs' signs, and the first fraction among them as an example of all.
func daysLegend(jobs []analyser.JobStatus) Line {
	var letters, fractions []sign
	for _, job := range jobs {
		for _, day := range job.Days {
			if day.Passed > 0 && day.Failed > 0 {
				fractions = append(fractions, daySign(day))
			} else {
				letters = append(letters, daySign(day))
			}
		}
	}
	return legend(append(letters, firstN(fractions, 1)...))
}
