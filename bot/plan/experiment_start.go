package plan

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot/bisect"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
)

// SuspectsToTest returns the suspects, oldest first, for which an incident is due a new experiment.
func (s State) SuspectsToTest(in *Incident) []string {
	if s.Experiments == 0 || in.Job.Presubmit == "" || in.Known || in.Failed(verdict.LogSeen) {
		return nil
	}
	// A lead that was tested alone and refuted leaves room for a bisection of the others.
	isSettled := slices.ContainsFunc(in.Experiments, func(p *Pull) bool { return !p.Marker.refutesLoneLead() })
	isFirst := len(in.Experiments) == 0
	open := s.OpenPullFor(in.Analysis)
	switch {
	case isFirst && open.awaitsBaseline(in):
		return []string{in.Suspects[0].ID}
	case isSettled || open != nil:
		return nil
	case len(in.Tied) > 1:
		return in.Tied
	case isFirst && in.TestFirst != "" && in.Target == nil: // with a target, its draft tests it
		return []string{in.TestFirst}
	}
	return nil
}

func (m Marker) refutesLoneLead() bool {
	return len(m.Groups) == 1 && m.search().Status == bisect.NoCulprit
}

// awaitsBaseline reports whether p, which may be nil, is the draft for an incident's best suspect, and lacks only a failure after its pass.
func (p *Pull) awaitsBaseline(in *Incident) bool {
	return in.WantsBaseline && p != nil && p.Run.Outcome == history.PassedTest && Accuses(in.Analysis, p.Marker.Change())
}

// startExperiment opens the draft that tests an incident's suspects, with the first probe on its branch.
func (s State) startExperiment(in *Incident) []Step {
	if len(in.Groups) == 0 || len(s.SuspectsToTest(in)) == 0 {
		return nil
	}
	m := Marker{Kind: ExperimentDescription, Cited: incidentBuilds(in.Analysis)}
	m.setFailure(in.Analysis)
	m.Presubmit = in.Job.Presubmit
	m.Groups = list.Map(in.Groups, commitIDs)
	m.Lead = in.LeadRevert.Patch != ""
	if draft := s.OpenPullFor(in.Analysis); draft.awaitsBaseline(in) {
		m.Probes = []Probe{{Probe: m.search().Probe, Trial: draft.Run.Trial, Result: bisect.Passed}}
	} else {
		m.Passes = in.PassesToProve
	}
	next := m.search().Probe
	m.Probes = append(m.Probes, Probe{Probe: next})
	revert := gitops.Revert{Onto: s.Origin.Tip}
	if next.Size() > 0 {
		revert = in.LeadRevert
	}

	branch := ExperimentBranch(in.Analysis, len(in.Experiments))
	title := "Do not merge: experiment to find what broke " + jobName(in.Analysis)
	return []Step{{
		Summary:     fmt.Sprintf("open a draft pull request that tests %s of %s, from branch %s", prose.Count(len(in.Groups), "suspect"), jobName(in.Analysis), branch),
		preparesRun: true,
		Writes: []Write{
			PushBranch{Branch: branch, Revert: revert, Message: probeMessage(m)},
			CreatePull{Pull: s.newPull(title, branch, true), marker: m, body: s.experimentText(m, in.Groups, in.Analysis)},
		},
	}}
}
