package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/bisect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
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

// reconcileExperiment returns the next step of an experiment. Each probe goes
// through four: it is added to the marker, pushed, requested, and given its result.
func (s State) reconcileExperiment(p *Pull) []Step {
	switch {
	case !p.Open || p.Reopened || s.mayBeRunning(p):
		return nil
	case p.HasComment(endedKey):
		if p.Adopted {
			return nil
		}
		return []Step{p.step("close the experiment", ClosePull{p.Number, p.Head})}
	case p.HoldsCurrentProbe() && p.Run.State == Ended:
		return []Step{s.recordProbe(p)}
	}
	if conclusion := s.conclusionOf(p); conclusion != nil {
		writes := []Write{p.comment(commentMarker(endedKey), report.Note(conclusion))}
		if !p.Adopted {
			writes = append(writes, ClosePull{p.Number, p.Head})
		}
		return []Step{p.step("end the experiment", writes...)}
	}
	switch {
	case p.Analysis == nil || p.Known:
		return nil
	case !p.HoldsCurrentProbe():
		push := p.step(fmt.Sprintf("push run %d of the experiment", len(p.Marker.Probes)), p.push(p.Revert, probeMessage(p.Marker)))
		push.preparesRun = true
		return []Step{push}
	}
	return s.requestFirstRun(p, testRequest{kind: ExperimentRequest, presubmit: p.Marker.Presubmit})
}

// CurrentProbe returns the probe that awaits its result, and false if the search is over.
func (m Marker) CurrentProbe() (Probe, bool) {
	last := m.Probes[len(m.Probes)-1]
	return last, last.Result == ""
}

// CommitsOf returns the commits that a probe reverts.
func (m Marker) CommitsOf(p bisect.Probe) []string { return slices.Concat(m.Groups[p.From:p.To]...) }

// search returns what follows from the probes that have a result.
func (m Marker) search() bisect.Step {
	var runs []bisect.Run
	for _, p := range m.Probes {
		if p.Result != "" {
			runs = append(runs, bisect.Run{Probe: p.Probe, Result: p.Result})
		}
	}
	return bisect.Search{Suspects: len(m.Groups), Lead: m.Lead, Passes: m.Passes}.Next(runs)
}

// probeMessage returns the commit message of the current probe. The number in it
// gives each run a head of its own, even one that repeats another.
func probeMessage(m Marker) string {
	current, _ := m.CurrentProbe()
	var b strings.Builder
	b.WriteString(probeSubject(m) + "\n\n")
	for _, commit := range m.CommitsOf(current.Probe) {
		fmt.Fprintf(&b, "This reverts commit %s.\n", commit)
	}
	return b.String()
}

func probeSubject(m Marker) string {
	return fmt.Sprintf("Do not merge: run %d of an experiment", len(m.Probes))
}

// HoldsCurrentProbe reports whether the probe that awaits its result has been pushed.
func (p *Pull) HoldsCurrentProbe() bool {
	_, searching := p.Marker.CurrentProbe()
	isProbe := func(c gitops.BranchCommit) bool { return strings.HasPrefix(c.Message, probeSubject(p.Marker)) }
	return searching && !p.Adopted && slices.ContainsFunc(p.Pushed.Commits, isProbe)
}

// recordProbe stores the result of the run that has ended, with the probe that comes next.
func (s State) recordProbe(p *Pull) Step {
	m := p.Marker
	m.Probes = slices.Clone(m.Probes)
	number := len(m.Probes)
	finished := &m.Probes[number-1]
	finished.Trial = p.Run.Trial
	switch p.Run.Outcome {
	case history.PassedTest:
		finished.Result = bisect.Passed
	case history.SameFailure:
		finished.Result = bisect.Failed
	default:
		finished.Result = bisect.Inconclusive
	}
	if next := m.search(); next.Status == bisect.Searching && number < maxProbes {
		m.Probes = append(m.Probes, Probe{Probe: next.Probe})
	}

	edit := p.editText(s.experimentText(m, p.Groups, p.Analysis))
	edit.to = m
	return p.step(fmt.Sprintf("record run %d of the experiment", number), edit)
}

// conclusionOf says why an experiment is over, or returns nil if it goes on.
func (s State) conclusionOf(p *Pull) report.Line {
	current, searching := p.Marker.CurrentProbe()
	if !searching {
		return searchResult(p)
	}
	needsPatch := current.Size() > 0 && !p.HoldsCurrentProbe()
	a := p.Analysis
	isAccused := func(commit string) bool { return Accuses(a, commit) }
	isLeadUnproven := a != nil && a.Kind == verdict.Suspects && slices.ContainsFunc(slices.Concat(p.Marker.Groups...), isAccused)
	switch {
	case p.Adopted:
		return report.Say("A person has committed to this branch, so the bot runs no more probes here and leaves it open.")
	case p.OffBranch:
		return report.Say("Stopped: the history of %s has been rewritten, and a suspect is no longer on it.", report.Code(s.Origin.Branch))
	case a != nil && a.History.Recovery != nil:
		return report.Say("Stopped: the job has recovered, with build %s.", report.Link(a.History.Recovery.ID, a.History.Recovery.URL))
	case isComplete(a) && len(a.Tied) == 0 && !isLeadUnproven:
		return report.Say("Stopped: later builds have changed the verdict. %s", a.Summary)
	case needsPatch && p.Revert.Patch == "":
		return report.Say("Stopped: the next run's suspects can no longer be reverted: %s", report.Code(p.Revert.Refusal))
	case s.Now.Sub(p.Created) > experimentLife:
		return report.Say("Stopped: a week has passed without an answer.")
	}
	return nil
}

// searchResult says how a search ended.
func searchResult(p *Pull) report.Line {
	presubmit := report.Code(p.Marker.Presubmit)
	switch end := p.Marker.search(); end.Status {
	case bisect.Proven:
		baseline, pass := p.Marker.proof()
		return report.Say("Found: the failure comes from %s. With only that reverted, %s %s. Afterwards, with nothing reverted, it %s.",
			report.GroupName(p.Groups[end.Probe.From]), presubmit, report.Link("got through what was failing", pass.Address), report.Link("failed alike", baseline.Address))
	case bisect.BaselinePassed:
		return report.Say("Stopped: %s passed with nothing reverted, so the failure has ended or that job does not show it. No suspect is blamed or cleared.", presubmit)
	case bisect.NoAnswer:
		return report.Say("Stopped: two runs in a row were aborted, or failed in another way.")
	case bisect.NoCulprit:
		return report.Say("Stopped: no suspect's revert alone made the failure go away. It may need two of them, or have another cause.")
	}
	return report.Say("Stopped: %s runs have brought no answer.", len(p.Marker.Probes))
}

// proof returns the last baseline and the last pass of a search.
func (m Marker) proof() (baseline, pass Probe) {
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

// experimentTrials returns the runs of an experiment that a verdict may count: its baselines, and
// the passes of one suspect's revert or else the failure of the lead's. Any other failure may be a
// flake, which must not clear a suspect. A baseline that passed voids the other runs.
func (p *Pull) experimentTrials() []history.Trial {
	m := p.Marker
	_, pass := m.proof()
	isVoid := m.search().Status == bisect.BaselinePassed
	var trials []history.Trial
	for _, run := range m.Probes {
		isBaseline := run.Size() == 0 && (run.Result == bisect.Failed || run.Result == bisect.Passed)
		convicts := run.Size() == 1 && run.Probe == pass.Probe && run.Result == bisect.Passed
		refutesLead := m.Lead && run.Probe == m.Probes[0].Probe && run.Result == bisect.Failed && pass.Probe != run.Probe
		if isBaseline || (!isVoid && (convicts || refutesLead)) {
			trials = append(trials, run.Reverting(m.CommitsOf(run.Probe)))
		}
	}
	return trials
}

func (s State) experimentText(m Marker, groups [][]gitops.Commit, a *analyser.Analysis) report.Document {
	e := report.Experiment{Origin: s.Origin, Analysis: a, Presubmit: m.Presubmit, Groups: groups}
	for _, p := range m.Probes {
		e.Runs = append(e.Runs, report.ExperimentRun{Reverts: groups[p.From:p.To], Outcome: history.Outcome(p.Result), URL: p.Address})
	}
	return report.ExperimentBody(e)
}

func commitIDs(commits []gitops.Commit) []string {
	return list.Map(commits, func(c gitops.Commit) string { return c.ID })
}
