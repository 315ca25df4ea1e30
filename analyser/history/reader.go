package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/memo"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// DefaultLookback is how many builds before a failure are read, at most.
	DefaultLookback = 50
	// buildsAtOnce is how many builds of one job are read together.
	buildsAtOnce = 8
)

// A Reader reads the builds of jobs. It remembers what it has read, so make one for
// each run. It is safe for concurrent use, and must not be copied.
type Reader struct {
	Prow      *prow.Client
	Scanner   *scan.Scanner
	Knowledge *conditions.Knowledge
	Jobs      []Job
	Lookback  int
	// Progress is told of each lengthy step. It may be nil.
	Progress func(doing string)

	series     memo.Map[string, Series] // by a job's URL
	configured memo.Map[struct{}, map[string]Series]
	listings   memo.Map[string, *listing]      // by a folder's location
	metadata   memo.Map[string, prow.Build]    // by a build's address
	contents   memo.Map[string, scan.Contents] // by a build's location
	stretches  memo.Map[stretchKey, Stretch]
}

// A Build is a run, with where its files are and as much as has been read of them.
type Build struct {
	Run
	Series Series
	Folder prow.Job
	// Name is that of its own folder, inside Folder.
	Name     string
	Metadata prow.Build
	Contents scan.Contents
	// CommitSource is where its commit is written. It is nil if that is inferred or unknown.
	CommitSource *prow.Checkout
	// Checkouts are those of other repositories, best evidence first.
	Checkouts []prow.Checkout
}

// Address returns a target that leads back to b within its job.
func (b Build) Address() string { return b.Folder.Location() + "/" + b.Name }

// IsLocal reports whether the build is a folder on this machine.
func (b Build) IsLocal() bool { return b.Folder.Address().Bucket == "" }

// Ended returns when the build finished or, if that is not recorded, when it started.
func (b Build) Ended() time.Time { return cmp.Or(b.Metadata.Finished, b.Started) }

func (b Build) hasAddressOf(other Build) bool { return b.Address() == other.Address() }

// isHiddenAt reports whether b had not finished by a time. A zero time hides nothing.
func (b Build) isHiddenAt(asOf time.Time) bool {
	return !asOf.IsZero() && (b.Metadata.Finished.IsZero() || b.Metadata.Finished.After(asOf))
}

// Runs returns what the later stages see of some builds.
func Runs(builds []Build) []Run { return list.Map(builds, func(b Build) Run { return b.Run }) }

// Tell reports a lengthy step to whoever watches.
func (r *Reader) Tell(format string, args ...any) {
	if r.Progress != nil {
		r.Progress(fmt.Sprintf(format, args...))
	}
}

func (r *Reader) lookback() int { return cmp.Or(r.Lookback, DefaultLookback) }

// Find reads the build at a target. For a job, that is its newest build that ran to its end.
func (r *Reader) Find(ctx context.Context, target string, now time.Time) (Build, error) {
	build, err := r.Locate(ctx, target, now)
	if err != nil {
		return Build{}, err
	}
	build, err = r.read(ctx, build)
	if unread.Classify(err) == unread.Arriving {
		return build, nil // what has arrived is worth telling, and its contents say that more is to come
	}
	return build, err
}

// Locate is [Reader.Find] for the build's metadata alone.
func (r *Reader) Locate(ctx context.Context, target string, now time.Time) (Build, error) {
	folder, name, err := r.Prow.Resolve(ctx, target)
	if err != nil {
		return Build{}, err
	}
	series := r.SeriesOf(ctx, folder)
	if folder.Address().Deck == "" {
		// The configured address may know Prow's pages.
		folder = *series.folderAt(folder.Location())
	}
	if name == "" {
		return r.newest(ctx, series, now)
	}
	return r.Describe(ctx, Build{Series: series, Folder: folder, Name: name})
}

// newest returns a job's last build that ran to its end or, failing that, its last aborted one.
func (r *Reader) newest(ctx context.Context, series Series, now time.Time) (Build, error) {
	listed, err := r.List(ctx, series, now, r.lookback()+1)
	if err != nil {
		return Build{}, err
	}
	var aborted []Build
	for _, entry := range slices.Backward(list.Last(listed.Builds, r.lookback())) {
		build, err := r.Describe(ctx, entry)
		if err != nil {
			return Build{}, err
		}
		switch build.Result {
		case prow.Success, prow.Failure, prow.Unknown:
			return build, nil
		case prow.Aborted:
			aborted = append(aborted, build)
		}
	}
	if len(aborted) == 0 {
		return Build{}, fmt.Errorf("no build of %s has finished yet; name one to see how far it has got", series.Name())
	}
	return aborted[0], nil
}

// Describe returns a listed build with its metadata.
func (r *Reader) Describe(ctx context.Context, b Build) (Build, error) {
	metadata, err := r.metadata.Get(b.Address(), func() (prow.Build, error) { return r.Scanner.Metadata(ctx, b.Folder, b.Name) })
	b.Metadata = metadata
	b.Finished = metadata.Finished
	b.Paths = b.Series.Paths
	b.Standing = b.Series.Standing
	b.Private = b.Folder.Private()
	b.BuildRef = BuildRef{
		ID:          metadata.ID,
		Job:         b.Series.Name(),
		ShortJob:    metadata.ShortName(b.Series.Name()),
		Renamed:     b.Folder.Location() != b.Series.folders[0].Location(),
		Presubmit:   metadata.Presubmit,
		PullRequest: metadata.PullRequest,
		PullHead:    metadata.PullHead,
		Result:      cmp.Or(metadata.Result, prow.Unknown),
		Started:     cmp.Or(metadata.Started, metadata.Finished),
		Location:    metadata.Location,
		URL:         metadata.Link(),
	}
	return b, err
}

// DescribeAll describes several builds at once. It leaves out those that cannot be read.
func (r *Reader) DescribeAll(ctx context.Context, builds []Build) Stretch {
	return each(ctx, builds, r.Describe)
}

// ReadAll reads several described builds at once. It leaves out those that cannot be read.
func (r *Reader) ReadAll(ctx context.Context, builds []Build) Stretch {
	return each(ctx, builds, r.read)
}

// read returns a described build with what its files hold. If some are still arriving, it returns an error too.
func (r *Reader) read(ctx context.Context, b Build) (Build, error) {
	contents, err := r.contents.Get(b.Location, func() (scan.Contents, error) {
		r.Tell("reading build %s of %s", b.Name, b.Folder.Name)
		return r.Scanner.Build(ctx, b.Folder, b.Metadata)
	})
	if err != nil {
		return b, err
	}
	b.Read = true
	b.Contents = contents
	b.Record = contents.Record
	b.Timelines = contents.Timelines
	b.Result = contents.Record.Result
	if contents.Unread.HalfSeen() {
		return b, unread.StillArriving(b.Location)
	}
	return b, nil
}

// each applies read to several builds at once. It returns those for which that worked, and the others' errors.
func each(ctx context.Context, builds []Build, read func(context.Context, Build) (Build, error)) Stretch {
	type result struct {
		build Build
		err   error
	}
	results := list.MapConcurrently(builds, buildsAtOnce, func(b Build) result {
		build, err := read(ctx, b)
		return result{build, err}
	})
	var s Stretch
	for _, result := range results {
		if result.err == nil {
			s.Builds = append(s.Builds, result.build)
		} else {
			s.Unread = append(s.Unread, unread.Of(result.err)...)
		}
	}
	return s
}
