package bot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

// plan returns the steps that are due and not yet tried, given what this run has
// spent. People's commands come first. Each change gets the attention of one
// command, or else of the bot, in a round; the rest waits to see the result.
func plan(s state, spent cost, tried map[string]bool) []step {
	var steps []step
	taken := map[string]bool{}
	due := func(commit string, next func() []step) {
		if taken[commit] {
			return
		}
		fresh := slices.DeleteFunc(next(), func(st step) bool { return tried[st.id()] })
		steps, taken[commit] = append(steps, fresh...), commit != "" && len(fresh) > 0
	}
	for _, c := range s.commands {
		due(c.concerns(), func() []step { return []step{c.verb.plan(s, c)} })
	}
	for _, login := range slices.Compact(slices.Sorted(slices.Values(s.strangers))) {
		due("", func() []step {
			return []step{{summary: fmt.Sprintf("the commands of %s, who is not known to be an approver or a writer, and is not in allow", login)}}
		})
	}
	for _, p := range s.pulls {
		due(p.change.ID, func() []step { return s.tend(p) })
	}
	// If jobs disagree about one change, the surest speaks.
	for _, action := range []verdict.Action{verdict.Revert, verdict.Draft} {
		for _, a := range s.incidents {
			if a.Action == action && s.OpenReverts {
				due(a.Suspects[0].ID, func() []step { return s.propose(a) })
			}
		}
	}
	return s.capped(steps, spent)
}

// propose opens the revert that an incident calls for, unless that has been done.
func (s state) propose(a *analyser.Analysis) []step {
	suspect := a.Suspects[0]
	before, name := s.precedents[suspect.ID], suspect.Name()
	m := marker{Commits: suspect.Commits, Draft: a.Action == verdict.Draft, Strong: suspect.Link == verdict.Strong}
	if last := before.last(); last != nil {
		returned := slices.ContainsFunc(before.attempts, func(p *pull) bool { return p.marker.Comeback })
		if m.Comeback = !last.Open && last.marker.Withdrawn == aged && last.marker.Dismissed == nil && a.Action == verdict.Revert && !returned; !m.Comeback {
			return nil
		}
	}
	// One experiment at a time.
	if m.Draft && s.openFor(a) != nil {
		return nil
	}
	if theirs := before.theirs; theirs != nil {
		key := "evidence for " + suspect.ID
		if theirs.has(key) {
			return nil
		}
		opening := report.Say("This looks like a revert of %s, so the bot opens none of its own. Here is its evidence.", name)
		st := theirs.say("add the evidence against "+name+" to", marker{Key: key}, report.Evidence(a, opening))
		st.publishes = a
		return []step{st}
	}
	revert := *a.Revert
	revert.Patch = a.Patch
	return []step{s.open(m, len(before.attempts), report.Proposal{Change: suspect.Commit(), Revert: revert, Analysis: a})}
}

// openFor returns the bot's open pull request for a's incident, whichever change that reverts, or nil.
func (s state) openFor(a *analyser.Analysis) *pull {
	if i := slices.IndexFunc(s.pulls, func(p *pull) bool { return p.Open && slices.Contains(cited(a), p.marker.Build) }); i >= 0 {
		return s.pulls[i]
	}
	return nil
}

// answering ties m to a failure.
func (m marker) answering(a *analyser.Analysis) marker {
	m.Job, m.Build = a.Build.Job, a.Build.ID
	if prow.IsRemote(a.Build.Location) {
		m.Address = a.Build.Location
	}
	return m
}

// open pushes a proposal's branch and opens its pull request.
func (s state) open(m marker, attempt int, p report.Proposal) step {
	m.Skipped, p = len(p.Revert.Skipped), *s.complete(p)
	kind, then := "pull request", ""
	if m.Draft {
		kind = "draft pull request"
	}
	if a := p.Analysis; a != nil {
		m = m.answering(a)
		m.Cited = cited(a)
		if a.Job.Presubmit != "" {
			then = ", to be tested by " + a.Job.Presubmit
		}
	}
	branch := branchFor(newest(m.Commits), attempt)
	want := github.Pull{
		Title: title(p), Body: withSection("", m, report.PullBody(p).Markdown(maxText)), Draft: m.Draft,
		Base: s.origin.Branch, Branch: branch, HeadRepository: cmp.Or(s.Fork, s.origin.Name),
	}
	return step{
		summary:   fmt.Sprintf("open a %s that reverts %s, from branch %s%s", kind, p.Change.Name(), branch, then),
		writes:    []write{push{branch: branch, revert: p.Revert, message: commitMessage(m, p)}, open{want, p}},
		publishes: p.Analysis,
	}
}

// complete adds what every description has.
func (s state) complete(p report.Proposal) *report.Proposal {
	p.Origin, p.Commands = s.origin, usages()
	return &p
}

// title quotes nothing of the reverted change's own, which could hold a Jira key or a closing keyword.
func title(p report.Proposal) string {
	var components []string
	for _, image := range p.Revert.Restored {
		if image.Component != "" && !slices.Contains(components, image.Component) {
			components = append(components, image.Component)
		}
	}
	what := "the images of "
	switch {
	case p.Whole:
		what = ""
	case len(components) == 1:
		what = "the " + inert.GitHub(inert.Line(components[0], 100)) + " image of "
	}
	return "Revert " + what + p.Change.Name()
}

func commitMessage(m marker, p report.Proposal) string {
	var b strings.Builder
	b.WriteString(title(p) + "\n\n")
	for _, commit := range m.Commits {
		if p.Whole {
			fmt.Fprintf(&b, "This reverts commit %s.\n", commit)
		} else {
			fmt.Fprintf(&b, "Undoes the images of %s.\n", commit)
		}
	}
	return b.String()
}

// proposal returns what p proposes, as things stand.
func (p *pull) proposal() report.Proposal {
	return report.Proposal{Change: p.change, Revert: p.revert, Whole: p.marker.Whole, Analysis: p.analysis, RequestedBy: p.marker.RequestedBy}
}

// say is the step of one comment. what leads up to the pull request's number.
func (p *pull) say(what string, m marker, text report.Document) step {
	return p.step(what, p.comment(m, text))
}

func (p *pull) step(what string, writes ...write) step {
	return step{summary: fmt.Sprintf("%s #%d", what, p.Number), url: p.URL, writes: writes}
}

func (p *pull) comment(m marker, text report.Document) comment {
	return comment{number: p.Number, marker: m, body: text, edits: p.has(m.Key)}
}

// rebuild replaces p's branch with a revert on the tip.
func (p *pull) rebuild(revert gitops.Revert, whole bool) push {
	proposal := report.Proposal{Change: p.change, Revert: revert, Whole: whole}
	return push{branch: p.Branch, revert: revert, message: commitMessage(p.marker, proposal), number: p.Number, expect: p.Head}
}
