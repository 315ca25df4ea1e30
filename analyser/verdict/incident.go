package verdict

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/prow"
)

// An Incident is the stretch of builds that the subject's failure belongs to. It
// is found by counting outcomes, and so does not depend on any suspect.
type Incident struct {
	// LastPass and FirstFailure are the builds between which suspects are looked for.
	// LastPass is nil if none is known.
	LastPass     *Run
	FirstFailure Run
	// Window is nil if the two cannot be placed on the GitOps repository's branch.
	Window *Window

	outcomes
	noWindow obstacle
	// start is the first failure in the subject's job. It is before FirstFailure if
	// an old flake may account for the failures between them.
	start Run
	// failures are those of every job, oldest first.
	failures []Run
	// recovery is the pass that follows the last of them in the subject's job.
	recovery *Run
	// before and since count the subject's job on both sides of start.
	before, since Tally

	// isBeyondChance says that the job's failures since start are more than its earlier ones account for.
	isBeyondChance bool
	// cameAndWent says that some job had shown the failure, and then passed.
	cameAndWent bool
	// seenEarlier says that some job showed it before the incident, and no revert ended that.
	seenEarlier bool
	// rollbacks are those that ended earlier failures.
	rollbacks []Rollback
}

// A Recovery is an earlier streak of the failure that ended. It gives the
// positions that landed as the streak began, and as it ended.
type Recovery struct{ Began, Ended Span }

// A Span is the positions on the branch after From, up to and including To.
type Span struct{ From, To int }

// Holds reports whether a position is in the span.
func (s Span) Holds(position int) bool { return s.From < position && position <= s.To }

// A Rollback is a commit that landed as a streak began, and was reverted as it ended.
type Rollback struct {
	Recovery
	Commit string
}

// Recoveries returns the streaks of the subject's failure that had ended by its time.
func (e Evidence) Recoveries() []Recovery {
	o := e.outcomes()
	var recoveries []Recovery
	for _, job := range append(o.others, o.own) {
		for _, s := range streaks(job) {
			if recovery, placed := s.recovery(); placed && s.after.before(e.Subject) {
				recoveries = append(recoveries, recovery)
			}
		}
	}
	return recoveries
}

// recovery reports false unless the streak lies between two passes on the branch.
func (s streak) recovery() (Recovery, bool) {
	if s.before == nil || s.after == nil {
		return Recovery{}, false
	}
	began := Span{s.before.Position, s.first().Position}
	ended := Span{s.last().Position, s.after.Position}
	return Recovery{began, ended}, began.From > 0 && ended.From > 0
}

// FindIncident returns the incident of a subject that failed. Of the evidence it
// reads only the runs, the branch and the rollbacks.
func FindIncident(e Evidence) Incident {
	in := Incident{outcomes: e.outcomes()}
	if e.Subject.Result != prow.Failure {
		return in
	}
	in.addOwnJob(e.Rollbacks)
	for _, job := range in.others {
		in.addOtherJob(job, e.Rollbacks)
	}
	slices.SortFunc(in.failures, compareRuns)
	in.Window, in.noWindow = in.findWindow(e)
	return in
}

// addOwnJob finds the incident's bounds in the subject's job, and counts the builds on both sides of its start.
func (in *Incident) addOwnJob(rollbacks []Rollback) {
	runs := in.setAsideReverted(in.own, rollbacks)
	runs = in.setAsideOldIncidents(runs)
	from, to, isBeyondChance := findStretch(runs, in.subject)

	in.start = runs[from]
	in.failures = where(runs[from:to], Run.failedAlike)
	in.before = tally(runs[:from])
	in.since = tally(runs[from:])
	in.LastPass = first(streaks(in.own), func(s streak) bool { return s.holds(in.start) }).before
	if to < len(runs) {
		in.recovery = &runs[to]
	}
	in.FirstFailure = in.start
	if isBeyondChance {
		in.FirstFailure = in.failures[min(chanceFailures(in.before), len(in.failures)-1)]
	}
	in.isBeyondChance = isBeyondChance || hasRisen(in.before, tally(runs[from:to]))
	in.cameAndWent = in.before.Failed > 0
	in.seenEarlier = in.seenEarlier || in.cameAndWent
}

// addOtherJob adds another job's failures to the incident, or notes that they came before it.
func (in *Incident) addOtherJob(job []Run, rollbacks []Rollback) {
	for _, s := range streaks(in.setAsideReverted(job, rollbacks)) {
		hadEnded := s.after != nil && s.after.before(in.start)
		for _, r := range s.failures {
			isEarlier := in.LastPass != nil && r.before(*in.LastPass)
			isLater := in.recovery != nil && in.recovery.before(r)
			switch {
			case isEarlier:
				in.seenEarlier = true
				in.cameAndWent = in.cameAndWent || hadEnded
			case !isLater:
				in.failures = append(in.failures, r)
			}
		}
	}
}

// setAsideReverted returns a job's passes and alike failures, without the streaks
// that a revert ended. It notes those reverts in the incident.
func (in *Incident) setAsideReverted(job []Run, rollbacks []Rollback) []Run {
	runs := where(job, Run.isCounted)
	for _, s := range streaks(job) {
		recovery, placed := s.recovery()
		ended := where(rollbacks, func(r Rollback) bool { return r.Recovery == recovery })
		if placed && len(ended) > 0 && s.after.before(in.subject) {
			in.rollbacks = append(in.rollbacks, ended...)
			runs = slices.DeleteFunc(runs, s.holds)
		}
	}
	return runs
}

// setAsideOldIncidents returns runs without the earlier streaks that were too long
// for a flake, and were mended. It notes that the failure has been seen.
func (in *Incident) setAsideOldIncidents(runs []Run) []Run {
	const passesOnceMended = 5
	present := first(streaks(runs), func(s streak) bool { return s.holds(in.subject) })
	earlier := where(runs, func(r Run) bool { return r.before(present.first()) })
	for _, s := range streaks(earlier) {
		next := earlier[slices.IndexFunc(earlier, s.last().is)+1:]
		wasMended := len(next) >= passesOnceMended && tally(next[:passesOnceMended]).Failed == 0
		if wasMended && isTooLongForChance(len(s.failures), tally(earlier)) {
			in.seenEarlier = true
			runs = slices.DeleteFunc(runs, s.holds)
		}
	}
	return runs
}

// isIntermittent reports whether the failure has come and gone, and its rate has not risen.
func (in Incident) isIntermittent() bool {
	return in.cameAndWent && !in.isBeyondChance && !in.subject.Signature.Generic
}

// isRepeated reports whether the builds alone establish the failure.
func (in Incident) isRepeated() bool {
	failures := in.failures
	if in.seenEarlier {
		// Another job that was failing already adds nothing.
		failures = where(failures, func(r Run) bool { return r.Job == in.subject.Job })
	}
	return len(failures) >= 2 && !in.isIntermittent()
}

// findStretch returns the bounds of the builds around the subject that belong
// together; both ends are failures. runs holds only passes and alike failures.
//
// Where the failure has come and gone in this job, it looks for a stretch that is
// beyond chance. Failing that, the stretch is the subject's own streak.
func findStretch(runs []Run, subject Run) (from, to int, isBeyondChance bool) {
	at := slices.IndexFunc(runs, subject.is)
	var starts, ends []int // of the streaks up to the subject's, and from it on
	for i, r := range runs {
		if !r.failedAlike() {
			continue
		}
		if i <= at && (i == 0 || runs[i-1].passedTest()) {
			starts = append(starts, i)
		}
		if i >= at && (i == len(runs)-1 || runs[i+1].passedTest()) {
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
func clearestRise(runs []Run, starts []int) (clearest int, found bool) {
	least := significance
	for _, start := range starts {
		since := tally(runs[start:])
		chance := chanceOfRise(tally(runs[:start]), since)
		if chance < least && since.Failed >= 2 && isOneStretch(runs[start:]) {
			least = chance
			clearest, found = start, true
		}
	}
	return clearest, found
}

// hasResumed reports whether the first failures of runs established an incident
// after a change landed, and have gone on with few passes between them.
func hasResumed(runs []Run, start int) bool {
	if start == 0 || start+1 == len(runs) {
		return false
	}
	followedChange := runs[start-1].Position < runs[start].Position
	failedTwice := runs[start+1].failedAlike()
	since := tally(runs[start:])
	return followedChange && failedTwice && since.Failed > 2*since.passed()
}
