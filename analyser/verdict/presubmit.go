package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// A Cause is why a presubmit failed.
type Cause string

// The causes.
const (
	CauseThisChange     Cause = "this-change"
	CauseBaseBranch     Cause = "base-branch"
	CauseFlake          Cause = "flake"
	CauseInfrastructure Cause = "infrastructure"
	CauseUnknown        Cause = "unknown"
)

// A PresubmitCause tells the author of a pull request whether its failure is theirs.
type PresubmitCause struct {
	Cause   Cause  `json:"cause"`
	Summary string `json:"summary" privacy:"own"`
	// For are the links between the failure and the pull request's own diff.
	For []link.Reason `json:"for,omitempty"`
	// Builds are the others that the answer rests on, oldest first.
	Builds []history.BuildRef `json:"builds,omitempty"`

	next string
}

func (p PresubmitCause) kind() Kind {
	switch p.Cause {
	case CauseFlake:
		return Flake
	case CauseInfrastructure:
		return Infrastructure
	}
	return Unexplained
}

// presubmitCause excuses a failure only if it is an outage, or if a build without the change has shown it.
func (d decision) presubmitCause() *PresubmitCause {
	var reasons []link.Reason
	if d.Pull != nil {
		reasons = d.Matcher.Reasons(*d.Pull)
	}
	// Other builds may fail in the same shape, but not with this change's own text.
	quotesChange := slices.ContainsFunc(reasons, link.Reason.QuotesChange)
	if d.Problems.HalfSeen() && !quotesChange {
		return &PresubmitCause{Cause: CauseUnknown, Summary: "It is not known yet whether this pull request is the cause.", For: reasons, next: "Analyse it again later."}
	}
	excuse := d.excuse(reasons)
	if excuse != nil && d.excusesOtherFailures(reasons) && !quotesChange {
		return excuse
	}
	if link.Strongest(reasons) == link.Strong {
		summary := "This pull request is the likely cause. " + reasons[0].Text
		return &PresubmitCause{Cause: CauseThisChange, Summary: summary, For: reasons, next: "Read the pull request's edit of " + reasons[0].Diff.Path + "."}
	}
	mine, theirs := d.ownAndOtherPulls()
	if incident.HasRisen(incident.Count(theirs), incident.Count(mine)) && !d.Subject.Signature.Generic {
		summary := fmt.Sprintf("This pull request is the likely cause: it fails like this in %s, and others in %s.", incident.Count(mine).Builds(), incident.Count(theirs))
		return &PresubmitCause{Cause: CauseThisChange, Summary: summary, For: reasons, Builds: list.Map(list.Where(mine, history.Run.FailedAlike), history.Run.Ref), next: "Look for the cause in the pull request; a retest is unlikely to help."}
	}
	summary := "It is not known whether this pull request is the cause, and no other build excuses it."
	if len(reasons) > 0 {
		summary += " " + reasons[0].Text
	}
	return &PresubmitCause{Cause: CauseUnknown, Summary: summary, For: reasons, next: "Compare the error with the pull request's changes. A retest would show whether it fails every time."}
}

// excuse returns a cause outside the pull request, or nil. reasons are the failure's links to its diff.
func (d decision) excuse(reasons []link.Reason) *PresubmitCause {
	f := d.failure()
	flake := d.presubmitFlake()
	isFlakyService := flake != nil && f.Kind == failure.KindService
	switch {
	case f.Infrastructure && len(reasons) == 0 && !isFlakyService:
		summary := fmt.Sprintf("Infrastructure failed (%s), not this pull request.", f.Kind)
		return &PresubmitCause{Cause: CauseInfrastructure, Summary: summary, next: sentences(f.Check, "Then comment `/retest`.")}
	case d.Subject.Signature.Generic || d.logIsMissing():
		return nil // failures with no message of their own may have different causes
	}
	return cmp.Or(d.brokenBranch(link.Strongest(reasons)), flake)
}

// excusesOtherFailures reports whether each of the build's other failures has an excuse of its own.
func (d decision) excusesOtherFailures(reasons []link.Reason) bool {
	return list.All(d.AlsoFailing, func(in incident.Incident) bool {
		other := d
		other.Incident = in
		return other.excuse(reasons) != nil
	})
}

// ownAndOtherPulls splits the presubmit's builds by whether they tested the subject's pull request.
func (d decision) ownAndOtherPulls() (mine, theirs []history.Run) {
	for _, r := range d.Own {
		switch {
		case r.Is(d.Subject) || r.PullRequest == d.Subject.PullRequest:
			mine = append(mine, r)
		case r.PullRequest != 0:
			theirs = append(theirs, r)
		}
	}
	return mine, theirs
}

// brokenBranch finds a periodic job, or two other pull requests, that were failing alike when the subject ran.
// own is how closely the failure is tied to the subject's pull request.
func (d decision) brokenBranch(own link.Strength) *PresubmitCause {
	const next = "Wait for the branch to be mended, and then comment `/retest`."
	for _, job := range d.Others {
		for _, s := range incident.Streaks(job) {
			if !spans(s, d.Subject) || s.IsFlakeIn(job) || d.mayBeMended(s, own) {
				continue
			}
			summary := fmt.Sprintf("The base branch is broken: %s has failed like this since %s.", s.First().ShortJob, s.First().Day())
			return &PresubmitCause{Cause: CauseBaseBranch, Summary: summary, Builds: list.Map(s.Failures, history.Run.Ref), next: next}
		}
	}
	_, theirs := d.ownAndOtherPulls()
	for _, s := range incident.Streaks(theirs) {
		if pulls := countPulls(s.Failures); pulls >= 2 && spans(s, d.Subject) && !s.IsFlakeIn(theirs) && !d.mayBeMended(s, own) {
			summary := fmt.Sprintf("The base branch seems broken: %s have failed like this since %s, and none has passed.", prose.Count(pulls, "other pull request"), s.First().Day())
			return &PresubmitCause{Cause: CauseBaseBranch, Summary: summary, Builds: list.Map(s.Failures, history.Run.Ref), next: next}
		}
	}
	return nil
}

// mayBeMended reports whether the subject's base may lack what caused a streak: that has been reverted,
// or no build has failed on so new a base and the failure points strongly to the pull request.
func (d decision) mayBeMended(s incident.Streak, own link.Strength) bool {
	hasNewerBase := d.Subject.Position > s.Last().Position
	return len(s.EndedBy(d.Rollbacks, d.Subject)) > 0 || hasNewerBase && own == link.Strong
}

// spans reports whether r ran between the passes on both sides of the streak. A streak
// that began only once r's pull request had merged may be that pull request's doing.
func spans(s incident.Streak, r history.Run) bool {
	hadBegun := s.First().Before(r) || s.First().RecordedCommit() && s.First().Position <= r.Position
	return hadBegun && (s.After == nil || r.Before(*s.After))
}

func countPulls(runs []history.Run) int {
	pulls := map[int]bool{}
	for _, r := range runs {
		pulls[r.PullRequest] = true
	}
	return len(pulls)
}

// presubmitFlake finds that the failure comes and goes without the subject's change, or on its very commit.
func (d decision) presubmitFlake() *PresubmitCause {
	const next = "Comment `/retest`."
	mine, theirs := d.ownAndOtherPulls()
	sameHeadPassed := list.Find(mine, func(r history.Run) bool { return r.Passed() && r.PullHead != "" && r.PullHead == d.Subject.PullHead })
	for _, job := range append(slices.Clone(d.Others), theirs) {
		counts, failures := incident.Count(job), list.Where(job, history.Run.FailedAlike)
		// One other pull request may simply have had the same mistake, and one streak may have been mended.
		recurs := len(incident.Streaks(job)) >= 2 && (!failures[0].Presubmit || countPulls(failures) >= 2)
		isConfirmed := recurs || counts.Failed > 0 && sameHeadPassed != nil
		if isConfirmed && !incident.HasRisen(counts, incident.Count(mine)) {
			summary := fmt.Sprintf("A flake: without this pull request, it has struck %s of %s.", counts.Builds(), failures[0].ShortJob)
			return &PresubmitCause{Cause: CauseFlake, Summary: summary, Builds: list.Map(failures, history.Run.Ref), next: next}
		}
	}
	return nil
}
