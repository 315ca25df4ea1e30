package analyser

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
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

// series resolves a job's addresses. A former one that leads nowhere is normal, as builds expire.
func (a *Analyser) series(ctx context.Context, job Job) (series, error) {
	return remember(a, "series "+job.URL, func() (series, error) {
		s := series{Job: job}
		for i, address := range job.Addresses() {
			folder, _, err := a.Prow.Resolve(ctx, address)
			switch isFormer := i > 0; {
			case err == nil:
				s.folders = append(s.folders, folder)
			case isFormer && (isLasting(err) || errors.Is(err, fs.ErrNotExist)):
				slog.DebugContext(ctx, "skipping a former address", "address", address, "reason", err)
			default:
				return series{}, err
			}
		}
		return s, nil
	})
}

// seriesOf returns the configured job that folder belongs to, or one with no settings.
func (a *Analyser) seriesOf(ctx context.Context, folder prow.Job) series {
	byLocation, _ := remember(a, "series by location", func() (map[string]series, error) {
		all := map[string]series{}
		for _, job := range a.Jobs {
			s, _ := a.series(ctx, job) // whatever reads that job reports its error
			for _, own := range s.folders {
				all[own.Location()] = s
			}
		}
		return all, ctx.Err()
	})
	if s, configured := byLocation[folder.Location()]; configured {
		return s
	}
	return series{Job: Job{URL: folder.Location()}, folders: []prow.Job{folder}}
}

// A run is a build, with as much as has been read of it.
type run struct {
	verdict.Run
	series   series
	folder   prow.Job
	id       string // its folder's name
	build    prow.Build
	contents scan.Contents
	source   *prow.Checkout // of its commit, unless that is inferred
}

// list returns the unread runs of a series, oldest first: those after a time, and
// at least want before it. A former name that cannot be read just now goes to note.
func (a *Analyser) list(ctx context.Context, s series, at time.Time, want int, note func(error)) ([]*run, error) {
	var runs []*run
	for i, folder := range s.folders {
		known, _ := remember(a, "listing "+folder.Location(), func() (*listing, error) { return &listing{}, nil })
		ids, err := known.get(ctx, folder, at, want)
		switch {
		case err != nil && i == 0:
			return nil, err
		case err != nil && !isLasting(err):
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

// A listing is the longest list of a job's builds that has been fetched.
type listing struct {
	mu  sync.Mutex
	ids []string
	// complete says that the job has no older builds, and err that it could not be listed.
	complete bool
	err      error
}

// get returns the ids after a time and at least want before it. It asks the bucket only if it has too few.
func (l *listing) get(ctx context.Context, folder prow.Job, at time.Time, want int) ([]string, error) {
	// A build's id is issued with its pod, a little after the job starts.
	at = at.Add(time.Hour)
	countEarlier := func() int {
		return len(slices.DeleteFunc(slices.Clone(l.ids), func(id string) bool { return prow.IssuedAt(id).After(at) }))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil && !l.complete && countEarlier() < want {
		l.ids, l.err = folder.IDs(ctx, at, want)
		l.complete = countEarlier() < want
	}
	return l.ids, l.err
}

// address returns a target that leads back to r within its job.
func (r *run) address() string { return r.folder.Location() + "/" + r.id }

func (r *run) is(other *run) bool { return r.address() == other.address() }

// describe reads a run's metadata.
func (a *Analyser) describe(ctx context.Context, r *run) error {
	build, err := remember(a, "metadata "+r.address(), func() (prow.Build, error) { return a.Scanner.Metadata(ctx, r.folder, r.id) })
	r.build = build
	r.Paths = r.series.Paths
	r.Standing = r.series.Standing
	r.Private = r.folder.Private()
	r.BuildRef = verdict.BuildRef{
		ID:          build.ID,
		Job:         r.series.name(),
		ShortJob:    build.ShortName(r.series.name()),
		Renamed:     r.folder.Location() != r.series.folders[0].Location(),
		Presubmit:   build.Presubmit,
		PullRequest: build.PullRequest,
		PullHead:    build.PullHead,
		Result:      cmp.Or(build.Result, prow.Unknown),
		Started:     cmp.Or(build.Started, build.Finished),
		Location:    build.Location,
		URL:         build.Link(),
	}
	return err
}

// read scans a described run's files.
func (a *Analyser) read(ctx context.Context, r *run) error {
	contents, err := remember(a, "contents "+r.Location, func() (scan.Contents, error) {
		a.progress("reading build %s of %s", r.id, r.folder.Name)
		return a.Scanner.Build(ctx, r.folder, r.build)
	})
	if err != nil {
		return err
	}
	r.Read = true
	r.contents = contents
	r.Record = contents.Record
	r.Timelines = contents.Timelines
	r.Result = contents.Record.Result
	return nil
}

// buildsAtOnce is how many builds of one job are read together.
const buildsAtOnce = 8

// each applies do to the runs, several at once. It returns those for which that worked, and the others' errors.
func each(ctx context.Context, runs []*run, do func(context.Context, *run) error) (done []*run, failures []error) {
	results := make([]error, len(runs))
	var group errgroup.Group
	group.SetLimit(buildsAtOnce)
	for i, r := range runs {
		group.Go(func() error {
			results[i] = do(ctx, r)
			return nil
		})
	}
	_ = group.Wait() // errors are in results
	for i, err := range results {
		if err == nil {
			done = append(done, runs[i])
		} else {
			failures = append(failures, err)
		}
	}
	return done, failures
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
