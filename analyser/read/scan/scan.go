// Package scan reads each of a build's files once, for its failure, its conditions,
// the commits that it tested and the versions that it installed. It reads cluster
// dumps too, for conditions and failing pods.
//
// It is the boundary for untrusted bytes: the [Contents] that it returns are bounded,
// plain text with secrets masked. A finished build does not change, so its contents
// are cached. Of a build such as
//
//	build-log.txt
//	artifacts/e2e/run/build-log.txt
//	artifacts/e2e/run/artifacts/junit.xml
//	artifacts/e2e/gather/artifacts/namespaces/ledger/core/pods.yaml
//
// [Scanner.Logs] reads the first two files, [Scanner.Build] the first three, and
// [Scanner.ReadDumps] the last.
package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

// filesAtOnce is how many of one build's files are read together.
const filesAtOnce = 8

// Options configure a [Scanner]. The zero value is usable.
type Options struct {
	Failures failure.Extension
	Commits  []CommitMarker
	Versions []versions.Pattern
	// Conditions says which lines hold conditions. Nil means the built-in knowledge.
	Conditions *conditions.Knowledge
	// Dumps lists the S3 buckets that a log may point to.
	Dumps []s3.Rule
	// Secrets are masked wherever they appear.
	Secrets []string
	// Cache may be nil.
	Cache *Cache
}

// A Scanner reads builds. It is safe for concurrent use.
type Scanner struct {
	rules     *failure.Rules
	markers   commitPatterns
	versions  *versions.Patterns
	knowledge *conditions.Knowledge
	s3        *s3.Client
	secrets   []string
	cache     *Cache

	prefilters
}

// New returns a scanner, or says which of the options' patterns is wrong.
func New(o Options) (*Scanner, error) {
	s := &Scanner{knowledge: o.Conditions, s3: s3.New(o.Dumps), secrets: o.Secrets, cache: o.Cache}
	var err error
	if s.rules, err = failure.NewRules(o.Failures); err != nil {
		return nil, fmt.Errorf("failures: %w", err)
	}
	if s.markers, err = compileMarkers(o.Commits); err != nil {
		return nil, fmt.Errorf("commits: %w", err)
	}
	if s.versions, err = versions.NewPatterns(o.Versions); err != nil {
		return nil, fmt.Errorf("versions: %w", err)
	}
	if s.knowledge == nil {
		if s.knowledge, err = conditions.NewKnowledge(conditions.Extension{}); err != nil {
			return nil, fmt.Errorf("conditions: %w", err)
		}
	}
	s.prefilters = s.newPrefilters()
	return s, nil
}

// Contents is what a set of files says.
type Contents struct {
	Record    failure.Record
	Timelines []conditions.Timeline
	// Checkouts are best evidence first.
	Checkouts []prow.Checkout
	Versions  []versions.Version
	// DumpAddresses are the dumps on S3 that the failed step's log points to.
	DumpAddresses []DumpAddress
	// Unread is what a later run may yet read. Contents with any are never cached.
	Unread unread.Problems `json:"-"`
	// HasMustGather says that the build's artifacts hold pods' manifests, or an archive of a cluster.
	HasMustGather bool
	// Pods are those that fail. Only dumps have any: see [Scanner.ReadDumps] and [Scanner.Dumps].
	Pods []pods.Pod
	// Warnings are the dumps' lesser signs of trouble, and DumpFiles is how many of their files were read.
	Warnings  []pods.Warning
	DumpFiles int
}

// Metadata returns what Prow recorded about a build.
func (s *Scanner) Metadata(ctx context.Context, job prow.Job, id string) (prow.Build, error) {
	return cached(ctx, s.cache, cacheKey{"metadata", job, id}, func() (prow.Build, bool, error) {
		build, err := job.Build(ctx, id)
		redact.Value(&build.Description, s.secrets...)
		return build, hasEnded(build), err
	})
}

// Build reads the files of a build that can matter: its logs, its test reports, and
// the resources with conditions that it saved.
func (s *Scanner) Build(ctx context.Context, job prow.Job, build prow.Build) (Contents, error) {
	if build.Result == prow.Success {
		return s.readBuild(ctx, job, build, forSuccess)
	}
	return s.readBuild(ctx, job, build, forFailure)
}

// Logs reads only a build's console log and its steps' logs. That is the cheap way to
// learn what errors a passing build printed: one request for each, and one listing.
func (s *Scanner) Logs(ctx context.Context, job prow.Job, build prow.Build) (Contents, error) {
	return s.readBuild(ctx, job, build, onlyLogs)
}

func (s *Scanner) readBuild(ctx context.Context, job prow.Job, build prow.Build, part selection) (Contents, error) {
	return cached(ctx, s.cache, cacheKey{part.name, job, build.ID}, func() (Contents, bool, error) {
		listed, gaps, err := listFiles(ctx, job, build, part.suffixes)
		if err != nil {
			return Contents{}, false, err
		}
		names, overLimit := part.choose(listed)
		logChoice(ctx, build, listed, names)
		files, err := s.readFiles(ctx, job, build, names)
		if err != nil {
			return Contents{}, false, err
		}

		contents := s.assemble(files, listed, slices.Concat(gaps, overLimit), job.Private())
		contents.Record = withMetadata(contents.Record, build)
		contents.DumpAddresses = dumpAddresses(files, contents.Record.Failure)
		contents.HasMustGather = slices.ContainsFunc(listed, isMustGather)
		redact.Value(&contents, s.secrets...)

		if slices.ContainsFunc(listed, recordsClones) {
			clones, err := job.Clones(ctx, build)
			if err != nil {
				return Contents{}, false, err
			}
			contents.Checkouts = append(contents.Checkouts, clones...)
		}
		contents.Checkouts = resolveCheckouts(append(contents.Checkouts, build.Checkouts...), build)

		looksComplete := slices.Contains(names, consoleLog) && !slices.ContainsFunc(contents.Record.Gaps, isBlinding)
		if isArriving(build, looksComplete && !lacksArtifacts(contents.Record, listed), time.Now()) {
			contents.Unread = unread.Of(unread.StillArriving(build.Location))
		}
		return contents, uploadIsOver(build, looksComplete, time.Now()), nil
	})
}

// lacksArtifacts reports whether a step failed, and nothing of any step is listed.
func lacksArtifacts(record failure.Record, listed []prow.File) bool {
	isArtifact := func(f prow.File) bool { return strings.HasPrefix(f.Name, "artifacts/") }
	return record.Failure != nil && record.Failure.Step != "" && !slices.ContainsFunc(listed, isArtifact)
}

func recordsClones(f prow.File) bool {
	return f.Name == "started.json" || f.Name == "clone-records.json"
}

// listFiles lists a build's files, with a gap if there are too many.
func listFiles(ctx context.Context, job prow.Job, build prow.Build, suffixes []string) ([]prow.File, []failure.Gap, error) {
	listed, err := job.Files(ctx, build, suffixes...)
	if errors.Is(err, prow.ErrTooManyFiles) {
		return listed, []failure.Gap{{Path: ".", Reason: "the build has " + prow.ErrTooManyFiles.Error() + ", and the rest were not read"}}, nil
	}
	return listed, nil, err
}

// readFiles returns what each of the named files says.
func (s *Scanner) readFiles(ctx context.Context, job prow.Job, build prow.Build, names []string) ([]fileContents, error) {
	files := make([]fileContents, len(names))
	budget := newBudget()
	gaps, err := download(ctx, job, build, names, func(ctx context.Context, i int, stored io.Reader) (err error) {
		files[i], err = s.read(ctx, names[i], failure.RoleOf(names[i]), stored, budget)
		return err
	})
	return append(files, fileContents{gaps: gaps}), err
}

// download passes each named file of a build to read, several at once, and again if it breaks
// off. A file that has vanished is a gap. Any other failure is an error, so that an outage
// of the bucket never passes for evidence.
func download(ctx context.Context, job prow.Job, build prow.Build, names []string, read func(ctx context.Context, i int, stored io.Reader) error) ([]failure.Gap, error) {
	gaps := make([][]failure.Gap, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for i, name := range names {
		group.Go(func() error {
			err := job.Read(ctx, build, name, func(stored io.Reader) error { return read(ctx, i, stored) })
			if errors.Is(err, fs.ErrNotExist) {
				gaps[i] = []failure.Gap{{Path: name, Reason: "the file is listed, but gone"}}
			} else if err != nil {
				return fmt.Errorf("reading %s of %s: %w", name, build.Location, err)
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(gaps...), err
}

// Text returns a stored file as UTF-8, decompressed.
func Text(stored io.Reader) (io.Reader, error) {
	content, err := prow.Inflate(stored)
	if err != nil {
		return nil, err
	}
	return logs.Text(content), nil
}
