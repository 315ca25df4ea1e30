package history_test

import (
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/history/signature"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/prow"
)

func failedAt(job string, step failure.Step, isOutage bool) history.Run {
	step.Result = failure.StepFailed
	f := &failure.Failure{Step: step.Name, Infrastructure: isOutage, Lines: []failure.Line{{Text: "resources not found"}}}
	record := failure.Record{Steps: []failure.Step{step}, Failure: f}
	return history.Run{BuildRef: history.BuildRef{Job: job, Result: prow.Failure}, Read: true, Record: record, Signature: signature.Of(record, nil)}
}

func TestAGreenBuildGetsThroughAStepThatOnlyFailuresList(t *testing.T) {
	green := history.Run{BuildRef: history.BuildRef{Job: "nightly", Result: prow.Success}, Read: true}
	green.Record.Steps = []failure.Step{{Name: "e2e-run", Short: "run", Phase: "test", Result: failure.StepPassed}}
	for _, tc := range []struct {
		step     failure.Step
		isOutage bool
		want     history.Outcome
	}{
		{failure.Step{Name: "e2e", Short: "e2e"}, true, history.PassedTest},
		{failure.Step{Name: "[input:root]", Short: "[input:root]"}, false, history.PassedTest},
		{failure.Step{Name: "e2e-upgrade", Short: "upgrade", Phase: "test"}, false, history.Skipped},
	} {
		if got := green.OutcomeFor(failedAt("nightly", tc.step, tc.isOutage)); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.step.Name, got, tc.want)
		}
	}
}

func TestJobsThatGetNoLeaseFailAlike(t *testing.T) {
	asia := failedAt("asia", failure.Step{Name: "e2e-asia", Short: "e2e-asia"}, true)
	europe := failedAt("europe", failure.Step{Name: "e2e-europe", Short: "e2e-europe"}, true)
	if got := europe.OutcomeFor(asia); got != history.SameFailure {
		t.Errorf("got %s", got)
	}
}
