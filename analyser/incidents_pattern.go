package analyser

import (
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// An IncidentState says whether a failure goes on.
type IncidentState string

// The states of an incident.
const (
	Open      IncidentState = "open"
	Flaky     IncidentState = "flaky" // it comes and goes
	Recovered IncidentState = "recovered"
)

// stateRank orders states by how much attention they need, the most first.
var stateRank = map[IncidentState]int{Open: 0, Flaky: 1, Recovered: 2}

// A flaky failure has recovered once it has stayed away for at least leastQuiet
// builds, and for quietFactor times as long as it ever did before.
const (
	leastQuiet  = 10
	quietFactor = 3
)

// stateAfter returns the state of a failure after one job's builds, oldest first, of
// which at least one showed it. Builds that say nothing about it are ignored.
//
//	P P F F F      open
//	P F F P P      recovered
//	F P P F P      flaky
//	F P F P F      flaky: it has come and gone twice
//	F P F P F F    open: it has never lasted this long
func stateAfter(builds []verdict.BuildRef) IncidentState {
	// streaks are the lengths of the runs of failures, and pauses those of the passes after each.
	var streaks, pauses []int
	for _, b := range builds {
		failing := len(streaks) > len(pauses)
		switch {
		case b.Outcome == verdict.SameFailure && failing:
			streaks[len(streaks)-1]++
		case b.Outcome == verdict.SameFailure:
			streaks = append(streaks, 1)
		case passedFailure(b) && failing:
			pauses = append(pauses, 1)
		case passedFailure(b) && len(pauses) > 0:
			pauses[len(pauses)-1]++
		}
	}
	latest := len(streaks) - 1
	if len(streaks) > len(pauses) {
		if latest >= 2 && streaks[latest] <= slices.Max(streaks[:latest]) {
			return Flaky
		}
		return Open
	}
	if latest >= 1 && pauses[latest] < max(leastQuiet, quietFactor*slices.Max(pauses[:latest])) {
		return Flaky
	}
	return Recovered
}

// A WeekdayPattern says that a failure keeps to one day of the week, in UTC.
type WeekdayPattern struct {
	Day string `json:"day"`
	// Failed of the Ran builds on that day showed it, and OtherFailed of the OtherRan on the other days.
	Failed      int `json:"failed"`
	Ran         int `json:"ran"`
	OtherFailed int `json:"other_failed"`
	OtherRan    int `json:"other_ran"`
}

// weekdayPattern finds the day of the week on which a failure struck in three weeks or
// more, and at least four times as often as on all other days together. It returns nil
// if there is none, or if the jobs hardly run on other days.
func weekdayPattern(builds []verdict.BuildRef) *WeekdayPattern {
	const leastWeeks, dominance = 3, 4
	for day := time.Sunday; day <= time.Saturday; day++ {
		pattern := WeekdayPattern{Day: day.String()}
		dates := map[string]bool{}
		for _, b := range builds {
			started := b.Started.UTC()
			failed := b.Outcome == verdict.SameFailure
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
