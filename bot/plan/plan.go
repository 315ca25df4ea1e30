// Package plan decides what the bot does next. It is pure.
//
// Package bot observes GitHub, the repository and the builds into a [State].
// [Steps] turns that into the steps that are due. A [Step] is a list of values of
// [Write], such as [CreatePull] and [PostComment], which package bot then makes.
//
// The package also owns the formats of the bot's memory: the names of its
// branches, and the [Marker] in each text that it writes.
package plan

import (
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// Steps returns the steps that are due and not yet tried. People's commands come first.
func Steps(s State, progress Progress) []Step {
	round := roundPlan{tried: progress.tried, busy: map[string]bool{}}
	for _, c := range s.Commands {
		if !c.waitsForEvidence() {
			round.add(c.subjects(), c.verb.plan(s, c))
		}
	}
	s.holdHalfSeen(&round)
	for _, summary := range s.Ignored {
		round.add(nil, Step{Summary: summary})
	}
	for _, p := range s.Pulls {
		switch {
		case p.isHalfSeen(): // some of its fields may be unset
		case p.IsExperiment():
			round.add(p.subjects(), s.reconcileExperiment(p)...)
		default:
			round.add(p.subjects(), s.reconcileRevert(p)...)
		}
	}
	// If jobs disagree about one change, the surest verdict is acted on.
	for _, action := range []verdict.Action{verdict.Revert, verdict.Draft} {
		for _, in := range s.Incidents {
			if in.Target != nil && in.Action == action {
				round.add(in.subjects(), s.proposeRevert(in)...)
			}
		}
	}
	for _, in := range s.Incidents {
		round.add(in.subjects(), s.startExperiment(in)...)
	}
	for _, c := range s.Culprits {
		round.add(c.subjects(), s.commentOnCulprit(c)...)
	}
	for _, p := range s.RedPulls {
		round.add(p.subjects(), commentOnPresubmits(p)...)
	}
	return s.withinLimits(round.steps, progress.spent)
}

// A roundPlan collects the steps of one round. Each subject, which is a commit,
// a failed build or a pull request, is acted on from one side only. Whatever else is
// due for it waits for the next round, which sees the result.
type roundPlan struct {
	steps []Step
	tried map[string]bool // by step id
	busy  map[string]bool // by subject
}

func (r *roundPlan) add(subjects []string, steps ...Step) {
	steps = slices.DeleteFunc(steps, func(st Step) bool { return r.tried[st.id()] })
	if len(steps) == 0 || slices.ContainsFunc(subjects, func(subject string) bool { return r.busy[subject] }) {
		return
	}
	r.steps = append(r.steps, steps...)
	r.occupy(subjects)
}

func (r *roundPlan) occupy(subjects []string) {
	for _, subject := range subjects {
		r.busy[subject] = true
	}
}

// subjects returns what a step on a pull request acts on.
func (p *Pull) subjects() []string {
	return append([]string{fmt.Sprint("#", p.Number)}, p.Marker.Commits...)
}

// subjects returns what a new revert or experiment acts on. That includes the
// incident's builds, so that no second one is opened in the same round.
func (in *Incident) subjects() []string {
	if in.Target == nil {
		return incidentBuilds(in.Analysis)
	}
	return append(incidentBuilds(in.Analysis), in.Target.Commits...)
}

func (c *Culprit) subjects() []string { return append(incidentBuilds(c.Analysis), c.Change.ID) }
