package incident

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// A Span is the positions on the branch after From, up to and including To.
type Span struct{ From, To int }

// Holds reports whether a position is in the span.
func (s Span) Holds(position int) bool { return s.From < position && position <= s.To }

// A Recovery is an earlier streak of the failure that ended. It gives the
// positions that landed as the streak began, and as it ended.
type Recovery struct{ Began, Ended Span }

// A Rollback is a commit that landed as a streak began, and was reverted as it ended.
type Rollback struct {
	Recovery
	Commit string
}

// Recoveries returns the streaks of the subject's failure that a revert may have ended by the subject's time.
func (b Builds) Recoveries() []Recovery {
	var recoveries []Recovery
	for _, job := range b.Jobs() {
		for _, s := range Streaks(job) {
			if recovery, found := s.recoveryBefore(b.Subject); found {
				recoveries = append(recoveries, recovery)
			}
		}
	}
	return recoveries
}

// recoveryBefore returns how a streak began and ended before a subject, if the branch shows that.
// For a presubmit, a periodic job's streak may have ended on the branch before any build has passed.
func (s Streak) recoveryBefore(subject history.Run) (Recovery, bool) {
	var end int
	switch {
	case s.Before == nil:
		return Recovery{}, false
	case s.After != nil && s.After.Before(subject):
		end = s.After.Position
	case subject.Presubmit && !s.Last().Presubmit:
		end = subject.Position
	default:
		return Recovery{}, false
	}
	began := Span{s.Before.Position, s.First().Position}
	ended := Span{s.Last().Position, end}
	return Recovery{began, ended}, began.From > 0 && ended.From > 0
}

// EndedBy returns the rollbacks that ended a streak before a subject.
func (s Streak) EndedBy(rollbacks []Rollback, subject history.Run) []Rollback {
	recovery, found := s.recoveryBefore(subject)
	return list.Where(rollbacks, func(r Rollback) bool { return found && r.Recovery == recovery })
}

// withoutReverted returns a job's passes and alike failures, without the streaks
// that a revert ended before the subject. It also returns those reverts.
func withoutReverted(job []history.Run, subject history.Run, rollbacks []Rollback) (runs []history.Run, reverts []Rollback) {
	runs = list.Where(job, history.Run.IsCounted)
	if len(rollbacks) == 0 {
		return runs, nil
	}
	for _, s := range Streaks(job) {
		if ended := s.EndedBy(rollbacks, subject); len(ended) > 0 {
			reverts = append(reverts, ended...)
			runs = slices.DeleteFunc(runs, s.holds)
		}
	}
	return runs, reverts
}
