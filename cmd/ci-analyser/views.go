package main

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/report"
)

// withActions appends what the bot did or would do. That it has nothing to do is said only if it read GitHub.
func withActions(d report.Document, results []report.ActionResult, readGitHub bool) report.Document {
	if !readGitHub && len(results) == 0 {
		return d
	}
	return d.Then(report.ActionResults(results))
}

// An analysisOutput is an analysis, and what the bot did about it.
type analysisOutput struct {
	*analyser.Analysis
	Actions    []report.ActionResult `json:"actions,omitempty"`
	readGitHub bool
	// mayBeOpen says that Actions plan a revert without looking for one that exists.
	mayBeOpen bool
}

// view lists the checks too, with --verbose.
func (o analysisOutput) view() view {
	document := report.Analysis(o.Analysis)
	if verbose() {
		document = document.Then(report.Checks(o.Analysis))
	}
	document = withActions(document, o.Actions, o.readGitHub)
	if o.mayBeOpen {
		document = document.Then(report.Note(report.Say("This plan does not check whether the revert is open already; `ci-analyser run` does.")))
	}
	return view{o, document}
}

// A digestOutput is a digest, and what the bot did about it.
type digestOutput struct {
	overview.Digest
	Actions []report.ActionResult `json:"actions"`
	// Following are the actions on tickets and threads.
	Following []report.ActionResult `json:"following,omitempty"`

	readGitHub bool
}

func (o digestOutput) view() view {
	return view{o, withActions(report.Digest(o.Digest), o.Actions, o.readGitHub).Then(report.FollowingResults(o.Following))}
}

// actionsForSlack leaves out the writes to tickets and threads, which the digest links.
func (o digestOutput) actionsForSlack() []report.ActionResult {
	return slices.Concat(o.Actions, list.Where(o.Following, func(a report.ActionResult) bool { return a.Status == report.Held }))
}

// page has each incident's whole report too.
func (o digestOutput) page() view {
	v := o.view()
	for _, incident := range slices.Concat(o.Incidents, o.Recovered) {
		v.document = v.document.Then(report.IncidentReport(incident))
	}
	return v
}
