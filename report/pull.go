package report

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// maxKeyLinesInPull is how many key lines a pull request or a comment quotes.
const maxKeyLinesInPull = 3

// A Proposal is a revert that is put to reviewers.
type Proposal struct {
	Origin analyser.Origin
	Change gitops.Commit
	Revert gitops.Revert
	// Whole says that it reverts all of the change, not only its pins.
	Whole bool
	// Analysis is nil for a revert that rests on a person's word alone.
	Analysis    *analyser.Analysis
	RequestedBy string
	Commands    []Command
}

// A Command is a way to answer the bot.
type Command struct{ Usage, Does string }

// PullBody is the description of a revert's pull request. Its first screen says how
// sure the bot is, whether the revert has been tested, what failed, and what to do.
func PullBody(p Proposal) Document {
	d := Document{title: "Revert"}
	d.add("", p.firstScreen()...)
	a := p.Analysis
	suspect := p.suspect()
	if a != nil {
		d.addFindingsOfModel(a)
	}
	change := append([]block{changeLine(p.Origin, p.Change)}, pinMoves(p.Revert.Restored)...)
	d.add("The change", slices.Concat(change, broughtIn(a, suspect), caveats(p.Revert).orNothing())...)
	if a != nil {
		if suspect.ID != "" {
			suspect.Against = nil // the first screen has that
			d.add("Evidence", slices.Concat(evidence(a, suspect, map[link.Quote]bool{}), findings(a))...)
		}
		d.add("Builds", slices.Concat(stripOf(a), failedBuilds(a, a.History.Failures).orNothing())...)
		d.add("Not seen", gaps(a)...)
		d.addFolded("What failed", slices.Concat(failureDetails(a, a.Failure, maxKeyLinesInPull), testedCommit(a))...)
		d.addFolded("Conditions", timelines(a)...)
		d.addFolded("Failing pods", brokenPods(a)...)
		d.addFolded("Cluster dumps", dumps(a)...)
		d.addFolded("Other suspects", suspects(a, p.otherSuspects())...)
		d.addFolded("Also different since the last pass", bystanders(a)...)
		d.addFolded("Cleared changes", clearedChanges(a)...)
		d.addGuessOfModel(a)
	}
	d.addFolded("How to answer the bot", commandTable(p.Commands))
	return d
}

// suspect returns the change's entry in the analysis, or the zero value, which has no ID.
// A change that put back a reverted pin is no suspect itself: the entry is then that of the first bump.
func (p Proposal) suspect() verdict.Suspect {
	a := p.Analysis
	if a == nil {
		return verdict.Suspect{}
	}
	for _, s := range a.Suspects {
		if slices.Contains(s.Commits, p.Change.ID) {
			return s
		}
	}
	if a.Action != verdict.None && p.RequestedBy == "" {
		return a.Suspects[0]
	}
	return verdict.Suspect{}
}

func (p Proposal) otherSuspects() []verdict.Suspect {
	own := p.suspect().ID
	return list.Where(p.Analysis.Suspects, func(s verdict.Suspect) bool {
		isOwn := own != "" && s.ID == own
		return !isOwn && !isBystander(s)
	})
}

// changeName refers to the change in a way that leaves a note on its pull request.
func (p Proposal) changeName() Span {
	if p.Change.PullRequest != 0 {
		return PullRequest(p.Change.PullRequest)
	}
	return commitLink(p.Origin, p.Change.ID)
}

// reverted returns "the images of #501", "the versions of #501 and #503" or "all of #501".
func (p Proposal) reverted() Line {
	changes := Line{p.changeName()}
	if s := p.suspect(); len(s.Commits) > 1 && p.RequestedBy == "" {
		changes = sentence(p.Analysis, s.Name())
	}
	switch {
	case p.Whole:
		return Say("all of %s", changes)
	case p.Revert.MovesOnlyImages():
		return Say("the images of %s", changes)
	}
	return Say("the versions of %s", changes)
}

// failedBuilds lists the newest of some builds that failed alike, by job.
func failedBuilds(a *analyser.Analysis, failures []history.BuildRef) bullets {
	const perJob = 10
	var items bullets
	for _, job := range jobsOf(failures) {
		var builds []Line
		for _, b := range slices.Backward(failures) {
			if b.Job == job && len(builds) < perJob {
				builds = append(builds, Say("%s (%s)", Link(b.ID, b.URL), b.Day()))
			}
		}
		items = append(items, item{Line: Say("%s failed in %s", Code(a.Build.ShortName(job)), join(builds, ", "))})
	}
	return items
}

func commandTable(commands []Command) block {
	tb := table{Head: []string{"Comment", "Does"}}
	for _, c := range commands {
		tb.Rows = append(tb.Rows, []Line{{Code(c.Usage)}, Say("%s", c.Does)})
	}
	return tb
}
