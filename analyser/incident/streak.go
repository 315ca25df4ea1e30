package incident

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A Streak is one job's alike failures with no pass between them, and the passes on both sides. Either may be nil.
type Streak struct {
	Before, After *history.Run
	Failures      []history.Run
}

// First returns the streak's first failure.
func (s Streak) First() history.Run { return s.Failures[0] }

// Last returns the streak's last failure.
func (s Streak) Last() history.Run { return s.Failures[len(s.Failures)-1] }

func (s Streak) holds(r history.Run) bool { return slices.ContainsFunc(s.Failures, r.Is) }

// Streaks splits one job's builds at its passes. Where the test has never been seen
// to pass, the last build that skipped it marks when the failure began.
func Streaks(job []history.Run) []Streak {
	var all []Streak
	var current Streak
	for i, r := range job {
		nothingYet := len(current.Failures) == 0 && (current.Before == nil || current.Before.Outcome == history.Skipped)
		switch {
		case r.FailedAlike():
			current.Failures = append(current.Failures, r)
		case r.Passed():
			if len(current.Failures) > 0 {
				current.After = &job[i]
				all = append(all, current)
			}
			current = Streak{Before: &job[i]}
		case r.Outcome == history.Skipped && nothingYet:
			current.Before = &job[i]
		}
	}
	if len(current.Failures) > 0 {
		all = append(all, current)
	}
	return all
}

// streakOf returns the streak of a job that holds one of its failures.
func streakOf(job []history.Run, failure history.Run) Streak {
	return *list.Find(Streaks(job), func(s Streak) bool { return s.holds(failure) })
}

// IsFlakeIn reports whether the streak is no more than the failures that came and went before it in its job.
func (s Streak) IsFlakeIn(job []history.Run) bool {
	spell := findSpell(job, s.Last(), nil)
	return spell.isFlake(spell.earlierStreaks)
}
