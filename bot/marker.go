package bot

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot/bisect"
	"github.com/ci-analyser/ci-analyser/prow"
)

// markerVersion is the format that this release writes. It reads every version up to it.
const markerVersion = 2

// maxCited bounds a marker's list of builds, above what one analysis reads of a job.
const maxCited = 200

// A textKind says what kind of text a marker is in.
type textKind string

const (
	revertDescription     textKind = "revert"
	experimentDescription textKind = "experiment"
	// plainComment is any comment that is none of the kinds below.
	plainComment      textKind = "comment"
	culpritComment    textKind = "culprit"      // on the merged pull request of a culprit
	presubmitComment  textKind = "presubmit"    // unasked, about a pull request's failed presubmits
	authorReply       textKind = "author-reply" // to an author who may give no other command
	experimentRequest textKind = "probe"        // asks Prow for one run of an experiment
)

// A marker is the bot's memory, hidden in the description or the comment that it
// is about. A revert's payload starts as
//
//	{"kind":"revert","job":"periodic-…","build":"2062…","cited":["2062…"],"commits":["dcfc21a8…"],"draft":true}
type marker struct {
	Kind textKind `json:"kind"`
	// Job and Build are the failure that the text is about. Address is set if that is in a bucket.
	Job     string `json:"job,omitempty"`
	Build   string `json:"build,omitempty"`
	Address string `json:"address,omitempty"`
	// Cited are the ids of the builds that the text accounts for.
	Cited []string `json:"cited,omitempty"`
	// Commits are what a pull request reverts, or a comment blames, oldest first.
	Commits []string `json:"commits,omitempty"`
	// Strong says that they were strongly linked to the failure, perhaps by dumps that later runs lack.
	Strong bool `json:"strong,omitempty"`
	// RequestedBy is the person whose command caused the text.
	RequestedBy string `json:"requested_by,omitempty"`

	commentFields
	revertFields
	experimentFields
}

type commentFields struct {
	// Key names a comment's purpose. A pull request gets one comment for each key.
	Key string `json:"key,omitempty"`
	// Says sums up a comment that is edited whenever this changes.
	Says string `json:"says,omitempty"`
}

type revertFields struct {
	Whole bool `json:"whole,omitempty"`
	// Draft says that it was opened as one.
	Draft bool `json:"draft,omitempty"`
	// Skipped counts the pins that had moved on when it was opened.
	Skipped int `json:"skipped,omitempty"`
	// Original is the verdict's suspect, where Commits only put its pins back after a revert.
	Original string `json:"original,omitempty"`
	// Author wrote the reverted change. Only a change's first revert names them.
	Author string `json:"author,omitempty"`
	// Fixes are other people's open pull requests that edit the same pin.
	Fixes []int `json:"fixes,omitempty"`
	// Prefixed says that the bot has given the title its configured prefix.
	Prefixed bool `json:"prefixed,omitempty"`
	// TriageDue says that its labels and reviewers have yet to be added.
	TriageDue bool `json:"triage_due,omitempty"`
	// Trials are the presubmit's runs on it that passed or failed alike.
	Trials []trial `json:"trials,omitempty"`
	// Command is the key of the command that opened it.
	Command string `json:"command,omitempty"`
	// Comeback says that it repeats, unasked, one that the bot had withdrawn.
	Comeback  bool            `json:"comeback,omitempty"`
	Withdrawn withdrawalCause `json:"withdrawn,omitempty"`
	Dismissed *dismissal      `json:"dismissed,omitempty"`
}

type experimentFields struct {
	Presubmit string `json:"presubmit,omitempty"`
	// Groups hold the suspects' commits, oldest first. A group is always reverted together.
	Groups [][]string `json:"groups,omitempty"`
	// Probes are the runs so far. Only the last can lack a result.
	Probes []probe `json:"probes,omitempty"`
}

type dismissal struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// A trial is one finished run of the presubmit on a pull request of the bot's.
type trial struct {
	Address string `json:"address,omitempty"` // of the build
	Head    string `json:"head,omitempty"`
	Base    string `json:"base,omitempty"` // the branch's commit under Head
	Whole   bool   `json:"whole,omitempty"`
}

// reverting returns the trial as the analyser takes it.
func (t trial) reverting(commits []string) analyser.Trial {
	return analyser.Trial{Address: t.Address, Head: t.Head, Base: t.Base, Whole: t.Whole, Reverts: commits}
}

// A probe is one run of an experiment. Its range counts groups.
type probe struct {
	bisect.Probe
	trial
	Result bisect.Result `json:"result,omitempty"`
}

// setFailure ties m to the build of an analysis. A marker holds no local path,
// since the next run may be on another machine.
func (m *marker) setFailure(a *analyser.Analysis) {
	m.Job = a.Build.Job
	m.Build = a.Build.ID
	if prow.IsRemote(a.Build.Location) {
		m.Address = a.Build.Location
	}
}

// commentMarker returns the marker of a plain comment.
func commentMarker(key string) marker {
	return marker{Kind: plainComment, commentFields: commentFields{Key: key}}
}

// The payload is encoded because Prow's Jira plugin rewrites what looks like a key, even in an HTML comment.
var markerPattern = regexp.MustCompile(`(?m)^<!-- ci-analyser v(\d+) ([A-Za-z0-9+/=]+) -->`)

func (m marker) String() string {
	payload, _ := json.Marshal(m) // it has no field that could fail
	return fmt.Sprintf("<!-- ci-analyser v%d %s -->", markerVersion, base64.StdEncoding.EncodeToString(payload))
}

// readMarker returns the first marker in text, which must be the bot's own. It
// reports false if there is none, or if a later release wrote it.
func readMarker(text string) (marker, bool) {
	match := markerPattern.FindStringSubmatch(text)
	if match == nil {
		return marker{}, false
	}
	version, err := strconv.Atoi(match[1])
	if err != nil || version > markerVersion {
		return marker{}, false
	}
	var m marker
	payload, err := base64.StdEncoding.DecodeString(match[2])
	if err != nil || json.Unmarshal(payload, &m) != nil {
		return marker{}, false
	}
	// Version 1 had no kind, and only a revert's description had commits.
	if version == 1 {
		m.Kind = plainComment
		if len(m.Commits) > 0 {
			m.Kind = revertDescription
		}
	}
	return m, true
}
