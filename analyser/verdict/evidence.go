package verdict

import (
	"cmp"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/analyser/signature"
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
	// Findings come from the subject's conditions.
	Findings []Finding

	// NoRepository says why there is nothing below, if there is not.
	NoRepository string
	// Changes are those that landed while the runs ran.
	Changes []Change
	// Files and Images are those of the commit that the subject tested.
	Files  []string
	Images []gitops.Image
	// System holds the images and kinds of which a hosted cluster is made.
	System System
}

// System names what makes up a hosted cluster.
type System struct{ Images, Kinds []string }

// A Run is a build and what is known about it.
type Run struct {
	BuildRef
	Paths []string // what its job deploys; empty for everything

	// Read is false for a build of which only the result is known.
	Read      bool
	Record    failure.Record
	Timelines []conditions.Timeline
	Signature signature.Signature // of a failed build
	Private   bool
	// Checkouts are of other repositories than the deployed one.
	Checkouts []prow.Checkout
}

// A BuildRef is a build's place in the history of a failure.
type BuildRef struct {
	ID string `json:"id"`
	// Job is the job's present name, even for a build from before it was renamed.
	Job       string      `json:"job"`
	Renamed   bool        `json:"renamed,omitempty"`
	Presubmit bool        `json:"presubmit,omitempty"`
	Result    prow.Result `json:"result"`
	Started   time.Time   `json:"started,omitzero"`
	Location  string      `json:"location"`
	URL       string      `json:"url,omitempty"`

	Commit string `json:"commit,omitempty"`
	// Inferred says that Commit comes from the time, not from the build.
	Inferred bool `json:"inferred,omitempty"`
	// Position counts first-parent commits up to Commit; it is 0 if that is not on the branch.
	Position int `json:"-"`

	Outcome Outcome `json:"stance,omitempty"`
}

// Day returns when the build started, as prose names it.
func (s BuildRef) Day() string {
	if s.Started.IsZero() {
		return "an unknown day"
	}
	return s.Started.UTC().Format("Mon 2 Jan")
}

func (s BuildRef) recorded() bool { return s.Position > 0 && !s.Inferred }

func compareBuilds(a, b BuildRef) int {
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Job, b.Job))
}

// A Change is a commit on the first-parent line.
type Change struct {
	gitops.Change
	Position int

	// The rest is needed only for the changes that [Evidence.InQuestion] names.

	Diff []gitops.FileDiff
	// Sources holds each manifest that it edits.
	Sources map[string]Source
	// Unique are those of [Evidence.Identifiers] that the rest of the repository
	// lacks: the change brought them in, or took them out.
	Unique []string
}

// A Source is a file on either side of a change. It is empty where the file is absent.
type Source struct{ Before, After string }
