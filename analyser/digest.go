package analyser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// DigestDays is how many days a digest shows of each job.
	DigestDays = 8
	// A build older than fresh is not today's. The slack is for a nightly that starts late.
	fresh      = 26 * time.Hour
	jobsAtOnce = 32
)

// A State is how a job stands today.
type State string

// The states.
const (
	Passed     State = "passed"
	Failed     State = "failed"
	Running    State = "running"
	Aborted    State = "aborted"
	NoRun      State = "no run"
	Unreadable State = "unreadable"
)

// A Digest is how every configured job stands.
type Digest struct {
	Schema    int         `json:"schema"`
	Time      time.Time   `json:"time"`
	Jobs      []JobStatus `json:"jobs"`
	Incidents []Incident  `json:"incidents"`
}

// A JobStatus is one job's line in a digest.
type JobStatus struct {
	Name  string `json:"name"`
	Short string `json:"-"`
	State State  `json:"state"`
	// Days holds the last build of each day up to today, with a zero ID where there was none.
	Days   [DigestDays]verdict.BuildRef `json:"days"`
	Newest verdict.BuildRef             `json:"newest,omitzero"`
	// Problem is what could not be read.
	Problem string `json:"problem,omitempty"`
	// Analysis is of the newest build that ran to its end, if that failed.
	Analysis *Analysis `json:"-"`
}

// An Incident is one failure, in however many jobs.
type Incident struct {
	Jobs []string `json:"jobs"`
	// Analysis is the one of those jobs' that goes furthest.
	Analysis *Analysis `json:"analysis"`
}

// Sweep looks at every configured job. One that cannot be read does not stop the others.
func (a *Analyser) Sweep(ctx context.Context, now time.Time) Digest {
	d := Digest{Schema: Schema, Time: now.UTC(), Jobs: make([]JobStatus, len(a.Jobs)), Incidents: []Incident{}}
	var group errgroup.Group
	group.SetLimit(jobsAtOnce)
	for i, job := range a.Jobs {
		group.Go(func() error {
			status := &d.Jobs[i]
			status.Name, status.State = job.URL, Unreadable
			if err := a.status(ctx, job, now, status); err != nil {
				status.Problem = err.Error()
			}
			status.Short = cmp.Or(status.Short, status.Name)
			return nil
		})
	}
	_ = group.Wait() // failures are in the statuses
	for _, job := range d.Jobs {
		if job.Analysis != nil {
			d.Incidents = withFailure(d.Incidents, job)
		}
	}
	return d
}

// status costs a green job one listing, and one small file for each day.
func (a *Analyser) status(ctx context.Context, job Job, now time.Time, status *JobStatus) error {
	s, err := a.series(ctx, job)
	if err != nil {
		return err
	}
	status.Name = s.name()
	s.folders = s.folders[:1]
	runs, err := a.list(ctx, s, now, 1, nil)
	if err != nil {
		return err
	}
	var ended *run
	for _, r := range slices.Backward(runs) {
		issued := prow.IssuedAt(r.id)
		if day := column(issued, now); ended != nil && !issued.IsZero() && (day < 0 || status.Days[day].ID != "") {
			continue
		}
		if err := a.describe(ctx, r); err != nil {
			return err
		}
		if status.Newest.ID == "" {
			status.Newest, status.Short = r.BuildRef, r.build.ShortName(status.Name)
		}
		if ended == nil && r.Result.Conclusive() {
			ended = r
		}
		if day := column(r.Started, now); day >= 0 && status.Days[day].ID == "" {
			status.Days[day] = r.BuildRef
		} else if day < 0 && ended != nil {
			break
		}
	}
	status.State = stateOf(status.Newest, now)
	if ended == nil || ended.Result != prow.Failure {
		return nil
	}
	if status.Analysis, err = a.Analyse(ctx, Request{Target: ended.address(), Now: now}); err != nil {
		return err
	}
	for i, day := range status.Days {
		if j := slices.IndexFunc(status.Analysis.History.Builds, func(b verdict.BuildRef) bool { return b.ID == day.ID }); j >= 0 {
			status.Days[i] = status.Analysis.History.Builds[j]
		}
	}
	return status.Analysis.Err()
}

// column returns the index in [JobStatus.Days] of a time, or a negative one if it is too old.
func column(t, now time.Time) int {
	const day = 24 * time.Hour
	return DigestDays - 1 - max(0, int(now.Truncate(day).Sub(t.Truncate(day))/day))
}

func stateOf(newest verdict.BuildRef, now time.Time) State {
	if now.Sub(newest.Started) > fresh {
		return NoRun
	}
	return cmp.Or(map[prow.Result]State{prow.Success: Passed, prow.Failure: Failed, prow.Pending: Running, prow.Aborted: Aborted}[newest.Result], Unreadable)
}

// withFailure adds a job to the incident that it belongs to, or starts one.
func withFailure(incidents []Incident, job JobStatus) []Incident {
	includes := func(a, other *Analysis) bool {
		return slices.ContainsFunc(a.History.Failures, func(s verdict.BuildRef) bool { return s.Location == other.Build.Location })
	}
	reach := map[verdict.Action]int{verdict.Draft: 1, verdict.Revert: 2}
	for i, incident := range incidents {
		if includes(incident.Analysis, job.Analysis) || includes(job.Analysis, incident.Analysis) {
			incidents[i].Jobs = append(incidents[i].Jobs, job.Short)
			if reach[job.Analysis.Action] > reach[incident.Analysis.Action] {
				incidents[i].Analysis = job.Analysis
			}
			return incidents
		}
	}
	return append(incidents, Incident{[]string{job.Short}, job.Analysis})
}

// Public returns a copy of the digest that may leave the machine.
func (d Digest) Public() Digest {
	d.Incidents = mapped(d.Incidents, func(i Incident) Incident { return Incident{i.Jobs, i.Analysis.Public()} })
	d.Jobs = mapped(d.Jobs, func(j JobStatus) JobStatus { j.Analysis = nil; return j })
	return d
}

// Err returns what could not be read as one error, or nil.
func (d Digest) Err() error {
	var problems []string
	for _, job := range d.Jobs {
		problems = append(problems, strings.Split(job.Problem, "\n")...)
	}
	slices.Sort(problems)
	if joined := strings.TrimSpace(strings.Join(slices.Compact(problems), "\n")); joined != "" {
		return errors.New(joined)
	}
	return nil
}
