package report

import (
	"fmt"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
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

// Help lists the commands, after an opening line.
func Help(opening Line, commands []Command) Document {
	var d Document
	d.add("", opening, commandTable(commands))
	return d
}

// Evidence is a comment that gives the verdict on a failure, and cites the builds that showed it.
func Evidence(a *analyser.Analysis, opening Line) Document {
	var d Document
	fs := symptoms(a)
	fs.add("Advice", modelsAdvice(a))
	d.add("", opening, sentence(a, a.Summary), fs, failedBuilds(a, a.History.Failures))
	d.add("", stripOf(a)...)
	d.addFolded(fmt.Sprintf("What failed in build %s", a.Build.ID), failureDetails(a, a.Failure, maxKeyLinesInPull)...)
	d.addFolded("Suspects, best first", suspects(a, a.Suspects)...)
	d.addFindingsOfModel(a)
	d.addGuessOfModel(a)
	return d
}

// Stage tells of an event in a revert's life, and of how the revert stands after it.
func Stage(event string, a *analyser.Analysis) Document {
	if a.Action == verdict.Revert {
		return Note(Say("%s The bot marks the revert ready. %s", strong(event), Verdict(a)))
	}
	return Note(Say("%s The revert stays a draft. %s", strong(event), sentence(a, a.ToBeReady)))
}
