package analyser

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/prow"
)

// stripLength is how many builds are shown before one that did not fail.
const stripLength = 7

// readSubject finds the build that the request means, and reads it with its dumps.
func (g *gathering) readSubject(ctx context.Context) error {
	folder, id, err := g.Prow.Resolve(ctx, g.Target)
	if err != nil {
		return err
	}
	g.job = g.seriesOf(ctx, folder)
	if folder.Address().Deck == "" {
		// The configured address may know Prow's pages.
		folder = g.job.folders[slices.IndexFunc(g.job.folders, func(f prow.Job) bool { return f.Location() == folder.Location() })]
	}
	subject := &run{series: g.job, folder: folder, id: id}
	if id == "" {
		subject, err = g.newest(ctx)
	} else {
		err = g.describe(ctx, subject)
	}
	if err != nil {
		return err
	}
	g.subject = *subject
	if err := g.read(ctx, &g.subject); err != nil {
		return err
	}
	return g.readDumps(ctx)
}

// newest returns the job's last build that ran to its end or, failing that, its last aborted one.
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
			aborted = cmp.Or(aborted, r)
		}
	}
	if aborted == nil {
		return nil, fmt.Errorf("no build of %s has finished yet; name one to see how far it has got", g.job.name())
	}
	return aborted, nil
}

// asOf returns the time after which builds are hidden, or zero if none are.
func (g *gathering) asOf() time.Time {
	if g.replay {
		return g.Now
	}
	return time.Time{}
}

// readOwnJob reads the builds around the subject, and signs the subject against them.
func (g *gathering) readOwnJob(ctx context.Context) error {
	var h history
	isNumbered := strings.Trim(g.subject.id, "0123456789") == ""
	switch {
	case !isNumbered: // a folder that stands alone
	case !g.failed():
		h = g.readEarlierPasses(ctx)
	case g.subject.Presubmit:
		h = g.readPresubmit(ctx)
	default:
		h = g.historyAround(ctx, &g.subject, g.asOf())
		g.evidence.Bounded = h.bounded && lacksDepth(h.runs, &g.subject)
	}
	g.noteUnread(h.unread...)
	for _, r := range h.runs {
		if r.Location != g.subject.Location {
			g.others = append(g.others, *r)
		}
	}
	g.ownHistory = h
	g.signSubject(h)
	return nil
}

// signSubject sets the subject, as it was read, against the builds of some histories.
func (g *gathering) signSubject(histories ...history) {
	var builds []verdict.Run
	for _, h := range histories {
		builds = append(builds, verdictRuns(h.runs)...)
	}
	g.subject.Record = g.subject.contents.Record
	g.subject.Timelines = g.subject.contents.Timelines
	g.subject.Run = verdict.SignSubject(g.subject.Run, builds, g.dumps.Timelines, g.Knowledge)
}

// lacksDepth reports whether too few builds precede the last green one before the subject to know a flake.
func lacksDepth(runs []*run, subject *run) bool {
	const enough = 20
	earlier := runs[:max(0, slices.IndexFunc(runs, subject.is))]
	return !slices.ContainsFunc(earlier[min(enough, len(earlier)):], (*run).isGreen)
}

// readEarlierPasses describes the builds before a subject that did not fail. If that
// printed an error, it reads the passes before it, which tell whether the error is new.
func (g *gathering) readEarlierPasses(ctx context.Context) history {
	h := g.describeAround(ctx, &g.subject, stripLength, g.asOf())
	if !g.subject.isGreen() || len(g.subject.Record.NewErrors(failure.Record{})) == 0 {
		return h
	}
	passes := slices.DeleteFunc(slices.Clone(h.runs), func(r *run) bool { return !r.isGreen() || !r.Started.Before(g.subject.Started) })
	_, failures := each(ctx, last(passes, newestPasses), g.read)
	h.unread = append(h.unread, failures...)
	return h
}

// readPresubmit reads the subject's presubmit on other pull requests, and on its own.
func (g *gathering) readPresubmit(ctx context.Context) history {
	own := g.historyAround(ctx, &g.subject, g.asOf())
	anchor := g.subject
	anchor.folder = anchor.folder.AcrossPullRequests()
	anchor.series.folders = []prow.Job{anchor.folder}
	all := g.historyAround(ctx, &anchor, g.asOf())

	joined := history{runs: slices.Clone(all.runs), unread: slices.Concat(own.unread, slices.DeleteFunc(slices.Clone(all.unread), isLasting))}
	for _, r := range own.runs {
		if !slices.ContainsFunc(all.runs, func(other *run) bool { return other.Location == r.Location }) {
			joined.runs = append(joined.runs, r)
		}
	}
	return joined
}

// readOtherJobs adds the builds of the other configured jobs that bear on the subject's failure.
func (g *gathering) readOtherJobs(ctx context.Context) error {
	if !g.failed() || g.alone {
		return nil
	}
	// Without a pass there are no suspects to clear, and the failure is no flake.
	g.evidence.Subject, g.evidence.Runs = g.runs()
	if verdict.FindIncident(g.evidence).LastPass == nil && !g.subject.Presubmit {
		slog.DebugContext(ctx, "skipping the other jobs", "reason", "this job has no pass")
		return nil
	}
	histories := make([]history, len(g.Jobs))
	var group errgroup.Group
	group.SetLimit(buildsAtOnce)
	for i, job := range g.Jobs {
		group.Go(func() error {
			histories[i] = g.otherHistory(ctx, job)
			return nil
		})
	}
	_ = group.Wait() // errors are in the histories
	// A presubmit may have no pass of its own to tell which of its lines are usual.
	if g.subject.Presubmit {
		g.signSubject(append(histories, g.ownHistory)...)
	}
	for _, h := range histories {
		g.noteUnread(h.unread...)
		hasShownIt := slices.ContainsFunc(h.runs, func(r *run) bool { return r.OutcomeFor(g.subject.Run) == verdict.SameFailure })
		for _, r := range h.runs {
			if hasShownIt || r.OutcomeFor(g.subject.Run) == verdict.PassedTest {
				g.others = append(g.others, *r)
			}
		}
	}
	return nil
}

// otherHistory returns another job's history around the subject's time.
func (g *gathering) otherHistory(ctx context.Context, job Job) history {
	s, err := g.series(ctx, job)
	if err != nil {
		return history{unread: []error{err}}
	}
	if s.has(g.subject.folder) {
		return history{}
	}
	// A former name's error comes again with the history.
	listed, err := g.list(ctx, s, g.subject.Started, g.lookback()+2, func(error) {})
	if err != nil {
		return history{unread: []error{err}}
	}
	// Analyses of one night choose the same build, and so share its history.
	latest := cmp.Or(g.asOf(), g.subject.Started.Add(24*time.Hour))
	for _, anchor := range slices.Backward(listed) {
		if prow.IssuedAt(anchor.id).After(latest) && anchor != listed[0] {
			continue
		}
		if err := g.describe(ctx, anchor); err != nil {
			return history{unread: []error{err}}
		}
		if g.replay && !anchor.finishedBy(g.Now) {
			continue
		}
		return g.historyAround(ctx, anchor, g.asOf())
	}
	return history{}
}

// readTrials adds the runs of the bot's own presubmit.
func (g *gathering) readTrials(ctx context.Context) error {
	for _, trial := range g.Trials {
		r, err := g.readTrial(ctx, trial)
		if err != nil {
			g.noteUnread(fmt.Errorf("reading the presubmit: %w", err))
			continue
		}
		testedOtherHead := r.PullHead != "" && trial.Head != "" && r.PullHead != trial.Head
		if !testedOtherHead {
			r.Run = verdict.Sign(r.Run, verdictRuns(g.ownHistory.runs), g.Knowledge)
			g.others = append(g.others, *r)
		}
	}
	return nil
}

func (g *gathering) readTrial(ctx context.Context, trial Trial) (*run, error) {
	folder, id, err := g.Prow.Resolve(ctx, trial.Address)
	if err != nil {
		return nil, err
	}
	// It deploys what the job does that it repeats.
	r := &run{series: series{Job: Job{Paths: g.job.Paths}, folders: []prow.Job{folder}}, folder: folder, id: id}
	r.Trial = &trial
	if err := g.describe(ctx, r); err != nil || r.Result == prow.Pending {
		return r, err
	}
	return r, g.read(ctx, r)
}

// runs returns the builds as the verdict sees them.
func (g *gathering) runs() (subject verdict.Run, others []verdict.Run) {
	for _, r := range g.others {
		others = append(others, r.Run)
	}
	return g.subject.Run, others
}
