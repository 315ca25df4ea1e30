package report

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/prow"
)

// How much of a failure a report shows. The JSON has all of it.
const (
	maxKeyLines      = 5
	maxOtherKeyLines = 2
	maxTests         = 5
	maxTestName      = 200
)

// Analysis tells what failed, since when and what to do, and then gives the evidence.
func Analysis(a *analyser.Analysis) Document {
	d := Brief(a)
	d.addFindingsOfModel(a)
	if a.ShowsFailure() {
		d.add("What failed", failureDetails(a, a.Failure, maxKeyLines)...)
	}
	for _, other := range a.Others {
		d.add(titleOfOther(other), failureDetails(a, &other, maxOtherKeyLines)...)
	}
	d.add("Findings", findings(a)...)
	d.add("Builds", slices.Concat(stripOf(a), testedCommit(a))...)
	d.add("Conditions", timelines(a)...)
	d.add("Failing pods", brokenPods(a)...)
	d.add("Warnings in the dumps", dumpWarnings(a)...)
	d.add("Cluster dumps", dumps(a)...)
	d.add("Suspects, best first", suspects(a, a.Suspects)...)
	d.add("Also different since the last pass", bystanders(a)...)
	d.add("Cleared", clearedChanges(a)...)
	d.add("The revert", revertPatch(a)...)
	d.add("Not seen", gaps(a)...)
	d.addGuessOfModel(a)
	return d
}

// Brief is the first screen of [Analysis]: the answer and the verdict.
func Brief(a *analyser.Analysis) Document {
	d := Document{title: fmt.Sprintf("%s, build %s", shortJob(a), a.Build.ID), answer: answer(a)}
	if a.Presubmit != nil {
		d.add("Why", presubmitEvidence(a)...)
	} else {
		d.add("Verdict: "+string(a.Kind), conclusion(a)...)
	}
	return d
}

// Essentials is [Brief] with a line for each cleared change, and for each of the bot's actions.
func Essentials(a *analyser.Analysis, results []ActionResult) Document {
	d := Brief(a)
	var lines bullets
	for _, c := range a.Cleared {
		line := Say("%s %s is cleared. %s", changeLink(a.Repository, c.Commit), quoted(c.Title, maxTitle), sentence(a, c.Reason))
		lines = append(lines, item{Tone: good, Line: line})
	}
	for _, result := range results {
		lines = append(lines, item{Line: result.line()})
	}
	d.add("", lines.orNothing()...)
	return d
}

// Checks lists the conditions of a revert by name, and how each turned out.
func Checks(a *analyser.Analysis) Document {
	var d Document
	if a.Build.Result != prow.Failure {
		return d
	}
	var items bullets
	for _, check := range a.Checks {
		items = append(items, item{Tone: checkTone(check), Line: Say("%s %s", Code(check.Name), sentence(a, check.Sentence))})
	}
	d.add("What was checked", items.orNothing()...)
	return d
}

func checkTone(check verdict.Check) tone {
	if check.Passed {
		return good
	}
	return bad
}

// conclusion gives the verdict and, if a revert was in question, why there is none.
func conclusion(a *analyser.Analysis) []block {
	blocks := []block{sentence(a, a.Summary)}
	if a.NoRevert != "" && a.NoRevert != a.Summary {
		label := "No revert."
		if a.Action == verdict.Draft {
			label = "The revert is only a draft."
		}
		blocks = append(blocks, Say("%s %s", strong(label), sentence(a, a.NoRevert)))
	}
	if a.RunsToSettle > 0 {
		blocks = append(blocks, Say("About %s of a presubmit would tell the %s apart; with `experiments` set, the bot asks for them.",
			prose.Count(a.RunsToSettle, "run"), prose.Count(len(a.Tied), "suspect")))
	}
	if a.Kind == verdict.Unexplained && a.Window != nil {
		blocks = append(blocks, Say("Checked: outages, earlier flakes, the weekday, and what changed since the last good build."))
	}
	return blocks
}

// failureDetails lists a failure's step, its tests and up to limit of its key lines.
// Lines that passing builds print too are shown only if there are no others.
func failureDetails(a *analyser.Analysis, f *failure.Failure, limit int) []block {
	if f == nil {
		return nil
	}
	var blocks []block
	if f.Step != "" {
		blocks = append(blocks, Say("Step %s", Code(f.Step)))
	}
	var tests bullets
	for _, test := range list.First(f.Tests, maxTests) {
		tests = append(tests, item{Tone: bad, Line: Line{quoted(test, maxTestName)}})
	}
	if more := len(f.Tests) - maxTests; more > 0 {
		tests = append(tests, item{Line: Say("and %s", prose.Count(more, "more test"))})
	}
	blocks = append(blocks, tests.orNothing()...)
	for i, line := range list.First(f.Lines, limit) {
		source := fileLink(a, line.Path, line.Line)
		switch {
		case line.Usual && i > 0:
			continue
		case line.Usual:
			source = Say("%s (passing builds print this too)", source)
		case line.Guess:
			source = Say("%s (nearby, and perhaps unrelated)", source)
		}
		blocks = append(blocks, excerpt{Source: source, Text: line.Text, Context: line.Context})
	}
	return blocks
}

func titleOfOther(other failure.Failure) string {
	if other.IsConsequence {
		return "A consequence: the teardown failed too"
	}
	return "A separate failure"
}

// testedCommit says when the build started, and what it tested.
func testedCommit(a *analyser.Analysis) []block {
	b := a.Build
	if b.Started.IsZero() && b.Commit == "" {
		return nil
	}
	line := Say("Build %s", Link(b.ID, b.Link()))
	if b.Started.IsZero() {
		line = Say("%s started at an unknown time", line)
	} else {
		line = Say("%s of %s started on %s", line, Code(shortJob(a)), b.Started.Format("2 Jan 2006 at 15:04 UTC"))
	}
	commit := commitLink(a.Repository, b.Commit)
	switch {
	case b.CommitSource != nil:
		return []block{Say("%s and tested %s (%s).", line, commit, fileLink(a, b.CommitSource.Path, b.CommitSource.Line))}
	case b.CommitInferred:
		return []block{Say("%s, when the branch was at %s. That it tested this commit is inferred.", line, commit)}
	}
	return []block{Say("%s; its commit is not recorded.", line)}
}
