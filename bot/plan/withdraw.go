package plan

import (
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/report"
)

// draftLife is how long a draft may wait with no test and no comment from a person.
const draftLife = 7 * day

// A WithdrawalCause is why a revert should not merge. Markers store it.
type WithdrawalCause string

const (
	leftBranch WithdrawalCause = "left-the-branch"
	refuted    WithdrawalCause = "presubmit-failed-alike"
	cleared    WithdrawalCause = "cleared"
	movedOn    WithdrawalCause = "moved-on"
	recovered  WithdrawalCause = "recovered"
	elsewhere  WithdrawalCause = "points-elsewhere"
	aged       WithdrawalCause = "aged"
)

// A withdrawalRule describes the evidence for its cause, or returns nil if that does not hold.
type withdrawalRule struct {
	cause WithdrawalCause
	// clause completes "withdrawn because …" in the digest.
	clause   string
	evidence func(State, *Pull) report.Line
}

// withdrawalRules are tried in order. None of them takes an unreadable build as evidence.
var withdrawalRules = []withdrawalRule{
	{leftBranch, "the change has left the branch", State.changeLeftBranch},
	{refuted, "the presubmit failed alike with it", State.presubmitFailedAlike},
	{cleared, "a build cleared the change", State.changeIsCleared},
	{movedOn, "the version has changed again", State.pinMovedOn},
	{recovered, "the job had recovered", State.jobRecovered},
	{elsewhere, "the evidence pointed elsewhere", State.evidencePointsElsewhere},
	{aged, "nobody tested or discussed it for 7 days", State.draftIsAbandoned},
}

// A withdrawReason is a cause with its evidence.
type withdrawReason struct {
	cause WithdrawalCause
	text  report.Line
}

// findWithdrawReason returns the first reason why p should not merge.
func (s State) findWithdrawReason(p *Pull) (withdrawReason, bool) {
	for _, rule := range withdrawalRules {
		if text := rule.evidence(s, p); text != nil {
			return withdrawReason{rule.cause, text}, true
		}
	}
	if p.Marker.Withdrawn != "" { // a run recorded the withdrawal, and stopped before it closed
		return withdrawReason{p.Marker.Withdrawn, report.Say("The evidence no longer supported it when the bot last looked.")}, true
	}
	return withdrawReason{}, false
}

func (s State) changeLeftBranch(p *Pull) report.Line {
	if !p.OffBranch {
		return nil
	}
	return report.Say("Commit %s is no longer on %s, whose history has been rewritten.", p.Change.Name(), report.Code(s.Origin.Branch))
}

func (State) presubmitFailedAlike(p *Pull) report.Line {
	if p.Run.Outcome != history.SameFailure {
		return nil
	}
	// A failure that comes and goes may strike a right revert. The verdict knows whether this one does.
	if own := SuspectWith(p.Analysis, p.SuspectID()); own != nil && own.Refuted == "" {
		return nil
	}
	return report.Say("The presubmit's build %s has this revert, and failed alike.", report.Link(p.Run.BuildID, p.Run.Trial.Address))
}

func (State) changeIsCleared(p *Pull) report.Line {
	if p.Analysis == nil {
		return nil
	}
	return clearedBy(p.Analysis, p.SuspectID())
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

func (State) pinMovedOn(p *Pull) report.Line {
	nothingToRevert := p.Revert.Patch == ""
	// Of several pins, the one that the failure points to may be the one that moved.
	linkedPinMoved := p.Analysis != nil && Accuses(p.Analysis, p.SuspectID()) && p.Analysis.Failed(verdict.OnBranch)
	switch {
	case p.awaitsBuildOfNewerBump() && (p.Draft || !p.saidItWaits()):
		return nil // it waits as a draft, unless it cannot be made one
	case len(p.Revert.Skipped) > 0 && (nothingToRevert || linkedPinMoved):
		return versionChanged(p.Revert.Skipped[0])
	case nothingToRevert && p.Pushed.Conflicts:
		return report.Say("The branch conflicts, and cannot be rebuilt: %s", report.Code(p.Revert.Refusal))
	}
	return nil
}

func versionChanged(pin gitops.Skipped) report.Line {
	text := report.Say("The version has changed again: %s no longer has %s.", report.Code(pin.File), report.Code(pin.After))
	if pin.Now == "" {
		return text
	}
	return report.Say("%s It now has %s.", text, report.Code(pin.Now))
}

// isComplete reports whether a lacks no log, dump or build that is gone for good. The
// loss of the evidence against a change is no reason to take back what was said of it.
func isComplete(a *analyser.Analysis) bool {
	isLostDump := func(f verdict.Finding) bool { return f.ID == verdict.MissingEvidence && bool(f.Private) }
	return a != nil && len(a.Problems) == 0 && !a.Failed(verdict.LogSeen) && !slices.ContainsFunc(a.Findings, isLostDump)
}

func (State) jobRecovered(p *Pull) report.Line {
	if p.Analysis == nil || p.Analysis.History.Recovery == nil {
		return nil
	}
	b := p.Analysis.History.Recovery
	return report.Say("The job recovered without this revert: build %s, of %s, got through what was failing.", report.Link(b.ID, b.URL), b.Day())
}

func (State) evidencePointsElsewhere(p *Pull) report.Line {
	a := p.Analysis
	if !isComplete(a) {
		return nil
	}
	build := report.Link(a.Build.ID, a.Build.Link())
	for _, finding := range a.Findings {
		if finding.ID == conditions.StaleCondition {
			return report.Say("Build %s points elsewhere. %s", build, finding.Summary)
		}
	}
	// A model's lead may be all that set the rules' outage aside, and losing a diagnosis withdraws nothing.
	noChangeToBlame := a.Kind == verdict.Flake || a.Kind == verdict.Infrastructure && !p.Marker.Diagnosed
	if noChangeToBlame || hasBetterSuspect(p) {
		return report.Say("Build %s points elsewhere. %s", build, a.Summary)
	}
	return nil
}

// hasBetterSuspect reports whether what p reverts is no longer a suspect, or another has a stronger link.
func hasBetterSuspect(p *Pull) bool {
	if p.Analysis.Window == nil {
		return false
	}
	own := SuspectWith(p.Analysis, p.SuspectID())
	return own == nil || (!p.Marker.Strong && !p.Marker.Diagnosed && p.Analysis.Suspects[0].Link > own.Link)
}

func (s State) draftIsAbandoned(p *Pull) report.Line {
	if !p.Draft || p.Discussed || s.Now.Sub(p.Created) < draftLife {
		return nil
	}
	tested := !p.Run.saysNothing()
	for key := range p.Comments {
		tested = tested || strings.HasPrefix(key, passedKeyPrefix)
	}
	// Without all of its builds, there is no knowing that it would not be ready by now.
	if tested || !isComplete(p.Analysis) || p.Analysis.Action == verdict.Revert {
		return nil
	}
	return report.Say("This draft has gone untested and unanswered for 7 days. It comes back by itself only if the evidence singles the change out.")
}

// withdraw closes p or, if a person has taken it over, tells them once why it would.
func withdraw(p *Pull, reason withdrawReason) []Step {
	if p.takenOver() {
		key := "doubt " + string(reason.cause)
		if p.HasComment(key) || reason.cause == aged {
			return nil
		}
		text := report.Note(reason.text, report.Say("A person has requested, reopened or committed to this pull request, so the bot leaves it open."))
		return []Step{p.step("raise a doubt in", p.comment(commentMarker(key), text))}
	}

	record := p.editMarker(func(m *Marker) {
		m.Withdrawn = reason.cause
		p.recordTrial(m)
	})
	next := report.Say("To have it proposed again, comment `/ci-analyser revert`.")
	switch {
	case reason.cause == leftBranch:
		next = report.Say("If the change lands again and the job fails, the bot proposes a new revert.")
	case reason.cause == recovered && !p.Marker.Comeback:
		next = report.Say("If the failure resumes, the bot proposes it once more. %s", next)
	}
	text := report.Note(report.Say("Withdrawn. %s", reason.text), next)
	// The marker comes first: a pull request that is closed without it reads as dismissed.
	return []Step{p.step("withdraw", record, p.comment(commentMarker("withdrawn"), text), ClosePull{p.Number, p.Head})}
}
