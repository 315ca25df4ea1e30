package verdict

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Cleared is a commit that cannot be the cause, and the build that shows it.
type Cleared struct {
	gitops.Commit
	Pins   []gitops.PinChange `json:"images,omitempty"`
	Reason string             `json:"reason"`
	By     BuildRef           `json:"by"`
	// BeforeWindow says that it was never a suspect, as it is older than the last pass.
	BeforeWindow bool `json:"before_window,omitempty"`
}

func clearedBy(s Suspect, r Run, reason string) *Cleared {
	return &Cleared{Commit: s.Commit(), Pins: s.Pins, Reason: reason, By: r.BuildRef}
}

// clear returns how a suspect is cleared, or nil: by a pass with it, or by an alike failure without it.
func (d decision) clear(s Suspect) *Cleared {
	if pass := d.passThatClears(s); pass != nil {
		return clearedBy(s, *pass, d.saySuccess(*pass)+" with this change.")
	}
	// Failures with no message of their own may have different causes.
	if d.Subject.Signature.Generic {
		return nil
	}
	lacksSuspect := func(r Run) bool { return r.failedAlike() && !r.Inferred && s.isAbsentFrom(r) && !d.hasOwnCopy(r, s) }
	if trial := first(d.trials, lacksSuspect); trial != nil && len(d.passingTrials(s)) == 0 {
		return clearedBy(s, *trial, "The presubmit failed alike without this change.")
	}
	if failure := first(d.sureFailures(), lacksSuspect); failure != nil {
		return clearedBy(s, *failure, d.sayBuild(*failure)+" failed alike without this change.")
	}
	return nil
}

// hasOwnCopy reports whether another job deploys one of the suspect's new images from
// files of its own, as when an image is promoted from one environment to the next.
func (d decision) hasOwnCopy(r Run, s Suspect) bool {
	return slices.ContainsFunc(d.Deployment.Images, func(image gitops.Image) bool {
		isOwnFile := suspect.Deploys(r.Paths, image.File) && !suspect.Deploys(d.Subject.Paths, image.File)
		return isOwnFile && slices.ContainsFunc(s.Pins, func(pin gitops.PinChange) bool { return pin.After == image.Reference })
	})
}

// sureFailures returns the incident's failures, without those that may have been an old flake's.
func (in Incident) sureFailures() []Run {
	if in.FirstFailure.is(in.start) {
		return in.failures
	}
	return where(in.failures, func(r Run) bool { return !r.before(in.FirstFailure) })
}

// passThatClears returns a pass with the suspect, or nil. Only the passes of a job that has
// shown this failure count and, if it takes part in the incident, only those from before that.
func (in Incident) passThatClears(s Suspect) *Run {
	candidates := where(in.own, func(r Run) bool { return r.before(in.start) })
	for _, job := range in.others {
		switch {
		case slices.ContainsFunc(job, in.holds):
			candidates = append(candidates, where(job, func(r Run) bool { return r.before(in.failures[0]) })...)
		case slices.ContainsFunc(job, Run.failedAlike):
			candidates = append(candidates, job...)
		}
	}
	return first(candidates, func(r Run) bool { return r.gotThrough() && !r.Inferred && s.isIn(r) })
}

// holds reports whether r is one of the incident's failures.
func (in Incident) holds(r Run) bool { return slices.ContainsFunc(in.failures, r.is) }

// passInside returns a pass of the subject's job since the incident began that
// had the suspect, or that came between two failures and may have had it.
func (in Incident) passInside(s Suspect) *Run {
	return first(in.own, func(r Run) bool {
		mayHaveHad := r.passedTest() && !s.isAbsentFrom(r) && slices.ContainsFunc(in.failures, r.before)
		return r.gotThrough() && in.start.before(r) && (s.isIn(r) || mayHaveHad)
	})
}

// passElsewhere returns another job's pass with the suspect, or nil.
func (in Incident) passElsewhere(s Suspect) *Run {
	return first(slices.Concat(in.others...), func(r Run) bool { return r.gotThrough() && s.isIn(r) })
}

// control returns a pass without the suspect since the incident began, on an older commit, or nil.
func (in Incident) control(s Suspect) *Run {
	return first(in.own, func(r Run) bool { return r.Outcome == Control && in.start.before(r) && s.isAbsentFrom(r) })
}

// sayBuild names a build at the start of a sentence.
func (in Incident) sayBuild(r Run) string {
	if r.Job != in.subject.Job {
		return fmt.Sprintf("The build of %s in %s", r.Day(), r.ShortJob)
	}
	return "The build of " + r.Day()
}

// saySuccess says how far a build got. One that is red for another reason did not "pass".
func (in Incident) saySuccess(r Run) string {
	return in.sayBuild(r) + " " + in.successVerb(r)
}

func (in Incident) successVerb(r Run) string {
	sign := in.subject.Signature
	switch {
	case r.Result == prow.Success:
		return "passed"
	case len(sign.Tests) > 0 || sign.Step == "":
		return "got through the failing test"
	}
	return "got through " + sign.Step
}
