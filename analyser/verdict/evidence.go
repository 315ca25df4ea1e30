package verdict

import (
	"cmp"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Evidence is all that a verdict rests on. The order of its lists means nothing.
type Evidence struct {
	// Subject is the build to explain. Runs are the others, of any configured job.
	Subject Run
	Runs    []Run
	// Bounded says that the subject's job has older builds than those in Runs.
	Bounded bool
	// Unread counts the builds and listings, of any job, that could not be read just now.
	Unread int
	// Findings are those of the subject's conditions and dumps, and of the sources.
	Findings []Finding
	// Pods are the broken ones in the subject's dumps.
	Pods []pods.Pod

	// NoRepository says why the GitOps repository was not read, if it was not.
	NoRepository string
	// Branch is that repository's, on which each run has its position.
	Branch gitops.Mainline
	// Deployment is the commit that the subject tested.
	Deployment link.Deployment
	// Rollbacks are the reverts that landed as one of the [Evidence.Recoveries] came.
	Rollbacks []Rollback

	// Suspects are the inputs that changed within the window of [FindIncident].
	Suspects []suspect.Suspect
	// Undone are the changes that landed within the window and were taken back within it.
	Undone []suspect.Suspect
	// Older are the newest changes of a pin from before the window, which a reader would wonder about.
	Older []suspect.Suspect
	// SteadyTags are the images whose tags a registry says did not move within the window.
	SteadyTags []string
	// Pull is the change that the subject tested, if it is a presubmit and that could be read.
	Pull *suspect.Change
}

// A Run is a build and what is known about it.
type Run struct {
	BuildRef
	// Paths are what its job deploys, and are empty for everything.
	Paths []string
	// Standing says that its job tests a long-lived environment.
	Standing bool
	// Trial is set for one of the bot's own presubmits.
	Trial *Trial

	// Read is false for a build of which only the result is known.
	Read      bool
	Record    failure.Record
	Timelines []conditions.Timeline
	Signature signature.Signature // of a failed build
	Private   bool
	// Inputs are the versions that it recorded of everything but the GitOps repository.
	Inputs []Input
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
type Input struct {
	Kind          suspect.InputKind
	Name, Version string
}

// version returns the version of an input that r used, or "" if it recorded none or several.
func (r Run) version(kind suspect.InputKind, name string) string {
	if kind == suspect.CommitInput {
		return r.Commit
	}
	used := where(r.Inputs, func(input Input) bool { return input.Kind == kind && input.Name == name })
	if len(used) != 1 {
		return ""
	}
	return used[0].Version
}

// A BuildRef is a build's place in the history of a failure.
type BuildRef struct {
	ID string `json:"id"`
	// Job is the job's present name, even for a build from before it was renamed.
	Job string `json:"job"`
	// ShortJob is that name without the repository and branch, as a sentence has it.
	ShortJob  string      `json:"-"`
	Renamed   bool        `json:"renamed,omitempty"`
	Presubmit bool        `json:"presubmit,omitempty"`
	Result    prow.Result `json:"result"`
	Started   time.Time   `json:"started,omitzero"`
	Location  string      `json:"location"`
	URL       string      `json:"url,omitempty"`
	// PullRequest and PullHead are what a presubmit tested.
	PullRequest int    `json:"pull_request,omitempty"`
	PullHead    string `json:"pull_head,omitempty"`

	Commit string `json:"commit,omitempty"`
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

// recordedCommit reports whether the build itself says where on the branch it was.
func (b BuildRef) recordedCommit() bool { return b.Position > 0 && !b.Inferred }

func (r Run) is(other Run) bool { return r.ID == other.ID && r.Job == other.Job }

func (r Run) before(other Run) bool { return compareRuns(r, other) < 0 }

func compareRuns(a, b Run) int {
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Job, b.Job))
}

// where returns the items for which keep is true.
func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// first returns the first item that matches, or nil.
func first[T any](items []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return &items[i]
	}
	return nil
}

func refs(runs []Run) []BuildRef {
	var builds []BuildRef
	for _, r := range runs {
		builds = append(builds, r.BuildRef)
	}
	return builds
}

func ref(r *Run) *BuildRef {
	if r == nil {
		return nil
	}
	return new(r.BuildRef)
}
