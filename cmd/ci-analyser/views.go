package main

import (
	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/report"
)

// analysisView adds the deeds to an analysis. That there are none is worth saying only after looking at GitHub.
func analysisView(deeds []report.ActionResult, looked bool) func(*analyser.Analysis) view {
	return func(analysis *analyser.Analysis) view {
		document := report.Analysis(analysis)
		if looked || len(deeds) > 0 {
			document = document.Then(report.ActionResults(deeds))
		}
		return view{struct {
			*analyser.Analysis
			Actions []report.ActionResult `json:"actions,omitempty"`
		}{analysis, deeds}, document}
	}
}

// digestView adds the deeds to a digest and, if it is a page, each incident's whole report.
func digestView(deeds []report.ActionResult, looked, page bool) func(analyser.Digest) view {
	return func(digest analyser.Digest) view {
		document := report.Digest(digest)
		if looked || len(deeds) > 0 {
			document = document.Then(report.ActionResults(deeds))
		}
		for _, incident := range digest.Incidents {
			if page {
				document = document.Then(report.Analysis(incident.Analysis))
			}
		}
		return view{struct {
			analyser.Digest
			Actions []report.ActionResult `json:"actions"`
		}{digest, append([]report.ActionResult{}, deeds...)}, document}
	}
}
