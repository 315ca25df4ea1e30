package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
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
	Summary string `json:"summary"`
	// For are the links between the failure and the pull request's own diff.
	For []link.Reason `json:"for,omitempty"`
	// Builds are the others that the answer rests on, oldest first.
	Builds []BuildRef `json:"builds,omitempty"`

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
		reasons = d.matcher.Reasons(*d.Pull)
	}
	// Other builds may fail in the same shape, but not with this change's own text.
	excuse := d.excuse(reasons)
	if excuse != nil && !slices.ContainsFunc(reasons, link.Reason.QuotesChange) {
		return excuse
	}
	if link.Strongest(reasons) == link.Strong {
		summary := "This pull request is the likely cause. " + reasons[0].Text
		return &PresubmitCause{Cause: CauseThisChange, Summary: summary, For: reasons, next: "Read the pull request's edit of " + reasons[0].Diff.Path + "."}
	}
	mine, theirs := d.ownAndOtherPulls()
	if hasRisen(tally(theirs), tally(mine)) && !d.Subject.Signature.Generic {
		summary := fmt.Sprintf("This pull request is the likely cause: it fails like this in %s, and others in %s.", tally(mine).builds(), tally(theirs))
		return &PresubmitCause{Cause: CauseThisChange, Summary: summary, For: reasons, Builds: refs(where(mine, Run.failedAlike)), next: "Look for the cause in the pull request; a retest is unlikely to help."}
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
	return cmp.Or(d.brokenBranch(), flake)
}

// ownAndOtherPulls splits the presubmit's builds by whether they tested the subject's pull request.
func (d decision) ownAndOtherPulls() (mine, theirs []Run) {
	for _, r := range d.own {
		switch {
		case r.is(d.Subject) || r.PullRequest == d.Subject.PullRequest:
			mine = append(mine, r)
		case r.PullRequest != 0:
			theirs = append(theirs, r)
		}
	}
	return mine, theirs
}

// brokenBranch finds a periodic job, or two other pull requests, that were failing alike when the subject ran.
func (d decision) brokenBranch() *PresubmitCause {
	const next = "Wait for the branch to be mended, and then comment `/retest`."
	for _, job := range d.others {
		for _, s := range streaks(job) {
			if !s.spans(d.Subject) || d.isFlakeIn(job, s) {
				continue
			}
			summary := fmt.Sprintf("The base branch is broken: %s has failed like this since %s.", s.first().ShortJob, s.first().Day())
			return &PresubmitCause{Cause: CauseBaseBranch, Summary: summary, Builds: refs(s.failures), next: next}
		}
	}
	_, theirs := d.ownAndOtherPulls()
	for _, s := range streaks(theirs) {
		if pulls := countPulls(s.failures); pulls >= 2 && s.spans(d.Subject) && !d.isFlakeIn(theirs, s) {
			summary := fmt.Sprintf("The base branch seems broken: %s have failed like this since %s, and none has passed.", prose.Count(pulls, "other pull request"), s.first().Day())
			return &PresubmitCause{Cause: CauseBaseBranch, Summary: summary, Builds: refs(s.failures), next: next}
		}
	}
	return nil
}

// spans reports whether r ran between the passes on both sides of the streak. A streak
// that began only once r's pull request had merged may be that pull request's doing.
func (s streak) spans(r Run) bool {
	hadBegun := s.first().before(r) || s.first().recordedCommit() && s.first().Position <= r.Position
	return hadBegun && (s.after == nil || r.before(*s.after))
}

// isFlakeIn reports whether a streak is no more than the failures that came and went before it in a job.
func (d decision) isFlakeIn(job []Run, s streak) bool {
	counted := where(job, Run.isCounted)
	from, _, isBeyondChance := findStretch(counted, s.last())
	return !isBeyondChance && tally(counted[:from]).Failed > 0
}

func countPulls(runs []Run) int {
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
	sameHeadPassed := first(mine, func(r Run) bool { return r.passedTest() && r.PullHead != "" && r.PullHead == d.Subject.PullHead })
	for _, job := range append(slices.Clone(d.others), theirs) {
		counts, failures := tally(job), where(job, Run.failedAlike)
		// One other pull request may simply have had the same mistake, and one streak may have been mended.
		recurs := len(streaks(job)) >= 2 && (!failures[0].Presubmit || countPulls(failures) >= 2)
		isConfirmed := recurs || counts.Failed > 0 && sameHeadPassed != nil
		if isConfirmed && !hasRisen(counts, tally(mine)) {
			summary := fmt.Sprintf("A flake: without this pull request, it has struck %s of %s.", counts.builds(), failures[0].ShortJob)
			return &PresubmitCause{Cause: CauseFlake, Summary: summary, Builds: refs(failures), next: next}
		}
	}
	return nil
}
