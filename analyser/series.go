package analyser

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/scan"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A series is a job under all of its names, the present one first.
type series struct {
	Job
	folders []prow.Job
}

func (s series) name() string { return s.folders[0].Name }

func (s series) has(folder prow.Job) bool {
	return slices.ContainsFunc(s.folders, func(own prow.Job) bool { return own.Location() == folder.Location() })
}

func (a *Analyser) series(ctx context.Context, job Job) (series, error) {
	return remember(a, "series "+job.URL, func() (series, error) {
		s := series{Job: job}
		for _, address := range job.Addresses() {
			folder, _, err := a.Prow.Resolve(ctx, address)
			if err != nil {
				return series{}, err
			}
			s.folders = append(s.folders, folder)
		}
		return s, nil
	})
}

// seriesOf returns the configured job that folder belongs to, or one with no settings.
func (a *Analyser) seriesOf(ctx context.Context, folder prow.Job) series {
	for _, job := range a.Jobs {
		if s, err := a.series(ctx, job); err == nil && s.has(folder) {
			return s
		}
	}
	return series{Job: Job{URL: folder.Location()}, folders: []prow.Job{folder}}
}

// A run is a build, with as much as has been read of it.
type run struct {
	verdict.Run
	series    series
	folder    prow.Job
	id        string // its folder's name
	build     prow.Build
	checkouts []prow.Checkout
	source    *prow.Checkout // of its commit, unless that is inferred
}

// list returns the unread runs of a series, oldest first: those after a time, and
// at least want before it. A former name that cannot be read goes to note.
func (a *Analyser) list(ctx context.Context, s series, at time.Time, want int, note func(error)) ([]*run, error) {
	type listing struct {
		location string
		day      time.Time
		want     int
	}
	var runs []*run
	for i, folder := range s.folders {
		key := listing{folder.Location(), at.UTC().Truncate(24 * time.Hour).Add(24 * time.Hour), want}
		ids, err := remember(a, key, func() ([]string, error) { return folder.IDs(ctx, key.day, want) })
		if err != nil && i == 0 {
			return nil, err
		} else if err != nil {
			note(err)
		}
		named := make([]*run, len(ids))
		for j, id := range ids {
			named[j] = &run{series: s, folder: folder, id: id}
		}
		runs = append(named, runs...)
	}
	// Counters restart with a new name, so only snowflakes can interleave names.
	slices.SortStableFunc(runs, func(a, b *run) int { return prow.IssuedAt(a.id).Compare(prow.IssuedAt(b.id)) })
	return runs, nil
}

// address returns a target that leads back to r within its job.
func (r *run) address() string { return r.folder.Location() + "/" + r.id }

func (r *run) is(other *run) bool { return r.address() == other.address() }

// describe reads a run's metadata.
func (a *Analyser) describe(ctx context.Context, r *run) (err error) {
	r.build, err = remember(a, "metadata "+r.address(), func() (prow.Build, error) { return a.Scanner.Metadata(ctx, r.folder, r.id) })
	r.Paths, r.Private = r.series.Paths, r.folder.Private()
	r.BuildRef = verdict.BuildRef{
		ID: r.build.ID, Job: r.series.name(), Renamed: r.folder.Location() != r.series.folders[0].Location(), Presubmit: r.build.Presubmit,
		Result: cmp.Or(r.build.Result, prow.Unknown), Started: cmp.Or(r.build.Started, r.build.Finished), Location: r.build.Location, URL: r.build.Link(),
	}
	return err
}

// read scans a described run's files.
func (a *Analyser) read(ctx context.Context, r *run) error {
	contents, err := remember(a, "contents "+r.address(), func() (scan.Contents, error) {
		a.progress("reading build %s of %s", r.id, r.folder.Name)
		return a.Scanner.Build(ctx, r.folder, r.build)
	})
	if err != nil {
		return err
	}
	r.Read, r.Record, r.Timelines, r.checkouts = true, contents.Record, contents.Timelines, contents.Checkouts
	r.Result = r.Record.Result
	return nil
}
