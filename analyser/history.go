package analyser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// flakeMemory is how many builds before the last pass it takes to know a flake.
	flakeMemory = 20
	// stripLength is how many builds are shown before one that did not fail.
	stripLength = 10
	// endLength is how many builds are read at each end of what came after a failure.
	endLength    = 15
	buildsAtOnce = 8
)

func (g *gathering) findSubject(ctx context.Context) error {
	folder, id, err := g.Prow.Resolve(ctx, g.Target)
	if err != nil {
		return err
	}
	g.job = g.seriesOf(ctx, folder)
	if i := slices.IndexFunc(g.job.folders, func(f prow.Job) bool { return f.Location() == folder.Location() }); folder.Address().Deck == "" {
		folder = g.job.folders[i] // the configured address may know Prow's pages
	}
	g.subject = &run{series: g.job, folder: folder, id: id}
	if id == "" {
		g.subject, err = g.newest(ctx)
	} else {
		err = g.describe(ctx, g.subject)
	}
	if err != nil {
		return err
	}
	return g.read(ctx, g.subject)
}

// newest returns the job's last build that ran to its end: an aborted one says nothing.
func (g *gathering) newest(ctx context.Context) (*run, error) {
	runs, err := g.list(ctx, g.job, g.Now, g.lookback()+1, g.note)
	if err != nil {
		return nil, err
	}
	var aborted *run
	for _, r := range slices.Backward(last(runs, g.lookback())) {
		if err := g.describe(ctx, r); err != nil {
			return nil, err
		}
		switch r.Result {
		case prow.Success, prow.Failure, prow.Unknown:
			return r, nil
		case prow.Aborted:
			if aborted == nil {
				aborted = r
			}
		}
	}
	if aborted == nil {
		return nil, fmt.Errorf("no build of %s has finished yet; name one to see how far it has got", g.job.name())
	}
	return aborted, nil
}

// readHistory reads the builds around the subject: back to the last pass and far
// enough before it to know a flake, and forward to the present.
func (g *gathering) readHistory(ctx context.Context) error {
	if strings.Trim(g.subject.id, "0123456789") != "" {
		return nil // a folder that stands alone
	}
	at, failed := g.subject.Started, g.subject.Result == prow.Failure
	runs, err := g.list(ctx, g.job, at, g.lookback()+1, g.note)
	if err != nil {
		g.noteUnread(err)
		return ctx.Err()
	}
	i := slices.IndexFunc(runs, g.subject.is)
	if i < 0 {
		return nil
	}
	before, after := last(runs[:i], g.lookback()), runs[i+1:]
	if !failed {
		before = last(before, stripLength)
	}
	before, after = g.describeAll(ctx, before), ends(g.describeAll(ctx, after))
	lastGreen := -1
	for j, r := range before {
		if r.Result == prow.Success {
			lastGreen = j
		}
	}
	g.evidence.Bounded = failed && i > g.lookback() && lastGreen < flakeMemory
	g.others = slices.Concat(before, after)
	if failed {
		g.readAll(ctx, telling(slices.Concat(before, []*run{g.subject}, after)))
	}
	return ctx.Err()
}

// ends thins out a long stretch of later builds. It keeps both ends, and the
// first green build between them, which may be the one that clears a change.
func ends(runs []*run) []*run {
	if len(runs) <= 2*endLength {
		return runs
	}
	middle := runs[endLength : len(runs)-endLength]
	green := slices.IndexFunc(middle, func(r *run) bool { return r.Result == prow.Success })
	return slices.Concat(runs[:endLength], middle[max(green, 0):green+1], last(runs, endLength))
}

// telling returns the runs whose files can matter: those that may have failed,
// and the passes beside them. The rest of a green stretch adds nothing.
func telling(runs []*run) []*run {
	const reach = 2
	runs = slices.DeleteFunc(runs, func(r *run) bool { return r.Result == prow.Aborted || r.Result == prow.Pending })
	var chosen []*run
	for i, r := range runs {
		if slices.ContainsFunc(runs[max(0, i-reach):min(len(runs), i+reach+1)], func(near *run) bool { return near.Result != prow.Success }) {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// readOtherJobs reads what the other configured jobs did since the subject's job was last green.
func (g *gathering) readOtherJobs(ctx context.Context) {
	var since time.Time
	for _, r := range g.others {
		if r.Result == prow.Success && r.Started.Before(g.subject.Started) {
			since = r.Started
		}
	}
	pooled := make([][]*run, len(g.Jobs))
	var group errgroup.Group
	group.SetLimit(buildsAtOnce)
	for i, job := range g.Jobs {
		group.Go(func() error {
			var err error
			if pooled[i], err = g.runsSince(ctx, job, since); err != nil {
				g.noteUnread(err)
			}
			return nil
		})
	}
	_ = group.Wait() // failures are noted
	runs := slices.DeleteFunc(slices.Concat(pooled...), func(r *run) bool { return r.Result == prow.Aborted || r.Result == prow.Pending })
	g.readAll(ctx, runs)
	g.others = append(g.others, runs...)
}

// runsSince describes another job's builds since a time, and two from before, which show whether it was failing already.
func (g *gathering) runsSince(ctx context.Context, job Job, since time.Time) ([]*run, error) {
	s, err := g.series(ctx, job)
	if err != nil || s.has(g.subject.folder) {
		return nil, err
	}
	runs, err := g.list(ctx, s, g.subject.Started, 1, g.note)
	// A counter tells no time, so the job's newest builds stand in.
	start := slices.IndexFunc(runs, func(r *run) bool { return prow.IssuedAt(r.id).IsZero() || prow.IssuedAt(r.id).After(since) })
	if start < 0 {
		return nil, err
	}
	if prow.IssuedAt(runs[start].id).IsZero() {
		start = len(runs) - 2*endLength
	}
	return ends(g.describeAll(ctx, runs[max(0, start-2):])), nil
}

// describeAll returns the runs whose metadata can be read and that, in a replay, had finished.
func (g *gathering) describeAll(ctx context.Context, runs []*run) []*run {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return g.replay && prow.IssuedAt(r.id).After(g.Now) })
	runs = g.each(ctx, runs, g.describe)
	return slices.DeleteFunc(runs, func(r *run) bool {
		// A folder of downloads may hold the builds of several jobs.
		stranger := r.folder.Location() == g.subject.folder.Location() && r.folder.Address().Bucket == "" && r.build.Job != g.subject.build.Job &&
			r.build.Job != r.folder.Name && g.subject.build.Job != r.folder.Name
		return stranger || g.replay && (r.build.Finished.IsZero() || r.build.Finished.After(g.Now))
	})
}

func (g *gathering) readAll(ctx context.Context, runs []*run) {
	g.each(ctx, slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.Read }), g.read)
}

// each applies do to the runs, several at once, and returns those for which it worked.
func (g *gathering) each(ctx context.Context, runs []*run, do func(context.Context, *run) error) []*run {
	failures := make([]error, len(runs))
	var group errgroup.Group
	group.SetLimit(buildsAtOnce)
	for i, r := range runs {
		group.Go(func() error { failures[i] = do(ctx, r); return nil })
	}
	_ = group.Wait() // failures are in the slice
	var done []*run
	for i, r := range runs {
		if failures[i] == nil {
			done = append(done, r)
		} else {
			g.noteUnread(failures[i])
		}
	}
	return done
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
