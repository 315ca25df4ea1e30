package history

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// endLength is how many builds are kept at each end of what came after a build.
	endLength = 15
	// newestPasses is how many of a job's last green builds are read.
	newestPasses = 2
	// maxRecent bounds [Reader.Recent]. It is over a month of hourly builds.
	maxRecent = 1000
)

// A Stretch is some of one job's builds, oldest first. Analyses share it, and never change it.
type Stretch struct {
	Builds []Build
	// Bounded says that older builds exist.
	Bounded bool
	// Unread are the builds and listings that it lacks.
	Unread unread.Problems
}

type stretchKey struct {
	anchor string
	asOf   time.Time
}

// around returns the builds from the look-back before anchor up to the present, with
// the failed ones read and signed. With asOf set, it leaves out those that had not finished by then.
func (r *Reader) around(ctx context.Context, anchor Build, asOf time.Time) Stretch {
	s, _ := r.stretches.Get(stretchKey{anchor.Address(), asOf}, func() (Stretch, error) {
		return r.readAndSign(ctx, r.describeAround(ctx, anchor, r.lookback(), asOf)), ctx.Err()
	})
	return s
}

// describeAround is around for the metadata alone, and for any number of earlier builds.
func (r *Reader) describeAround(ctx context.Context, anchor Build, earlier int, asOf time.Time) Stretch {
	// Beside the anchor, one more build tells whether older ones exist.
	listed, err := r.List(ctx, anchor.Series, anchor.Started, earlier+2)
	if err != nil {
		return Stretch{Unread: unread.Of(err)}
	}
	at := slices.IndexFunc(listed.Builds, anchor.hasAddressOf)
	if at < 0 {
		return Stretch{Unread: listed.Unread}
	}
	issued := list.Where(listed.Builds[max(0, at-earlier):], func(b Build) bool { return asOf.IsZero() || !b.Issued().After(asOf) })
	described := r.DescribeAll(ctx, issued)
	builds := list.Where(described.Builds, func(b Build) bool { return !b.isHiddenAt(asOf) && !b.isOfOtherJobThan(anchor) })
	later := slices.IndexFunc(builds, anchor.hasAddressOf) + 1
	return Stretch{
		Builds:  slices.Concat(builds[:later], thinOut(builds[later:])),
		Bounded: at > earlier,
		Unread:  unread.Join(listed.Unread, described.Unread),
	}
}

// isOfOtherJobThan allows for a folder of downloads, which may hold the builds of several jobs.
func (b Build) isOfOtherJobThan(anchor Build) bool {
	inSameLocalFolder := b.IsLocal() && b.Folder.Location() == anchor.Folder.Location()
	bothNameTheirJob := b.Metadata.Job != b.Folder.Name && anchor.Metadata.Job != b.Folder.Name
	return inSameLocalFolder && bothNameTheirJob && b.Metadata.Job != anchor.Metadata.Job
}

// thinOut shortens a long run of later builds. It keeps both ends, and the
// first green build between them, which may be the job's recovery.
func thinOut(builds []Build) []Build {
	if len(builds) <= 2*endLength {
		return builds
	}
	middle := builds[endLength : len(builds)-endLength]
	firstGreen := list.First(list.Where(middle, Build.IsGreen), 1)
	return slices.Concat(builds[:endLength], firstGreen, list.Last(builds, endLength))
}

// Recent returns a job's builds between two times, with the failed ones read and signed.
func (r *Reader) Recent(ctx context.Context, s Series, from, to time.Time) (Stretch, error) {
	listed, err := r.List(ctx, s, from, r.lookback()+1)
	if err != nil {
		return Stretch{}, err
	}
	// A counter tells no time, so such builds are described first and dated afterwards.
	mayBeInside := func(t time.Time) bool { return t.IsZero() || !t.Before(from) && !t.After(to) }
	issued := list.Where(listed.Builds, func(b Build) bool { return mayBeInside(b.Issued()) })
	described := r.DescribeAll(ctx, list.Last(issued, maxRecent))
	recent := Stretch{
		Builds: list.Where(described.Builds, func(b Build) bool { return mayBeInside(b.Started) }),
		Unread: unread.Join(listed.Unread, described.Unread),
	}
	if !slices.ContainsFunc(recent.Builds, Build.IsRed) {
		return recent, nil
	}
	return r.readAndSign(ctx, recent), nil
}

// readAndSign returns a described stretch with the builds read that can change a verdict, and the failed ones signed.
func (r *Reader) readAndSign(ctx context.Context, described Stretch) Stretch {
	var chosen []Build
	for i, reason := range reasonsToRead(described.Builds) {
		b := described.Builds[i]
		if reason == "" {
			slog.DebugContext(ctx, "skipping a build", "build", b.Location, "result", b.Result)
			continue
		}
		slog.DebugContext(ctx, "reading a build", "build", b.Location, "reason", reason)
		chosen = append(chosen, b)
	}
	s := r.readSome(ctx, described, chosen)
	job := Runs(s.Builds)
	for i, b := range s.Builds {
		if b.Read && b.IsRed() {
			s.Builds[i].Run = Sign(b.Run, job, r.Knowledge)
		}
	}
	return s
}

// readSome returns a copy of a stretch in which the chosen builds are read.
func (r *Reader) readSome(ctx context.Context, s Stretch, chosen []Build) Stretch {
	read := r.ReadAll(ctx, chosen)
	byLocation := map[string]Build{}
	for _, b := range read.Builds {
		byLocation[b.Location] = b
	}
	builds := list.Map(s.Builds, func(b Build) Build {
		if read, wasRead := byLocation[b.Location]; wasRead {
			return read
		}
		return b
	})
	return Stretch{Builds: builds, Bounded: s.Bounded, Unread: unread.Join(s.Unread, read.Unread)}
}

// reasonsToRead says for each build why its files can matter, or "" if they cannot.
// Of several green builds in a row, the ends speak for the rest.
func reasonsToRead(builds []Build) []string {
	reasons := make([]string, len(builds))
	var ended []int
	for i, b := range builds {
		if b.Result != prow.Aborted && b.Result != prow.Pending {
			ended = append(ended, i)
		}
	}
	mayHaveFailed := func(i int) bool { return !builds[i].IsGreen() }
	anyFailed := slices.ContainsFunc(ended, mayHaveFailed)
	for n, i := range ended {
		switch {
		case mayHaveFailed(i):
			reasons[i] = "it did not pass"
		case slices.ContainsFunc(ended[max(0, n-1):min(n+2, len(ended))], mayHaveFailed):
			reasons[i] = "it passed next to a failure"
		case n == 0 && anyFailed:
			reasons[i] = "it is the oldest, and shows whether the test ran then"
		}
	}
	for _, i := range list.Last(slices.DeleteFunc(ended, mayHaveFailed), newestPasses) {
		reasons[i] = "it is one of the newest passes"
	}
	return reasons
}
