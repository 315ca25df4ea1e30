package bot

import (
	"context"
	"errors"
	"fmt"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/report"
)

// A step is one thing that is due: writes to make in order, stopping at the first
// that fails. A step without writes only tells the operator what was left undone.
type step struct {
	// summary completes "With --write: …", as in "withdraw #900".
	summary string
	url     string
	writes  []write
	// publishes is the analysis that the writes set out in full, if they do.
	publishes *analyser.Analysis
	// preparesRun says that the step is useless unless an experiment's run can follow it today.
	preparesRun bool
	// heldBy names the limit that holds it back.
	heldBy string
}

// step returns a step on p. action leads up to the pull request's number, as in "withdraw".
func (p *pull) step(action string, writes ...write) step {
	return step{summary: fmt.Sprintf("%s #%d", action, p.Number), url: p.URL, writes: writes}
}

// id tells a step from the others of a run.
func (s step) id() string {
	for _, w := range s.writes {
		if c, ok := w.(postComment); ok {
			return s.summary + " " + c.marker.Key
		}
	}
	return s.summary
}

// planned describes the step before it is applied.
func (s step) planned() report.ActionResult {
	action := report.ActionResult{Status: report.Planned, Summary: s.summary, URL: s.url}
	switch {
	case s.heldBy != "":
		action.Status = report.Held
		action.Summary = fmt.Sprintf("%s (the limit %s is reached)", s.summary, s.heldBy)
	case len(s.writes) == 0:
		action.Status = report.Skipped
	}
	for _, w := range s.writes {
		action.Text = action.Text.Then(w.text())
	}
	return action
}

// apply makes the step's writes, and describes the result.
func (s step) apply(ctx context.Context, o *observer) (report.ActionResult, error) {
	action := s.planned()
	e := &executor{observer: o, url: s.url}
	for _, w := range s.writes {
		err := w.apply(ctx, e)
		if err == nil {
			continue
		}
		action.URL = e.url
		action.Error = err.Error()
		if errors.Is(err, errChanged) {
			action.Status = report.Skipped
			return action, nil
		}
		action.Status = report.Failed
		return action, fmt.Errorf("could not %s: %w", s.summary, err)
	}
	action.URL = e.url
	action.Status = report.Done
	return action, nil
}

// runProgress is what the earlier rounds of a run have done.
type runProgress struct {
	tried map[string]bool // by step id; no step is tried twice in a run
	spent cost
}

func (p *runProgress) record(s step) {
	p.tried[s.id()] = true
	if s.heldBy == "" {
		p.spent = p.spent.plus(s.cost())
	}
}
