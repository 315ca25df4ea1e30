// Package incident is the one model of a failure over time.
//
// [Find] counts the builds that failed alike and those that passed. It needs no suspect,
// and does no I/O. The verdict, the digest, the hand-over and the backtest only select from its result:
//
//	P P P F F       open, established: 0 of 3 builds before, 2 of 2 since
//	P F F P P       recovered
//	P F P P F       flaky
//	P F P P F F F   open: it had come and gone only once
//
// Each failing test has its own history, so a build may be in several incidents. See [Failures].
package incident

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// An Incident is one spell of a failure: the builds around a subject that belong together.
type Incident struct {
	Builds
	State State
	// Weekday is set if the failure keeps to one day of the week.
	Weekday *WeekdayPattern

	// Start is the first failure in the subject's job, and LastPass the pass before it. That may be nil.
	Start    history.Run
	LastPass *history.Run
	// Failures are those of every job, oldest first.
	Failures []history.Run
	// Recovery is the pass that follows the last of them in the subject's job, or nil.
	Recovery *history.Run
	// Counts are of the subject's job, on both sides of Start.
	Counts Counts

	// Good and Bad are the builds between which the cause is looked for. They are LastPass and Start,
	// or further apart if that pass or the first failures may have been chance. Good is nil if LastPass is.
	Good *history.Run
	Bad  history.Run

	// IsFlake says that the failure has come and gone, and is no more frequent now. One with no message of its own never is.
	IsFlake bool
	// SeenEarlier says that some job showed it before the incident, and no revert ended that.
	SeenEarlier bool
	// Rollbacks are those that ended earlier failures.
	Rollbacks []Rollback
}

// Find returns the incident of a subject. runs are the other builds of any job, in any order.
// If the subject did not fail, the incident holds only the builds.
func Find(subject history.Run, runs []history.Run, rollbacks []Rollback) Incident {
	builds := Judge(subject, runs)
	if !subject.IsRed() {
		return Incident{Builds: builds}
	}
	own := findSpell(builds.Own, builds.Subject, rollbacks)
	others := findInOtherJobs(builds, own, rollbacks)

	in := Incident{
		Builds:      builds,
		Weekday:     weekdayPattern(builds.OfJobsThatFailed()),
		Start:       own.failures[0],
		LastPass:    own.lastPass,
		Failures:    slices.SortedFunc(slices.Values(slices.Concat(own.failures, others.failures)), history.Compare),
		Recovery:    own.recovery,
		Counts:      own.counts,
		Good:        own.good(builds.Own),
		Bad:         own.bad(),
		IsFlake:     own.isFlake(max(own.earlierStreaks, others.endedStreaks)) && !subject.Signature.Generic,
		SeenEarlier: own.seenEarlier || others.seenEarlier,
		Rollbacks:   slices.Concat(own.rollbacks, others.rollbacks),
	}
	in.State = in.state()
	return in
}

// inOtherJobs is what the other jobs have shown of an incident's failure.
type inOtherJobs struct {
	// failures are those that belong to the incident.
	failures    []history.Run
	seenEarlier bool
	// endedStreaks is the most times that it had come and gone in any one of them.
	endedStreaks int
	rollbacks    []Rollback
}

func findInOtherJobs(builds Builds, own spell, rollbacks []Rollback) inOtherJobs {
	isEarlier := func(r history.Run) bool { return own.lastPass != nil && r.Before(*own.lastPass) }
	isLater := func(r history.Run) bool { return own.recovery != nil && own.recovery.Before(r) }
	var found inOtherJobs
	for _, job := range builds.Others {
		runs, reverts := withoutReverted(job, builds.Subject, rollbacks)
		found.rollbacks = append(found.rollbacks, reverts...)
		ended := 0
		for _, s := range Streaks(runs) {
			hadEnded := s.After != nil && s.After.Before(own.failures[0])
			if !isEarlier(s.First()) && !hadEnded {
				found.failures = append(found.failures, list.Where(s.Failures, func(r history.Run) bool { return !isLater(r) })...)
				continue
			}
			// It broke before the subject's job last passed, or was over before that failed: another incident.
			found.seenEarlier = true
			if hadEnded && isEarlier(s.First()) {
				ended++
			}
		}
		found.endedStreaks = max(found.endedStreaks, ended)
	}
	return found
}

// IsEstablished reports whether the failure is more than chance. A failure of the bot's own baseline counts.
func (in Incident) IsEstablished() bool {
	failures := in.Failures
	if in.SeenEarlier {
		// What is not new must repeat in this job.
		failures = list.Where(failures, func(r history.Run) bool { return r.Job == in.Subject.Job })
	}
	return len(failures)+len(in.FailedBaselines()) >= 2 && !in.IsFlake
}

// FailedBaselines returns the trials that failed alike with nothing reverted.
func (in Incident) FailedBaselines() []history.Run {
	return list.Where(in.Trials, func(r history.Run) bool { return r.FailedAlike() && len(r.Trial.Reverts) == 0 })
}

// LastFailedPosition returns the newest position on the branch at which the subject's job, or a baseline, has failed in this incident.
func (in Incident) LastFailedPosition() int {
	position := 0
	for _, r := range slices.Concat(in.Failures, in.FailedBaselines()) {
		if r.Job == in.Subject.Job || r.Trial != nil {
			position = max(position, r.Position)
		}
	}
	return position
}

// Holds reports whether r is one of the incident's failures.
func (in Incident) Holds(r history.Run) bool { return slices.ContainsFunc(in.Failures, r.Is) }

// RanBefore is false for a test or step that has failed ever since it first ran.
func (in Incident) RanBefore() bool { return in.LastPass != nil && in.LastPass.Passed() }

// MaxWindow is the most changes that are weighed against one failure.
const MaxWindow = 1000

// Window returns the positions that landed after Good, up to Bad. It reports false
// unless both are on the branch, and at most [MaxWindow] changes apart.
func (in Incident) Window() (Span, bool) {
	if in.Good == nil || in.Subject.Presubmit {
		return Span{}, false
	}
	window := Span{in.Good.Position, in.Bad.Position}
	return window, window.From > 0 && window.To > 0 && window.To-window.From <= MaxWindow
}
