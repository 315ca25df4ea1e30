package scan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/pods"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/internal/retry"
	"github.com/ci-analyser/ci-analyser/internal/unread"
	"github.com/ci-analyser/ci-analyser/prow"
)

// Dumps reads the conditions and the failing pods in the files, folders, archives and
// s3:// addresses that the user named. What comes from S3 is private in any case.
//
// A path that cannot be read is an error. A dump on S3 that has expired or is forbidden
// is a gap, and so is an archive inside an archive.
func (s *Scanner) Dumps(ctx context.Context, paths []string, private privacy.Origin) (Contents, error) {
	var all dump
	budget := newBudget()
	for _, path := range paths {
		var found dump
		var err error
		if address := strings.TrimSpace(path); s3.IsAddress(address) {
			private = true
			found, err = s.readS3(ctx, address, budget)
			if errors.Is(err, s3.ErrNotFound) || errors.Is(err, s3.ErrForbidden) {
				found.gaps = []failure.Gap{unreadDump(address, err)}
				err = nil
			}
		} else {
			reader := s.newDumpReader(budget)
			err = reader.readPath(ctx, path)
			found = reader.close()
		}
		if err != nil {
			return Contents{}, fmt.Errorf("reading %s: %w", path, err)
		}
		all.add(found)
	}
	return s.dumpContents(all, private), nil
}

// Stream reads the conditions in r.
func (s *Scanner) Stream(ctx context.Context, name string, r io.Reader) (Contents, error) {
	reader := s.newDumpReader(newBudget())
	err := reader.readFile(ctx, name, r)
	return s.dumpContents(reader.close(), false), err
}

// MayReadDump reports whether the configuration lists the bucket of an s3:// address.
func (s *Scanner) MayReadDump(address string) bool { return s.s3.Allows(address) }

// ReadDumps reads the cluster dumps of a build, given its contents: its own must-gather,
// and the dumps in listed S3 buckets that its log points to. It returns only what they
// add, which is timelines, pods, warnings and gaps, and fails only if ctx ends.
//
// What comes from S3 is private, has a path that starts with the dump's address, and is never cached.
func (s *Scanner) ReadDumps(ctx context.Context, job prow.Job, build prow.Build, contents Contents) (Contents, error) {
	limited, cancel := context.WithTimeout(ctx, timeForDumps(ctx))
	defer cancel()
	var own Contents
	if contents.HasMustGather {
		var err error
		if own, err = s.readMustGather(limited, job, build); err != nil {
			slog.DebugContext(ctx, "could not read the must-gather", "build", build.Location, "error", err)
			own.Record.Gaps = []failure.Gap{{Path: "artifacts", Reason: "the build's must-gather could not be downloaded"}}
			own.Unread = unread.IfPassing(err, "the must-gather of "+build.Location+" could not be downloaded")
		}
	}
	found, problems := s.readAddresses(limited, build, contents.DumpAddresses)
	remote := s.dumpContents(found, true)
	remote.Unread = problems
	all := own.WithDumps(remote)
	// A cluster has thousands of pods, and each that has done its work is Ready=False. Pods holds those that fail.
	isPod := func(t conditions.Timeline) bool { return t.Kind == "Pod" }
	all.Timelines = slices.DeleteFunc(all.Timelines, isPod)
	return all, ctx.Err()
}

// WithDumps returns what two sets of dumps say together.
func (c Contents) WithDumps(other Contents) Contents {
	return Contents{
		Record:    failure.Record{Gaps: slices.Concat(c.Record.Gaps, other.Record.Gaps)},
		Timelines: slices.Concat(c.Timelines, other.Timelines),
		Pods:      slices.Concat(c.Pods, other.Pods),
		Unread:    unread.Join(c.Unread, other.Unread),
		Warnings:  pods.WorstWarnings(slices.Concat(c.Warnings, other.Warnings)),
		DumpFiles: c.DumpFiles + other.DumpFiles,
	}
}

// timeForDumps is how long one build's dumps may take, so that a slow server leaves time to act on the rest.
func timeForDumps(ctx context.Context) time.Duration {
	const longest = 10 * time.Minute
	if deadline, ok := ctx.Deadline(); ok {
		return min(longest, time.Until(deadline)/3)
	}
	return longest
}

// readAddresses reads the dumps in listed buckets, one at a time. Whatever goes wrong is
// a gap, and a problem too if it may pass.
func (s *Scanner) readAddresses(ctx context.Context, build prow.Build, addresses []DumpAddress) (dump, unread.Problems) {
	var all dump
	var problems unread.Problems
	budget := newBudget()
	for i, address := range addresses {
		if !s.MayReadDump(address.URL) {
			slog.DebugContext(ctx, "skipped a dump whose bucket is not listed under dumps", "address", address.URL)
			continue
		}
		if i == MaxDumpAddresses {
			all.gaps = append(all.gaps, failure.Gap{Path: address.URL, Reason: fmt.Sprintf("only the first %d dumps that the log names were read", i)})
			break
		}
		found, err := s.readS3(ctx, address.URL, budget)
		if err != nil {
			slog.DebugContext(ctx, "could not read a dump", "address", address.URL, "error", err)
			found.gaps = append(found.gaps, unreadDump(address.URL, err))
			problems = append(problems, unread.IfPassing(err, "a dump of "+build.Location+" could not be downloaded from S3")...)
		}
		all.add(found)
	}
	return all, problems
}

// readS3 returns what a dump on S3 says, or as much of it as was read before an error.
func (s *Scanner) readS3(ctx context.Context, address string, budget *byteBudget) (dump, error) {
	if budget.Load() < 0 {
		return dump{}, errBudget
	}
	var found dump
	err := s.s3.Read(ctx, address, func(stored io.Reader) error {
		reader := s.newDumpReader(budget)
		err := reader.readStream(ctx, address, stored)
		found = reader.close()
		if err != nil && !retry.IsDownloadError(err) {
			return unread.ForGood(err)
		}
		return err
	})
	// The names of a dump's files are private, and a gap is published.
	for i := range found.gaps {
		found.gaps[i].Path = address
	}
	found.gaps = slices.Compact(found.gaps)
	return found, err
}

// unreadDump returns the gap for a dump that could not be read. It does not quote err, which may quote the dump.
func unreadDump(path string, err error) failure.Gap {
	reason, fromS3 := s3.Reason(err)
	switch {
	case fromS3:
		reason = "the dump was not read: " + reason
	case errors.Is(err, errBudget):
		reason = errBudget.Error()
	case errors.Is(err, prow.ErrTooManyFiles):
		reason = "the dump has " + prow.ErrTooManyFiles.Error() + ", and the rest were not read"
	case errors.Is(err, errLargeZip):
		reason = errLargeZip.Error()
	case errors.Is(err, retry.ErrInterrupted), errors.Is(err, context.DeadlineExceeded):
		reason = "the download broke off or took too long, and the dump was read only up to there"
	default:
		reason = "the archive is damaged, and was read only up to there"
	}
	return failure.Gap{Path: path, Reason: reason}
}

// A dump is what one or more cluster dumps say, not yet masked.
type dump struct {
	files     int // how many were read
	warnings  []pods.Warning
	timelines []conditions.Timeline
	pods      []pods.Pod
	gaps      []failure.Gap
}

func (d *dump) add(other dump) {
	d.files += other.files
	if len(other.warnings) > 0 {
		d.warnings = pods.WorstWarnings(append(d.warnings, other.warnings...))
	}
	d.timelines = append(d.timelines, other.timelines...)
	d.pods = append(d.pods, other.pods...)
	d.gaps = append(d.gaps, other.gaps...)
}

// dumpContents merges and masks what dumps say.
func (s *Scanner) dumpContents(d dump, private privacy.Origin) Contents {
	const maxGaps = 50 // every file of a dump may be damaged
	d.gaps = list.First(d.gaps, maxGaps)
	failing, truncated := pods.Merge(d.pods)
	if truncated {
		d.gaps = append(d.gaps, failure.Gap{Path: ".", Reason: fmt.Sprintf("only %d of the failing pods in the dumps are kept", pods.MaxPods)})
	}
	for i := range failing {
		failing[i].Private = private
	}
	for i := range d.warnings {
		d.warnings[i].Private = private
	}
	contents := Contents{
		Record: failure.Record{Gaps: d.gaps}, Timelines: mergeTimelines(d.timelines, private),
		Pods: failing, Warnings: d.warnings, DumpFiles: d.files,
	}
	redact.Value(&contents, s.secrets...)
	return contents
}
