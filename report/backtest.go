package report

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

var outcomeTones = map[overview.Outcome]tone{overview.Supported: good, overview.Wrong: bad, overview.Undecided: caution}

var actionPhrases = map[verdict.Action]string{verdict.Draft: "a draft revert", verdict.Revert: "a revert"}

// Backtest scores the proposals, and then tells what would have been said of each incident.
func Backtest(b overview.Backtest) Document {
	withOutcome := func(outcome overview.Outcome) int {
		return list.Count(b.Proposals, func(p overview.Proposal) bool { return p.Outcome == outcome })
	}
	failed := list.Count(b.Builds, func(r overview.Replay) bool { return r.Verdict != verdict.Passed })
	d := Document{title: "Backtest"}
	d.answer.add("Builds", Say("%s replayed, of which %s failed, in %s", len(b.Builds), failed, strings.Join(b.Jobs, ", ")))
	d.answer.add("Found", incidentCounts(b.Incidents, len(b.Jobs), b.Problems).Line)
	d.answer.add("Reverts", Say("%s proposed: %s supported, %s wrong, %s unknown",
		len(b.Proposals), withOutcome(overview.Supported), withOutcome(overview.Wrong), withOutcome(overview.Undecided)))
	if len(b.Diagnoses) > 0 {
		made := list.Count(b.Diagnoses, func(past overview.PastDiagnosis) bool { return past.Diagnosis != nil })
		d.answer.add("Model", Say("diagnosed %s of %s, with %s in all", made, prose.Count(len(b.Diagnoses), "incident"), prose.Count(b.Tokens, "token")))
	}

	var proposals bullets
	for _, p := range b.Proposals {
		proposals = append(proposals, item{
			Tone:  outcomeTones[p.Outcome],
			Line:  Say("%s: %s on %s of %s", strong(string(p.Outcome)), actionPhrases[p.Action], dayLink(p.Build), changeLine(b.Repository, p.Commit)),
			Below: []block{Say("%s", p.Reason)},
		})
	}
	d.add("Proposals", proposals.orNothing()...)

	replays := map[string]overview.Replay{}
	for _, r := range b.Builds {
		replays[r.Location] = r
	}
	for i, incident := range b.Incidents {
		var diagnosed facts
		if i < len(b.Diagnoses) {
			diagnosed = pastDiagnosis(b.Diagnoses[i], incident)
		}
		d.add(incidentHeading(i, incident), incidentFacts(incident, diagnosed), verdictsOf(incident, replays))
	}
	return d
}

// pastDiagnosis sets what a model would have said of an incident beside what ended it.
func pastDiagnosis(past overview.PastDiagnosis, in overview.IncidentHistory) facts {
	var fs facts
	if past.Diagnosis == nil {
		fs.add("Model", Say("No diagnosis: %s.", past.NoDiagnosis))
	} else {
		fs.add("Model", Say("%s (%s, %s)", diagnosisLine(past.Analysis, wholeSummary), dayLink(past.Build), prose.Count(past.Diagnosis.Tokens, "token")))
		fs.add("Advice", modelsWords(past.Diagnosis.Next))
	}
	fs.add("Ended", whatFixedIt(in.Analysis, past.Ended))
	return fs
}

// verdictsOf lists what the bot would have said of an incident's builds. Builds in a row
// with the same verdict, action and suspect share an item, which has the first one's summary.
func verdictsOf(incident overview.IncidentHistory, replays map[string]overview.Replay) bullets {
	var stretches [][]overview.Replay
	for _, build := range incident.Failures() {
		replay := replays[build.Location]
		last := len(stretches) - 1
		if last >= 0 && sameConclusion(stretches[last][0], replay) {
			stretches[last] = append(stretches[last], replay)
		} else {
			stretches = append(stretches, []overview.Replay{replay})
		}
	}
	var items bullets
	for _, stretch := range stretches {
		first, last := stretch[0], stretch[len(stretch)-1]
		when := Line{dayLink(first.BuildRef)}
		if last.Day() != first.Day() {
			when = Say("%s to %s", when, dayLink(last.BuildRef))
		}
		if len(stretch) > 1 {
			when = Say("%s (%s)", when, prose.Count(len(stretch), "build"))
		}
		said := Line{strong(string(first.Verdict))}
		if first.Action != verdict.None {
			said = Say("%s, with %s", said, actionPhrases[first.Action])
		}
		items = append(items, item{Line: Say("%s: %s. %s", when, said, first.Summary)})
	}
	return items
}

func sameConclusion(a, b overview.Replay) bool {
	return a.Verdict == b.Verdict && a.Action == b.Action && a.Suspect == b.Suspect
}
