package bot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/bisect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	// experimentLife is how long an experiment may stay open.
	experimentLife = 7 * day
	// maxProbes bounds an experiment's runs, and so its marker.
	maxProbes = 40
	// endedKey is the key of the comment that says how an experiment ended.
	endedKey = "ended"
)

// startExperiment opens the draft that bisects an incident's tied suspects, with the baseline on its branch.
func (s state) startExperiment(in *incident) []step {
	if len(in.groups) < 2 || in.experiment != nil || s.openPullFor(in.Analysis) != nil {
		return nil
	}
	m := marker{Kind: experimentDescription, Cited: incidentBuilds(in.Analysis)}
	m.setFailure(in.Analysis)
	m.Presubmit = in.Job.Presubmit
	m.Probes = []probe{{}}
	for _, group := range in.groups {
		m.Groups = append(m.Groups, commitIDs(group))
	}
	branch := experimentBranch(in.Analysis)
	job := in.Build.ShortName(in.Build.Job)
	title := "Do not merge: experiment to find what broke " + inert.GitHub(inert.Line(job, 100))
	return []step{{
		summary:     fmt.Sprintf("open a draft pull request that bisects %d suspects of %s, from branch %s", len(in.groups), job, branch),
		preparesRun: true,
		writes: []write{
			pushBranch{branch: branch, revert: gitops.Revert{Onto: s.origin.Tip}, message: probeMessage(m)},
			createPull{pull: s.newPull(title, branch, true), marker: m, body: s.experimentText(m, in.groups, in.Analysis)},
		},
	}}
}

// reconcileExperiment returns the next step of an experiment. Each probe goes
// through four: it is added to the marker, pushed, requested, and given its result.
func (s state) reconcileExperiment(p *pull) []step {
	switch {
	case !p.Open || p.reopened || s.mayBeRunning(p):
		return nil
	case p.hasComment(endedKey):
		if p.adopted {
			return nil
		}
		return []step{p.step("close the experiment", closePull{p.Number, p.Head})}
	case p.holdsCurrentProbe() && p.run.state == ended:
		return []step{s.recordProbe(p)}
	}
	if conclusion := s.conclusionOf(p); conclusion != nil {
		writes := []write{p.comment(commentMarker(endedKey), report.Note(conclusion))}
		if !p.adopted {
			writes = append(writes, closePull{p.Number, p.Head})
		}
		return []step{p.step("end the experiment", writes...)}
	}
	switch {
	case p.analysis == nil || p.known || p.run.state == unreadable:
		return nil
	case !p.holdsCurrentProbe():
		push := p.step(fmt.Sprintf("push run %d of the experiment", len(p.marker.Probes)), p.push(p.revert, probeMessage(p.marker)))
		push.preparesRun = true
		return []step{push}
	}
	return s.requestFirstRun(p, testRequest{kind: experimentRequest, presubmit: p.marker.Presubmit})
}

// currentProbe returns the probe that awaits its result, and false if the search is over.
func (m marker) currentProbe() (probe, bool) {
	last := m.Probes[len(m.Probes)-1]
	return last, last.Result == ""
}

// commitsOf returns the commits that a probe reverts.
func (m marker) commitsOf(p bisect.Probe) []string { return slices.Concat(m.Groups[p.From:p.To]...) }

// search returns what follows from the probes that have a result.
func (m marker) search() bisect.Step {
	var runs []bisect.Run
	for _, p := range m.Probes {
		if p.Result != "" {
			runs = append(runs, bisect.Run{Probe: p.Probe, Result: p.Result, Base: p.Base})
		}
	}
	return bisect.Next(len(m.Groups), runs)
}

// probeMessage returns the commit message of the current probe. The number in it
// gives each run a head of its own, even one that repeats another.
func probeMessage(m marker) string {
	current, _ := m.currentProbe()
	var b strings.Builder
	b.WriteString(probeSubject(m) + "\n\n")
	for _, commit := range m.commitsOf(current.Probe) {
		fmt.Fprintf(&b, "This reverts commit %s.\n", commit)
	}
	return b.String()
}

func probeSubject(m marker) string {
	return fmt.Sprintf("Do not merge: run %d of an experiment", len(m.Probes))
}

// holdsCurrentProbe reports whether the probe that awaits its result has been pushed.
func (p *pull) holdsCurrentProbe() bool {
	_, searching := p.marker.currentProbe()
	isProbe := func(c gitops.BranchCommit) bool { return strings.HasPrefix(c.Message, probeSubject(p.marker)) }
	return searching && !p.adopted && slices.ContainsFunc(p.head.Commits, isProbe)
}

// recordProbe stores the result of the run that has ended, with the probe that comes next.
func (s state) recordProbe(p *pull) step {
	m := p.marker
	m.Probes = slices.Clone(m.Probes)
	number := len(m.Probes)
	finished := &m.Probes[number-1]
	finished.trial = p.run.trial
	switch p.run.outcome {
	case verdict.PassedTest:
		finished.Result = bisect.Passed
	case verdict.SameFailure:
		finished.Result = bisect.Failed
	default:
		finished.Result = bisect.Inconclusive
	}
	if next := m.search(); next.Status == bisect.Searching && number < maxProbes {
		m.Probes = append(m.Probes, probe{Probe: next.Probe})
	}

	edit := p.editText(s.experimentText(m, p.groups, p.analysis))
	edit.update = func(stored *marker) { stored.Probes = m.Probes }
	// A slow run must not take back what another has recorded since.
	edit.onlyIf = func(_ github.Pull, stored marker) bool {
		return slices.Equal(stored.Probes, p.marker.Probes) || slices.Equal(stored.Probes, m.Probes)
	}
	return p.step(fmt.Sprintf("record run %d of the experiment", number), edit)
}

// conclusionOf says why an experiment is over, or returns nil if it goes on.
func (s state) conclusionOf(p *pull) report.Line {
	current, searching := p.marker.currentProbe()
	if !searching {
		return searchResult(p)
	}
	needsPatch := current.Size() > 0 && !p.holdsCurrentProbe()
	a := p.analysis
	switch {
	case p.adopted:
		return report.Say("A person has committed to this branch, so the bot runs no more probes here and leaves it open.")
	case p.offBranch:
		return report.Say("Stopped: the history of %s has been rewritten, and a suspect is no longer on it.", report.Code(s.origin.Branch))
	case isComplete(a) && a.History.Recovery != nil:
		return report.Say("Stopped: the job has recovered, with build %s.", report.Link(a.History.Recovery.ID, a.History.Recovery.URL))
	case isComplete(a) && len(a.Tied) == 0:
		return report.Say("Stopped: later builds have changed the verdict. %s", a.Summary)
	case needsPatch && p.revert.Patch == "":
		return report.Say("Stopped: the next run's suspects can no longer be reverted: %s", report.Code(p.revert.Refusal))
	case s.now.Sub(p.Created) > experimentLife:
		return report.Say("Stopped: a week has passed without an answer.")
	}
	return nil
}

// searchResult says how a search ended.
func searchResult(p *pull) report.Line {
	presubmit := report.Code(p.marker.Presubmit)
	switch end := p.marker.search(); end.Status {
	case bisect.Proven:
		baseline, pass := p.marker.proof()
		return report.Say("Found: the failure comes from %s. With nothing reverted, %s %s. With only that reverted, it %s.",
			report.GroupName(p.groups[end.Probe.From]), presubmit, report.Link("failed alike", baseline.Address), report.Link("got through what was failing", pass.Address))
	case bisect.BaselinePassed:
		return report.Say("Stopped: %s passed with nothing reverted, so it cannot be relied on to show this failure. No suspect is blamed or cleared.", presubmit)
	case bisect.NoAnswer:
		return report.Say("Stopped: two runs in a row were aborted, or failed in another way.")
	case bisect.NoCulprit:
		return report.Say("Stopped: no suspect's revert alone made the failure go away. It may need two of them, or have another cause.")
	}
	return report.Say("Stopped: %s runs have brought no answer.", maxProbes)
}

// proof returns the last baseline and the last pass of a search that has proven a culprit.
func (m marker) proof() (baseline, pass probe) {
	for _, p := range m.Probes {
		switch {
		case p.Size() == 0 && p.Result == bisect.Failed:
			baseline = p
		case p.Result == bisect.Passed:
			pass = p
		}
	}
	return baseline, pass
}

// experimentTrials returns the runs of an experiment that a verdict may count: those
// that prove a culprit. Any other failure may be a flake, which must not clear a suspect.
func (p *pull) experimentTrials() []analyser.Trial {
	if p.marker.search().Status != bisect.Proven {
		return nil
	}
	var trials []analyser.Trial
	_, pass := p.marker.proof()
	for _, run := range p.marker.Probes {
		if run == pass || (run.Size() == 0 && run.Result == bisect.Failed) {
			trials = append(trials, run.reverting(p.marker.commitsOf(run.Probe)))
		}
	}
	return trials
}

func (s state) experimentText(m marker, groups [][]gitops.Commit, a *analyser.Analysis) report.Document {
	e := report.Experiment{Origin: s.origin, Analysis: a, Presubmit: m.Presubmit, Groups: groups}
	for _, p := range m.Probes {
		e.Runs = append(e.Runs, report.ExperimentRun{Reverts: groups[p.From:p.To], Outcome: verdict.Outcome(p.Result), URL: p.Address})
	}
	return report.ExperimentBody(e)
}

func commitIDs(commits []gitops.Commit) []string {
	var ids []string
	for _, c := range commits {
		ids = append(ids, c.ID)
	}
	return ids
}
