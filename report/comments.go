package report

import (
	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/link"
)

// CulpritComment tells the author of a merged pull request that it is a's culprit.
// trials are the presubmit's runs that prove it, if any do.
func CulpritComment(a *analyser.Analysis, trials Document) Document {
	var d Document
	facts := symptoms(a)
	facts.add("Private", privateEvidence(a, a.Suspects[0]))
	facts.add("Do", Say("Fix it, or have an approver comment `/ci-analyser revert --whole` here, and the bot opens the revert."))
	d.add("", Say("%s %s", strong("This pull request broke "+shortJob(a)+"."), sentence(a, a.Summary)), facts)
	d.add("Evidence for and against", evidence(a, a.Suspects[0], map[link.Quote]bool{})...)
	d = d.Then(trials)
	d.add("", failedBuilds(a, a.History.Failures))
	d.addFindingsOfModel(a)
	d.add("", Say("The bot edits this comment if its verdict changes."))
	return d
}

// PresubmitComment says, for each failed presubmit of a pull request, whether the pull request is the cause.
func PresubmitComment(analyses []*analyser.Analysis) Document {
	var d Document
	for _, a := range analyses {
		facts := symptoms(a)
		facts.add("Do", sentence(a, a.Next))
		d.add("", Say("%s %s", strong(shortJob(a)+":"), sentence(a, a.Presubmit.Summary)), facts)
	}
	d.add("", Say("The bot edits this comment as the results change, and never retests. For the whole report, comment `/ci-analyser analyse`."))
	return d
}

// Verdict returns an analysis's summary, with its builds and changes linked.
func Verdict(a *analyser.Analysis) Line { return sentence(a, a.Summary) }
