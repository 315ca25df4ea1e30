package incident

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A spell is the part of an incident that is in the subject's job.
type spell struct {
	failures           []history.Run
	lastPass, recovery *history.Run
	counts             Counts
	// hasPassInside says that the job passed between two of the failures.
	hasPassInside bool
	// hasRisen says that the failures are more than the job's earlier ones account for.
	hasRisen bool
	// earlierStreaks is how often the failure had come and gone, without the streaks that were set aside.
	earlierStreaks int
	seenEarlier    bool
	rollbacks      []Rollback
}

func findSpell(job []history.Run, subject history.Run, rollbacks []Rollback) spell {
	unreverted, reverts := withoutReverted(job, subject, rollbacks)
	runs := withoutOldIncidents(unreverted, subject)
	from, to, isBeyondChance := findBounds(runs, subject)
	before, inside := Count(runs[:from]), Count(runs[from:to])
	s := spell{
		failures:       list.Where(runs[from:to], history.Run.FailedAlike),
		lastPass:       streakOf(job, runs[from]).Before,
		counts:         Counts{before, Count(runs[from:])},
		hasPassInside:  inside.Passed() > 0,
		hasRisen:       isBeyondChance || HasRisen(before, inside),
		earlierStreaks: len(Streaks(runs[:from])),
		seenEarlier:    before.Failed > 0 || len(runs) < len(unreverted),
		rollbacks:      reverts,
	}
	if to < len(runs) {
		s.recovery = &runs[to]
	}
	return s
}

// isFlake reports whether the spell is no more than a failure that had come and gone that many times.
// After only one time, three failures in a row are more.
func (s spell) isFlake(earlierStreaks int) bool {
	const mostInARow = 2
	if earlierStreaks == 0 || s.hasRisen {
		return false
	}
	return earlierStreaks > 1 || len(s.failures) <= mostInARow
}

// good returns the last pass that can be relied on, or nil. If the failures come
// and go, the one pass just before them may have been luck.
func (s spell) good(job []history.Run) *history.Run {
	if !s.hasPassInside || s.lastPass == nil {
		return s.lastPass
	}
	for i, r := range slices.Backward(job) {
		if r.Passed() && r.Before(*s.lastPass) {
			return &job[i]
		}
	}
	return s.lastPass
}

// bad returns the first failure that an old flake does not plausibly account for.
func (s spell) bad() history.Run {
	if !s.hasRisen {
		return s.failures[0]
	}
	return s.failures[min(chanceFailures(s.counts.Before), len(s.failures)-1)]
}

// withoutOldIncidents returns runs without the earlier streaks that were too long for a flake, and were mended.
func withoutOldIncidents(runs []history.Run, subject history.Run) []history.Run {
	const passesOnceMended = 5
	earlier := runs[:slices.IndexFunc(runs, streakOf(runs, subject).First().Is)]
	all := Count(earlier)
	for _, s := range Streaks(earlier) {
		next := earlier[slices.IndexFunc(earlier, s.Last().Is)+1:]
		wasMended := len(next) >= passesOnceMended && Count(next[:passesOnceMended]).Failed == 0
		if wasMended && isTooLongForChance(len(s.Failures), all) {
			runs = list.Where(runs, func(r history.Run) bool { return !s.holds(r) })
		}
	}
	return runs
}

// findBounds returns the bounds of the builds around the subject that belong
// together; both ends are failures. runs holds only passes and alike failures.
//
// Where the failure has come and gone in this job, it looks for a spell that is
// beyond chance. Failing that, the spell is the subject's own streak.
func findBounds(runs []history.Run, subject history.Run) (from, to int, isBeyondChance bool) {
	at := slices.IndexFunc(runs, subject.Is)
	var starts, ends []int // of the streaks up to the subject's, and from it on
	for i, r := range runs {
		if !r.FailedAlike() {
			continue
		}
		if i <= at && (i == 0 || runs[i-1].Passed()) {
			starts = append(starts, i)
		}
		if i >= at && (i == len(runs)-1 || runs[i+1].Passed()) {
			ends = append(ends, i+1)
		}
	}
	from, to = starts[len(starts)-1], ends[0]
	isOnlyStreak := len(starts) == 1 && len(ends) == 1
	if isOnlyStreak || subject.Signature.Generic {
		return from, to, false
	}
	for _, end := range slices.Backward(ends) {
		if start, found := clearestRise(runs[:end], starts); found {
			return start, end, true
		}
		if hasResumed(runs[:end], starts[0]) {
			return starts[0], end, true
		}
	}
	return from, to, false
}

// clearestRise returns the one of the starts at which the rate rose most clearly, if any is beyond chance.
func clearestRise(runs []history.Run, starts []int) (clearest int, found bool) {
	least := significance
	for _, start := range starts {
		since := Count(runs[start:])
		chance := ChanceOfRise(Count(runs[:start]), since)
		if chance < least && since.Failed >= 2 && isOneSpell(runs[start:]) {
			least = chance
			clearest, found = start, true
		}
	}
	return clearest, found
}

// hasResumed reports whether the first failures of runs established an incident
// after a change landed, and have gone on with few passes between them.
func hasResumed(runs []history.Run, start int) bool {
	if start == 0 || start+1 == len(runs) {
		return false
	}
	followedChange := runs[start-1].Position < runs[start].Position
	failedTwice := runs[start+1].FailedAlike()
	return followedChange && failedTwice && Count(runs[start:]).IsMostlyFailed()
}
