package analyser

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Schema is the version of every JSON document that the program prints.
const Schema = 1

// An Analysis is all that is known about one build.
type Analysis struct {
	Schema int   `json:"schema"`
	Build  Build `json:"build"`
	// Failure is nil if nothing failed. Others are further, separate failures.
	Failure   *failure.Failure      `json:"failure" privacy:"like=Build"`
	Others    []failure.Failure     `json:"other_failures,omitempty" privacy:"like=Build"`
	Signature signature.Signature   `json:"signature,omitzero" privacy:"own"`
	Timelines []conditions.Timeline `json:"timelines"`
	// Delay is set for a time-out, by [Analysis.WithDelay].
	Delay *tools.Delay `json:"delay,omitempty"`
	// Pods are the broken ones in the dumps that were read. Dumps are those that the log points to.
	Pods  []pods.Pod `json:"pods,omitempty"`
	Dumps []Dump     `json:"dumps,omitempty" privacy:"like=Build"`
	// Warnings are the dumps' lesser signs of trouble, and DumpFiles is how many of their files were read.
	Warnings  []pods.Warning `json:"warnings,omitempty"`
	DumpFiles int            `json:"dump_files,omitempty"`

	verdict.Verdict
	Repository Origin `json:"repository,omitzero" privacy:"own"`
	// Patch and Revert are set if the action is a revert or a draft.
	Patch  string         `json:"patch" privacy:"own,exact"`
	Revert *gitops.Revert `json:"revert,omitempty" privacy:"own"`

	// Earlier says what ended the failure the last time. FailedTeardown is set for a quota error that one came before.
	Earlier        *EarlierSpell    `json:"earlier,omitempty" privacy:"own"`
	FailedTeardown *OverlookedError `json:"failed_teardown,omitempty"`
	// FixUnderWay and Ticket are set by whoever has read the open pull requests, and the tracker.
	FixUnderWay *OpenFix `json:"fix_under_way,omitempty" privacy:"own"`
	Ticket      *Ticket  `json:"ticket,omitempty" privacy:"own"`
	// Problems are what could not be read, of any source. If they leave it half seen, nothing should be done about it yet.
	Problems unread.Problems `json:"problems,omitempty"`

	// Private says that some of its evidence is. It covers the fields that have no origin of their own.
	Private privacy.Origin `json:"-"`
	// Job holds the settings of the build's job.
	Job history.Job `json:"-" privacy:"own,exact"`

	analyser *Analyser
	request  Request
	evidence verdict.Evidence
	builds   buildSet
	branch   branch
}

// A Build is the subject of an analysis.
type Build struct {
	prow.Build
	Commit string `json:"commit" privacy:"own"`
	// CommitSource is where the commit is written. It is nil if the commit is inferred or unknown.
	CommitSource   *prow.Checkout `json:"commit_source,omitempty"`
	CommitInferred bool           `json:"commit_inferred,omitempty"`
	Steps          []failure.Step `json:"steps,omitempty"`
	// Private says that it was read with credentials.
	Private privacy.Origin `json:"private,omitempty"`
}

// An Origin names the repository whose changes were weighed.
type Origin struct {
	Name   string `json:"name,omitempty"`
	URL    string `json:"url,omitempty"`
	Branch string `json:"branch"`
	Tip    string `json:"tip"`
}

func (a *Analyser) newAnalysis(r Request, evidence verdict.Evidence, builds buildSet, b branch, dumps dumpSet) *Analysis {
	s := builds.subject
	analysis := Analysis{
		Schema:     Schema,
		Build:      Build{s.Metadata, s.Commit, s.CommitSource, s.Inferred, s.Record.Steps, s.Private},
		Failure:    s.Record.Failure,
		Others:     s.Record.Others,
		Signature:  s.Signature,
		Timelines:  append([]conditions.Timeline{}, s.Timelines...),
		Pods:       dumps.Pods,
		Warnings:   dumps.Warnings,
		DumpFiles:  dumps.DumpFiles,
		Dumps:      a.dumpsOf(s),
		Repository: b.origin(),
		Problems:   evidence.Problems,
		Job:        s.Series.Job,
		analyser:   a,
		request:    r,
		builds:     builds,
		branch:     b,
	}
	analysis.Build.Result = s.Result
	return analysis.decided(evidence)
}

// decided returns a copy of the analysis with the verdict on some evidence.
func (a Analysis) decided(evidence verdict.Evidence) *Analysis {
	a.evidence = evidence
	a.Verdict = verdict.Decide(evidence)
	a.Patch, a.Revert = "", nil
	if a.Action != verdict.None {
		revert := *a.Suspects[0].Revert
		a.Patch = revert.Patch
		revert.Patch = "" // once is enough
		a.Revert = &revert
	}
	a.Private = privacy.Within(a)
	return &a
}

// WithDiagnosis returns a copy of the analysis that is decided again, with a model's diagnosis among the evidence.
func (a *Analysis) WithDiagnosis(ctx context.Context, diagnosis *verdict.Diagnosis) (*Analysis, error) {
	evidence := a.evidence
	evidence.Diagnosis = diagnosis
	var err error
	if evidence.Suspects, err = a.analyser.withReverts(ctx, a.branch, evidence.Suspects, diagnosis.Blames); err != nil {
		return nil, err
	}
	return a.decided(evidence), nil
}

// Subject returns the analysed build.
func (a *Analysis) Subject() history.Build { return a.builds.subject }

// Failures returns the ways in which the build failed. The analysis is of the first; [Request.Test] asks for another.
func (a *Analysis) Failures() []incident.Failure { return a.builds.failures }

// Builds returns the other builds that were listed, of any job.
func (a *Analysis) Builds() []history.Build { return a.builds.others }

// Repo returns the GitOps repository, or nil if it was not read.
func (a *Analysis) Repo() *Repository { return a.branch.repository }

// ErrorInPassingBuild returns the finding that a build passed with a new error, if there is one.
func (a *Analysis) ErrorInPassingBuild() (verdict.Finding, bool) {
	i := slices.IndexFunc(a.Findings, func(f verdict.Finding) bool { return f.ID == verdict.ErrorInPassingBuild })
	if i < 0 {
		return verdict.Finding{}, false
	}
	return a.Findings[i], true
}

// Err returns the problems that fail a run as one error, or nil.
func (a *Analysis) Err() error { return a.Problems.Err() }

// Link returns the web address of a line in one of the build's files, or "".
func (a *Analysis) Link(path string, line int) string {
	if path == "" || privacy.InDump(path) {
		return ""
	}
	return a.Build.FileLink(path, line, a.Build.Private)
}

// FileLink returns the web address of a line of a commit's file, or "".
func (o Origin) FileLink(commit, file string, line int) string {
	if o.URL == "" || commit == "" {
		return ""
	}
	return fmt.Sprintf("%s/blob/%s/%s#L%d", o.URL, commit, (&url.URL{Path: file}).EscapedPath(), line)
}

// CommitLink returns the web address of a commit, or "".
func (o Origin) CommitLink(commit string) string {
	if o.URL == "" || commit == "" {
		return ""
	}
	return o.URL + "/commit/" + commit
}
