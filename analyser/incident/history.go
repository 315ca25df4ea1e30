package incident

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// History is an incident as reports show it.
type History struct {
	// State is empty if the subject did not fail.
	State State `json:"state,omitempty"`
	// Builds are those of the subject's job, oldest first.
	Builds []history.BuildRef `json:"builds"`
	// Failures are the builds of any job that belong to this incident, oldest first.
	Failures []history.BuildRef `json:"failures,omitempty"`
	// First is the job's first such failure, and LastPass the pass before it.
	LastPass *history.BuildRef `json:"last_pass,omitempty"`
	First    *history.BuildRef `json:"first_failure,omitempty"`
	// Recovery is the pass after the job's last such failure.
	Recovery *history.BuildRef `json:"recovery,omitempty"`
	Counts   Counts            `json:"counts,omitzero"`
	// Established says that the failure is more than chance.
	Established bool `json:"established,omitempty"`
	// OtherJobs holds, for each other job that was read, the build nearest to the subject in the same night.
	OtherJobs []history.BuildRef `json:"other_jobs,omitempty"`
	// Trials are the runs of the bot's own presubmit.
	Trials []TrialRun `json:"trials,omitempty"`
	// Bounded says that older builds exist and were not read.
	Bounded bool `json:"bounded,omitempty"`
}

// A TrialRun is a trial with its build.
type TrialRun struct {
	history.BuildRef
	history.Trial `json:"-" privacy:"own,exact"`
}

// IsFailingRepeatedly reports whether the subject's job has failed twice or more in this incident, and not passed since.
func (h History) IsFailingRepeatedly() bool { return h.Counts.Since.Failed >= 2 && h.Recovery == nil }

// History returns the incident as reports show it. bounded says that older builds were not read.
func (in Incident) History(bounded bool) History {
	h := History{
		State:       in.State,
		Builds:      list.Map(in.Own, history.Run.Ref),
		Failures:    list.Map(in.Failures, history.Run.Ref),
		LastPass:    refOrNil(in.LastPass),
		Recovery:    refOrNil(in.Recovery),
		Counts:      in.Counts,
		Established: in.IsEstablished(),
		Trials:      list.Map(in.Trials, func(r history.Run) TrialRun { return TrialRun{r.BuildRef, *r.Trial} }),
		OtherJobs:   in.SameNight(),
		Bounded:     bounded,
	}
	if len(in.Failures) > 0 {
		h.First = refOrNil(&in.Start)
	}
	return h
}

// SameNight returns, of each other job, the build nearest to the subject that ran to its end in the same night.
func (b Builds) SameNight() []history.BuildRef {
	var builds []history.BuildRef
	for _, job := range b.Others {
		night := list.Where(job, func(r history.Run) bool { return r.Result.Conclusive() && r.IsOfSameNightAs(b.Subject) })
		if len(night) > 0 {
			builds = append(builds, slices.MinFunc(night, b.Subject.CompareNearness).BuildRef)
		}
	}
	return builds
}

func refOrNil(r *history.Run) *history.BuildRef {
	if r == nil {
		return nil
	}
	return new(r.BuildRef)
}
