package verdict

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Cleared is a commit that cannot be the cause, and the build that shows it.
type Cleared struct {
	gitops.Commit `privacy:"own"`
	Pins          []gitops.PinChange `json:"images,omitempty" privacy:"own"`
	Reason        string             `json:"reason" privacy:"own"`
	By            history.BuildRef   `json:"by"`
	// BeforeWindow says that it was never a suspect, as it is older than the last pass.
	BeforeWindow bool `json:"before_window,omitempty"`
}

func clearedBy(s Suspect, r history.Run, reason string) *Cleared {
	return &Cleared{Commit: s.Commit(), Pins: s.Pins, Reason: reason, By: r.BuildRef}
}

// clear returns how a suspect is cleared, or nil: by a pass with it, or by alike failures without it.
func (d decision) clear(s Suspect) *Cleared {
	if pass := d.passThatClears(s); pass != nil {
		return clearedBy(s, *pass, d.saySuccess(*pass)+" with this change.")
	}
	// Failures with no message of their own may have different causes.
	if d.Subject.Signature.Generic {
		return nil
	}
	failures := list.Where(d.sureFailures(), func(r history.Run) bool { return !r.Inferred && s.isAbsentFrom(r) && !d.hasOwnCopy(r, s) })
	hasPassedTrial := slices.ContainsFunc(d.Trials, func(r history.Run) bool { return r.Passed() && s.isRevertedIn(r) })
	if !hasPassedTrial {
		failures = slices.Concat(d.failedTrialsWithout(s), failures)
	}
	switch {
	case len(failures) < d.failuresToRefute(s):
		return nil
	case failures[0].Trial != nil:
		return clearedBy(s, failures[0], "The presubmit failed alike without this change.")
	}
	return clearedBy(s, failures[0], d.sayBuild(failures[0])+" failed alike without this change.")
}

// hasOwnCopy reports whether another job deploys one of the suspect's new images from
// files of its own, as when an image is promoted from one environment to the next.
func (d decision) hasOwnCopy(r history.Run, s Suspect) bool {
	return slices.ContainsFunc(d.Deployment.Images, func(image gitops.Image) bool {
		isOwnFile := suspect.Deploys(r.Paths, image.File) && !suspect.Deploys(d.Subject.Paths, image.File)
		return isOwnFile && slices.ContainsFunc(s.Pins, func(pin gitops.PinChange) bool { return pin.After == image.Reference })
	})
}

// sureFailures returns the incident's failures, without those that may have been an old flake's.
func (d decision) sureFailures() []history.Run {
	if d.Bad.Is(d.Start) {
		return d.Failures
	}
	return list.Where(d.Failures, func(r history.Run) bool { return !r.Before(d.Bad) })
}

// passThatClears returns a pass with the suspect from before the incident, or nil. It is
// of the subject's job, or of another that broke in the same incident.
func (d decision) passThatClears(s Suspect) *history.Run {
	lastPassMayBeLuck := d.Good != nil && !d.Good.Is(*d.LastPass)
	clears := func(r history.Run) bool {
		mayBeLuck := lastPassMayBeLuck && d.Good.Before(r)
		return r.GotThrough() && !r.Inferred && s.isIn(r) && r.Before(d.Failures[0]) && !mayBeLuck
	}
	for _, job := range d.Jobs() {
		if pass := list.Find(job, clears); pass != nil && slices.ContainsFunc(job, d.Holds) {
			return pass
		}
	}
	return nil
}

// passInside returns a pass of the subject's job since the incident began that
// had the suspect, or that came between two failures and may have had it.
func (d decision) passInside(s Suspect) *history.Run {
	return list.Find(d.Own, func(r history.Run) bool {
		mayHaveHad := r.Passed() && !s.isAbsentFrom(r) && slices.ContainsFunc(d.Failures, r.Before)
		return r.GotThrough() && d.Start.Before(r) && (s.isIn(r) || mayHaveHad)
	})
}

// passElsewhere returns another job's pass with the suspect, or nil.
func (d decision) passElsewhere(s Suspect) *history.Run {
	return list.Find(slices.Concat(d.Others...), func(r history.Run) bool { return r.GotThrough() && s.isIn(r) })
}

// control returns a pass without the suspect since the incident began, on an older commit, or nil.
func (d decision) control(s Suspect) *history.Run {
	return list.Find(d.Own, func(r history.Run) bool {
		return r.Outcome == history.Control && d.Start.Before(r) && s.isAbsentFrom(r)
	})
}

// sayBuild names a build at the start of a sentence.
func (d decision) sayBuild(r history.Run) string {
	if r.Job != d.Subject.Job {
		return fmt.Sprintf("The build of %s in %s", r.Day(), r.ShortJob)
	}
	return "The build of " + r.Day()
}

// saySuccess says how far a build got. One that is red for another reason did not "pass".
func (d decision) saySuccess(r history.Run) string {
	return d.sayBuild(r) + " " + d.successVerb(r)
}

func (d decision) successVerb(r history.Run) string {
	sign := d.Subject.Signature
	switch {
	case r.Result == prow.Success:
		return "passed"
	case len(sign.Tests) > 0 || sign.Step == "":
		return "got through the failing test"
	}
	return "got through " + sign.Step
}
