package scan

import (
	"cmp"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// assemble joins what a build's files say, given the best source first. The result is not yet masked.
func (s *Scanner) assemble(files []fileContents, listed []prow.File, gaps []failure.Gap, private privacy.Origin) Contents {
	var (
		failures  []failure.File
		timelines []conditions.Timeline
		checkouts []rankedCheckout
		installed []versions.Version
		minorGaps []failure.Gap // these hide nothing of the failure
	)
	for _, f := range files {
		failures = slices.Concat(failures, f.log.failures, f.failures)
		timelines = append(timelines, f.timelines...)
		checkouts = append(checkouts, f.log.checkouts...)
		installed = append(installed, f.log.versions...)
		gaps = append(gaps, f.gaps...)
		minorGaps = append(minorGaps, f.log.gaps...)
	}
	installed, truncated := versions.Merge(installed)
	if truncated && len(minorGaps) == 0 {
		minorGaps = append(minorGaps, failure.Gap{Path: ".", Reason: tooManyVersions})
	}

	record := s.rules.Assemble(failures, listed...)
	for _, gap := range gaps {
		gap.Blinding = isFailedOutput(gap.Path, record)
		record.Gaps = append(record.Gaps, gap)
	}
	record.Gaps = append(record.Gaps, minorGaps...)
	return Contents{Record: record, Timelines: mergeTimelines(timelines, private), Checkouts: bestFirst(checkouts), Versions: installed}
}

// isFailedOutput reports whether path is the log of the step that failed, or of a failed job without steps.
func isFailedOutput(path string, record failure.Record) bool {
	if record.Failure == nil {
		return false
	}
	if failure.RoleOf(path) == failure.ConsoleLog {
		return len(record.Steps) == 0
	}
	return isLogOfStep(path, record.Failure.Step)
}

func isLogOfStep(path, step string) bool {
	return failure.RoleOf(path) == failure.StepLog && failure.StepOf(path) == step
}

func mergeTimelines(timelines []conditions.Timeline, private privacy.Origin) []conditions.Timeline {
	timelines = conditions.Merge(timelines)
	for i := range timelines {
		timelines[i].Private = private
	}
	return timelines
}

// withMetadata corrects a record by the result that Prow recorded, which outranks what the logs suggest.
func withMetadata(r failure.Record, build prow.Build) failure.Record {
	if build.Result != prow.Unknown {
		r.Result = build.Result
	}
	notFailed := build.Result == prow.Success || build.Result == prow.Pending
	switch {
	case build.Errored:
		r.Failure = podFailure(r.Failure, build)
		r.Shortlists = nil
	case notFailed && r.Failure != nil:
		// A step can fail without failing the build, as a best-effort teardown does.
		stepFailed := func(s failure.Step) bool { return s.Result == failure.StepFailed && s.Name == r.Failure.Step }
		if slices.ContainsFunc(r.Steps, stepFailed) {
			r.Others = append(r.Others, *r.Failure)
		}
		r.Failure = nil
		r.Gaps = slices.DeleteFunc(r.Gaps, isBlinding)
	case build.Result == prow.Failure && r.Failure == nil:
		r.Failure = &failure.Failure{Tests: []string{}, Lines: []failure.Line{}, Generic: true}
		if !slices.ContainsFunc(r.Gaps, isBlinding) {
			r.Gaps = append(r.Gaps, failure.Gap{Path: consoleLog, Reason: "Prow reports a failure that no log shows", Blinding: true})
		}
	}
	return r
}

// podFailure returns the failure of a build whose pod Prow could not run. Of what its
// files suggest, which may be nil, only the pod's own status and events are kept.
func podFailure(suggested *failure.Failure, build prow.Build) *failure.Failure {
	var lines []failure.Line
	if suggested != nil {
		lines = list.Where(suggested.Lines, func(l failure.Line) bool { return failure.RoleOf(l.Path) == failure.PodInfo })
	}
	return &failure.Failure{
		Tests:          []string{},
		Infrastructure: true,
		Kind:           "build cluster",
		Check:          "Prow could not run the job's pod: see its events in podinfo.json, and the build cluster's capacity.",
		Lines:          append(lines, failure.Line{Text: cmp.Or(build.Description, "The job ended in state error."), Path: "prowjob.json"}),
	}
}

func isBlinding(g failure.Gap) bool { return g.Blinding }
