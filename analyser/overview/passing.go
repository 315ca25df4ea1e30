package overview

import (
	"context"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

// maxPassesRead is how many of a job's newest green builds a hand-over searches for errors: a month of nightlies.
const maxPassesRead = 31

// A PassingError is an error that some of a job's green builds printed, and its earlier ones did not.
type PassingError struct {
	// OverlookedError is the newest, and Builds is how many printed it.
	analyser.OverlookedError
	Builds int `json:"builds"`

	shape uint64
}

// passingErrors reads the green ones of a job's builds, and returns their errors and what could not be read.
func passingErrors(ctx context.Context, a *analyser.Analyser, job []history.Build) ([]PassingError, unread.Problems) {
	passes := a.ReadAll(ctx, list.Last(list.Where(job, history.Build.IsGreen), maxPassesRead))
	var found []PassingError
	var earlier []failure.Record
	for _, b := range passes.Builds {
		lines := b.Record.NewErrors(earlier...)
		earlier = append(earlier, b.Record)
		if known := list.Find(found, func(e PassingError) bool { return b.Record.ErrorOfShape(e.shape) != nil }); known != nil {
			known.OverlookedError = analyser.Overlooked(b, *b.Record.ErrorOfShape(known.shape))
			known.Builds++
		} else if len(lines) > 0 {
			found = append(found, PassingError{analyser.Overlooked(b, lines[0]), 1, lines[0].Shape})
		}
	}
	return found, passes.Unread
}
