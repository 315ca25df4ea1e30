package analyser

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// A Headline is the one line that best says why a build failed, and where it is written.
type Headline struct {
	Text string
	Path string
	Line int
}

// errorLabel is the "Error: " with which tools start a message. A report has its own label.
var errorLabel = regexp.MustCompile(`(?i)^error: +`)

// Headline returns the error to show first. For a build that passed, that is an error
// which earlier passes did not print. Its text is empty if the build has none.
func (a *Analysis) Headline() Headline {
	if f, found := a.ErrorInPassingBuild(); found {
		return Headline{Text: cmp.Or(errorLabel.ReplaceAllString(f.Detail, ""), privacy.Withheld), Path: f.Path, Line: f.Line}
	}
	if !a.ShowsFailure() {
		return Headline{}
	}
	return HeadlineOf(a.Failure, a.Timelines)
}

// ShowsFailure reports whether there is a failure to show. If the build's result
// is unknown, that takes a failed step, a failed test or a line that is no guess.
func (a *Analysis) ShowsFailure() bool {
	f := a.Failure
	if f == nil {
		return false
	}
	if a.Build.Result != prow.Unknown {
		return true
	}
	isEvidence := func(line failure.Line) bool { return !line.Guess }
	return f.Step != "" || len(f.Tests) > 0 || slices.ContainsFunc(f.Lines, isEvidence)
}

// HeadlineOf returns the best key line, unless that only reports a failing condition
// or has no message of its own. The condition that the others follow from says more then:
//
//	key line:   Health=False/HostedClusterDegraded: HostedCluster is degraded
//	headline:   ReconciliationSucceeded=False: configmaps "auth-config" not found
func HeadlineOf(f *failure.Failure, timelines []conditions.Timeline) Headline {
	if f == nil || len(f.Lines) == 0 {
		return Headline{}
	}
	best := f.Lines[0]
	var cause Headline
	causeStage := 0
	onlySymptom := f.Generic
	for _, timeline := range timelines {
		for _, fault := range timeline.Faults() {
			onlySymptom = onlySymptom || reportsCondition(best.Text, fault)
			earlier := cause.Text == "" || fault.Stage < causeStage
			if fault.Message != "" && earlier {
				cause = Headline{fault.String() + ": " + fault.Message, fault.Path, fault.Line}
				causeStage = fault.Stage
			}
		}
	}
	if onlySymptom && cause.Text != "" {
		return cause
	}
	return Headline{Text: errorLabel.ReplaceAllString(f.Headline(), ""), Path: best.Path, Line: best.Line}
}

// reportsCondition reports whether a line names a condition's type, and its status or reason.
func reportsCondition(line string, condition conditions.Observation) bool {
	line = strings.ToLower(line)
	named := func(word string) bool { return word != "" && strings.Contains(line, strings.ToLower(word)) }
	return named(condition.Type) && slices.ContainsFunc([]string{condition.Status, condition.Reason}, named)
}

// TestTitle returns a test's name without Ginkgo's "[It]" marker.
func TestTitle(test string) string { return strings.Replace(test, "[It] ", "", 1) }
