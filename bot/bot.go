// Package bot opens, updates and withdraws revert pull requests, runs experiments,
// and answers comments.
//
// It keeps no database. A run is a series of rounds, each in three parts:
//
//  1. An observer reads GitHub, the repository and the builds into a state.
//  2. [plan.Steps], a pure function, turns that state into the steps that are due.
//  3. Each step's writes are applied. A write first checks that it is still needed.
//
// The bot's memory is the name of a branch, and a marker in text that it wrote itself:
//
//	ci-analyser/revert-dcfc21a814ff
//	<!-- ci-analyser v2 eyJraW5kIjoicmV2ZXJ0Ii… -->
//
// So a run that dies at any point is finished by the next, and two runs at once
// end where one would have.
package bot

import (
	"context"
	"errors"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/report"
)

// maxRounds bounds how often a run observes again what its own writes have made due.
const maxRounds = 8

// A Bot acts on one repository.
type Bot struct {
	plan.Settings
	GitHub   *github.Client
	Analyser *analyser.Analyser // whose Repository must be set
	// Investigator is nil if no model is configured.
	Investigator *investigate.Investigator
}

// A Task is what one run attends to.
type Task struct {
	// Incidents may lead to new pull requests, and the existing ones about them are
	// brought up to date. They are not modified.
	Incidents []*analyser.Analysis
	// Evidence are the user's dumps with which the incidents were analysed.
	Evidence []string
	// Sweep extends the task to all of the bot's pull requests, and to everyone's failed presubmits.
	Sweep bool
	// Commands says to answer comments, starting with Event's if it has one.
	Commands bool
	Event    github.Event
	// Write carries the steps out. Without it they are only returned.
	Write bool
	Now   time.Time
}

// A Result is what a run did.
type Result struct {
	Actions []report.ActionResult
	// Analyses holds a newer analysis of each incident, in the task's order. It
	// counts the bot's presubmit runs, and its advice points to the pull request.
	Analyses []*analyser.Analysis
	// Observed says that GitHub could be read. Otherwise there are no analyses or reverts.
	Observed bool
	// Reverts are the bot's open and recent ones, as the run left them.
	Reverts []PullSummary
}

// Run does the task. One step's failure does not stop the others; the error joins them all.
func (b *Bot) Run(ctx context.Context, task Task) (Result, error) {
	o, err := b.newObserver(ctx, task)
	if err != nil {
		return Result{}, err
	}
	var result Result
	var progress plan.Progress
	for range maxRounds {
		if err := o.observe(ctx); err != nil {
			return result, errors.Join(o.err(), err)
		}
		s := o.diagnoseBeforeOpening(ctx, progress)
		result.Observed = true
		result.Analyses = o.revisedAnalyses(s)
		result.Reverts = o.revertSummaries()
		wrote := false
		for _, step := range plan.Steps(s, progress) {
			progress.Record(step)
			action := step.Planned()
			if task.Write && action.Status == report.Planned {
				action, err = o.apply(ctx, step)
				o.noteProblem(err)
				wrote = true
			}
			action.Private = b.Analyser.Privacy.Reaching(privacy.GitHub)
			result.Actions = append(result.Actions, action)
		}
		if !wrote {
			break
		}
	}
	for i, a := range result.Analyses {
		result.Analyses[i], err = o.withFixUnderWay(ctx, a)
		o.noteProblem(err)
	}
	return result, o.err()
}

// Preview returns the reverts that the bot would propose for the incidents if it
// had no pull requests yet. It reads nothing.
func Preview(settings plan.Settings, policy privacy.Policy, incidents ...*analyser.Analysis) []report.ActionResult {
	s := plan.State{Settings: settings}
	for _, a := range incidents {
		in := &plan.Incident{Analysis: privacy.For(policy, privacy.GitHub, a)}
		if plan.ProposesRevert(a) {
			in.Target = plan.TargetOf(a)
		}
		s.Origin = a.Repository
		s.Incidents = append(s.Incidents, in)
	}
	var actions []report.ActionResult
	for _, step := range plan.Steps(s, plan.Progress{}) {
		action := step.Planned()
		action.Private = policy.Reaching(privacy.GitHub)
		actions = append(actions, action)
	}
	return actions
}
