package bot

import (
	"context"
	"errors"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser/investigate"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/report"
)

// Teach tells an investigator of the diagnoses that the tickets and threads keep, and returns the tickets.
func (f *Follower) Teach(ctx context.Context, in *investigate.Investigator) (plan.Tickets, error) {
	tickets, err := ListTickets(ctx, f.Tracker)
	for _, t := range tickets {
		in.Learn(t.Memory.Diagnosis)
	}
	if f.Slack == nil {
		return tickets, err
	}
	messages, threadsErr := f.Slack.Threads(ctx, time.Now().Add(-threadLife))
	for _, t := range plan.ReadThreads(messages) {
		in.Learn(t.Memory.Diagnosis)
	}
	return tickets, errors.Join(err, threadsErr)
}

// recall returns an analysis with the newest diagnosis of its failure, if there is one.
func (o *observer) recall(ctx context.Context, a *analysis) *analysis {
	if recalled := o.Investigator.Recall(ctx, a.full); recalled != a.full {
		return o.newAnalysis(recalled)
	}
	return a
}

// diagnose is [observer.recall], but asks the model if the task may write and all the evidence can be read.
func (o *observer) diagnose(ctx context.Context, a *analysis, request investigate.Request) *analysis {
	if o.task.Write && !a.full.Problems.HalfSeen() {
		// Anyone can open a pull request, and so write what the model reads of its presubmit.
		request.Public = a.full.Build.Presubmit
		o.Investigator.Diagnose(ctx, a.full, request)
	}
	return o.recall(ctx, a)
}

// diagnoseBeforeOpening has each incident diagnosed for which a revert is about to be opened, and returns the state with that.
func (o *observer) diagnoseBeforeOpening(ctx context.Context, progress plan.Progress) plan.State {
	if o.Investigator == nil || !o.task.Write {
		return o.state
	}
	opening := plan.ToPublish(plan.Steps(o.state, progress))
	for _, a := range opening {
		o.diagnose(ctx, o.revised[keyOf(a)], investigate.Request{Whole: true})
	}
	if len(opening) > 0 {
		o.state.Incidents = nil
		o.observeIncidents(ctx)
	}
	return o.state
}

// observeRecheck has the failure behind an open revert diagnosed afresh, with what the command says.
func (o *observer) observeRecheck(ctx context.Context, c *plan.Command) error {
	p := c.Pull
	if o.Investigator == nil && c.Rest != "" {
		c.Remarks = append(c.Remarks, report.Say("The text after `recheck` is for a model, and none is configured."))
	}
	if o.Investigator == nil || !p.Open || p.Analysis == nil || p.HalfSeen {
		return nil
	}
	a, err := o.analyse(ctx, p.Analysis.Build.Location, p.Analysis.Test())
	if err != nil {
		return err
	}
	if a, err = o.withTrials(ctx, a, p); err != nil {
		return err
	}
	p.Analysis = o.diagnose(ctx, a, investigate.Request{Hint: c.Rest, Afresh: true}).public
	return nil
}
