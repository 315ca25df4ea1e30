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
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// Steps returns the steps that are due and not yet tried. People's commands come first.
func Steps(s State, progress Progress) []Step {
	round := roundPlan{tried: progress.tried, busy: map[string]bool{}}
	for _, c := range s.Commands {
		round.add(c.subjects(), c.verb.plan(s, c))
	}
	for _, summary := range s.Ignored {
		round.add(nil, Step{Summary: summary})
	}
	for _, p := range s.Pulls {
		if p.IsExperiment() {
			round.add(p.subjects(), s.reconcileExperiment(p)...)
		} else {
			round.add(p.subjects(), s.reconcileRevert(p)...)
		}
	}
	// If jobs disagree about one change, the surest verdict is acted on.
	for _, action := range []verdict.Action{verdict.Revert, verdict.Draft} {
		for _, in := range s.Incidents {
			if in.Target != nil && in.Action == action {
				round.add(in.revertSubjects(), s.proposeRevert(in)...)
			}
		}
	}
	for _, in := range s.Incidents {
		round.add(incidentBuilds(in.Analysis), s.startExperiment(in)...)
	}
	for _, c := range s.Culprits {
		round.add([]string{c.Change.ID}, s.commentOnCulprit(c)...)
	}
	for _, p := range s.RedPulls {
		round.add(nil, commentOnPresubmits(p)...)
	}
	return s.withinLimits(round.steps, progress.spent)
}

// A roundPlan collects the steps of one round. Each subject, which is a commit,
// a failed build or a branch, is acted on from one side only. Whatever else is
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
	for _, subject := range subjects {
		r.busy[subject] = true
	}
}

// subjects returns what a step on one of the bot's pull requests acts on.
func (p *Pull) subjects() []string {
	if p.IsRevert() {
		return p.Marker.Commits
	}
	return []string{p.Branch}
}

// revertSubjects returns what a new revert acts on. That includes the incident's
// builds, so that no second draft or experiment is opened in the same round.
func (in *Incident) revertSubjects() []string {
	return append(incidentBuilds(in.Analysis), in.Target.Commits...)
}
