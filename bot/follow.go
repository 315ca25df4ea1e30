package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/report"
	"github.com/ci-analyser/ci-analyser/slack"
	"github.com/ci-analyser/ci-analyser/tracker"
)

// threadLife is how far back the channel is searched for a failure's thread.
const threadLife = 30 * day

// A Follower keeps a ticket and a thread for each incident. It runs after the [Bot], whose reverts it tells of.
type Follower struct {
	Analyser *analyser.Analyser
	Limits   plan.Limits
	// Tracker and Slack may each be nil. TrackerPlace is where the tracker's text goes.
	Tracker      tracker.Tracker
	TrackerPlace privacy.Place
	Slack        *slack.Client
}

// A FollowTask is what one run of a [Follower] attends to.
type FollowTask struct {
	Digest  overview.Digest
	Reverts []PullSummary
	// RevertsUnread says that GitHub could not be read. The digest then only gets its links,
	// since a text that was composed now would forget the reverts.
	RevertsUnread bool
	// Write carries the steps out. Without it they are only returned.
	Write bool
}

// A FollowResult is what that run did.
type FollowResult struct {
	Actions []report.ActionResult
	// Digest is the task's, with links to the tickets and threads.
	Digest overview.Digest
}

// Run does the task. A service or a step that fails does not stop the others; the error joins them all.
func (f *Follower) Run(ctx context.Context, task FollowTask) (FollowResult, error) {
	r := &followRun{Follower: f, task: task}
	ticketActions, ticketsErr := r.keepTickets(ctx)
	threadActions, threadsErr := r.keepThreads(ctx)
	return FollowResult{slices.Concat(ticketActions, threadActions), task.Digest.WithIncidents(r.linked)}, errors.Join(ticketsErr, threadsErr)
}

// A followRun holds the tickets and threads that one run has found or created.
type followRun struct {
	*Follower
	task    FollowTask
	tickets plan.Tickets
	threads plan.Threads
}

// ListTickets returns the bot's tickets on a tracker, which may be nil.
func ListTickets(ctx context.Context, t tracker.Tracker) (plan.Tickets, error) {
	if t == nil {
		return nil, nil
	}
	listed, err := t.Tickets(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the bot's tickets: %w", err)
	}
	return plan.ReadTickets(listed), nil
}

func (r *followRun) keepTickets(ctx context.Context) (actions []report.ActionResult, err error) {
	if r.tickets, err = ListTickets(ctx, r.Tracker); r.Tracker == nil || err != nil {
		return nil, err
	}
	open := list.Where(r.tickets, func(t plan.Ticket) bool { return t.Open })
	incidents, readErr := r.incidents(ctx, list.Map(open, func(t plan.Ticket) plan.Marker { return t.Memory }), r.TrackerPlace)
	actions, err = r.carryOut(ctx, r.tickets.Steps(incidents, r.Limits, r.task.Digest.Time), r.TrackerPlace)
	return actions, errors.Join(readErr, err)
}

func (r *followRun) listThreads(ctx context.Context) (plan.Threads, error) {
	messages, err := r.Slack.Threads(ctx, r.task.Digest.Time.Add(-threadLife))
	return plan.ReadThreads(messages), err
}

func (r *followRun) keepThreads(ctx context.Context) (actions []report.ActionResult, err error) {
	if r.Slack == nil {
		return nil, nil
	}
	if r.threads, err = r.listThreads(ctx); err != nil {
		return nil, err
	}
	incidents, readErr := r.incidents(ctx, list.Map(r.threads, func(t plan.Thread) plan.Marker { return t.Memory }), privacy.Slack)
	actions, err = r.carryOut(ctx, r.threads.Steps(incidents, r.Limits, r.task.Digest.Time), privacy.Slack)
	return actions, errors.Join(readErr, err)
}

// incidents returns the digest's incidents as a place may show them, and those of
// some markers that have left the digest, have recovered, and have yet to say so.
func (r *followRun) incidents(ctx context.Context, markers []plan.Marker, place privacy.Place) ([]overview.Incident, error) {
	if r.task.RevertsUnread {
		return nil, nil
	}
	digest := r.task.Digest
	incidents := slices.Concat(digest.Incidents, digest.Recovered)
	var problems []error
	for _, m := range markers {
		isPresent := slices.ContainsFunc(incidents, func(in overview.Incident) bool { return m.Follows(in.Analysis) })
		if isPresent || m.State == incident.Recovered {
			continue
		}
		in, err := overview.Revisit(ctx, r.Analyser, *m.Failure, m.LastSeen, digest.Time)
		problems = append(problems, err)
		if in != nil && in.State == incident.Recovered {
			incidents = append(incidents, *in)
		}
	}
	return privacy.For(r.Analyser.Privacy, place, list.Map(incidents, r.linked)), errors.Join(problems...)
}

// linked returns an incident with its ticket, its thread and its newest revert.
func (r *followRun) linked(in overview.Incident) overview.Incident {
	in.Analysis = r.tickets.Link(in.Analysis)
	if t := r.threads.For(in.Analysis); t != nil {
		in.Thread = t.URL
	}
	for _, revert := range r.task.Reverts {
		if revert.Cites(in.Analysis, in.Analysis.History.Failures) {
			in.PullRequest = &revert.PullRequest
		}
	}
	return in
}

// carryOut makes the steps' writes if the task says so, and describes each step.
func (r *followRun) carryOut(ctx context.Context, steps []plan.Step, place privacy.Place) ([]report.ActionResult, error) {
	var actions []report.ActionResult
	var problems []error
	for _, step := range steps {
		action := step.Planned()
		if r.task.Write && action.Status == report.Planned {
			var err error
			action, err = applyStep(step, func(w plan.Write) (string, error) { return r.write(ctx, w) })
			problems = append(problems, err)
		}
		action.Private = r.Analyser.Privacy.Reaching(place)
		actions = append(actions, action)
	}
	return actions, errors.Join(problems...)
}
