// Package overview tells how many builds stand together: today's [Digest], the
// [Handover] of the last weeks, and the [Backtest] of a job's history.
//
// It decides nothing about a failure. Each incident's state and counts are those
// of its analysis, so all commands agree.
package overview

import (
	"context"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
)

const (
	// jobsAtOnce is how many jobs are read together, and analysesAtOnce how many of a period's failures are analysed.
	jobsAtOnce     = 32
	analysesAtOnce = 4
)

// A Digest is how every configured job stands, and what has changed in the last day.
type Digest struct {
	Schema int         `json:"schema"`
	Time   time.Time   `json:"time"`
	Jobs   []JobStatus `json:"jobs"`
	// Incidents are the failures that no build has passed since, new ones first.
	Incidents []Incident `json:"incidents"`
	// Recovered are those that a build passed in the last day. Some of them are flaky.
	Recovered []Incident `json:"recovered"`
	// PassedWithErrors are the newest builds that passed, but printed an error that earlier passes did not.
	PassedWithErrors []*analyser.Analysis `json:"passed_with_errors"`
}

// Sweep looks at every configured job. One that cannot be read does not stop the others.
func Sweep(ctx context.Context, a *analyser.Analyser, now time.Time) Digest {
	sweeps := list.MapConcurrently(a.Jobs, jobsAtOnce, func(job history.Job) jobSweep { return sweepJob(ctx, a, job, now) })

	d := Digest{Schema: analyser.Schema, Time: now.UTC(), Jobs: []JobStatus{}, Incidents: []Incident{}, Recovered: []Incident{}, PassedWithErrors: []*analyser.Analysis{}}
	var failures []jobFailure
	for _, sweep := range sweeps {
		d.Jobs = append(d.Jobs, sweep.status)
		failures = append(failures, sweep.failures...)
		if sweep.passedWithErrors != nil {
			d.PassedWithErrors = append(d.PassedWithErrors, sweep.passedWithErrors)
		}
	}
	for _, in := range incidentsOf(failures, now) {
		if in.Analysis.History.Recovery == nil {
			d.Incidents = append(d.Incidents, in)
		} else {
			d.Recovered = append(d.Recovered, in)
		}
	}
	return d
}

// WithKnown returns a copy of the digest in which each known failure carries its entry.
func (d Digest) WithKnown(known Known) Digest {
	return d.WithIncidents(func(in Incident) Incident {
		in.Known = known.find(matchableTexts(in.Analysis.Subject().Run))
		return in
	})
}

// WithAnalyses returns a copy of the digest whose open incidents have the revised analyses of their builds and tests.
func (d Digest) WithAnalyses(revised []*analyser.Analysis) Digest {
	d.Incidents = list.Map(d.Incidents, func(in Incident) Incident {
		for _, a := range revised {
			if a.Build.Location == in.Analysis.Build.Location && a.Test() == in.Analysis.Test() {
				in.Analysis = a
			}
		}
		return in
	})
	return d
}

// WithIncidents returns a copy of the digest with what change makes of each incident.
func (d Digest) WithIncidents(change func(Incident) Incident) Digest {
	d.Incidents = list.Map(d.Incidents, change)
	d.Recovered = list.Map(d.Recovered, change)
	return d
}

// Problems returns what could not be read, of any job.
func (d Digest) Problems() unread.Problems {
	return unread.Join(list.Map(d.Jobs, func(job JobStatus) unread.Problems { return job.Problems })...)
}

// Err returns the problems that fail a run as one error, or nil.
func (d Digest) Err() error { return d.Problems().Err() }
