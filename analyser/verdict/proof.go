package verdict

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// A ProofKind is one of the three ways to be sure of a suspect.
type ProofKind string

// The kinds of proof.
const (
	// ByRefusal is an error which says that exactly the new version does not exist or is not allowed.
	ByRefusal ProofKind = "refusal"
	// ByQuotation is an error about a name or a message that only this change defined or removed.
	ByQuotation ProofKind = "quotation"
	// ByTest is a pass without the change, between two alike failures with it.
	ByTest ProofKind = "test"
)

// prove returns how s is proven, and a sentence that says so. Both are empty if it is
// not. all are the suspects that no build clears, with their links.
func (d decision) prove(s Suspect, all []Suspect) (ProofKind, string) {
	// What could not be read may clear it, or show a rival.
	if d.Problems.HalfSeen() {
		return "", ""
	}
	if sentence := d.proofByTest(s, all); sentence != "" {
		return ByTest, sentence
	}
	if s.Refuted != "" || d.passInside(s) != nil {
		return "", ""
	}
	if refusal := s.reasonThatIs(link.Refusal); refusal != nil {
		return ByRefusal, refusal.Text
	}
	isQuotedToo := func(other Suspect) bool { return !other.is(s) && other.hasProofInText() }
	isNewAndSteady := d.IsEstablished() && !d.SeenEarlier && !d.failure().Infrastructure
	if quotation := s.reasonThatIs(link.Quotation); quotation != nil && isNewAndSteady && !slices.ContainsFunc(all, isQuotedToo) {
		return ByQuotation, quotation.Text
	}
	return "", ""
}

// proofByTest returns a sentence on the builds that prove s, or "" if they do not.
func (d decision) proofByTest(s Suspect, all []Suspect) string {
	isContradicted := len(d.failedTrialsWithout(s)) >= d.failuresToRefute(s)
	if !d.IsEstablished() || isContradicted || d.mayBeCoincidence(s) {
		return ""
	}
	var passes []history.Run
	var failure *history.Run
	for _, pass := range d.passesWithout(s, all) {
		if next := d.failureAfter(pass, s); next != nil {
			passes = append(passes, pass)
			failure = next
		}
	}
	needed := d.passesToProve(s)
	if len(passes) < needed {
		return ""
	}
	ids := list.Map(list.Last(passes, needed), func(r history.Run) string { return r.ID })
	builds := "build " + ids[0]
	if len(ids) > 1 {
		builds = "builds " + prose.List(ids)
	}
	return fmt.Sprintf("Without %s, %s got through what was failing. With it, builds failed alike before that and afterwards, in %s.", s.Name(), builds, failure.ID)
}

// passesWithout returns the passes that lacked s and no other suspect, and came after an alike
// failure with it: the bot's trials, controls, and the builds after an earlier revert. They are oldest first.
func (d decision) passesWithout(s Suspect, all []Suspect) []history.Run {
	firstFailure := d.firstFailureWith(s)
	if firstFailure == nil {
		return nil
	}
	passes := list.Where(slices.Concat(d.Own, d.Trials), func(r history.Run) bool {
		lacksAnother := slices.ContainsFunc(all, func(other Suspect) bool {
			return !other.is(s) && other.isInQuestion() && (other.isRevertedIn(r) || other.isAbsentFrom(r))
		})
		lacksIt := s.isRevertedIn(r) || !r.Inferred && s.isAbsentFrom(r)
		return r.GotThrough() && firstFailure.Before(r) && lacksIt && !lacksAnother
	})
	slices.SortFunc(passes, history.Compare)
	return passes
}

// firstFailureWith returns the first alike failure that had s, even from when it landed before. It may be nil.
func (d decision) firstFailureWith(s Suspect) *history.Run {
	for _, streak := range incident.Streaks(d.Own) {
		if slices.ContainsFunc(streak.EndedBy(d.Rollbacks, d.Subject), s.landsAgain) {
			return new(streak.First())
		}
	}
	return list.Find(d.Failures, s.isIn)
}

// failureAfter returns an alike failure with s that came after a pass, or nil. It is a baseline, or a build
// of the subject's job that started once the pass had ended, since an outage can end while both run. It
// must be on the pass's base or a later one, or else a fix that landed could explain the pass.
func (d decision) failureAfter(pass history.Run, s Suspect) *history.Run {
	failures := d.FailedBaselines()
	if pass.Trial == nil || !d.needsBaseline() {
		failures = append(failures, list.Where(d.Own, func(r history.Run) bool { return d.Holds(r) && !r.Started.Before(pass.Finished) })...)
	}
	return list.Find(failures, func(r history.Run) bool {
		return pass.Before(r) && pass.Position > 0 && r.Position >= pass.Position && s.isIn(r)
	})
}

// needsBaseline reports whether the presubmit may pass whatever is reverted, so that it must itself be seen
// to fail. It has passed with nothing reverted, or it makes a fresh environment while the job tests a standing one.
func (d decision) needsBaseline() bool { return d.Subject.Standing || d.passedBaseline() != nil }

// passedBaseline returns a trial that passed with nothing reverted, or nil.
func (d decision) passedBaseline() *history.Run {
	return list.Find(d.Trials, func(r history.Run) bool { return r.Passed() && len(r.Trial.Reverts) == 0 })
}

// passesToProve is how many passes without s a proof takes. One may be luck if the failure does
// not strike every build, or if the job has passed too few times for anyone to know that it does.
func (d decision) passesToProve(s Suspect) int {
	const fewestPassesBefore = 3
	if d.comesAndGoes(s) || d.Counts.Before.Passed() < fewestPassesBefore {
		return 2
	}
	return 1
}

// mayBeCoincidence reports whether chance could still explain how much more often builds fail with s than without it.
// A job that is merely flaky has bad weeks, in which two trials pass and the next night fails. It is looked
// at every night, so the limit is far below the one that establishes a failure.
func (d decision) mayBeCoincidence(s Suspect) bool {
	if d.passesToProve(s) == 1 {
		return false
	}
	limit := 0.00001
	if isNew := !d.SeenEarlier; isNew && d.Counts.Since.IsMostlyFailed() {
		limit = 0.001
	}
	without := d.Counts.Before.Plus(incident.Count(list.Where(d.Trials, s.isRevertedIn)))
	with := d.Counts.Since.Plus(incident.Count(list.Where(d.Trials, s.isIn)))
	return incident.ChanceOfRise(without, with) >= limit
}

// failuresToRefute is how many alike failures without s speak for it. One may be the old flake.
func (d decision) failuresToRefute(s Suspect) int {
	if d.comesAndGoes(s) {
		return 2
	}
	return 1
}

// comesAndGoes reports whether the failure was seen before s came, or has spared a build with it.
func (d decision) comesAndGoes(s Suspect) bool {
	return d.SeenEarlier || d.passInside(s) != nil || d.passedBaseline() != nil
}

// failedTrialsWithout returns the trials that failed alike, although they lacked all of s.
func (d decision) failedTrialsWithout(s Suspect) []history.Run {
	return list.Where(d.Trials, func(r history.Run) bool { return r.FailedAlike() && s.isAbsentFrom(r) })
}

// refutation returns a sentence on the trials that failed alike with the pins of s reverted, or "" if there are too few.
func (d decision) refutation(s Suspect) string {
	failed := list.Where(d.Trials, func(r history.Run) bool { return r.FailedAlike() && s.isRevertedIn(r) })
	if len(failed) < d.failuresToRefute(s) {
		return ""
	}
	return fmt.Sprintf("The presubmit's build %s has the revert of %s, and failed alike.", failed[len(failed)-1].ID, s.Name())
}
