package report

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
)

// A Proposal is a revert that is put to reviewers.
type Proposal struct {
	Origin analyser.Origin
	Change gitops.Commit
	Revert gitops.Revert
	Whole  bool
	// Analysis is nil for a revert that rests on a person's word alone.
	Analysis    *analyser.Analysis
	RequestedBy string
	// Confirmed says why a draft became ready.
	Confirmed Line
	Commands  []Command
}

// A Command is a way to answer the bot.
type Command struct{ Usage, Does string }

// PullBody is the description of a revert's pull request.
func PullBody(p Proposal) Document {
	d := Document{title: "Revert"}
	d.add("", claim(p)...)
	a := p.Analysis
	if a != nil {
		d.add("Builds", append(stripOf(a), subject(a)...)...)
		d.add("What failed", failed(a, a.Failure, 3)...)
		d.add("Conditions", timelines(a)...)
	}
	d.add("The change", slices.Concat([]block{change(p.Origin, p.Change)}, imageChanges(p.Revert.Restored), caveats(p.Revert).orNothing())...)
	if a != nil {
		own := slices.IndexFunc(a.Suspects, func(s verdict.Suspect) bool { return s.ID == p.Change.ID })
		if own >= 0 {
			d.add("Evidence for and against", append(evidence(a, a.Suspects[own], map[verdict.Quote]bool{}), findings(a, false)...)...)
			d.addDetail("Other suspects", suspects(a, slices.Delete(slices.Clone(a.Suspects), own, own+1))...)
		}
		d.addDetail("Cleared changes", cleared(a)...)
		d.addDetail("What was checked", checks(a)...)
		d.add(explanationTitle, explanation(a.Explanation)...)
		d.add("Not seen", append(findings(a, true), unseen(p)...)...)
		d.add("Failing jobs", failingJobs(a, a.History.Failures))
	}
	d.addDetail("How to answer the bot", commands(p.Commands))
	return d
}

// claim says what is proposed and how sure that is, worst news first.
func claim(p Proposal) []block {
	name := Link(gitops.Short(p.Change.ID), p.Origin.CommitLink(p.Change.ID))
	if p.Change.PullRequest != 0 {
		name = PullRequest(p.Change.PullRequest)
	}
	what := Say("the images of %s", name)
	if p.Whole {
		what = Say("all of %s", name)
	}
	var blocks []block
	a := p.Analysis
	if a != nil && a.Failed(verdict.NothingLeft) && !p.Whole && p.Confirmed == nil {
		blocks = append(blocks, Say("%s The rest of %s stays deployed, and no build has run the old images with it. Comment `/ci-analyser revert --whole` to undo all of it instead.",
			strong("This undoes only part of the change."), name))
	}
	switch {
	case p.RequestedBy != "":
		blocks = append(blocks, Say("This reverts %s, as %s asked. The bot does not claim that it is at fault.", what, Code(p.RequestedBy)))
	case p.Confirmed != nil:
		blocks = append(blocks, Say("%s This reverts %s. %s", strong("Ready to merge."), what, p.Confirmed))
	case a.Action == verdict.Revert:
		blocks = append(blocks, Say("%s This reverts %s. %s", strong("Ready to merge."), what, a.Summary))
	default:
		blocks = append(blocks, Say("%s This draft reverts %s to see whether the failure goes away. %s", strong("An experiment, not a finding."), what, a.Summary))
		var doubts list
		for _, check := range a.Objections() {
			if check.Name != verdict.NothingLeft {
				doubts = append(doubts, item{Line: Say("%s", check.Sentence)})
			}
		}
		blocks = append(blocks, append(doubts, rivals(a)...).orNothing()...)
	}
	if a != nil {
		blocks = append(blocks, list{{Line: Say("%s %s", strong("Failed:"), place(a))}, {Line: Say("%s %s", strong("Since:"), since(a))}})
	}
	return blocks
}

func rivals(a *analyser.Analysis) list {
	var names []Line
	for _, s := range a.Suspects[1:min(len(a.Suspects), maxSuspects)] {
		names = append(names, Say("%s (%s)", Link(s.Name(), a.Repository.CommitLink(s.ID)), linkNames[s.Link]))
	}
	if len(names) == 0 {
		return nil
	}
	return list{{Line: Say("Its rivals: %s.", join(names, ", "))}}
}

// unseen adds what no build's files could have shown.
func unseen(p Proposal) []block {
	if p.Confirmed != nil {
		return nil
	}
	return []block{Say("No build has run with this revert yet.")}
}

func failingJobs(a *analyser.Analysis, failures []verdict.BuildRef) block {
	const perJob = 10
	var items list
	for _, job := range jobsOf(failures) {
		var builds []Line
		for _, b := range slices.Backward(failures) {
			if b.Job == job && len(builds) < perJob {
				builds = append(builds, Say("%s (%s)", Link(b.ID, b.URL), b.Day()))
			}
		}
		items = append(items, item{Line: Say("%s: %s", Code(a.Build.ShortName(job)), join(builds, ", "))})
	}
	return items
}

func commands(all []Command) block {
	tb := table{Head: []string{"Comment", "Does"}}
	for _, c := range all {
		tb.Rows = append(tb.Rows, []Line{{Code(c.Usage)}, Say("%s", c.Does)})
	}
	return tb
}

// Help lists the commands, after an opening line.
func Help(opening Line, all []Command) Document {
	var d Document
	d.add("", opening, commands(all))
	return d
}

// Evidence cites the builds that failed alike. It is one comment, rewritten as they come.
func Evidence(a *analyser.Analysis, opening Line) Document {
	var d Document
	d.add("", opening, Say("%s", a.Summary), failingJobs(a, a.History.Failures))
	d.add("", stripOf(a)...)
	d.addDetail(fmt.Sprintf("What failed in build %s", a.Build.ID), failed(a, a.Failure, 3)...)
	d.addDetail("Suspects, best first", suspects(a, a.Suspects)...)
	d.addDetail(explanationTitle, explanation(a.Explanation)...)
	return d
}
