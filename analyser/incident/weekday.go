package incident

import (
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history"
)

// A WeekdayPattern says that a failure keeps to one day of the week, in UTC.
type WeekdayPattern struct {
	Day string `json:"day" privacy:"own"`
	// Failed of the Ran builds on that day showed it, and OtherFailed of the OtherRan on the other days.
	Failed      int `json:"failed"`
	Ran         int `json:"ran"`
	OtherFailed int `json:"other_failed"`
	OtherRan    int `json:"other_ran"`
}

// weekdayPattern finds the day of the week on which a failure struck in three weeks or
// more, and at least four times as often as on all other days together. It returns nil
// if there is none, or if the jobs hardly run on other days.
func weekdayPattern(builds []history.BuildRef) *WeekdayPattern {
	const leastWeeks, dominance = 3, 4
	for day := time.Sunday; day <= time.Saturday; day++ {
		pattern := WeekdayPattern{Day: day.String()}
		dates := map[string]bool{}
		for _, b := range builds {
			started := b.Started.UTC()
			failed := b.FailedAlike()
			if started.Weekday() != day {
				pattern.OtherRan++
				if failed {
					pattern.OtherFailed++
				}
				continue
			}
			pattern.Ran++
			if failed {
				pattern.Failed++
				dates[started.Format(time.DateOnly)] = true
			}
		}
		dominates := pattern.Failed >= dominance*pattern.OtherFailed && pattern.OtherRan >= pattern.Ran
		if len(dates) >= leastWeeks && dominates {
			return &pattern
		}
	}
	return nil
}
