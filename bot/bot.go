// Package bot sees revert pull requests through their life, and answers comments.
//
// It keeps no database. Each round it observes GitHub, the repository and the
// builds; derives from that alone, by a pure function, the steps that are due; and
// carries them out, looking once more before every write. Its memory is the name
// of a branch and a marker in text that it wrote itself. So a run that dies at any
// point is finished by the next, and two runs at once end where one would have.
package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// maxRounds bounds how often a run looks again at what its own writes have made due.
const maxRounds = 8

// Settings say how the bot behaves in one repository.
type Settings struct {
	// Fork is where branches go; empty for the repository itself. PushURL is git's address of either.
	Fork, PushURL string
	// Login is the bot's account, for when GitHub does not say.
	Login string
	// OpenReverts lets it propose reverts unasked.
	OpenReverts bool
	// Allow lists who may give commands, besides approvers and writers.
	Allow  []string
	Labels []string
	// Buckets are those that a comment may ask it to read.
	Buckets []string
	Limits  Limits
}

// A Bot acts on one repository.
type Bot struct {
	Settings
	GitHub   *github.Client
	Analyser *analyser.Analyser // whose Repository must be set
	// Explain asks a language model about an analysis. It may be nil.
	Explain func(context.Context, *analyser.Analysis) *analyser.Explanation
}

// A Task is what one run attends to.
type Task struct {
	// Incidents may lead to proposals. The pull requests that they bear on are looked after.
	Incidents []*analyser.Analysis
	// AllPulls extends that to every pull request of the bot's.
	AllPulls bool
	// Commands says to answer comments, starting with Event's if it has one.
	Commands bool
	Event    github.Event
	// Write carries the steps out. Without it they are only returned.
	Write bool
	Now   time.Time
}

// A Result is what a run did.
type Result struct {
	ActionResults []report.ActionResult
	// Advice replaces that of an incident, by its build's location, once there is a
	// pull request to point to, or one that was closed.
	Advice map[string]string
}

// Run does the task. One step's failure does not stop the others; the error joins them all.
func (b *Bot) Run(ctx context.Context, task Task) (Result, error) {
	var (
		result   Result
		failures []error
		spent    cost
		tried    = map[string]bool{}
	)
	o, err := b.newObserver(ctx, task)
	if err != nil {
		return result, err
	}
	for round, wrote := 0, true; wrote && round < maxRounds; round++ {
		s, err := o.observe(ctx)
		if err != nil {
			return result, errors.Join(append(failures, err)...)
		}
		if task.Write && b.Explain != nil {
			b.explain(ctx, plan(s, spent, tried))
		}
		result.Advice, wrote = s.advice(), false
		for _, step := range plan(s, spent, tried) {
			deed := step.deed()
			tried[step.id()] = true
			if deed.Status == report.Planned {
				spent = spent.plus(step.cost())
			}
			if deed.Status == report.Planned && task.Write {
				deed, err = o.carryOut(ctx, step)
				wrote, failures = true, append(failures, err)
			}
			result.ActionResults = append(result.ActionResults, deed)
		}
	}
	return result, errors.Join(append(failures, o.err())...)
}

// explain asks the model only about what the steps would publish.
func (b *Bot) explain(ctx context.Context, steps []step) {
	for _, step := range steps {
		if a := step.publishes; a != nil && a.Explanation == nil && step.heldBy == "" {
			a.Explanation = b.Explain(ctx, a)
		}
	}
}

// Preview returns what the bot would propose for the incidents if it had no pull
// requests yet. It reads nothing.
func Preview(settings Settings, incidents ...*analyser.Analysis) []report.ActionResult {
	s := state{Settings: settings}
	for _, a := range incidents {
		s.origin, s.incidents = a.Repository, append(s.incidents, a.Public())
	}
	var deeds []report.ActionResult
	for _, step := range plan(s, cost{}, nil) {
		deeds = append(deeds, step.deed())
	}
	return deeds
}

// A step is one thing that is due: writes to make in order, stopping at the first that fails.
type step struct {
	summary string
	url     string
	writes  []write
	// publishes is the analysis that the writes set out in full, if they do.
	publishes *analyser.Analysis
	// heldBy names the limit that holds it back.
	heldBy string
}

// id tells a step from the others of a run.
func (s step) id() string {
	for _, w := range s.writes {
		if c, ok := w.(comment); ok {
			return s.summary + " " + c.marker.Key
		}
	}
	return s.summary
}

func (s step) deed() report.ActionResult {
	deed := report.ActionResult{Status: report.Planned, Summary: s.summary, URL: s.url}
	switch {
	case s.heldBy != "":
		deed.Status, deed.Summary = report.Held, fmt.Sprintf("%s (the limit %s is reached)", s.summary, s.heldBy)
	case len(s.writes) == 0:
		deed.Status = report.Skipped
	}
	for _, w := range s.writes {
		deed.Text = deed.Text.Then(w.text())
	}
	return deed
}

func (o *observer) carryOut(ctx context.Context, s step) (report.ActionResult, error) {
	deed, e := s.deed(), &executor{observer: o}
	for _, w := range s.writes {
		if err := w.apply(ctx, e); errors.Is(err, errOvertaken) {
			deed.Status, deed.Error = report.Skipped, err.Error()
			return deed, nil
		} else if err != nil {
			deed.Status, deed.Error = report.Failed, err.Error()
			return deed, fmt.Errorf("could not %s: %w", s.summary, err)
		}
	}
	deed.Status, deed.URL = report.Done, cmp.Or(e.opened, deed.URL)
	return deed, nil
}
