package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// proposeRevert opens the revert that an incident calls for, unless that has been done.
func (s State) proposeRevert(in *Incident) []Step {
	target := in.Target
	if !s.OpenReverts || in.Known || !target.MayOpenUnasked(in.Action) {
		return nil
	}
	if in.Action == verdict.Draft && s.OpenPullFor(in.Analysis) != nil {
		return nil // an incident has one draft at a time
	}
	if target.Theirs != nil {
		return addEvidenceToTheirs(in)
	}
	suspect := in.Suspects[0]
	m := Marker{Strong: suspect.Link == link.Strong}
	m.FromDumps = slices.ContainsFunc(suspect.For, func(r link.Reason) bool { return bool(r.Log.Private && !in.Build.Private) })
	m.Draft = in.Action == verdict.Draft
	m.Diagnosed = suspect.Diagnosed == verdict.High
	m.Comeback = len(target.Attempts) > 0 && !target.LastAttempt().givesWayToLaterBump()
	if target.Change.ID != suspect.ID {
		m.Original = suspect.ID
	}
	st := s.openRevert(m, target, in.Analysis)
	st.opensFor = in.Analysis
	return []Step{st}
}

// MayOpenUnasked reports whether the bot may open a revert of t for a verdict with
// that action. A withdrawn revert comes back once: when the failure resumes after
// a recovery, or when a draft that nobody looked at has become a ready revert.
func (t *RevertTarget) MayOpenUnasked(action verdict.Action) bool {
	last := t.LastAttempt()
	if last == nil {
		return true
	}
	if last.Open || last.Marker.Dismissed != nil {
		return false
	}
	if last.givesWayToLaterBump() {
		return t.hasBumpSince(last.Marker)
	}
	if slices.ContainsFunc(t.Attempts, func(p *Pull) bool { return p.Marker.Comeback }) {
		return false
	}
	cause := last.Marker.Withdrawn
	return cause == recovered || (cause == aged && action == verdict.Revert)
}

// givesWayToLaterBump reports whether a closed revert is followed by another once a newer version has failed alike.
func (p *Pull) givesWayToLaterBump() bool { return p.Merged || p.Marker.Withdrawn == movedOn }

// EvidenceKeyFor returns the key of the comment on a person's revert of a change.
func EvidenceKeyFor(change gitops.Commit) string { return "evidence for " + change.ID }

// addEvidenceToTheirs comments once on a person's revert of the same change.
func addEvidenceToTheirs(in *Incident) []Step {
	theirs, change := in.Target.Theirs, in.Target.Change
	key := EvidenceKeyFor(change)
	if theirs.HasComment(key) {
		return nil
	}
	opening := report.Say("This looks like a revert of %s, so the bot opens none of its own. Here is its evidence.", change.Name())
	return []Step{theirs.step("add the evidence against "+change.Name()+" to", theirs.comment(commentMarker(key), report.Evidence(in.Analysis, opening)))}
}

// openRevert pushes a revert's branch and opens its pull request. It completes m,
// which says why it is opened. a is nil if no failure is tied to it.
func (s State) openRevert(m Marker, target *RevertTarget, a *analyser.Analysis) Step {
	m.Kind = RevertDescription
	m.Commits = target.Commits
	m.Later = target.Later
	m.Skipped = len(target.Revert.Skipped)
	m.Fixes = target.Fixes
	m.Prefixed = s.TitlePrefix != ""
	m.TriageDue = true
	if len(target.Attempts) == 0 {
		m.Author = target.Author
	}
	if a != nil {
		m.setFailure(a)
		m.Cited = incidentBuilds(a)
	}

	branch := target.NextBranch()
	kind := "pull request"
	if m.Draft {
		kind = "draft pull request"
	}
	summary := fmt.Sprintf("open a %s that reverts %s, from branch %s", kind, target.Change.Name(), branch)
	if a != nil && a.Job.Presubmit != "" && !m.isOneComponent() && !hasPassedWithout(a, target.Change.ID) {
		summary += ", to be tested by " + a.Job.Presubmit
	}
	title := revertTitle(target.Change, target.Revert, m.Whole, a)
	message := revertMessage(revertTitle(target.Change, target.Revert, m.Whole, nil), m.Commits, m.Whole)
	return Step{Summary: summary, Writes: []Write{
		PushBranch{Branch: branch, Revert: target.Revert, Message: message},
		CreatePull{Pull: s.newPull(title, branch, m.Draft), marker: m, body: s.revertText(m, target.Change, target.Revert, a)},
		AddTriage{Branch: branch, Revert: target.Revert},
	}}
}

// newPull returns a pull request to create, without its body.
func (s State) newPull(title, branch string, draft bool) github.Pull {
	return github.Pull{
		Title: s.TitlePrefix + title, Draft: draft,
		Base: s.Origin.Branch, Branch: branch, HeadRepository: cmp.Or(s.Fork, s.Origin.Name),
	}
}

// revertText returns the bot's part of a revert's description.
func (s State) revertText(m Marker, change gitops.Commit, revert gitops.Revert, a *analyser.Analysis) report.Document {
	text := report.PullBody(report.Proposal{
		Origin: s.Origin, Change: change, Revert: revert, Whole: m.Whole,
		Analysis: a, RequestedBy: m.RequestedBy, Commands: commandList(),
	})
	if m.isOneComponent() {
		text = report.Note(report.Say("This reverts %s, as requested. Any evidence below is about the whole change.", m.describe())).Then(text)
	}
	if m.Original != "" && a != nil {
		if original := SuspectWith(a, m.Original); original != nil {
			text = report.Note(report.Say("%s put back the version from %s, after that had been reverted.", change.Name(), original.Name())).Then(text)
		}
	}
	if a != nil && slices.ContainsFunc(a.History.Trials, func(t incident.TrialRun) bool { return len(t.Reverts) == 0 }) {
		text = text.Then(report.Note(report.Say("An experiment found it."))).Then(trialList(a))
	}
	if m.Author != "" && !github.IsRobot(m.Author) {
		wrote := change.Name()
		if len(m.Commits) > 1 {
			wrote = "one of these changes"
		}
		text = text.Then(report.Note(report.Say("%s wrote %s.", report.Mention(m.Author), wrote)))
	}
	return text
}
