package overview

import (
	"testing"
	"time"
)

func TestAJobIsOverdueByItsOwnRhythm(t *testing.T) {
	// The schedules run for four weeks from Monday 1 June 2026, so the last day is Sunday 28 June.
	first := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	schedule := func(runsAt func(time.Time) bool) []time.Time {
		var starts []time.Time
		for hour := range 28 * 24 {
			if at := first.Add(time.Duration(hour) * time.Hour); runsAt(at) {
				starts = append(starts, at)
			}
		}
		return starts
	}
	isWeekend := func(at time.Time) bool { return at.Weekday() == time.Saturday || at.Weekday() == time.Sunday }
	nightly := schedule(func(at time.Time) bool { return at.Hour() == 4 })
	for name, tc := range map[string]struct {
		starts       []time.Time
		onTime, late time.Duration // after the newest start
	}{
		"nightly":        {nightly, 25 * time.Hour, 29 * time.Hour},
		"hourly":         {schedule(func(time.Time) bool { return true }), 2 * time.Hour, 6 * time.Hour},
		"weekly":         {schedule(func(at time.Time) bool { return at.Hour() == 4 && at.Weekday() == time.Monday }), 7 * oneDay, 8 * oneDay},
		"on weekdays":    {schedule(func(at time.Time) bool { return at.Hour() == 4 && !isWeekend(at) }), 3 * oneDay, 3*oneDay + 5*time.Hour},
		"in the morning": {schedule(func(at time.Time) bool { return at.Hour() >= 6 && at.Hour() <= 10 }), 20 * time.Hour, 24 * time.Hour},
		"one build":      {nightly[:1], 25 * time.Hour, 27 * time.Hour},
		"one rerun":      {[]time.Time{first, first.Add(3 * time.Hour)}, 21 * time.Hour, 27 * time.Hour},
	} {
		newest := tc.starts[len(tc.starts)-1]
		if overdue(tc.starts, newest.Add(tc.onTime)) {
			t.Errorf("%s: overdue after only %s", name, tc.onTime)
		}
		for _, silence := range []time.Duration{tc.late, 30 * oneDay, 300 * oneDay} {
			if !overdue(tc.starts, newest.Add(silence)) {
				t.Errorf("%s: not overdue after %s", name, silence)
			}
		}
	}
}
