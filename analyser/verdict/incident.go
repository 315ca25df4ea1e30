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

	// established says that the failure is more than chance.
	established bool
	// intermittent says that it has come and gone, and that its rate has not risen.
	intermittent bool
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
	own := in.counted(in.own, e.Rollbacks)
	var others [][]Run
	for _, job := range in.others {
		others = append(others, in.counted(job, e.Rollbacks))
	}

	from, to, isIncident := findStretch(own, e.Subject)
	in.start = own[from]
	in.before, in.since = tally(own[:from]), tally(own[from:])
	in.failures = where(own[from:to], Run.failedAlike)
	in.LastPass = first(streaks(in.own), func(s streak) bool { return slices.ContainsFunc(s.failures, in.start.is) }).before
	if to < len(own) {
		in.recovery = &own[to]
	}
	doubtful := 0
	if isIncident {
		doubtful = min(chanceFailures(in.before), len(in.failures)-1)
	}
	in.FirstFailure = in.failures[doubtful]
	ownFailures := len(in.failures)

	cameAndWent := in.before.Failed > 0
	in.seenEarlier = cameAndWent
	for _, job := range others {
		cameAndWent = in.addOtherJob(job) || cameAndWent
	}
	slices.SortFunc(in.failures, compareRuns)

	hasRisen := chanceOfRise(in.before, tally(own[from:to])) < significance
	switch {
	case isIncident, hasRisen && ownFailures >= 2:
		in.established = true
	case cameAndWent && !e.Subject.Signature.Generic:
		in.intermittent = true
	case in.seenEarlier:
		in.established = ownFailures >= 2
	default:
		in.established = len(in.failures) >= 2
	}
	in.Window, in.noWindow = in.findWindow(e)
	return in
}

// counted returns a job's passes and alike failures, without the failures that a revert ended.
func (in *Incident) counted(job []Run, rollbacks []Rollback) []Run {
	runs := where(job, func(r Run) bool { return r.passedTest() || r.failedAlike() })
	for _, s := range streaks(job) {
		recovery, placed := s.recovery()
		ended := where(rollbacks, func(r Rollback) bool { return r.Recovery == recovery })
		if placed && len(ended) > 0 && s.after.before(in.subject) {
			in.rollbacks = append(in.rollbacks, ended...)
			runs = slices.DeleteFunc(runs, func(r Run) bool { return slices.ContainsFunc(s.failures, r.is) })
		}
	}
	return runs
}

// addOtherJob adds the failures of another job that belong to the incident. It
// reports whether the failure had come and gone there before.
func (in *Incident) addOtherJob(job []Run) (cameAndWent bool) {
	for _, s := range streaks(job) {
		for _, r := range s.failures {
			isEarlier := in.LastPass != nil && r.before(*in.LastPass)
			isLater := in.recovery != nil && in.recovery.before(r)
			switch {
			case isEarlier:
				in.seenEarlier = true
				cameAndWent = cameAndWent || s.after != nil && s.after.before(in.start)
			case !isLater:
				in.failures = append(in.failures, r)
			}
		}
	}
	return cameAndWent
}

// findStretch returns the bounds of the builds around the subject that belong
// together; both ends are failures. runs holds only passes and alike failures.
//
// isIncident is true if the failure has come and gone in this job, and the stretch
// is still more than chance. Otherwise the stretch is the subject's own streak.
func findStretch(runs []Run, subject Run) (from, to int, isIncident bool) {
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
