package bot_test

import (
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

func TestAPassWithAPersonsCommitProvesNothing(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.jobs[0].Presubmit = presubmit
	w.run()
	w.github.Writes()
	w.github.CommitTo(w.pull(first))
	w.test(first, fx.Pass)
	w.expect("comments")
	w.said(first, "no longer tests the revert alone")
	w.Nights(fx.ReconcileError)
	w.run()
	if !w.pull(first).Draft {
		t.Errorf("it ends with:\n%s", w.visible())
	}
}

func TestARevertStaysOpenWhileAnotherJobStillCallsForIt(t *testing.T) {
	t.Parallel()
	const europe = "periodic-ci-example-org-fleet-gitops-main-europe"
	w := newWorld(t, fakegithub.App)
	w.jobs = append(w.jobs, history.Job{URL: rig.Address(europe)})
	night := func(nightly, inEurope fx.Outcome) {
		w.Nights(nightly)
		w.Run(europe, inEurope)
	}
	night(fx.Pass, fx.Pass)
	w.land(fx.BumpOperator)
	night(fx.ReconcileError, fx.ReconcileError)
	w.run()
	pulls := len(w.github.Pulls())

	night(fx.Pass, fx.ReconcileError)
	w.run()
	if !w.pull(first).Open || len(w.github.Pulls()) != pulls {
		t.Fatalf("after one job has recovered:\n%s", w.visible())
	}
	night(fx.Pass, fx.Pass)
	w.run()
	w.said(first, "Withdrawn", "recovered")
}
