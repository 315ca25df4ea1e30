// Package scan reads each of a build's files once, for its failure, its
// conditions and the commits that it tested.
//
// It is the boundary for untrusted bytes: what it returns is bounded, plain text
// with secrets masked. A finished build does not change, so that is also cached.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/analyser/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/prow"
)

// filesAtOnce is how many of one build's files are read together.
const filesAtOnce = 8

// Options configure a [Scanner]. The zero value is usable.
type Options struct {
	Failures failure.Extension
	Commits  []CommitMarker
	// Secrets are masked wherever they appear.
	Secrets []string
	// Cache may be nil.
	Cache *Cache
}

// A Scanner reads builds. It is safe for concurrent use.
type Scanner struct {
	rules                    *failure.Rules
	markers                  markers
	logSieve, conditionSieve *logs.Prefilter
	secrets                  []string
	cache                    *Cache
}

// New returns a scanner, or says which of the options' patterns is wrong.
func New(o Options) (*Scanner, error) {
	rules, err := failure.NewRules(o.Failures)
	if err != nil {
		return nil, fmt.Errorf("failures: %w", err)
	}
	markers, err := newMarkers(o.Commits)
	if err != nil {
		return nil, fmt.Errorf("commits: %w", err)
	}
	return &Scanner{
		rules: rules, markers: markers, secrets: o.Secrets, cache: o.Cache,
		logSieve: logs.NewPrefilter(rules.Literals(), markers.literals()), conditionSieve: logs.NewPrefilter(conditions.Literals()),
	}, nil
}

// Contents is what a set of files says.
type Contents struct {
	Record    failure.Record
	Timelines []conditions.Timeline
	// Checkouts are best evidence first.
	Checkouts []prow.Checkout
}

// Metadata returns what Prow recorded about a build.
func (s *Scanner) Metadata(ctx context.Context, job prow.Job, id string) (prow.Build, error) {
	return cached(s.cache, "metadata", job, id, func() (prow.Build, bool, error) {
		build, err := job.Build(ctx, id)
		redact.Value(&build.Description, s.secrets...)
		return build, finished(build), err
	})
}

func finished(b prow.Build) bool { return b.Result.Conclusive() || b.Result == prow.Aborted }

// Build reads the files of a build that can matter.
func (s *Scanner) Build(ctx context.Context, job prow.Job, build prow.Build) (Contents, error) {
	return cached(s.cache, "contents", job, build.ID, func() (Contents, bool, error) {
		listed, err := job.Files(ctx, build)
		names, gaps := choose(listed)
		if errors.Is(err, prow.ErrTooManyFiles) {
			gaps = append(gaps, failure.Gap{Path: ".", Reason: "the build has " + prow.ErrTooManyFiles.Error() + ", and the rest were not read"})
		} else if err != nil {
			return Contents{}, false, err
		}
		files, err := s.readAll(ctx, job, build, names)
		if err != nil {
			return Contents{}, false, err
		}
		contents := s.assemble(files, gaps, job.Private())
		if slices.ContainsFunc(listed, func(f prow.File) bool { return f.Name == "started.json" || f.Name == "clone-records.json" }) {
			clones, err := job.Clones(ctx, build)
			if err != nil {
				return Contents{}, false, err
			}
			contents.Checkouts = append(contents.Checkouts, clones...)
		}
		contents.Checkouts = append(contents.Checkouts, build.Checkouts...)
		contents.Record = withMetadata(contents.Record, build)
		// The console log is uploaded beside finished.json, and can arrive after it.
		return contents, finished(build) && (build.Errored || slices.Contains(names, "build-log.txt")), nil
	})
}

// readAll fails if any file cannot be fetched, so that an outage never passes for evidence.
func (s *Scanner) readAll(ctx context.Context, job prow.Job, build prow.Build, names []string) ([]file, error) {
	files, budget := make([]file, len(names)), newBudget()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for i, name := range names {
		group.Go(func() error {
			stored, err := job.Open(ctx, build, name)
			if errors.Is(err, fs.ErrNotExist) {
				files[i].gaps = []failure.Gap{{Path: name, Reason: "the file is listed, but gone"}}
				return nil
			} else if err == nil {
				defer stored.Close()
				files[i], err = s.read(ctx, name, failure.RoleOf(name), stored, budget)
			}
			if err != nil {
				return fmt.Errorf("reading %s of %s: %w", name, build.Location, err)
			}
			return nil
		})
	}
	return files, group.Wait()
}

// assemble joins what files say. Their order is that of their worth as a source.
func (s *Scanner) assemble(files []file, gaps []failure.Gap, private bool) Contents {
	var (
		c        Contents
		failures []failure.File
		marks    []mark
	)
	for _, f := range files {
		failures = append(failures, f.failures...)
		c.Timelines = append(c.Timelines, f.timelines...)
		marks = append(marks, f.marks...)
		gaps = append(gaps, f.gaps...)
	}
	c.Record, c.Timelines, c.Checkouts = s.rules.Assemble(failures), conditions.Merge(c.Timelines), checkouts(marks)
	for _, gap := range gaps {
		// What went unread of the failing step's own output may hold the cause.
		role, failed := failure.RoleOf(gap.Path), c.Record.Failure
		gap.Blinding = failed != nil && (role == failure.StepLog && failure.StepOf(gap.Path) == failed.Step ||
			role == failure.ConsoleLog && len(c.Record.Steps) == 0)
		c.Record.Gaps = append(c.Record.Gaps, gap)
	}
	for i := range c.Timelines {
		c.Timelines[i].Private = private
	}
	redact.Value(&c, s.secrets...)
	return c
}

// withMetadata corrects a record by Prow's word, which outranks the logs'.
func withMetadata(r failure.Record, build prow.Build) failure.Record {
	if build.Result != prow.Unknown {
		r.Result = build.Result
	}
	switch {
	case build.Errored:
		r.Failure = &failure.Failure{
			Tests: []string{}, Infrastructure: true, Kind: "build cluster",
			Check: "Prow could not run the job's pod: see its events in podinfo.json, and the build cluster's capacity.",
			Lines: []failure.Line{{Text: cmp.Or(build.Description, "The job ended in state error."), Path: "prowjob.json"}},
		}
	case (build.Result == prow.Success || build.Result == prow.Pending) && r.Failure != nil:
		if slices.ContainsFunc(r.Steps, func(s failure.Step) bool { return s.Result == failure.StepFailed && s.Name == r.Failure.Step }) {
			r.Others = append(r.Others, *r.Failure)
		}
		r.Failure, r.Gaps = nil, slices.DeleteFunc(r.Gaps, blinding)
	case build.Result == prow.Failure && r.Failure == nil:
		r.Failure = &failure.Failure{Tests: []string{}, Lines: []failure.Line{}}
		if !slices.ContainsFunc(r.Gaps, blinding) {
			r.Gaps = append(r.Gaps, failure.Gap{Path: "build-log.txt", Reason: "Prow reports a failure that no log shows", Blinding: true})
		}
	}
	return r
}

func blinding(g failure.Gap) bool { return g.Blinding }
