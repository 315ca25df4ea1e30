package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

// shownBeforePass is how many builds are shown before one that did not fail.
const shownBeforePass = 7

// OwnJob returns the builds of a subject's job that it is compared with, itself among them.
// With asOf set, it leaves out those that had not finished by then.
func (r *Reader) OwnJob(ctx context.Context, subject Build, asOf time.Time) Stretch {
	standsAlone := strings.Trim(subject.Name, "0123456789") != ""
	switch {
	case standsAlone:
		return Stretch{}
	case !subject.IsRed():
		return r.earlierPasses(ctx, subject, asOf)
	case subject.Presubmit:
		return r.acrossPullRequests(ctx, subject, asOf)
	}
	s := r.around(ctx, subject, asOf)
	s.Bounded = s.Bounded && tooShortToJudgeFlakes(s.Builds, subject)
	return s
}

// tooShortToJudgeFlakes reports whether under 20 builds precede the last green one before the subject.
func tooShortToJudgeFlakes(builds []Build, subject Build) bool {
	const enough = 20
	earlier := builds[:max(0, slices.IndexFunc(builds, subject.hasAddressOf))]
	return !slices.ContainsFunc(earlier[min(enough, len(earlier)):], Build.IsGreen)
}

// earlierPasses describes the builds before a subject that did not fail. If that
// printed an error, it reads the passes before it, which tell whether the error is new.
func (r *Reader) earlierPasses(ctx context.Context, subject Build, asOf time.Time) Stretch {
	s := r.describeAround(ctx, subject, shownBeforePass, asOf)
	s.Bounded = false // no answer depends on older builds
	if !subject.IsGreen() || len(subject.Record.NewErrors(failure.Record{})) == 0 {
		return s
	}
	passes := list.Where(s.Builds, func(b Build) bool { return b.IsGreen() && b.Started.Before(subject.Started) })
	return r.readSome(ctx, s, list.Last(passes, newestPasses))
}

// acrossPullRequests reads a presubmit's builds on other pull requests, and on the subject's own.
func (r *Reader) acrossPullRequests(ctx context.Context, subject Build, asOf time.Time) Stretch {
	own := r.around(ctx, subject, asOf)
	anchor := subject
	anchor.Folder = subject.Folder.AcrossPullRequests()
	anchor.Series.folders = []prow.Job{anchor.Folder}
	all := r.around(ctx, anchor, asOf)
	onlyOwn := list.Where(own.Builds, func(b Build) bool {
		return !slices.ContainsFunc(all.Builds, func(other Build) bool { return other.Location == b.Location })
	})
	// Not every bucket has the index across pull requests.
	return Stretch{Builds: slices.Concat(all.Builds, onlyOwn), Unread: unread.Join(own.Unread, all.Unread.Passing())}
}

// OtherJobs returns the builds of each other configured job around the subject's time.
func (r *Reader) OtherJobs(ctx context.Context, subject Build, asOf time.Time) []Stretch {
	return list.MapConcurrently(r.Jobs, buildsAtOnce, func(job Job) Stretch {
		anchor, err := r.anchorIn(ctx, job, subject, asOf)
		switch {
		case err != nil:
			return Stretch{Unread: unread.Of(err)}
		case anchor == nil:
			return Stretch{}
		}
		return r.around(ctx, *anchor, asOf)
	})
}

// anchorIn returns another job's last build up to a day after the subject. Analyses of one night
// choose the same build, and so share its stretch. It is nil for the subject's own job.
func (r *Reader) anchorIn(ctx context.Context, job Job, subject Build, asOf time.Time) (*Build, error) {
	s, err := r.Series(ctx, job)
	if err != nil || s.holds(subject) {
		return nil, err
	}
	listed, err := r.List(ctx, s, subject.Started, r.lookback()+2)
	if err != nil {
		return nil, err
	}
	latest := cmp.Or(asOf, subject.Started.Add(24*time.Hour))
	for i, entry := range slices.Backward(listed.Builds) {
		if entry.Issued().After(latest) && i > 0 {
			continue
		}
		anchor, err := r.Describe(ctx, entry)
		if err != nil || !anchor.isHiddenAt(asOf) {
			return &anchor, err
		}
	}
	return nil, nil
}

// Trials reads runs of the bot's own presubmit, and signs them against the builds of the job that they repeat.
func (r *Reader) Trials(ctx context.Context, trials []Trial, job Job, builds []Run) Stretch {
	var s Stretch
	for _, trial := range trials {
		b, err := r.readTrial(ctx, trial, job)
		if err != nil {
			s.Unread = append(s.Unread, unread.Of(fmt.Errorf("reading the presubmit: %w", err))...)
			continue
		}
		testedOtherHead := b.PullHead != "" && trial.Head != "" && b.PullHead != trial.Head
		if !testedOtherHead {
			b.Run = Sign(b.Run, builds, r.Knowledge)
			s.Builds = append(s.Builds, b)
		}
	}
	return s
}

func (r *Reader) readTrial(ctx context.Context, trial Trial, job Job) (Build, error) {
	folder, name, err := r.Prow.Resolve(ctx, trial.Address)
	if err != nil {
		return Build{}, err
	}
	// A trial uses the periodic job's paths.
	series := Series{Job: Job{Paths: job.Paths}, folders: []prow.Job{folder}}
	b, err := r.Describe(ctx, Build{Run: Run{Trial: &trial}, Series: series, Folder: folder, Name: name})
	if err != nil || b.Result == prow.Pending {
		return b, err
	}
	return r.read(ctx, b)
}

// UnbrokenPasses returns the builds before a subject, newest first, if none of those within the look-back
// has failed. No build need then be read to know that they are its passes. Otherwise it returns nil.
func (r *Reader) UnbrokenPasses(ctx context.Context, subject Build) []Build {
	s := r.describeAround(ctx, subject, r.lookback(), time.Time{})
	earlier := s.Builds[:max(0, slices.IndexFunc(s.Builds, subject.hasAddressOf))]
	if subject.Presubmit || len(s.Unread) > 0 || !list.All(earlier, Build.IsGreen) {
		return nil
	}
	slices.Reverse(earlier)
	return earlier
}
