package analyser

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/prow"
)

const (
	// endLength is how many builds are kept at each end of what came after a build.
	endLength = 15
	// newestPasses is how many of a job's last green builds are read.
	newestPasses = 2
)

// A history is one job's builds around one of them, oldest first. Those that
// failed are read and signed. Analyses share it, and never change it.
type history struct {
	runs []*run
	// bounded says that older builds exist.
	bounded bool
	unread  []error
}

// historyAround returns the builds from the look-back before anchor up to the
// present. With asOf set, it leaves out those that had not finished by then.
func (a *Analyser) historyAround(ctx context.Context, anchor *run, asOf time.Time) history {
	type key struct {
		anchor string
		asOf   time.Time
	}
	h, _ := remember(a, key{anchor.address(), asOf}, func() (history, error) {
		h := a.describeAround(ctx, anchor, a.lookback(), asOf)
		h.unread = append(h.unread, a.readAndSign(ctx, h.runs)...)
		return h, ctx.Err()
	})
	return h
}

// describeAround is historyAround for the metadata alone, and for any number of earlier builds.
func (a *Analyser) describeAround(ctx context.Context, anchor *run, earlier int, asOf time.Time) history {
	var h history
	// Beside the anchor, one more build tells whether older ones exist.
	listed, err := a.list(ctx, anchor.series, anchor.Started, earlier+2, func(err error) { h.unread = append(h.unread, err) })
	if err != nil {
		return history{unread: []error{err}}
	}
	at := slices.IndexFunc(listed, anchor.is)
	if at < 0 {
		return h
	}
	h.bounded = at > earlier
	listed = slices.DeleteFunc(listed[max(0, at-earlier):], func(r *run) bool { return !asOf.IsZero() && prow.IssuedAt(r.id).After(asOf) })
	described, failures := each(ctx, listed, a.describe)
	h.unread = append(h.unread, failures...)
	described = slices.DeleteFunc(described, func(r *run) bool {
		isHidden := !asOf.IsZero() && !r.finishedBy(asOf)
		return isHidden || r.isOfOtherJobThan(anchor)
	})
	later := slices.IndexFunc(described, anchor.is) + 1
	h.runs = slices.Concat(described[:later], thinOut(described[later:]))
	return h
}

// isOfOtherJobThan allows for a folder of downloads, which may hold the builds of several jobs.
func (r *run) isOfOtherJobThan(anchor *run) bool {
	inSameLocalFolder := r.folder.Location() == anchor.folder.Location() && r.folder.Address().Bucket == ""
	bothNameTheirJob := r.build.Job != r.folder.Name && anchor.build.Job != r.folder.Name
	return inSameLocalFolder && bothNameTheirJob && r.build.Job != anchor.build.Job
}

// thinOut shortens a long stretch of later builds. It keeps both ends, and the
// first green build between them, which may be the job's recovery.
func thinOut(runs []*run) []*run {
	if len(runs) <= 2*endLength {
		return runs
	}
	middle := runs[endLength : len(runs)-endLength]
	var green []*run
	if i := slices.IndexFunc(middle, (*run).isGreen); i >= 0 {
		green = middle[i : i+1]
	}
	return slices.Concat(runs[:endLength], green, last(runs, endLength))
}

func (r *run) finishedBy(t time.Time) bool {
	return !r.build.Finished.IsZero() && !r.build.Finished.After(t)
}

func (r *run) isGreen() bool { return r.Result == prow.Success }

// readAndSign reads the described runs of one job that can change a verdict, and signs those that failed.
func (a *Analyser) readAndSign(ctx context.Context, runs []*run) []error {
	var chosen []*run
	for i, reason := range reasonsToRead(runs) {
		if reason == "" {
			slog.DebugContext(ctx, "skipping a build", "build", runs[i].Location, "result", runs[i].Result)
			continue
		}
		slog.DebugContext(ctx, "reading a build", "build", runs[i].Location, "reason", reason)
		chosen = append(chosen, runs[i])
	}
	read, failures := each(ctx, chosen, a.read)
	job := verdictRuns(read)
	for _, r := range read {
		if r.Result == prow.Failure {
			r.Run = verdict.Sign(r.Run, job, a.Knowledge)
		}
	}
	return failures
}

// reasonsToRead says for each run why its files can matter, or "" if they cannot.
// Of a stretch of green builds, the ends speak for the rest.
func reasonsToRead(runs []*run) []string {
	reasons := make([]string, len(runs))
	var ended []int
	for i, r := range runs {
		if r.Result != prow.Aborted && r.Result != prow.Pending {
			ended = append(ended, i)
		}
	}
	mayHaveFailed := func(i int) bool { return !runs[i].isGreen() }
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
	for _, i := range last(slices.DeleteFunc(ended, mayHaveFailed), newestPasses) {
		reasons[i] = "it is one of the newest passes"
	}
	return reasons
}

func verdictRuns(runs []*run) []verdict.Run {
	all := make([]verdict.Run, len(runs))
	for i, r := range runs {
		all[i] = r.Run
	}
	return all
}

// Recent returns a configured job's builds since a time, oldest first. Those that
// failed are read and signed. The error joins what could not be read.
func (a *Analyser) Recent(ctx context.Context, job Job, since, now time.Time) ([]verdict.Run, error) {
	s, err := a.series(ctx, job)
	if err != nil {
		return nil, err
	}
	var unread []error
	listed, err := a.list(ctx, s, since, a.lookback()+1, func(err error) { unread = append(unread, err) })
	if err != nil {
		return nil, err
	}
	// A counter tells no time, so such builds are described first and dated afterwards.
	isOutside := func(t time.Time) bool { return !t.IsZero() && (t.Before(since) || t.After(now)) }
	listed = slices.DeleteFunc(listed, func(r *run) bool { return isOutside(prow.IssuedAt(r.id)) })
	runs, failures := each(ctx, last(listed, maxRecent), a.describe)
	runs = slices.DeleteFunc(runs, func(r *run) bool { return isOutside(r.Started) })
	if slices.ContainsFunc(runs, func(r *run) bool { return r.Result == prow.Failure }) {
		failures = append(failures, a.readAndSign(ctx, runs)...)
	}
	return verdictRuns(runs), errors.Join(append(unread, failures...)...)
}

// maxRecent bounds [Analyser.Recent]. It is over a month of hourly builds.
const maxRecent = 1000
