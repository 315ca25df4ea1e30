package bot

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// proposeRevert opens the revert that an incident calls for, unless that has been done.
func (s state) proposeRevert(in *incident) []step {
	target := in.target
	if !s.OpenReverts || in.known || !target.mayOpenUnasked(in.Action) {
		return nil
	}
	if in.Action == verdict.Draft && s.openPullFor(in.Analysis) != nil {
		return nil // an incident has one draft at a time
	}
	if target.theirs != nil {
		return addEvidenceToTheirs(in)
	}
	suspect := in.Suspects[0]
	m := marker{Strong: suspect.Link == link.Strong}
	m.Draft = in.Action == verdict.Draft
	m.Comeback = len(target.attempts) > 0
	if target.change.ID != suspect.ID {
		m.Original = suspect.ID
	}
	return []step{s.openRevert(m, target, in.Analysis)}
}

// mayOpenUnasked reports whether the bot may open a revert of t for a verdict with
// that action. A withdrawn revert comes back once: when the failure resumes after
// a recovery, or when a draft that nobody looked at has become a ready revert.
func (t *revertTarget) mayOpenUnasked(action verdict.Action) bool {
	last := t.lastAttempt()
	if last == nil {
		return true
	}
	if last.Open || last.Merged || last.marker.Dismissed != nil {
		return false
	}
	if slices.ContainsFunc(t.attempts, func(p *pull) bool { return p.marker.Comeback }) {
		return false
	}
	cause := last.marker.Withdrawn
	return cause == recovered || (cause == aged && action == verdict.Revert)
}

// addEvidenceToTheirs comments once on a person's revert of the same change.
func addEvidenceToTheirs(in *incident) []step {
	theirs, change := in.target.theirs, in.target.change
	key := "evidence for " + change.ID
	if theirs.hasComment(key) {
		return nil
	}
	opening := report.Say("This looks like a revert of %s, so the bot opens none of its own. Here is its evidence.", change.Name())
	st := theirs.step("add the evidence against "+change.Name()+" to", theirs.comment(commentMarker(key), report.Evidence(in.Analysis, opening)))
	st.publishes = in.Analysis
	return []step{st}
}

// openRevert pushes a revert's branch and opens its pull request. It completes m,
// which says why it is opened. a is nil if no failure is tied to it.
func (s state) openRevert(m marker, target *revertTarget, a *analyser.Analysis) step {
	m.Kind = revertDescription
	m.Commits = target.commits
	m.Skipped = len(target.revert.Skipped)
	m.Fixes = target.fixes
	m.Prefixed = s.TitlePrefix != ""
	m.TriageDue = true
	if len(target.attempts) == 0 {
		m.Author = target.author
	}
	if a != nil {
		m.setFailure(a)
		m.Cited = incidentBuilds(a)
	}

	branch := revertBranch(target.change.ID, len(target.attempts))
	kind := "pull request"
	if m.Draft {
		kind = "draft pull request"
	}
	summary := fmt.Sprintf("open a %s that reverts %s, from branch %s", kind, target.change.Name(), branch)
	if a != nil && a.Job.Presubmit != "" {
		summary += ", to be tested by " + a.Job.Presubmit
	}
	title := revertTitle(target.change, target.revert, m.Whole)
	return step{summary: summary, publishes: a, writes: []write{
		pushBranch{branch: branch, revert: target.revert, message: revertMessage(title, m.Commits, m.Whole)},
		createPull{pull: s.newPull(title, branch, m.Draft), marker: m, body: s.revertText(m, target.change, target.revert, a)},
		addTriage{branch: branch, revert: target.revert},
	}}
}

// newPull returns a pull request to create, without its body.
func (s state) newPull(title, branch string, draft bool) github.Pull {
	return github.Pull{
		Title: s.TitlePrefix + title, Draft: draft,
		Base: s.origin.Branch, Branch: branch, HeadRepository: cmp.Or(s.Fork, s.origin.Name),
	}
}

// revertText returns the bot's part of a revert's description.
func (s state) revertText(m marker, change gitops.Commit, revert gitops.Revert, a *analyser.Analysis) report.Document {
	text := report.PullBody(report.Proposal{
		Origin: s.origin, Change: change, Revert: revert, Whole: m.Whole,
		Analysis: a, RequestedBy: m.RequestedBy, Commands: commandList(),
	})
	if m.Original != "" && a != nil {
		if original := suspectWith(a, m.Original); original != nil {
			text = report.Note(report.Say("%s put back the version from %s, after that had been reverted.", change.Name(), original.Name())).Then(text)
		}
	}
	if a != nil && slices.ContainsFunc(a.History.Trials, func(t verdict.TrialRun) bool { return len(t.Reverts) == 0 }) {
		text = text.Then(report.Note(report.Say("An experiment found it."))).Then(trialList(a))
	}
	if m.Author != "" && !github.IsRobot(m.Author) {
		text = text.Then(report.Note(report.Say("%s wrote %s.", report.Mention(m.Author), change.Name())))
	}
	return text
}
