package report

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// An Experiment is a test of a lead, or a bisection of tied suspects.
type Experiment struct {
	Origin analyser.Origin
	// Analysis is nil if the failure's builds cannot be read.
	Analysis  *analyser.Analysis
	Presubmit string
	// Groups are the suspects' commits. Those of one group can only be reverted together.
	Groups [][]gitops.Commit
	Runs   []ExperimentRun
}

// An ExperimentRun is one run of the presubmit with some groups reverted. Outcome is empty until it has ended.
type ExperimentRun struct {
	Reverts [][]gitops.Commit
	Outcome history.Outcome
	URL     string
}

// ExperimentBody is the description of an experiment's pull request. It links
// suspects by commit, which leaves no note on their pull requests: most are innocent.
func ExperimentBody(e Experiment) Document {
	d := Document{title: "Experiment"}
	method := Say("The failure does not say which of %s changes causes it, so the bot reverts some of them here at a time, and runs %s.", len(e.Groups), Code(e.Presubmit))
	if len(e.Groups) == 1 {
		method = Say("The failure points to one change, but does not prove it. The bot runs %s with that reverted, and then with nothing reverted.", Code(e.Presubmit))
	}
	d.add("", Say("%s %s Close this pull request to stop it.", strong("An experiment; do not merge."), method))
	if e.Analysis != nil {
		d.add("", symptoms(e.Analysis))
	}
	d.add("Runs", e.runTable())
	var groups bullets
	for _, group := range e.Groups {
		var lines []Line
		for _, c := range group {
			lines = append(lines, Say("%s %s", e.commitName(c), quoted(c.Title, maxTitle)))
		}
		groups = append(groups, item{Line: join(lines, ", only together with ")})
	}
	d.add("Suspects", groups)
	d.add("", ProwCommand("/hold"))
	return d
}

func (e Experiment) commitName(c gitops.Commit) Span {
	return Link(c.Name(), e.Origin.CommitLink(c.ID))
}

func (e Experiment) runTable() table {
	results := map[history.Outcome]string{
		"":                   "not finished",
		history.PassedTest:   "passed",
		history.SameFailure:  "failed alike",
		history.Inconclusive: "says nothing",
	}
	runs := table{Head: []string{"Run", "Reverts", "Result"}}
	for i, run := range e.Runs {
		var names []Line
		for _, c := range slices.Concat(run.Reverts...) {
			names = append(names, Line{e.commitName(c)})
		}
		if len(names) == 0 {
			names = []Line{Say("nothing (the baseline)")}
		}
		runs.Rows = append(runs.Rows, []Line{Say("%s", i+1), join(names, ", "), {Link(results[run.Outcome], run.URL)}})
	}
	return runs
}

// GroupName names commits that were reverted together, in a way that leaves a note on their pull requests.
func GroupName(commits []gitops.Commit) Line {
	names := list.Map(commits, func(c gitops.Commit) Line { return Line{Reference(c)} })
	if len(names) == 1 {
		return names[0]
	}
	return Say("one of %s, which cannot be reverted apart", join(names, ", "))
}
