package overview

import (
	"context"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
)

// Revisit returns how a failure stands that is in today's digest no more, given when it was
// last seen. It returns nil if no build since a day before that shows it.
func Revisit(ctx context.Context, a *analyser.Analyser, failure signature.Stored, lastSeen, now time.Time) (*Incident, error) {
	p := readPeriod(ctx, a, a.Jobs, lastSeen.Add(-oneDay), now)
	if p.problems.HalfSeen() {
		return nil, p.problems.Err()
	}
	var failures []jobFailure
	for _, r := range p.failedRuns() {
		hasNewerBuild := slices.ContainsFunc(failures, func(f jobFailure) bool { return f.analysis.Subject().Job == r.Job })
		if hasNewerBuild || !failure.Signature().Alike(r.Signature) {
			continue
		}
		analysis, err := a.Analyse(ctx, analyser.Request{Target: r.Location, Test: failure.Test, Now: now})
		if err != nil {
			return nil, err
		}
		fix, err := analysis.FindFix(ctx)
		if err != nil {
			return nil, err
		}
		failures = append(failures, jobFailure{job: r.ShortJob, analysis: analysis, fix: fix})
	}
	if len(failures) == 0 {
		return nil, nil
	}
	// A digest names jobs in the order of the configuration.
	slices.SortFunc(failures, func(a, b jobFailure) int {
		return slices.Index(p.jobs, a.analysis.Subject().Job) - slices.Index(p.jobs, b.analysis.Subject().Job)
	})
	return new(incidentOf(failures, now)), nil
}
