package plan

import (
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/report"
)

const (
	// statusWait is how long Prow may take to answer a /test with a status.
	statusWait = 3 * time.Hour
	// maxTrials is how many conclusive runs of the presubmit one revert remembers, and so may ask for.
	maxTrials = 6
)

// A RunState is how far the presubmit has got on a pull request's head.
type RunState int

// The states of a run.
const (
	NotStarted RunState = iota
	Running
	Ended
)

// A Run is the presubmit's latest run on a pull request's head.
type Run struct {
	State    RunState
	Reported time.Time // when its status was set

	// The rest is set once it has ended. A run that was overridden or lost has no build, nor has one with a person's commit.

	BuildID string
	Trial   Trial
	Outcome history.Outcome
}

func (r Run) isConclusive() bool {
	return r.Outcome == history.PassedTest || r.Outcome == history.SameFailure
}

// saysNothing reports whether the presubmit has no result and is not about to have one.
func (r Run) saysNothing() bool {
	return r.State == NotStarted || (r.State == Ended && !r.isConclusive())
}

// Trials returns the presubmit's runs on a pull request of the bot's that a verdict may count.
func (p *Pull) Trials() []history.Trial {
	if p.IsExperiment() {
		return p.experimentTrials()
	}
	return p.revertTrials()
}

// revertTrials returns the presubmit's runs on a revert: the recorded ones, and the one on its head.
// A run without just one component is left out: its failure would clear the whole change.
func (p *Pull) revertTrials() []history.Trial {
	runs := p.Marker.Trials
	if p.Run.BuildID != "" && !p.Marker.hasTrial(p.Run.Trial) && !p.Marker.isOneComponent() {
		runs = append(slices.Clone(runs), p.Run.Trial)
	}
	reverts := p.Marker.Commits
	if p.Marker.Original != "" {
		reverts = []string{p.Marker.Original}
	}
	return list.Map(runs, func(run Trial) history.Trial { return run.Reverting(reverts) })
}

func (m Marker) hasTrial(t Trial) bool {
	return slices.ContainsFunc(m.Trials, func(other Trial) bool { return other.Address == t.Address })
}

func (p *Pull) hasUnrecordedTrial() bool {
	return p.Run.isConclusive() && !p.Marker.hasTrial(p.Run.Trial)
}

// recordTrial adds the run on p's head to a marker, if it is conclusive.
func (p *Pull) recordTrial(m *Marker) {
	if p.Run.isConclusive() && !m.hasTrial(p.Run.Trial) {
		m.Trials = list.Last(append(slices.Clone(m.Trials), p.Run.Trial), maxTrials)
	}
}

// trialList links the bot's presubmit runs that an analysis counts.
func trialList(a *analyser.Analysis) report.Document {
	var lines []report.Line
	for _, t := range a.History.Trials {
		reverted := "nothing"
		if len(t.Reverts) > 0 {
			reverted = gitops.Short(newest(t.Reverts))
			if suspect := list.Find(a.Suspects, func(s verdict.Suspect) bool { return slices.Contains(t.Reverts, s.ID) }); suspect != nil {
				reverted = suspect.Name()
			}
		}
		switch t.Outcome {
		case history.PassedTest:
			lines = append(lines, report.Say("With %s reverted, build %s got through what was failing.", reverted, report.Link(t.ID, t.URL)))
		case history.SameFailure:
			lines = append(lines, report.Say("With %s reverted, build %s failed alike.", reverted, report.Link(t.ID, t.URL)))
		}
	}
	return report.Note(lines...)
}
