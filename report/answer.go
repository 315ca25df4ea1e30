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
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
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

// quoted returns untrusted text as one line of code. Secrets are masked before it is
// cut to limit characters, since a secret that is cut in two may not be recognised.
func quoted(text string, limit int) Span { return Code(inert.Line(inert.Terminal(text), limit)) }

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
	isSymptom := f.Generic || f.LastProgress != nil || slices.ContainsFunc(a.Timelines, func(t conditions.Timeline) bool { return len(t.Faults()) > 0 })
	if unread := unreadDumps(a); isSymptom && len(unread) > 0 {
		return Say("the cluster dump, which was not read: %s", Code(unread[0].URL))
	}
	return nil
}

// since says when the failure began, and when the job last got past it.
func since(a *analyser.Analysis) Line {
	h := a.History
	_, passedWithError := a.ErrorInPassingBuild()
	switch {
	case passedWithError:
		return Say("this build; earlier passes did not print that error")
	case h.First == nil:
		return sameResultSince(a)
	case len(h.Builds) == 1:
		return Say("not known, as no other build of the job was found")
	case comesAndGoes(a) && h.IsFailingRepeatedly():
		return Say("%s, on and off; no pass since it struck again on %s", dayLink(firstSeen(h)), dayLink(*h.First))
	case comesAndGoes(a):
		return Say("%s, on and off", dayLink(firstSeen(h)))
	}
	began := dayLink(*h.First)
	switch {
	case h.Recovery != nil:
		return Say("%s; recovered on %s", began, dayLink(*h.Recovery))
	case h.LastPass == nil:
		return Say("%s; no earlier pass was found", began)
	case h.LastPass.Outcome == history.Skipped:
		return Say("%s; the build of %s did not run %s", began, dayLink(*h.LastPass), failingPart(a))
	case h.LastPass.Result != prow.Success:
		return Say("%s; the build of %s got through %s", began, dayLink(*h.LastPass), failingPart(a))
	}
	return Say("%s; last passed on %s", began, dayLink(*h.LastPass))
}

// comesAndGoes is true of a flake, and of an outage that keeps returning.
func comesAndGoes(a *analyser.Analysis) bool {
	return a.Kind == verdict.Flake || a.Kind == verdict.Infrastructure && a.History.State == incident.Flaky
}

// firstSeen returns the job's oldest build that showed the failure, in this incident or before it.
func firstSeen(h incident.History) history.BuildRef {
	if i := slices.IndexFunc(h.Builds, func(b history.BuildRef) bool { return b.Outcome == history.SameFailure }); i >= 0 {
		return h.Builds[i]
	}
	return *h.First
}

// failureCount says how often the build's job has failed this way, and which other jobs have:
//
//	0 of 23 builds before, 6 of 7 since, in nightly; it also fails europe
func failureCount(a *analyser.Analysis) Line {
	h := a.History
	if h.First == nil || len(h.Builds) == 1 {
		return nil
	}
	line := Say("%s, in %s", h.Counts, shortJob(a))
	if total := h.Counts.Total(); comesAndGoes(a) {
		line = Say("%s of %s of %s", total.Failed, prose.Count(total.Ran, "build"), shortJob(a))
	}
	// Those that failed alike that night have a line of their own.
	var others []string
	for _, job := range jobsOf(h.Failures) {
		failedThatNight := slices.ContainsFunc(h.OtherJobs, func(b history.BuildRef) bool { return b.Job == job && b.FailedAlike() })
		if job != h.First.Job && !failedThatNight {
			others = append(others, a.Build.ShortName(job))
		}
	}
	if len(others) > 0 {
		return Say("%s; it also fails %s", line, prose.List(others))
	}
	return line
}

// failingPart names what failed, for a sentence about another build.
func failingPart(a *analyser.Analysis) string {
	if len(a.Failure.Tests) > 0 {
		return "this test"
	}
	return "this step"
}

// sameResultSince says, of a build that did not fail, since when the job's builds have ended as it did.
func sameResultSince(a *analyser.Analysis) Line {
	builds := a.History.Builds
	end := slices.IndexFunc(builds, func(b history.BuildRef) bool { return b.Location == a.Build.Location })
	if end < 0 || a.Build.Started.IsZero() {
		return Say("not known")
	}
	start := end
	for start > 0 && builds[start-1].Result == a.Build.Result {
		start--
	}
	if start == 0 && end > 0 {
		return Say("%s or earlier", dayLink(builds[start]))
	}
	return Line{dayLink(builds[start])}
}

// jobsOf returns the builds' jobs, each once.
func jobsOf(builds []history.BuildRef) []string {
	return list.Unique(list.Map(builds, func(b history.BuildRef) string { return b.Job }))
}
