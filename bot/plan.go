package bot

import (
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// plan returns the steps that are due and not yet tried. People's commands come first.
func plan(s state, progress runProgress) []step {
	round := roundPlan{tried: progress.tried, busy: map[string]bool{}}
	for _, c := range s.commands {
		round.add(c.subjects(), c.verb.plan(s, c))
	}
	for _, summary := range s.ignored {
		round.add(nil, step{summary: summary})
	}
	for _, p := range s.pulls {
		if p.isExperiment() {
			round.add(p.subjects(), s.reconcileExperiment(p)...)
		} else {
			round.add(p.subjects(), s.reconcileRevert(p)...)
		}
	}
	// If jobs disagree about one change, the surest verdict is acted on.
	for _, action := range []verdict.Action{verdict.Revert, verdict.Draft} {
		for _, in := range s.incidents {
			if in.target != nil && in.Action == action {
				round.add(in.revertSubjects(), s.proposeRevert(in)...)
			}
		}
	}
	for _, in := range s.incidents {
		round.add(incidentBuilds(in.Analysis), s.startExperiment(in)...)
	}
	for _, c := range s.culprits {
		round.add([]string{c.change.ID}, s.commentOnCulprit(c)...)
	}
	for _, p := range s.redPulls {
		round.add(nil, commentOnPresubmits(p)...)
	}
	return s.withinLimits(round.steps, progress.spent)
}

// A roundPlan collects the steps of one round. Each subject, which is a commit,
// a failed build or a branch, is acted on from one side only. Whatever else is
// due for it waits for the next round, which sees the result.
type roundPlan struct {
	steps []step
	tried map[string]bool // by step id
	busy  map[string]bool // by subject
}

func (r *roundPlan) add(subjects []string, steps ...step) {
	steps = slices.DeleteFunc(steps, func(st step) bool { return r.tried[st.id()] })
	if len(steps) == 0 || slices.ContainsFunc(subjects, func(subject string) bool { return r.busy[subject] }) {
		return
	}
	r.steps = append(r.steps, steps...)
	for _, subject := range subjects {
		r.busy[subject] = true
	}
}

// subjects returns what a step on one of the bot's pull requests acts on.
func (p *pull) subjects() []string {
	if p.isRevert() {
		return []string{newest(p.marker.Commits)}
	}
	return []string{p.Branch}
}

// revertSubjects returns what a new revert acts on. That includes the incident's
// builds, so that no second draft or experiment is opened in the same round.
func (in *incident) revertSubjects() []string {
	return append(incidentBuilds(in.Analysis), in.target.change.ID)
}
