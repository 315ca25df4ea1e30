package plan

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/bisect"
	"github.com/ci-analyser/ci-analyser/prow"
)

// markerVersion is the format that this release writes. It reads every version up to it.
const markerVersion = 2

// maxCited bounds a marker's list of builds, above what one analysis reads of a job.
const maxCited = 200

// A TextKind says what kind of text a marker is in.
type TextKind string

// The kinds of text.
const (
	RevertDescription     TextKind = "revert"
	ExperimentDescription TextKind = "experiment"
	TicketDescription     TextKind = "ticket"
	ThreadMessage         TextKind = "thread" // the first of a Slack thread
	// PlainComment is any comment that is none of the kinds below.
	PlainComment      TextKind = "comment"
	CulpritComment    TextKind = "culprit"      // on the merged pull request of a culprit
	PresubmitComment  TextKind = "presubmit"    // unasked, about a pull request's failed presubmits
	AuthorReply       TextKind = "author-reply" // to an author who may give no other command
	ExperimentRequest TextKind = "probe"        // asks Prow for one run of an experiment
)

// A Marker is the bot's memory, hidden in the description or the comment that it
// is about. A revert's payload starts as
//
//	{"kind":"revert","job":"periodic-…","build":"2062…","cited":["2062…"],"commits":["dcfc21a8…"],"draft":true}
type Marker struct {
	Kind TextKind `json:"kind"`
	// Job and Build are the failure that the text is about. Address is set if that is in a bucket.
	Job     string `json:"job,omitempty"`
	Build   string `json:"build,omitempty"`
	Address string `json:"address,omitempty"`
	// Test tells it from the build's other failures. Without it, the one that the build leads with is meant.
	Test string `json:"test,omitempty"`
	// Cited are the ids of the builds that the text accounts for.
	Cited []string `json:"cited,omitempty"`
	// Commits are what a pull request reverts, or a comment blames, oldest first.
	Commits []string `json:"commits,omitempty"`
	// Strong says that they were strongly linked to the failure.
	Strong bool `json:"strong,omitempty"`
	// FromDumps says that dumps, which later runs may lack, were part of the evidence against them.
	FromDumps bool `json:"from_dumps,omitempty"`
	// Diagnosis is the model's that the text shows, without any private words.
	Diagnosis *verdict.Diagnosis `json:"diagnosis,omitempty"`
	// RequestedBy is the person whose command caused the text.
	RequestedBy string `json:"requested_by,omitempty"`

	commentFields
	revertFields
	experimentFields
	followFields
}

type commentFields struct {
	// Key names a comment's purpose. A pull request gets one comment for each key.
	Key string `json:"key,omitempty"`
	// Says sums up a comment that is edited whenever this changes.
	Says string `json:"says,omitempty"`
}

type revertFields struct {
	Scope
	// Later are the bumps that have moved its pins on. It takes back only those pins of theirs.
	Later []string `json:"later,omitempty"`
	// Draft says that it was opened as one.
	Draft bool `json:"draft,omitempty"`
	// Diagnosed says that a model was confident of its change when it was opened.
	Diagnosed bool `json:"diagnosed,omitempty"`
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
	Trials []Trial `json:"trials,omitempty"`
	// Command is the key of the command that opened it.
	Command string `json:"command,omitempty"`
	// Comeback says that it repeats, unasked, one that the bot had withdrawn.
	Comeback  bool            `json:"comeback,omitempty"`
	Withdrawn WithdrawalCause `json:"withdrawn,omitempty"`
	Dismissed *Dismissal      `json:"dismissed,omitempty"`
}

type experimentFields struct {
	Presubmit string `json:"presubmit,omitempty"`
	// Groups hold the suspects' commits, oldest first. A group is always reverted together.
	Groups [][]string `json:"groups,omitempty"`
	// Lead says that the last group is out of that order, and is tested first.
	Lead bool `json:"lead,omitempty"`
	// Passes is how many passes its proof takes. Without it, one will do.
	Passes int `json:"passes,omitempty"`
	// Probes are the runs so far. Only the last can lack a result.
	Probes []Probe `json:"probes,omitempty"`
}

// A Dismissal is a person's order to close a pull request for good.
type Dismissal struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// A Trial is one finished run of the presubmit on a pull request of the bot's.
type Trial struct {
	Address string `json:"address,omitempty"` // of the build
	Head    string `json:"head,omitempty"`
	Base    string `json:"base,omitempty"` // the branch's commit under Head
	Whole   bool   `json:"whole,omitempty"`
}

// Reverting returns the trial as the analyser takes it.
func (t Trial) Reverting(commits []string) history.Trial {
	return history.Trial{Address: t.Address, Head: t.Head, Base: t.Base, Whole: t.Whole, Reverts: commits}
}

// A Probe is one run of an experiment. Its range counts groups.
type Probe struct {
	bisect.Probe
	Trial
	Result bisect.Result `json:"result,omitempty"`
}

// setFailure ties m to the build of an analysis. A marker holds no local path,
// since the next run may be on another machine.
func (m *Marker) setFailure(a *analyser.Analysis) {
	m.Job = a.Build.Job
	m.Build = a.Build.ID
	m.Test = a.Test()
	m.Diagnosis = a.Diagnosis.ToKeep()
	if prow.IsRemote(a.Build.Location) {
		m.Address = a.Build.Location
	}
}

// commentMarker returns the marker of a plain comment.
func commentMarker(key string) Marker {
	return Marker{Kind: PlainComment, commentFields: commentFields{Key: key}}
}

// The payload is encoded because Prow's Jira plugin rewrites what looks like a key, even in an HTML comment.
var markerPattern = regexp.MustCompile(`(?m)^<!-- ci-analyser v(\d+) ([A-Za-z0-9+/=]+) -->`)

func (m Marker) String() string {
	payload, _ := json.Marshal(m) // it has no field that could fail
	return fmt.Sprintf("<!-- ci-analyser v%d %s -->", markerVersion, base64.StdEncoding.EncodeToString(payload))
}

// ReadMarker returns the first marker in text, which must be the bot's own. It
// reports false if there is none, or if a later release wrote it.
func ReadMarker(text string) (Marker, bool) {
	match := markerPattern.FindStringSubmatch(text)
	if match == nil {
		return Marker{}, false
	}
	version, err := strconv.Atoi(match[1])
	if err != nil || version > markerVersion {
		return Marker{}, false
	}
	var m Marker
	payload, err := base64.StdEncoding.DecodeString(match[2])
	if err != nil || json.Unmarshal(payload, &m) != nil {
		return Marker{}, false
	}
	// Version 1 had no kind, and only a revert's description had commits.
	if version == 1 {
		m.Kind = PlainComment
		if len(m.Commits) > 0 {
			m.Kind = RevertDescription
		}
	}
	// A comment on a culprit used to store FromDumps as "strong".
	if m.Kind == CulpritComment && m.Strong {
		m.FromDumps = true
		m.Strong = false
	}
	return m, true
}

// Describes reports whether m is a well-formed description of the pull request from
// a branch. Anyone with write access can edit one.
func (m Marker) Describes(branch string) bool {
	switch m.Kind {
	case RevertDescription:
		return len(m.Commits) > 0 && strings.HasPrefix(branch, RevertBranch(m.Change(), 0))
	case ExperimentDescription:
		outOfRange := func(p Probe) bool { return p.From < 0 || p.To < p.From || p.To > len(m.Groups) }
		wellFormed := len(m.Groups) > 0 && len(m.Probes) > 0 && !slices.ContainsFunc(m.Probes, outOfRange)
		return wellFormed && strings.HasPrefix(branch, experimentBranchPrefix)
	}
	return false
}

// merged returns m with the fields that differ between from and to set as in to. It reports
// false if m has a third value in one of them: a slow run must not undo what another has recorded since.
func (m Marker) merged(from, to Marker) (Marker, bool) {
	stored, before, after := reflect.ValueOf(&m).Elem(), reflect.ValueOf(from), reflect.ValueOf(to)
	for _, f := range reflect.VisibleFields(stored.Type()) {
		field, old, wanted := stored.FieldByIndex(f.Index), before.FieldByIndex(f.Index), after.FieldByIndex(f.Index)
		switch {
		case f.Anonymous || sameField(old, wanted) || sameField(field, wanted):
		case sameField(field, old):
			field.Set(wanted)
		default:
			return Marker{}, false
		}
	}
	return m, true
}

// sameField takes an empty list for a missing one, as a stored marker does.
func sameField(a, b reflect.Value) bool {
	bothEmpty := a.Kind() == reflect.Slice && a.Len()+b.Len() == 0
	return bothEmpty || reflect.DeepEqual(a.Interface(), b.Interface())
}

// IsAbout reports whether m cites a build of a's incident, for that same failure.
func (m Marker) IsAbout(a *analyser.Analysis) bool {
	return a.IsOfTest(m.Test) && slices.ContainsFunc(incidentBuilds(a), func(id string) bool {
		return id == m.Build || slices.Contains(m.Cited, id)
	})
}

// BearsOn reports whether a is of the failure that m is about, or is a later pass of the same job.
func (m Marker) BearsOn(a *analyser.Analysis) bool {
	followsIt := slices.ContainsFunc(a.History.Builds, func(b history.BuildRef) bool { return b.ID == m.Build })
	return m.IsAbout(a) || (a.Kind == verdict.Passed && followsIt)
}

// NewestBump returns the newest commit whose pins a revert takes back.
func (m Marker) NewestBump() string { return newest(slices.Concat(m.Commits, m.Later)) }

// Change returns the newest of the commits that m is about, or "".
func (m Marker) Change() string {
	if len(m.Commits) == 0 {
		return ""
	}
	return newest(m.Commits)
}
