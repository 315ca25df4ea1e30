package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ci-analyser/ci-analyser/bot/plan"
	"github.com/ci-analyser/ci-analyser/gitops/github"
	"github.com/ci-analyser/ci-analyser/report"
)

// An executor applies the writes of one step.
type executor struct {
	*observer
	url string // of the step's pull request, once it has one
}

// errChanged stops a step whose grounds have changed since they were observed.
var errChanged = errors.New("it changed meanwhile")

// ensure calls write unless isDone reports true. After a failure it asks isDone
// before it writes again, since GitHub may have acted and only the answer been lost.
func ensure(isDone func() (bool, error), write func() error) error {
	const attempts = 2
	var failure error
	for attempt := 0; ; attempt++ {
		if done, err := isDone(); done || err != nil {
			return err
		}
		if attempt == attempts || github.Refused(failure) || errors.Is(failure, github.ErrRateLimited) {
			return failure
		}
		failure = write()
		if failure == nil {
			return nil
		}
	}
}

// apply makes the step's writes on GitHub, and describes the result.
func (o *observer) apply(ctx context.Context, s plan.Step) (report.ActionResult, error) {
	e := &executor{observer: o}
	return applyStep(s, func(w plan.Write) (string, error) {
		err := e.write(ctx, w)
		return e.url, err
	})
}

// applyStep makes a step's writes, and describes the result. write returns the address of what it has created, if anything.
func applyStep(s plan.Step, write func(plan.Write) (url string, err error)) (report.ActionResult, error) {
	action := s.Planned()
	for _, w := range s.Writes {
		url, err := write(w)
		action.URL = cmp.Or(url, action.URL)
		if err == nil {
			continue
		}
		action.Error = err.Error()
		if errors.Is(err, errChanged) {
			action.Status = report.Skipped
			return action, nil
		}
		action.Status = report.Failed
		return action, fmt.Errorf("could not %s: %w", s.Summary, err)
	}
	action.Status = report.Done
	return action, nil
}

func (e *executor) write(ctx context.Context, w plan.Write) error {
	switch w := w.(type) {
	case plan.PushBranch:
		return e.pushBranch(ctx, w)
	case plan.CreatePull:
		return e.createPull(ctx, w)
	case plan.EditPull:
		return e.editPull(ctx, w)
	case plan.MarkReady:
		return e.markReady(ctx, w)
	case plan.MarkDraft:
		return e.markDraft(ctx, w)
	case plan.AwaitHead:
		return e.awaitHead(ctx, w)
	case plan.ClosePull:
		return e.closePull(ctx, w)
	case plan.PostComment:
		return e.postComment(ctx, w)
	case plan.AddTriage:
		return e.addTriage(ctx, w)
	}
	return fmt.Errorf("%T is not a known write", w)
}
