package analyser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const jobsAtOnce = 32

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
	PassedWithErrors []*Analysis `json:"passed_with_errors"`
}

// Sweep looks at every configured job. One that cannot be read does not stop the others.
func (a *Analyser) Sweep(ctx context.Context, now time.Time) Digest {
	sweeps := make([]jobSweep, len(a.Jobs))
	var group errgroup.Group
	group.SetLimit(jobsAtOnce)
	for i, job := range a.Jobs {
		group.Go(func() error {
			sweeps[i] = a.sweepJob(ctx, job, now)
			return nil
		})
	}
	_ = group.Wait() // each job's errors are in its status

	d := Digest{Schema: Schema, Time: now.UTC(), Jobs: []JobStatus{}, Incidents: []Incident{}, Recovered: []Incident{}, PassedWithErrors: []*Analysis{}}
	var failures []jobFailure
	for _, sweep := range sweeps {
		d.Jobs = append(d.Jobs, sweep.status)
		failures = append(failures, sweep.failures...)
		if sweep.passedWithErrors != nil {
			d.PassedWithErrors = append(d.PassedWithErrors, sweep.passedWithErrors)
		}
	}
	for _, incident := range incidentsOf(failures, now) {
		if incident.Analysis.History.Recovery == nil {
			d.Incidents = append(d.Incidents, incident)
		} else {
			d.Recovered = append(d.Recovered, incident)
		}
	}
	return d
}

// WithKnown returns a copy of the digest in which each known failure carries its entry.
func (d Digest) WithKnown(known Known) Digest {
	return d.withIncidents(func(incident Incident) Incident {
		incident.Known = known.find(matchableTexts(incident.Analysis.Failure, incident.Analysis.Timelines))
		return incident
	})
}

// WithAnalyses returns a copy of the digest whose open incidents have revised analyses,
// which are keyed by their build's location.
func (d Digest) WithAnalyses(revised map[string]*Analysis) Digest {
	d.Incidents = mapped(d.Incidents, func(incident Incident) Incident {
		if analysis, ok := revised[incident.Analysis.Build.Location]; ok {
			incident.Analysis = analysis
		}
		return incident
	})
	return d
}

// Public returns a copy of the digest that may leave the machine.
func (d Digest) Public() Digest {
	d.Jobs = mapped(d.Jobs, func(job JobStatus) JobStatus {
		job.Analysis = nil
		return job
	})
	d.PassedWithErrors = mapped(d.PassedWithErrors, (*Analysis).Public)
	return d.withIncidents(func(incident Incident) Incident {
		incident.Analysis = incident.Analysis.Public()
		return incident
	})
}

func (d Digest) withIncidents(change func(Incident) Incident) Digest {
	d.Incidents = mapped(d.Incidents, change)
	d.Recovered = mapped(d.Recovered, change)
	return d
}

// Err returns what could not be read as one error, or nil.
func (d Digest) Err() error {
	var problems []string
	for _, job := range d.Jobs {
		problems = append(problems, job.Problem)
	}
	return joinDistinct(problems)
}

// joinDistinct returns an error that has each line of the problems once, or nil if there is no line.
func joinDistinct(problems []string) error {
	lines := strings.Split(strings.Join(problems, "\n"), "\n")
	slices.Sort(lines)
	joined := strings.TrimSpace(strings.Join(slices.Compact(lines), "\n"))
	if joined == "" {
		return nil
	}
	return errors.New(joined)
}
