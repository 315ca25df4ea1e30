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
	// flakeMemory is how many builds before the last pass are searched for the same failure.
	flakeMemory = 20
	// stripLength is how many builds are shown before one that did not fail.
	stripLength = 10
	// laterBuilds is how many are read after an old build, and again at the job's newest end.
	laterBuilds = 15
	// poolLength is how many builds of each other job are read, at most.
	poolLength   = 30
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
		g.note(err)
		g.evidence.Unread++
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
	if len(after) > 2*laterBuilds {
		after = slices.Concat(after[:laterBuilds], last(after, laterBuilds))
	}
	before, after = g.describeAll(ctx, before), g.describeAll(ctx, after)

	enough := false
	for j, r := range slices.Backward(before) {
		if r.Result == prow.Success {
			before, enough = before[max(0, j-flakeMemory):], j >= flakeMemory
			break
		}
	}
	g.evidence.Bounded = failed && !enough && i > g.lookback()
	g.others = slices.Concat(before, after)
	if failed {
		g.readAll(ctx, telling(slices.Concat(before, []*run{g.subject}, after)))
	}
	return ctx.Err()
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
			s, err := g.series(ctx, job)
			if err == nil && !s.has(g.subject.folder) {
				pooled[i], err = g.list(ctx, s, g.subject.Started, 1, g.note)
			}
			if err != nil {
				g.note(err)
			}
			runs := slices.DeleteFunc(pooled[i], func(r *run) bool {
				issued := prow.IssuedAt(r.id)
				return g.replay && issued.After(g.Now)
			})
			// Two builds from before show whether that job was failing already.
			if start := slices.IndexFunc(runs, func(r *run) bool { return prow.IssuedAt(r.id).After(since) }); start >= 0 {
				runs = runs[max(0, start-2):]
			} else if len(runs) > 0 && !prow.IssuedAt(runs[0].id).IsZero() {
				runs = nil
			}
			pooled[i] = g.describeAll(ctx, last(runs, poolLength))
			return nil
		})
	}
	_ = group.Wait() // failures are noted
	runs := slices.DeleteFunc(slices.Concat(pooled...), func(r *run) bool { return r.Result == prow.Aborted || r.Result == prow.Pending })
	g.readAll(ctx, runs)
	g.others = append(g.others, runs...)
}

// describeAll returns the runs whose metadata can be read and that, in a replay, had finished.
func (g *gathering) describeAll(ctx context.Context, runs []*run) []*run {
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
			continue
		}
		g.note(failures[i])
		if r.series.has(g.subject.folder) {
			g.evidence.Unread++
		}
	}
	return done
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
