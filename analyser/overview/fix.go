package overview

import (
	"context"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/suspect"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// A Fix is what landed between an incident's last failure and the pass after it.
type Fix struct {
	// Changes are those that the job deploys.
	Changes []gitops.Commit `json:"changes" privacy:"own"`
	// Likely is the only one of them that edits a file of the incident's linked suspect.
	Likely *gitops.Commit `json:"likely,omitempty" privacy:"own"`
}

// findFix reads what landed between the analysed failure and its recovery. It returns
// nil if there is no recovery, or if the two builds' commits are not known.
func findFix(ctx context.Context, a *analyser.Analysis) (*Fix, error) {
	recovery := a.History.Recovery
	if a.Repo() == nil || recovery == nil {
		return nil, nil
	}
	if a.Subject().Position == 0 || recovery.Position < a.Subject().Position {
		return nil, nil
	}
	changes, err := a.Repo().Changes(ctx, a.Build.Commit, recovery.Commit)
	if err != nil {
		return nil, fmt.Errorf("reading what landed before the recovery: %w", err)
	}
	var suspectFiles []string
	if len(a.Suspects) > 0 && a.Suspects[0].Kind == suspect.CommitInput && a.Suspects[0].Link != link.None {
		suspectFiles = a.Suspects[0].Files
	}
	fix := &Fix{Changes: []gitops.Commit{}}
	var related []gitops.Commit
	for _, change := range changes {
		if !slices.ContainsFunc(change.Files, func(file string) bool { return suspect.Deploys(a.Job.Paths, file) }) {
			continue
		}
		fix.Changes = append(fix.Changes, change.Commit)
		if slices.ContainsFunc(change.Files, func(file string) bool { return slices.Contains(suspectFiles, file) }) {
			related = append(related, change.Commit)
		}
	}
	if len(related) == 1 {
		fix.Likely = &related[0]
	}
	return fix, nil
}
