package history

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Job is a Prow job that the team watches.
type Job struct {
	URL string `yaml:"url"`
	// Formerly holds its addresses from before it was renamed or moved.
	Formerly []string `yaml:"formerly"`
	// Paths are the globs of what it deploys; none means everything.
	Paths []string `yaml:"paths"`
	// Presubmit names the presubmit that can test a revert.
	Presubmit string `yaml:"presubmit"`
	// Standing says that it tests a long-lived environment, which need not run the job's commit.
	Standing bool `yaml:"standing"`
}

// Addresses returns the job's present address, and then its former ones.
func (j Job) Addresses() []string { return append([]string{j.URL}, j.Formerly...) }

// A Series is a job under all of its names, the present one first.
type Series struct {
	Job
	folders []prow.Job
}

// Name returns the job's present name.
func (s Series) Name() string { return s.folders[0].Name }

// Present returns the series without its former names.
func (s Series) Present() Series { return Series{s.Job, s.folders[:1]} }

// holds reports whether a build is one of the series'. A presubmit's is, whichever pull request's folder it is in.
func (s Series) holds(b Build) bool {
	return s.folderAt(b.Folder.Location()) != nil || s.folderAt(b.Folder.AcrossPullRequests().Location()) != nil
}

// folderAt returns the series' folder at a location, or nil.
func (s Series) folderAt(location string) *prow.Job {
	return list.Find(s.folders, func(folder prow.Job) bool { return folder.Location() == location })
}

// Series resolves a job's addresses. A former one that leads nowhere is normal, as builds expire.
func (r *Reader) Series(ctx context.Context, job Job) (Series, error) {
	return r.series.Get(job.URL, func() (Series, error) {
		s := Series{Job: job}
		for i, address := range job.Addresses() {
			folder, _, err := r.Prow.Resolve(ctx, address)
			switch isFormer := i > 0; {
			case err == nil:
				s.folders = append(s.folders, folder)
			case isFormer && unread.Classify(err) == unread.Gone:
				slog.DebugContext(ctx, "skipping a former address", "address", address, "reason", err)
			default:
				return Series{}, err
			}
		}
		return s, nil
	})
}

// SeriesOf returns the configured job that folder belongs to, or one with no settings.
func (r *Reader) SeriesOf(ctx context.Context, folder prow.Job) Series {
	byLocation, _ := r.configured.Get(struct{}{}, func() (map[string]Series, error) {
		all := map[string]Series{}
		for _, job := range r.Jobs {
			s, _ := r.Series(ctx, job) // whatever reads that job reports its error
			for _, own := range s.folders {
				all[own.Location()] = s
			}
		}
		return all, ctx.Err()
	})
	if s, configured := byLocation[folder.Location()]; configured {
		return s
	}
	return Series{Job: Job{URL: folder.Location()}, folders: []prow.Job{folder}}
}

// List returns a series' builds, not yet described: those after a time, and at least
// want before it. A former name that cannot be read just now is in [Stretch.Unread].
func (r *Reader) List(ctx context.Context, s Series, at time.Time, want int) (Stretch, error) {
	var listed Stretch
	for i, folder := range s.folders {
		known, _ := r.listings.Get(folder.Location(), func() (*listing, error) { return &listing{}, nil })
		names, err := known.get(ctx, folder, at, want)
		switch {
		case err != nil && i == 0:
			return Stretch{}, err
		case err != nil:
			listed.Unread = unread.Join(listed.Unread, unread.Of(err).Passing())
		}
		builds := list.Map(names, func(name string) Build { return Build{Series: s, Folder: folder, Name: name} })
		listed.Builds = append(builds, listed.Builds...)
	}
	// Counters restart with a new name, so only snowflakes can interleave names.
	if len(s.folders) > 1 {
		slices.SortStableFunc(listed.Builds, func(a, b Build) int { return a.Issued().Compare(b.Issued()) })
	}
	return listed, nil
}

// Issued returns the time in a build's id, which takes no request. It is zero if the id is a counter.
func (b Build) Issued() time.Time { return prow.IssuedAt(b.Name) }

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
		return list.Count(l.ids, func(id string) bool { return !prow.IssuedAt(id).After(at) })
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil && !l.complete && countEarlier() < want {
		l.ids, l.err = folder.IDs(ctx, at, want)
		l.complete = countEarlier() < want
	}
	return l.ids, l.err
}
