package plan

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/report"
)

// awaitsBuildOfNewerBump reports whether p's pin has been bumped again, and no build has
// tested that yet. The bump may be somebody's fix, or may be as bad as the last.
func (p *Pull) awaitsBuildOfNewerBump() bool {
	if p.Analysis == nil || p.takenOver() || p.Marker.Whole {
		return false
	}
	hasNewVersion := func(pin gitops.Skipped) bool { return pin.Reason == gitops.MovedOn }
	isOffBranch := Accuses(p.Analysis, p.SuspectID()) && p.Analysis.Failed(verdict.OnBranch)
	return isOffBranch && slices.ContainsFunc(p.Revert.Skipped, hasNewVersion)
}

// saidItWaits reports whether the bot has said that p waits for a build of a newer bump.
func (p *Pull) saidItWaits() bool {
	return p.Comments[readyKey].Says == saysWaiting+p.Marker.NewestBump()
}

// holdForNewerBump keeps p a draft until a build has tested the newer bump.
func holdForNewerBump(p *Pull) []Step {
	if p.saidItWaits() {
		return nil
	}
	m := commentMarker(readyKey)
	m.Says = saysWaiting + p.Marker.NewestBump()
	text := report.Note(versionChanged(p.Revert.Skipped[0]),
		report.Say("That may be the fix, so this waits as a draft. If the next build fails alike, the bot reverts that bump here too; if it passes, the bot withdraws this."))
	return []Step{p.step("wait for a build of the newer version in", MarkDraft{p.Number}, p.comment(m, text))}
}

// extendToLaterBumps adds to p the later bumps that have failed alike, so that it still goes
// back to the last version that passed. Its branch conflicts with them, and so is rebuilt next.
func (s State) extendToLaterBumps(p *Pull) []Step {
	a := p.Analysis
	if a == nil || p.takenOver() || !ProposesRevert(a) || !Accuses(a, p.Marker.Change()) {
		return nil
	}
	target := TargetOf(a)
	if !target.hasBumpSince(p.Marker) {
		return nil
	}
	bump := a.Suspects[0].Later[len(target.Later)-1]
	extended := p.Marker
	extended.Later = target.Later
	extended.Skipped = len(target.Revert.Skipped)
	edit := p.editText(s.revertText(extended, target.Change, target.Revert, a))
	edit.to = extended

	m := commentMarker(readyKey)
	m.Says = saysExtended + bump.ID
	text := report.Note(report.Say("The job fails alike with %s, so this now goes from that version back to the last that passed.", bump.Name()))
	// It is a draft until its branch has been rebuilt, and the verdict allows more.
	return []Step{p.step("add the revert of "+bump.Name()+" to", MarkDraft{p.Number}, p.comment(m, text), edit)}
}
