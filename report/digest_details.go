package report

import (
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// hasNews reports whether an incident gets details: it is new, has changed, or became overdue today.
func hasNews(in overview.Incident, now time.Time) bool {
	if in.IsTolerated(now) {
		return false
	}
	justOverdue := in.Known != nil && in.IsTolerated(now.AddDate(0, 0, -1))
	return in.New || in.Update != "" || justOverdue
}

func detailsTitle(in overview.Incident, now time.Time) string {
	title := age(in, now) + " in " + prose.List(in.Jobs)
	if in.Update != "" {
		title += ". " + in.Update
	}
	return title
}

// incidentDetails adds to an incident's line. It does not repeat the error or the lead.
func incidentDetails(in overview.Incident) facts {
	a := in.Analysis
	var fs facts
	fs.add("Failed", whereItFailed(a))
	fs.add("Reached", lastProgress(a))
	fs.add("Since", since(a))
	fs.add("Count", failureCount(a))
	fs = append(fs, earlierFacts(a)...)
	fs.add("Verdict", sentence(a, a.Summary))
	if w := a.Window; w != nil && len(w.Changes) > 0 {
		commits := compareLink(a.Repository, gitops.Short(w.From)+".."+gitops.Short(w.To), w.From, w.To)
		fs.add("Window", Say("%s, %s", commits, prose.Count(len(w.Changes), "change")))
		fs.add("Cleared", clearedInWindow(a))
	}
	worthSaying := list.Where(a.Findings, func(f verdict.Finding) bool { return !isShownAsSuspect(a, f) })
	for _, f := range list.First(worthSaying, maxFindingsInDigest) {
		if isGap(f) {
			fs.add("Unseen", findingSummary(a, f))
		} else {
			fs.add("Found", findingSummary(a, f))
		}
	}
	fs.add("Open", openNext(a))
	return fs
}

// clearedInWindow names the first of the window's changes that a build has cleared.
func clearedInWindow(a *analyser.Analysis) Line {
	for _, c := range a.Cleared {
		if !c.BeforeWindow {
			return Say("%s. %s", changeLink(a.Repository, c.Commit), sentence(a, c.Reason))
		}
	}
	return nil
}
