package main

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/report"
)

// withActions appends what the bot did or would do. That it has nothing to do is said only if it read GitHub.
func withActions(d report.Document, results []report.ActionResult, readGitHub bool) report.Document {
	if !readGitHub && len(results) == 0 {
		return d
	}
	return d.Then(report.ActionResults(results))
}

// analysisView shows an analysis and the bot's actions. With --verbose it lists the checks too.
func analysisView(results []report.ActionResult, readGitHub bool) func(*analyser.Analysis) view {
	return func(analysis *analyser.Analysis) view {
		document := report.Analysis(analysis)
		if verbose() {
			document = document.Then(report.Checks(analysis))
		}
		data := struct {
			*analyser.Analysis
			Actions []report.ActionResult `json:"actions,omitempty"`
		}{analysis, results}
		return view{data, withActions(document, results, readGitHub)}
	}
}

// digestView shows a digest and the bot's actions. A page has each incident's whole report too.
func digestView(results []report.ActionResult, readGitHub, isPage bool) func(overview.Digest) view {
	return func(digest overview.Digest) view {
		document := withActions(report.Digest(digest), results, readGitHub)
		if isPage {
			for _, incident := range slices.Concat(digest.Incidents, digest.Recovered) {
				document = document.Then(report.IncidentReport(incident))
			}
		}
		data := struct {
			overview.Digest
			Actions []report.ActionResult `json:"actions"`
		}{digest, append([]report.ActionResult{}, results...)}
		return view{data, document}
	}
}
