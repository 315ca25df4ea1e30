package plan

import (
	"fmt"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/report"
)

// A Step is one thing that is due: writes to make in order, stopping at the first
// that fails. A step without writes only tells the operator what was left undone.
type Step struct {
	// Summary completes "With --write: …", as in "withdraw #900".
	Summary string
	URL     string
	Writes  []Write
	// opensFor is the analysis for which it opens a revert or a ticket unasked, if it does.
	opensFor *analyser.Analysis
	// preparesRun says that the step is useless unless an experiment's run can follow it today.
	preparesRun bool
	// HeldBy names the limit that holds it back.
	HeldBy string
}

// step returns a step on p. action leads up to the pull request's number, as in "withdraw".
func (p *Pull) step(action string, writes ...Write) Step {
	return Step{Summary: fmt.Sprintf("%s #%d", action, p.Number), URL: p.URL, Writes: writes}
}

// id tells a step from the others of a run.
func (s Step) id() string {
	for _, w := range s.Writes {
		if c, ok := w.(PostComment); ok {
			return s.Summary + " " + c.Marker.Key
		}
	}
	return s.Summary
}

// Planned describes the step before it is applied.
func (s Step) Planned() report.ActionResult {
	action := report.ActionResult{Status: report.Planned, Summary: s.Summary, URL: s.URL}
	switch {
	case s.HeldBy != "":
		action.Status = report.Held
		action.Summary = fmt.Sprintf("%s (the limit %s is reached)", s.Summary, s.HeldBy)
	case len(s.Writes) == 0:
		action.Status = report.Skipped
	}
	for _, w := range s.Writes {
		action.Text = action.Text.Then(w.text())
	}
	return action
}

// Progress is what the earlier rounds of a run have done.
type Progress struct {
	tried map[string]bool // by step id; no step is tried twice in a run
	spent Cost
}

// Record notes that a step has had its turn.
func (p *Progress) Record(s Step) {
	if p.tried == nil {
		p.tried = map[string]bool{}
	}
	p.tried[s.id()] = true
	if s.HeldBy == "" {
		p.spent = p.spent.plus(s.cost())
	}
}
