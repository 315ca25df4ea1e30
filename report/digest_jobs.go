package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// maxJobRows is how many jobs a digest shows in its table.
const maxJobRows = 12

var jobStateTones = map[overview.State]tone{overview.Passed: good, overview.Failed: bad, overview.Unreadable: caution, overview.NoRun: caution}

// splitJobs separates the jobs that are green and have not failed in the digest's days
// from the rest, which it orders worst first.
func splitJobs(digest overview.Digest) (troubled, quiet []overview.JobStatus) {
	for _, job := range digest.Jobs {
		hasFailed := slices.ContainsFunc(job.Days[:], func(day overview.Day) bool { return day.Failed > 0 })
		if job.State == overview.Passed && !hasFailed {
			quiet = append(quiet, job)
		} else {
			troubled = append(troubled, job)
		}
	}
	slices.SortStableFunc(troubled, func(a, b overview.JobStatus) int {
		return slices.Index(statesWorstFirst, a.State) - slices.Index(statesWorstFirst, b.State)
	})
	return troubled, quiet
}

// chooseJobs returns the jobs that get a row. Past maxJobRows it also returns the rest, and lines that name them.
func chooseJobs(digest overview.Digest) (shown, rest []overview.JobStatus, others []Line) {
	troubled, quiet := splitJobs(digest)
	if len(digest.Jobs) <= maxJobRows {
		return slices.Concat(troubled, quiet), nil, nil
	}
	shown = list.First(troubled, maxJobRows)
	troubled = troubled[len(shown):]
	if len(troubled) > 0 {
		others = append(others, Say("Not all green either: %s.", jobNames(troubled)))
	}
	if len(quiet) > 0 {
		others = append(others, Say("No failure in %s days: %s.", overview.DigestDays, jobNames(quiet)))
	}
	return shown, slices.Concat(troubled, quiet), others
}

// addJobs adds the table of jobs, and folds away the rows that are too many.
func (d *Document) addJobs(digest overview.Digest) {
	shown, rest, others := chooseJobs(digest)
	blocks := jobTable(digest, shown)
	for _, line := range others {
		blocks = append(blocks, line)
	}
	d.add("", blocks...)
	d.addFolded("The other jobs", jobTable(digest, rest)...)
}

func jobNames(jobs []overview.JobStatus) string {
	return prose.List(list.Map(jobs, func(job overview.JobStatus) string { return job.Short }))
}

// jobTable returns a row for each job, and a legend:
//
//	24  25  26  27  28  29  30   31   Pass  Now     Job
//	✓   ✓   ✓   ✓   ✓   ✗   1/3  1/3  58%   passed  smoke
func jobTable(digest overview.Digest, jobs []overview.JobStatus) []block {
	if len(jobs) == 0 {
		return nil
	}
	tb := table{Head: append(dayNumbers(digest), "Pass", "Now", "Job")}
	for _, job := range jobs {
		var row []Line
		for _, day := range job.Days {
			row = append(row, Line{daySign(day).span(cmp.Or(day.LastFailure, day.URL))})
		}
		row = append(row, Say("%s", passRate(job)), Line{toned(jobStateTones[job.State], string(job.State))}, jobName(job))
		tb.Rows = append(tb.Rows, row)
	}
	return []block{tb, daysLegend(jobs)}
}

// dayNumbers returns the day of the month for each of a digest's days.
func dayNumbers(digest overview.Digest) []string {
	var days []string
	for back := overview.DigestDays - 1; back >= 0; back-- {
		days = append(days, digest.Time.AddDate(0, 0, -back).Format("02"))
	}
	return days
}

// passRate is rounded down, so that 100% means that no build failed.
func passRate(job overview.JobStatus) string {
	var passed, ran int
	for _, day := range job.Days {
		passed += day.Passed
		ran += day.Passed + day.Failed
	}
	if ran == 0 {
		return "-"
	}
	return fmt.Sprint(100*passed/ran, "%")
}

func isMixed(day overview.Day) bool { return day.Passed > 0 && day.Failed > 0 }

func jobName(job overview.JobStatus) Line {
	name := Line{Link(job.Short, job.Newest.URL)}
	if job.State == overview.NoRun {
		return Say("%s (last ran on %s: %s)", name, job.Newest.Day(), signOf(job.Newest).Meaning)
	}
	return name
}

// daySign stands for all of a day's builds: their result, or how many of them passed.
func daySign(day overview.Day) sign {
	ran := day.Passed + day.Failed
	switch {
	case isMixed(day):
		return sign{fmt.Sprintf("%d/%d", day.Passed, ran), caution, fmt.Sprintf("is %d passed of %d", day.Passed, ran)}
	case day.Failed > 0:
		return sign{bad.Mark(), bad, "failed"}
	case day.Unread:
		return sign{"?", faint, "not read"}
	case day.Passed > 0:
		return sign{good.Mark(), good, "passed"}
	}
	return signOf(day.BuildRef)
}

// daysLegend explains the jobs' signs, and the first fraction among them as an example of all.
func daysLegend(jobs []overview.JobStatus) Line {
	var letters, fractions []sign
	for _, job := range jobs {
		for _, day := range job.Days {
			if isMixed(day) {
				fractions = append(fractions, daySign(day))
			} else {
				letters = append(letters, daySign(day))
			}
		}
	}
	return legend(append(letters, list.First(fractions, 1)...))
}
