package analyser

import (
	"context"
	"regexp"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// buildsBeforeQuota is how many builds before a quota error are searched for a failed teardown.
const buildsBeforeQuota = 5

// An OverlookedError is one that a build printed, and did not fail for.
type OverlookedError struct {
	Build history.BuildRef `json:"build"`
	Text  string           `json:"text" privacy:"quote"`
	// URL is that of its line.
	URL     string         `json:"url,omitempty" privacy:"own"`
	Private privacy.Origin `json:"private,omitempty"`
}

// Overlooked describes a line of a build.
func Overlooked(b history.Build, line failure.Line) OverlookedError {
	text := failure.Failure{Lines: []failure.Line{line}}.Headline()
	return OverlookedError{Build: b.BuildRef, Text: text, URL: b.Metadata.FileLink(line.Path, line.Line, b.Private), Private: b.Private}
}

// deletingStep matches the path of a log of a step that deletes what the build made.
var deletingStep = regexp.MustCompile(`(?i)deprovision|teardown|destroy|clean-?up`)

// findFailedTeardown returns, for a quota error, the newest failed teardown of the job's builds before it, or nil.
// It is only a hint, so a build that cannot be read is passed over.
func (a *Analyser) findFailedTeardown(ctx context.Context, builds buildSet) *OverlookedError {
	subject := builds.subject
	if !subject.IsRed() || subject.Record.Failure.Kind != "quota" {
		return nil
	}
	earlier := list.Where(builds.others, func(b history.Build) bool { return b.Job == subject.Job && b.Before(subject.Run) })
	// What the oldest pass printed too is no failure.
	var oldestPass failure.Record
	if pass := list.Find(earlier, func(b history.Build) bool { return b.Read && b.IsGreen() }); pass != nil {
		oldestPass = pass.Record
	}
	for _, b := range slices.Backward(a.ReadAll(ctx, list.Last(earlier, buildsBeforeQuota)).Builds) {
		if slices.ContainsFunc(b.Record.Others, func(f failure.Failure) bool { return f.IsConsequence }) {
			continue
		}
		if line := list.Find(b.Record.NewErrors(oldestPass), func(l failure.Line) bool { return deletingStep.MatchString(l.Path) }); line != nil {
			return new(Overlooked(b, *line))
		}
	}
	return nil
}
