// Package history reads a job's builds, and says what each one shows of a failure.
//
// A [Reader] finds a build and those around it, reads the ones that can change an
// answer, and signs each failure against the builds that passed. What the later
// stages see of a build is a [Run].
package history

import (
	"cmp"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Run is a build and what is known about it.
type Run struct {
	BuildRef
	// Paths are what its job deploys, and are empty for everything.
	Paths []string
	// Standing says that its job tests a long-lived environment.
	Standing bool
	// Finished is zero if that is not recorded.
	Finished time.Time
	// Trial is set for one of the bot's own presubmits.
	Trial *Trial

	// Read is false for a build of which only the result is known.
	Read      bool
	Record    failure.Record
	Timelines []conditions.Timeline
	Signature signature.Signature // of a failed build
	Private   privacy.Origin

	// Repositories are the commits that it checked out, the GitOps repository aside.
	// Versions are those of the tools and packages that its logs name.
	Repositories, Versions Inputs
}

// A Trial is a run of the bot's own presubmit: the branch at Base, with some commits reverted.
type Trial struct {
	// Address is the build's, and Head the pull request's commit that it must have tested.
	Address, Head string
	Base          string
	// Reverts is empty for a baseline. Whole says that more than their pins went back.
	Reverts []string
	Whole   bool
}

// An Input is something that a build used, at one version.
type Input struct{ Name, Version string }

// Inputs are those of one kind that a build used.
type Inputs []Input

// Of returns the version of an input, or "" if the build recorded none or several.
func (inputs Inputs) Of(name string) string {
	version := ""
	for _, input := range inputs {
		if input.Name != name {
			continue
		}
		if version != "" {
			return ""
		}
		version = input.Version
	}
	return version
}

// A BuildRef is a build's place in the history of a failure.
type BuildRef struct {
	ID string `json:"id" privacy:"own,exact"`
	// Job is the job's present name, even for a build from before it was renamed.
	Job string `json:"job" privacy:"own,exact"`
	// ShortJob is that name without the repository and branch, as a sentence has it.
	ShortJob  string      `json:"-" privacy:"own,exact"`
	Renamed   bool        `json:"renamed,omitempty"`
	Presubmit bool        `json:"presubmit,omitempty"`
	Result    prow.Result `json:"result"`
	Started   time.Time   `json:"started,omitzero"`
	Location  string      `json:"location" privacy:"own,exact"`
	URL       string      `json:"url,omitempty" privacy:"own,exact"`
	// PullRequest and PullHead are what a presubmit tested.
	PullRequest int    `json:"pull_request,omitempty"`
	PullHead    string `json:"pull_head,omitempty" privacy:"own,exact"`

	Commit string `json:"commit,omitempty" privacy:"own,exact"`
	// Inferred says that Commit comes from the time, not from the build.
	Inferred bool `json:"inferred,omitempty"`
	// Position is Commit's on the branch, or that of a presubmit's base. It is 0 if that is not on the branch.
	Position int `json:"-"`

	Outcome Outcome `json:"stance,omitempty"`
}

// Day returns when the build started, as a sentence names it.
func (b BuildRef) Day() string {
	if b.Started.IsZero() {
		return "an unknown day"
	}
	return b.Started.UTC().Format("Mon 2 Jan")
}

// RecordedCommit reports whether the build itself says where on the branch it was.
func (b BuildRef) RecordedCommit() bool { return b.Position > 0 && !b.Inferred }

// IsGreen reports whether the whole build passed.
func (b BuildRef) IsGreen() bool { return b.Result == prow.Success }

// IsRed reports whether the build failed.
func (b BuildRef) IsRed() bool { return b.Result == prow.Failure }

// Ref returns the run's place in a history.
func (r Run) Ref() BuildRef { return r.BuildRef }

// Is reports whether two runs are of one build.
func (r Run) Is(other Run) bool { return r.ID == other.ID && r.Job == other.Job }

// Before reports whether r comes first in the order of [Compare].
func (r Run) Before(other Run) bool { return Compare(r, other) < 0 }

// IsOfSameNightAs reports whether two runs started within twelve hours of each other.
func (r Run) IsOfSameNightAs(other Run) bool { return r.timeFrom(other) <= 12*time.Hour }

// CompareNearness orders runs by how near to r they started.
func (r Run) CompareNearness(a, b Run) int { return cmp.Compare(r.timeFrom(a), r.timeFrom(b)) }

func (r Run) timeFrom(other Run) time.Duration { return r.Started.Sub(other.Started).Abs() }

// Compare orders runs by their start, oldest first.
func Compare(a, b Run) int {
	if order := a.Started.Compare(b.Started); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Job, b.Job))
}
