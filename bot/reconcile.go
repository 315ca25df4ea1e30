package bot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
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
func (s state) reconcileRevert(p *pull) []step {
	wasClosedByBot := p.marker.Withdrawn != "" || p.marker.Dismissed != nil
	switch {
	case p.Merged:
		return reportAfterMerge(p)
	case !p.Open:
		return nil
	case p.reopened && wasClosedByBot:
		return []step{p.step("record the reopening of", p.editMarker(func(m *marker) {
			m.Withdrawn = ""
			m.Dismissed = nil
		}))}
	case p.marker.Build == "" && p.analysis != nil:
		return []step{p.step("record the failure behind", p.editMarker(func(m *marker) { m.setFailure(p.analysis) }))}
	}
	// One that stays open despite a reason to withdraw is kept up like any other.
	if reason, found := s.findWithdrawReason(p); found {
		if steps := withdraw(p, reason); len(steps) > 0 || p.offBranch {
			return steps
		}
	}
	steps := slices.Concat(finishTriage(p), s.addTitlePrefix(p), noteFixes(p))
	if p.hasUnrecordedTrial() {
		// A push or a new run would replace the status, which is the only other record of it.
		record := p.step("record the presubmit's run on", p.editMarker(p.recordTrial))
		return slices.Concat(steps, []step{record}, s.reportProgress(p))
	}
	evidence := citeNewFailures(p)
	if s.needsRebuild(p, len(evidence) > 0) {
		return slices.Concat(steps, []step{p.step("rebuild the branch of", p.rebuild(p.revert, p.marker.Whole))}, evidence)
	}
	return slices.Concat(steps, evidence, s.noteSkippedPins(p), s.reportProgress(p), s.requestTrial(p))
}

// finishTriage adds the labels and reviewers, if the run that opened p did not get to that.
func finishTriage(p *pull) []step {
	if !p.marker.TriageDue {
		return nil
	}
	return []step{p.step("add the labels and reviewers of", addTriage{branch: p.Branch, revert: p.revert})}
}

// addTitlePrefix prefixes, once, the title of a revert that is older than that setting.
func (s state) addTitlePrefix(p *pull) []step {
	if s.TitlePrefix == "" || p.marker.Prefixed || !strings.HasPrefix(p.Title, revertTitleStart) {
		return nil
	}
	edit := p.editMarker(func(m *marker) { m.Prefixed = true })
	edit.title = p.Title
	return []step{p.step("add the prefix to the title of", edit)}
}

// noteFixes keeps the notice of open fixes current.
func noteFixes(p *pull) []step {
	if slices.Equal(p.fixes, p.marker.Fixes) {
		return nil
	}
	return []step{p.step("update the list of open fixes in", p.editMarker(func(m *marker) { m.Fixes = p.fixes }))}
}

// citeNewFailures keeps the one evidence comment current.
func citeNewFailures(p *pull) []step {
	if p.analysis == nil || p.known {
		return nil
	}
	inComment := p.comments[evidenceKey].Cited
	uncited := slices.DeleteFunc(incidentBuilds(p.analysis), func(id string) bool {
		return slices.Contains(p.marker.Cited, id) || slices.Contains(inComment, id)
	})
	if len(uncited) == 0 {
		return nil
	}
	m := commentMarker(evidenceKey)
	m.Cited = lastN(slices.Concat(inComment, uncited), maxCited)
	opening := report.Say("So far %s failed alike. The bot edits this comment as more do.", prose.Count(len(p.analysis.History.Failures), "build"))
	st := p.step("cite "+prose.Count(len(uncited), "more failed build")+" in", p.comment(m, report.Evidence(p.analysis, opening)))
	st.publishes = p.analysis
	return []step{st}
}

// needsRebuild says yes only if the branch cannot merge as it is, or is behind at a
// new failure and has nothing to lose: every push drops lgtm and aborts the running jobs.
func (s state) needsRebuild(p *pull, newFailure bool) bool {
	if p.adopted || p.revert.Patch == "" || p.run.state == running {
		return false
	}
	nothingToLose := !p.hasLabel("lgtm") && p.run.saysNothing()
	cannotMerge := p.head.Conflicts || p.holdsDropped
	isOutOfDate := s.isBehind(p) && newFailure
	return cannotMerge || (isOutOfDate && nothingToLose)
}

// isBehind reports whether p's branch is not built on the tip.
func (s state) isBehind(p *pull) bool { return p.head.Base != s.origin.Tip || p.holdsDropped }

// rebuild replaces p's branch with a revert on the tip.
func (p *pull) rebuild(revert gitops.Revert, whole bool) pushBranch {
	return p.push(revert, revertMessage(revertTitle(p.change, revert, whole), p.marker.Commits, whole))
}

// noteSkippedPins tells when a rebuilt branch reverts less than the description says.
func (s state) noteSkippedPins(p *pull) []step {
	key := fmt.Sprint("skipped ", len(p.revert.Skipped))
	if s.isBehind(p) || len(p.revert.Skipped) <= p.marker.Skipped || p.hasComment(key) {
		return nil
	}
	text := report.Note(report.Say("Some versions have changed again since this was opened, so the branch now reverts less.")).Then(report.Caveats(p.revert))
	return []step{p.step("name the pins that moved on in", p.comment(commentMarker(key), text))}
}

// reportProgress marks a draft ready once the verdict allows, and reports a pass of the presubmit.
func (s state) reportProgress(p *pull) []step {
	a := p.analysis
	if a == nil {
		return nil
	}
	describe := p.editText(s.revertText(p.marker, p.change, p.revert, a))
	isReady := a.Action == verdict.Revert && accuses(a, p.suspectID())
	proof := ""
	if suspect := suspectWith(a, p.suspectID()); suspect != nil {
		proof = suspect.Proof
	}

	if isReady && p.marker.Draft && !p.hasComment(readyKey) {
		m := commentMarker(readyKey)
		m.Cited = []string{p.run.buildID}
		text := report.Note(report.Say("This is no longer a draft."), report.Verdict(a))
		return []step{p.step("mark as ready", markReady{p.Number, p.Head}, describe, p.comment(m, text))}
	}

	key := passedKeyPrefix + p.Head
	reported := p.hasComment(key) || slices.Contains(p.comments[readyKey].Cited, p.run.buildID)
	if p.run.outcome != verdict.PassedTest || reported {
		return nil
	}
	if proof == "" {
		proof = "That is no proof yet. " + a.Next
	}
	text := report.Note(report.Say("With this revert, %s got through what was failing. %s", report.Link(a.Job.Presubmit, p.run.trial.Address), proof))
	return []step{p.step("report the presubmit's pass in", describe, p.comment(commentMarker(key), text))}
}
