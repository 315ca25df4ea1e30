package overview

import (
	"context"
	"errors"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
)

// A PastDiagnosis is what a model makes of an incident from what existed when its first build ended.
type PastDiagnosis struct {
	Build       history.BuildRef   `json:"build"`
	Diagnosis   *verdict.Diagnosis `json:"diagnosis,omitempty"`
	NoDiagnosis string             `json:"no_diagnosis,omitempty" privacy:"own"`
	// Ended is what landed as the incident recovered, which the model could not see.
	Ended *analyser.Fix `json:"ended,omitempty" privacy:"own"`
	// Analysis is that of Build, at that time. It is nil if the build could not be read.
	Analysis *analyser.Analysis `json:"-"`
}

// WithDiagnoses returns the backtest with what diagnose makes of each incident.
func (b Backtest) WithDiagnoses(ctx context.Context, a *analyser.Analyser, now time.Time, diagnose func(*analyser.Analysis) *analyser.Analysis) (Backtest, error) {
	var problems []error
	for _, in := range b.Incidents {
		past := PastDiagnosis{Build: in.Failures()[0], NoDiagnosis: "the build could not be read"}
		then, replayErr := replayFailure(ctx, a, past.Build, in.Test, now)
		if replayErr == nil {
			past.Analysis = diagnose(then)
			past.Diagnosis = past.Analysis.Diagnosis
			past.NoDiagnosis = past.Analysis.NoDiagnosis
		}
		ended, fixErr := in.withFix(ctx)
		past.Ended = ended.Fix
		b.Diagnoses = append(b.Diagnoses, past)
		problems = append(problems, replayErr, fixErr)
	}
	return b, errors.Join(problems...)
}

// replayFailure analyses one failure of a build as of the build's end.
func replayFailure(ctx context.Context, a *analyser.Analyser, ref history.BuildRef, test string, now time.Time) (*analyser.Analysis, error) {
	build, err := a.Locate(ctx, ref.Location, now)
	if err != nil {
		return nil, err
	}
	return a.Analyse(ctx, analyser.Request{Target: build.Address(), Test: test, Now: build.Ended(), Replay: true})
}
