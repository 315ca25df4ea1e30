package bot

import (
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// draftLife is how long a draft may wait with no test and no comment from a person.
const draftLife = 7 * day

// A withdrawalCause is why a revert should not merge. Markers store it.
type withdrawalCause string

const (
	leftBranch withdrawalCause = "left-the-branch"
	refuted    withdrawalCause = "presubmit-failed-alike"
	cleared    withdrawalCause = "cleared"
	movedOn    withdrawalCause = "moved-on"
	recovered  withdrawalCause = "recovered"
	elsewhere  withdrawalCause = "points-elsewhere"
	aged       withdrawalCause = "aged"
)

// A withdrawalRule describes the evidence for its cause, or returns nil if that does not hold.
type withdrawalRule struct {
	cause withdrawalCause
	// clause completes "withdrawn because …" in the digest.
	clause   string
	evidence func(state, *pull) report.Line
}

// withdrawalRules are tried in order. None of them takes an unreadable build as evidence.
var withdrawalRules = []withdrawalRule{
	{leftBranch, "the change has left the branch", state.changeLeftBranch},
	{refuted, "the presubmit failed alike with it", state.presubmitFailedAlike},
	{cleared, "a build cleared the change", state.changeIsCleared},
	{movedOn, "the version has changed again", state.pinMovedOn},
	{recovered, "the job had recovered", state.jobRecovered},
	{elsewhere, "the evidence pointed elsewhere", state.evidencePointsElsewhere},
	{aged, "nobody tested or discussed it for 7 days", state.draftIsAbandoned},
}

// A withdrawReason is a cause with its evidence.
type withdrawReason struct {
	cause withdrawalCause
	text  report.Line
}

// findWithdrawReason returns the first reason why p should not merge.
func (s state) findWithdrawReason(p *pull) (withdrawReason, bool) {
	for _, rule := range withdrawalRules {
		if text := rule.evidence(s, p); text != nil {
			return withdrawReason{rule.cause, text}, true
		}
	}
	if p.marker.Withdrawn != "" { // a run recorded the withdrawal, and stopped before it closed
		return withdrawReason{p.marker.Withdrawn, report.Say("The evidence no longer supported it when the bot last looked.")}, true
	}
	return withdrawReason{}, false
}

func (s state) changeLeftBranch(p *pull) report.Line {
	if !p.offBranch {
		return nil
	}
	return report.Say("Commit %s is no longer on %s, whose history has been rewritten.", p.change.Name(), report.Code(s.origin.Branch))
}

func (state) presubmitFailedAlike(p *pull) report.Line {
	if p.run.outcome != verdict.SameFailure {
		return nil
	}
	return report.Say("The presubmit's build %s has this revert, and failed alike.", report.Link(p.run.buildID, p.run.trial.Address))
}

func (state) changeIsCleared(p *pull) report.Line {
	if p.analysis == nil {
		return nil
	}
	return clearedBy(p.analysis, p.suspectID())
}

// clearedBy names the build that clears a commit, or returns nil.
func clearedBy(a *analyser.Analysis, commit string) report.Line {
	for _, c := range a.Cleared {
		if c.ID == commit {
			return report.Say("The change is cleared by build %s. %s", report.Link(c.By.ID, c.By.URL), c.Reason)
		}
	}
	return nil
}

func (state) pinMovedOn(p *pull) report.Line {
	nothingToRevert := p.revert.Patch == ""
	// Of several pins, the one that the failure points to may be the one that moved.
	linkedPinMoved := p.analysis != nil && accuses(p.analysis, p.suspectID()) && p.analysis.Failed(verdict.OnBranch)
	switch {
	case len(p.revert.Skipped) > 0 && (nothingToRevert || linkedPinMoved):
		skipped := p.revert.Skipped[0]
		text := report.Say("The version has changed again: %s no longer has %s.", report.Code(skipped.File), report.Code(skipped.After))
		if skipped.Now != "" {
			text = report.Say("%s It now has %s.", text, report.Code(skipped.Now))
		}
		return text
	case nothingToRevert && p.head.Conflicts:
		return report.Say("The branch conflicts, and cannot be rebuilt: %s", report.Code(p.revert.Refusal))
	}
	return nil
}

// isComplete reports whether a is an analysis for which everything could be read.
func isComplete(a *analyser.Analysis) bool {
	return a != nil && len(a.Problems) == 0 && !a.Failed(verdict.LogSeen)
}

func (state) jobRecovered(p *pull) report.Line {
	if !isComplete(p.analysis) || p.analysis.History.Recovery == nil {
		return nil
	}
	b := p.analysis.History.Recovery
	return report.Say("The job recovered without this revert: build %s, of %s, got through what was failing.", report.Link(b.ID, b.URL), b.Day())
}

func (state) evidencePointsElsewhere(p *pull) report.Line {
	a := p.analysis
	if !isComplete(a) {
		return nil
	}
	build := report.Link(a.Build.ID, a.Build.Link())
	for _, finding := range a.Findings {
		if finding.ID == conditions.StaleCondition {
			return report.Say("Build %s points elsewhere. %s", build, finding.Summary)
		}
	}
	noChangeToBlame := a.Kind == verdict.Flake || a.Kind == verdict.Infrastructure
	if noChangeToBlame || hasBetterSuspect(p) {
		return report.Say("Build %s points elsewhere. %s", build, a.Summary)
	}
	return nil
}

// hasBetterSuspect reports whether what p reverts is no longer a suspect, or another has a stronger link.
func hasBetterSuspect(p *pull) bool {
	if p.analysis.Window == nil {
		return false
	}
	own := suspectWith(p.analysis, p.suspectID())
	return own == nil || (!p.marker.Strong && p.analysis.Suspects[0].Link > own.Link)
}

func (s state) draftIsAbandoned(p *pull) report.Line {
	if !p.Draft || p.discussed || s.now.Sub(p.Created) < draftLife {
		return nil
	}
	tested := !p.run.saysNothing()
	for key := range p.comments {
		tested = tested || strings.HasPrefix(key, passedKeyPrefix)
	}
	// Without all of its builds, there is no knowing that it would not be ready by now.
	if tested || !isComplete(p.analysis) || p.analysis.Action == verdict.Revert {
		return nil
	}
	return report.Say("This draft has gone untested and unanswered for 7 days. It comes back by itself only if the evidence singles the change out.")
}

// withdraw closes p or, if a person has taken it over, tells them once why it would.
func withdraw(p *pull, reason withdrawReason) []step {
	if p.takenOver() {
		key := "doubt " + string(reason.cause)
		if p.hasComment(key) || reason.cause == aged {
			return nil
		}
		text := report.Note(reason.text, report.Say("A person has requested, reopened or committed to this pull request, so the bot leaves it open."))
		return []step{p.step("raise a doubt in", p.comment(commentMarker(key), text))}
	}

	record := p.editMarker(func(m *marker) {
		m.Withdrawn = reason.cause
		p.recordTrial(m)
	})
	// If a person has closed it meanwhile, that must stay a dismissal.
	record.onlyIf = func(now github.Pull, m marker) bool { return now.Open || m.Withdrawn != "" }
	next := report.Say("To have it proposed again, comment `/ci-analyser revert`.")
	switch {
	case reason.cause == leftBranch:
		next = report.Say("If the change lands again and the job fails, the bot proposes a new revert.")
	case reason.cause == recovered && !p.marker.Comeback:
		next = report.Say("If the failure resumes, the bot proposes it once more. %s", next)
	}
	text := report.Note(report.Say("Withdrawn. %s", reason.text), next)
	// The marker comes first: a pull request that is closed without it reads as dismissed.
	return []step{p.step("withdraw", record, p.comment(commentMarker("withdrawn"), text), closePull{p.Number, p.Head})}
}
