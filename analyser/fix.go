package analyser

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// maxFixCandidates is the most changes between two builds whose diffs are searched for the fix.
const maxFixCandidates = 50

// A Fix is what landed between a spell's last failure and the pass after it.
type Fix struct {
	// Changes are those that the job deploys.
	Changes []gitops.Commit `json:"changes"`
	// Likely is the only one of them that bears on the failure. Reason says how, as in "edits what #501 changed".
	Likely *gitops.Commit `json:"likely,omitempty"`
	Reason string         `json:"reason,omitempty"`
}

// An EarlierSpell is the last time before its incident that a failure came and went in the job.
type EarlierSpell struct {
	LastFailure history.BuildRef `json:"last_failure"`
	Fix         *Fix             `json:"fix"`
}

// Lead returns the suspect that the failure or a diagnosis points to, or else the only one. It is nil if the verdict blames no change.
func (a *Analysis) Lead() *verdict.Suspect {
	if len(a.Suspects) == 0 || a.Kind == verdict.Infrastructure {
		return nil
	}
	best := &a.Suspects[0]
	isOnlySuspect := a.Kind == verdict.Suspects && len(a.Suspects) == 1
	if best.Link != link.None || best.Diagnosed != "" || a.Kind == verdict.Culprit || isOnlySuspect {
		return best
	}
	return nil
}

// FindFix reads what landed between the analysed failure and its recovery. It returns
// nil if there is no recovery, or if the two builds' commits are not known.
func (a *Analysis) FindFix(ctx context.Context) (*Fix, error) {
	if a.History.Recovery == nil {
		return nil, nil
	}
	return a.fixBetween(ctx, a.Subject().BuildRef, *a.History.Recovery)
}

// findEarlierSpell returns nil for a flake that no change ended, as the pass after it means nothing.
func (a *Analysis) findEarlierSpell(ctx context.Context) (*EarlierSpell, error) {
	in := a.evidence.Incident
	for _, streak := range slices.Backward(incident.Streaks(in.Own)) {
		if in.Subject.Presubmit || streak.After == nil || !streak.After.Before(in.Start) {
			continue
		}
		fix, err := a.fixBetween(ctx, streak.Last().BuildRef, streak.After.BuildRef)
		if fix == nil || fix.Likely == nil && in.IsFlake {
			return nil, err
		}
		return &EarlierSpell{streak.Last().BuildRef, fix}, nil
	}
	return nil, nil
}

func (a *Analysis) fixBetween(ctx context.Context, failure, pass history.BuildRef) (*Fix, error) {
	if a.Repo() == nil || failure.Position == 0 || pass.Position < failure.Position {
		return nil, nil
	}
	landed, err := a.Repo().Changes(ctx, failure.Commit, pass.Commit)
	if err != nil {
		return nil, fmt.Errorf("reading what landed before a recovery: %w", err)
	}
	fix := Fix{Changes: []gitops.Commit{}}
	for _, change := range landed {
		if slices.ContainsFunc(change.Files, a.deploys) {
			fix.Changes = append(fix.Changes, change.Commit)
		}
	}
	if len(fix.Changes) > maxFixCandidates {
		return &fix, nil
	}
	diffs, err := a.Repo().Diffs(ctx, list.Map(fix.Changes, func(c gitops.Commit) string { return c.ID })...)
	if err != nil {
		return nil, err
	}
	var candidates []Fix
	for _, change := range fix.Changes {
		reason, err := a.WhyItMayFix(ctx, diffs[change.ID])
		if err != nil {
			return nil, err
		} else if reason != "" {
			candidates = append(candidates, Fix{fix.Changes, &change, reason})
		}
	}
	if len(candidates) == 1 {
		return &candidates[0], nil
	}
	return &fix, nil
}

func (a *Analysis) deploys(file string) bool { return suspect.Deploys(a.Job.Paths, file) }

// WhyItMayFix says how a change to the GitOps repository bears on the failure, in words that
// follow the change's name, or returns "". The repository must have been read.
func (a *Analysis) WhyItMayFix(ctx context.Context, diffs []gitops.FileDiff) (string, error) {
	lead := a.Lead()
	var change suspect.Change
	for _, diff := range diffs {
		if !a.deploys(diff.File) {
			continue
		}
		if lead != nil && editsSameLines(diff, lead.Change) {
			return "edits what " + lead.Name() + " changed", nil
		}
		change.Files = append(change.Files, diff.File)
		change.Edited = append(change.Edited, suspect.NewEditedFile(diff, "", ""))
	}
	matcher := a.evidence.Matcher
	if !matcher.IsLinked(change) {
		return "", nil
	}
	change, err := a.analyser.landed(a.branch, a.Job.Paths).Reader(matcher).Complete(ctx, change, a.Build.Commit, "")
	sharesRareName := len(matcher.SharedTerms(change).Names) > len(change.Common)
	if sharesRareName || link.Strongest(matcher.Reasons(change)) == link.Strong {
		return "edits what the error names", err
	}
	return "", err
}

// editsSameLines reports whether a diff replaces a line that an earlier change wrote, puts back one that
// it removed, or adds one between two of its own. Sharing a file is not enough: many services may share one.
func editsSameLines(diff gitops.FileDiff, earlier suspect.Change) bool {
	// Other changes may have moved a line since, and a line that is far away only looks the same.
	const maxShift = 10
	for _, file := range list.Where(earlier.Edited, func(f suspect.EditedFile) bool { return f.Path == diff.File }) {
		written := map[int]bool{}
		for _, line := range file.Lines() {
			opposite := diff.Added
			if !line.Removed {
				written[line.Number] = true
				opposite = diff.Removed
			}
			isSame := func(other gitops.DiffLine) bool {
				return other.Text == line.Text && max(other.Line-line.Number, line.Number-other.Line) <= maxShift
			}
			if len(line.Code) > 1 && slices.ContainsFunc(opposite, isSame) {
				return true
			}
		}
		if slices.ContainsFunc(diff.Added, func(added gitops.DiffLine) bool { return written[added.Line-1] && written[added.Line] }) {
			return true
		}
	}
	return slices.ContainsFunc(earlier.Pins, func(pin gitops.PinChange) bool {
		return pin.File == diff.File && pin.After != "" && slices.ContainsFunc(diff.Removed, func(l gitops.DiffLine) bool { return pin.AfterIn(l.Text) })
	})
}
