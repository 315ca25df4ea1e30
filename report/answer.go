package report

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
)

// The most characters that the answer shows of a test's name and of an error: two lines and four.
const (
	maxTestInAnswer  = 100
	maxErrorInAnswer = 280
)

var resultLabels = map[prow.Result]string{
	prow.Failure: "Failed",
	prow.Success: "Passed",
	prow.Aborted: "Aborted",
	prow.Pending: "Running",
}

// answer is a report's first screen: what failed, the error, since when, and what to do.
func answer(a *analyser.Analysis) facts {
	fs := symptoms(a)
	if a.Presubmit != nil {
		fs.add("Cause", sentence(a, a.Presubmit.Summary))
	}
	fs = append(fs, earlierFacts(a)...)
	fs.add("Fixing", fixUnderWay(a))
	fs.add("Do", sentence(a, a.Next))
	fs.add("Advice", modelsAdvice(a))
	fs.add("Inside", likeliestInside(a, bestSuspect(a)))
	fs.add("Open", openNext(a))
	fs.add("Ticket", ticketLink(a.Ticket))
	fs.add("Build", addressLink(shortJob(a)+" "+a.Build.ID, a.Build.Link()))
	return fs
}

// symptoms are the facts that a report and a pull request share.
func symptoms(a *analyser.Analysis) facts {
	result := a.Build.Result
	var fs facts
	fs.add("Model", modelsCause(a, wholeSummary))
	fs = append(fs, fact{
		Label: cmp.Or(resultLabels[result], "Unknown"),
		Tone:  signOf(history.BuildRef{ID: a.Build.ID, Result: result}).Tone,
		Line:  whereItFailed(a),
	})
	fs.add("Error", errorLine(a, maxErrorInAnswer))
	fs.add("Pod", implicatedPod(a))
	fs.add("Reached", lastProgress(a))
	fs.add("Slow", slowLine(a))
	fs.add("Missing", missingLine(a))
	if a.Presubmit == nil {
		fs.add("Since", since(a))
		fs.add("Count", failureCount(a))
		fs.add("Others", otherJobs(a))
	}
	return fs
}

func shortJob(a *analyser.Analysis) string { return a.Build.ShortName(a.Build.Job) }

// whereItFailed names the failing step and its first failed test, or else the job.
func whereItFailed(a *analyser.Analysis) Line {
	f := a.Failure
	if f == nil || f.Step == "" && len(f.Tests) == 0 {
		return Line{Link(shortJob(a), a.Build.Link())}
	}
	step := Code(cmp.Or(shortStep(a, f.Step), shortJob(a)))
	if len(f.Tests) == 0 {
		return Say("step %s", step)
	}
	line := Say("%s: %s", step, testName(f.Tests[0], maxTestInAnswer))
	if more := len(f.Tests) - 1; more > 0 {
		line = Say("%s, and %s", line, prose.Count(more, "more test"))
	}
	return line
}

// shortStep returns a step's name without the job's and the repository's, which many steps start with.
func shortStep(a *analyser.Analysis, step string) string {
	if i := slices.IndexFunc(a.Build.Steps, func(s failure.Step) bool { return s.Name == step }); i >= 0 {
		step = a.Build.Steps[i].Short
	}
	return strings.TrimPrefix(step, path.Base(a.Build.Repository)+"-")
}

// testLabels matches the labels in a test's name, as in "[sig-network][Serial] routes work [Slow]".
var testLabels = regexp.MustCompile(`\[[^\]]*\]`)

// testName returns a test's name of at most limit characters. Its labels are dropped before it is cut.
func testName(test string, limit int) Span {
	name := analyser.TestTitle(test)
	if bare := strings.TrimSpace(testLabels.ReplaceAllString(name, "")); len(name) > limit && bare != "" {
		name = bare
	}
	return quoted(name, limit)
}

// errorLine returns the build's error as a link to where it is written.
func errorLine(a *analyser.Analysis, limit int) Line {
	headline := a.Headline()
	if headline.Text == "" {
		return nil
	}
	return Line{quoted(prose.ShortDigests(headline.Text), limit).linkedTo(lineAddress(a, headline.Path, headline.Line))}
}

// lastProgress returns what a step printed last before it timed out, which tells slow from hung.
func lastProgress(a *analyser.Analysis) Line {
	if a.Failure == nil || a.Failure.LastProgress == nil {
		return nil
	}
	const limit = 120
	last := a.Failure.LastProgress
	text := quoted(last.Text, limit).linkedTo(lineAddress(a, last.Path, last.Line))
	if silence := a.Failure.SilentFor.Round(time.Second); silence > 0 {
		return Say("%s (the last progress, %s before the time-out)", text, silence)
	}
	return Say("%s (the last progress before the time-out)", text)
}

// openNext names the artifact to read when the error is only a symptom: one of the build's, or else a cluster dump.
func openNext(a *analyser.Analysis) Line {
	f := a.Failure
	if f == nil || a.Kind == verdict.Culprit {
		return nil
	}
	if causeIsInAnotherFile := len(f.Lines) > 0 && a.Headline().Path != f.Lines[0].Path; causeIsInAnotherFile {
		return nil
	}
	if f.OpenNext != "" {
		return Say("%s, since the error is only a symptom", fileLink(a, f.OpenNext, 0))
	}
	hasFaults := slices.ContainsFunc(a.Timelines, func(t conditions.Timeline) bool { return len(t.Faults()) > 0 })
	isSymptom := f.Generic || f.LastProgress != nil || hasFaults
	if unread := unreadDumps(a); isSymptom && len(unread) > 0 {
		return Say("the cluster dump, which was not read: %s", Code(unread[0].URL))
	}
	return nil
}
