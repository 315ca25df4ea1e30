package plan

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/report"
)

// What the one comment on a revert's readiness says. It is empty for "ready".
const (
	saysUnproven = "unproven"
	saysWaiting  = "waiting after " // followed by the reverted commit
	saysExtended = "extended to "   // likewise
)

// reportProgress keeps a revert ready for as long as the verdict allows that, and reports a pass of the presubmit.
func (s State) reportProgress(p *Pull) []Step {
	a := p.Analysis
	if a == nil || p.Marker.isOneComponent() { // the verdict is about the whole change
		return nil
	}
	describe := p.editText(s.revertText(p.Marker, p.Change, p.Revert, a))
	isReady := a.Action == verdict.Revert && Accuses(a, p.SuspectID()) && !p.Pushed.Conflicts
	if isReady && p.isKeptAsDraft() {
		m := commentMarker(readyKey)
		m.Cited = []string{p.Run.BuildID}
		text := report.Note(report.Say("This is no longer a draft."), report.Verdict(a))
		return []Step{p.step("mark as ready", MarkReady{p.Number, p.Head}, describe, p.comment(m, text))}
	}
	if p.hasLostItsProof() {
		m := commentMarker(readyKey)
		m.Says = saysUnproven
		// GitHub may refuse to make it a draft, so the text does not say that it is one.
		text := report.Note(report.Say("This is no longer ready to merge."), report.Verdict(a))
		if a.Action == verdict.Draft && Accuses(a, p.SuspectID()) {
			text = text.Then(report.Note(report.Say("%s %s", a.NoRevert, a.ToBeReady)))
		}
		return []Step{p.step("make a draft of", MarkDraft{p.Number}, describe, p.comment(m, text))}
	}

	key := passedKeyPrefix + p.Head
	reported := p.HasComment(key) || slices.Contains(p.Comments[readyKey].Cited, p.Run.BuildID)
	if p.Run.Outcome != history.PassedTest || reported {
		return nil
	}
	text := report.Note(report.Say("With this revert, %s got through what was failing.", report.Link(a.Job.Presubmit, p.Run.Trial.Address)))
	if a.Action == verdict.Draft && Accuses(a, p.SuspectID()) {
		text = text.Then(report.Note(report.Say("It stays a draft for now. %s", a.ToBeReady)))
	}
	return []Step{p.step("report the presubmit's pass in", describe, p.comment(commentMarker(key), text))}
}

// hasLostItsProof reports whether the bot made p ready, and all the evidence now allows a draft at most.
func (p *Pull) hasLostItsProof() bool {
	a := p.Analysis
	seesAll := isComplete(a) && a.Window != nil && !p.Marker.FromDumps
	isProven := a.Kind == verdict.Culprit && a.Action != verdict.Draft && Accuses(a, p.SuspectID())
	return seesAll && !isProven && !p.isKeptAsDraft() && !p.takenOver()
}

// isKeptAsDraft reports whether the bot made p a draft, and has not marked it ready since.
func (p *Pull) isKeptAsDraft() bool {
	if comment, found := p.Comments[readyKey]; found {
		return comment.Says != ""
	}
	return p.Marker.Draft
}
