// Package investigate lets a language model look for the cause of a failure, and checks what it concludes.
//
// The model gets the brief and the five tools that read the tree, and ends by calling conclude.
// Nothing that it says is believed: each quotation is looked up, the suspect is resolved, and a
// conclusion that fails the check goes back to it with the reasons. One that passes becomes a
// [verdict.Diagnosis], which is one more piece of evidence. No tool writes, or chooses a host.
package investigate

import (
	"context"
	"errors"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/model"
	"github.com/ci-analyser/ci-analyser/prow"
)

// An Investigator makes and remembers the diagnoses of one command. It is not safe for
// concurrent use. A nil one stands for no model, and leaves every analysis as it is.
type Investigator struct {
	Model *model.Client
	// MaxSteps bounds the requests of one investigation, and Limit is how many more may be made.
	MaxSteps, Limit int
	// Deadline, if set, ends all investigations, so that a slow model leaves the command time for the rest.
	Deadline time.Time
	Privacy  privacy.Policy
	// Cache may be nil.
	Cache *scan.Cache
	// Progress is told what the model is looking at.
	Progress func(doing string)

	attempts []attempt
	known    []verdict.Diagnosis
}

// A Request says how to investigate.
type Request struct {
	// Hint is what a person knows.
	Hint string
	// Afresh asks even if an earlier command has left a diagnosis. Whole asks if that was kept without its words or quotations.
	Afresh, Whole bool
	// Public keeps private text from the model, whatever publish_private allows.
	Public bool
}

// An attempt is one investigation, and how it ended.
type attempt struct {
	question string
	request  Request
	tokens   int
	err      error
}

// Diagnose returns the analysis with a diagnosis, or else with the reason why there is none.
// It asks the model only if it can recall none. A build that did not fail is returned as it is.
func (in *Investigator) Diagnose(ctx context.Context, a *analyser.Analysis, request Request) *analyser.Analysis {
	if in == nil || a.Build.Result != prow.Failure {
		return a
	}
	if !in.mustAsk(a, request) {
		return in.Recall(ctx, a)
	}
	diagnosis, tokens, err := in.investigate(ctx, a, request)
	in.attempts = append(in.attempts, attempt{a.Question(), request, tokens, err})
	if err == nil {
		in.Learn(diagnosis)
	}
	if err == nil && !a.Problems.HalfSeen() {
		in.Cache.Store(a.Subject().Folder, in.cacheKey(a), diagnosis.ToKeep())
	}
	return in.Recall(ctx, a)
}

// mustAsk is false if a kept diagnosis will do, or if this command has asked already.
func (in *Investigator) mustAsk(a *analyser.Analysis, request Request) bool {
	if last := in.lastAttempt(a); last != nil {
		return request.Afresh && request != last.request
	}
	kept := in.newest(a)
	return request.Afresh || kept == nil || request.Whole && !isWhole(*kept)
}

// investigate returns a new diagnosis, and the tokens spent even if it fails. The error may be published.
func (in *Investigator) investigate(ctx context.Context, a *analyser.Analysis, request Request) (_ *verdict.Diagnosis, tokens int, _ error) {
	if in.Limit <= 0 {
		return nil, 0, errors.New("the limit investigations_per_run is reached")
	}
	if !in.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, in.Deadline)
		defer cancel()
	}
	if a.Delay == nil {
		a = a.WithDelay(ctx)
	}
	s, err := in.begin(a, request)
	if err != nil {
		return nil, 0, err
	}
	in.Limit--
	diagnosis, err := s.converse(ctx)
	return diagnosis, s.tokens, err
}

// FirstRequest returns the body of the request with which an investigation would begin, as a value for JSON.
func (in *Investigator) FirstRequest(a *analyser.Analysis, request Request) (any, error) {
	s, err := in.begin(a, request)
	if err != nil {
		return nil, err
	}
	return in.Model.Request(s.conversation), nil
}
