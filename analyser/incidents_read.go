package analyser

import (
	"context"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/prow"
)

// runsOf reads a job's builds since a time.
func (a *Analyser) runsOf(ctx context.Context, job Job, from, now time.Time) (jobRuns, error) {
	s, err := a.series(ctx, job)
	if err != nil {
		return jobRuns{}, err
	}
	listed, err := a.list(ctx, s, from, 1, func(error) {})
	if err != nil {
		return jobRuns{}, err
	}
	read := jobRuns{name: s.name()}
	for _, r := range slices.Backward(listed) {
		if err := a.describe(ctx, r); err != nil {
			return jobRuns{}, err
		}
		if r.Started.Before(from) {
			break
		}
		read.short = r.build.ShortName(read.name)
		switch r.Result {
		case prow.Success:
			read.runs = append(read.runs, r.Run)
		case prow.Failure:
			analysis, err := a.Analyse(ctx, Request{Target: r.address(), Now: now, alone: true})
			if err != nil {
				return jobRuns{}, err
			}
			read.runs = append(read.runs, analysis.subject)
		}
	}
	slices.Reverse(read.runs)
	return read, nil
}
