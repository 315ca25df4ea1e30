package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/report"
)

// The keys of comments on a revert.
const (
	evidenceKey     = "evidence"
	readyKey        = "ready"
	passedKeyPrefix = "passed " // followed by the head
)

// reconcileRevert returns what is due for one of the bot's reverts.
func (s State) reconcileRevert(p *Pull) []Step {
	wasClosedByBot := p.Marker.Withdrawn != "" || p.Marker.Dismissed != nil
	switch {
	case p.Merged:
		return reportAfterMerge(p)
	case !p.Open:
		return nil
	case p.Reopened && wasClosedByBot:
		return []Step{p.step("record the reopening of", p.editMarker(func(m *Marker) {
			m.Withdrawn = ""
			m.Dismissed = nil
		}))}
	case p.Marker.Build == "" && p.Analysis != nil:
		return []Step{p.step("record the failure behind", p.editMarker(func(m *Marker) { m.setFailure(p.Analysis) }))}
	}
	if steps := s.followOtherJob(p); len(steps) > 0 {
		return steps
	}
	if steps := s.extendToLaterBumps(p); len(steps) > 0 {
		return steps
	}
	// One that stays open despite a reason to withdraw is kept up like any other.
	if reason, found := s.findWithdrawReason(p); found {
		if steps := withdraw(p, reason); len(steps) > 0 || p.OffBranch {
			return steps
		}
	}
	steps := slices.Concat(finishTriage(p), s.addTitlePrefix(p), noteFixes(p), s.updateDiagnosis(p))
	if p.hasUnrecordedTrial() {
		// A push or a new run would replace the status, which is the only other record of it.
		record := p.step("record the presubmit's run on", p.editMarker(p.recordTrial))
		return slices.Concat(steps, []Step{record}, s.reportProgress(p))
	}
	evidence := citeNewFailures(p)
	if p.awaitsBuildOfNewerBump() {
		return slices.Concat(steps, evidence, holdForNewerBump(p))
	}
	if s.needsRebuild(p, len(evidence) > 0) {
		return slices.Concat(steps, []Step{p.step("rebuild the branch of", p.rebuild(p.Revert, p.Marker.Whole))}, evidence)
	}
	return slices.Concat(steps, evidence, s.noteSkippedPins(p), s.reportProgress(p), s.requestTrial(p))
}

// followOtherJob ties a revert whose job has recovered to another job in which the same
// failure goes on, and calls for the same revert. It would otherwise be withdrawn and opened again.
func (s State) followOtherJob(p *Pull) []Step {
	if p.Analysis == nil || p.Analysis.History.Recovery == nil {
		return nil
	}
	for _, in := range s.Incidents {
		if in.Target == nil || in.Target.Change.ID != p.Change.ID || !p.Marker.IsAbout(in.Analysis) {
			continue
		}
		edit := p.editText(s.revertText(p.Marker, p.Change, p.Revert, in.Analysis))
		edit.to.setFailure(in.Analysis)
		return []Step{p.step("name the job that still fails in", edit)}
	}
	return nil
}

// finishTriage adds the labels and reviewers, if the run that opened p did not get to that.
func finishTriage(p *Pull) []Step {
	if !p.Marker.TriageDue {
		return nil
	}
	return []Step{p.step("add the labels and reviewers of", AddTriage{Branch: p.Branch, Revert: p.Revert})}
}

// addTitlePrefix prefixes, once, the title of a revert that is older than that setting.
func (s State) addTitlePrefix(p *Pull) []Step {
	if s.TitlePrefix == "" || p.Marker.Prefixed || !strings.HasPrefix(p.Title, revertTitleStart) {
		return nil
	}
	edit := p.editMarker(func(m *Marker) { m.Prefixed = true })
	edit.title = p.Title
	return []Step{p.step("add the prefix to the title of", edit)}
}

// noteFixes keeps the notice of open fixes current.
func noteFixes(p *Pull) []Step {
	if slices.Equal(p.Fixes, p.Marker.Fixes) {
		return nil
	}
	return []Step{p.step("update the list of open fixes in", p.editMarker(func(m *Marker) { m.Fixes = p.Fixes }))}
}

// CitedLater returns the builds that p's evidence comment cites.
func (p *Pull) CitedLater() []string { return p.Comments[evidenceKey].Cited }

// citeNewFailures keeps the one evidence comment current.
func citeNewFailures(p *Pull) []Step {
	if p.Analysis == nil || p.Known {
		return nil
	}
	inComment := p.CitedLater()
	uncited := slices.DeleteFunc(incidentBuilds(p.Analysis), func(id string) bool {
		return slices.Contains(p.Marker.Cited, id) || slices.Contains(inComment, id)
	})
	if len(uncited) == 0 {
		return nil
	}
	m := commentMarker(evidenceKey)
	m.Cited = list.Last(slices.Concat(inComment, uncited), maxCited)
	opening := report.Say("So far %s failed alike. The bot edits this comment as more do.", prose.Count(len(p.Analysis.History.Failures), "build"))
	return []Step{p.step("cite "+prose.Count(len(uncited), "more failed build")+" in", p.comment(m, report.Evidence(p.Analysis, opening)))}
}

// needsRebuild says yes only if the branch cannot merge as it is, or is behind at a
// new failure and has nothing to lose: every push drops lgtm and aborts the running jobs.
func (s State) needsRebuild(p *Pull, newFailure bool) bool {
	if p.Adopted || p.Revert.Patch == "" || s.mayBeRunning(p) {
		return false
	}
	nothingToLose := !p.hasLabel("lgtm") && p.Run.saysNothing()
	cannotMerge := p.Pushed.Conflicts || p.HoldsDropped
	isOutOfDate := s.isBehind(p) && newFailure
	return cannotMerge || (isOutOfDate && nothingToLose)
}

// isBehind reports whether p's branch is not built on the tip.
func (s State) isBehind(p *Pull) bool { return p.Pushed.Base != s.Origin.Tip || p.HoldsDropped }

// rebuild replaces p's branch with a revert on the tip.
func (p *Pull) rebuild(revert gitops.Revert, whole bool) PushBranch {
	return p.push(revert, revertMessage(revertTitle(p.Change, revert, whole, nil), p.Marker.Commits, whole))
}

// noteSkippedPins tells when a rebuilt branch reverts less than the description says.
func (s State) noteSkippedPins(p *Pull) []Step {
	key := fmt.Sprint("skipped ", len(p.Revert.Skipped))
	if s.isBehind(p) || len(p.Revert.Skipped) <= p.Marker.Skipped || p.HasComment(key) {
		return nil
	}
	text := report.Note(report.Say("Some versions have changed again since this was opened, so the branch now reverts less.")).Then(report.Caveats(p.Revert))
	return []Step{p.step("name the pins that moved on in", p.comment(commentMarker(key), text))}
}
