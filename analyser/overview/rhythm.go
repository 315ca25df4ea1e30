package overview

import (
	"slices"
	"time"
)

const (
	oneDay  = 24 * time.Hour
	oneWeek = 7 * oneDay
	// leastSlack is how late any build may start, since Prow queues jobs.
	leastSlack = 2 * time.Hour
)

// overdue reports whether a job should have started another build by now, going by
// when its builds started, oldest first. A job with one build is taken for a nightly.
//
// A job is overdue after its usual gap, unless it took the same pause a week earlier,
// as one does that rests at night or at weekends.
func overdue(starts []time.Time, now time.Time) bool {
	newest := starts[len(starts)-1]
	silence := now.Sub(newest)
	var gaps []time.Duration
	for i := 1; i < len(starts); i++ {
		gaps = append(gaps, starts[i].Sub(starts[i-1]))
	}
	if len(gaps) == 0 {
		return silence > withSlack(oneDay)
	}
	slices.Sort(gaps)
	if newest.Sub(starts[0]) < oneWeek {
		// There is no earlier week to compare with, and a rerun may have made a short gap.
		return silence > withSlack(max(oneDay, gaps[len(gaps)-1]))
	}
	if silence <= withSlack(gaps[len(gaps)/2]) {
		return false
	}
	from, to := newest.Add(leastSlack-oneWeek), now.Add(-leastSlack-oneWeek)
	return slices.ContainsFunc(starts, func(start time.Time) bool { return start.After(from) && start.Before(to) })
}

// withSlack allows for a late start: a nightly gets 26 hours, and a weekly job 7 days and 14 hours.
func withSlack(gap time.Duration) time.Duration { return gap + max(leastSlack, gap/12) }
