package bot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/bot"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

// testByContent runs the presubmit on a pull request: it passes if that has the operator's old version.
func (w *world) testByContent(number int) {
	p := w.pull(number)
	outcome := fx.ReconcileError
	if strings.Contains(w.github.Git(p.Repository, "show", p.Branch+":"+fx.BumpOperator.File), fx.BumpOperator.Old) {
		outcome = fx.Pass
	}
	w.test(number, outcome)
	w.run()
}

// firstNight returns a world with experiments, in which the job has failed once since #501 and #502.
func firstNight(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, fakegithub.App)
	w.jobs[0].Presubmit = presubmit
	w.settings.Experiments = 5
	w.Nights(fx.Pass, fx.Pass, fx.Pass)
	w.land(fx.BumpOperator)
	w.land(fx.BumpLedger)
	w.land(fx.HighAvailability)
	w.Nights(fx.ReconcileError)
	w.expect("PUSH", "POST /pulls", "comments")
	return w
}

func TestAStrongLeadIsProvenOnItsFirstDayInTwoRuns(t *testing.T) {
	t.Parallel()
	w := firstNight(t)
	w.testByContent(first)
	if len(w.github.Pulls()) != 4 {
		t.Fatalf("a pass alone has opened something:\n%s", w.visible())
	}
	w.testByContent(first)
	w.said(first, "comes from #501")
	if p := w.pull(first + 1); p.Draft || w.pull(first).Open || len(w.github.Comments(p.Number)) > 0 {
		t.Errorf("it ends with:\n%s", w.visible())
	}
}

func TestAnOutageThatHasEndedIsNotBlamedOnTheLead(t *testing.T) {
	t.Parallel()
	w := firstNight(t)
	for range 2 {
		w.test(first, fx.Pass)
		w.run()
	}
	w.said(first, "passed with nothing reverted")
	if len(w.github.Pulls()) != 4 {
		t.Errorf("it ends with:\n%s", w.visible())
	}
}

func TestARefutedLeadGetsNoDraftAndLeavesRoomForABisection(t *testing.T) {
	t.Parallel()
	w := firstNight(t)
	w.test(first, fx.ReconcileError)
	w.run()
	w.Nights(fx.ReconcileError)
	w.run()
	holds(t, w.pull(first+1).Body, "which of 2 changes")
	if w.pull(first).Open || len(w.github.Pulls()) != 5 {
		t.Errorf("it ends with:\n%s", w.visible())
	}
}

func TestAnExperimentGivesADraftItsBaseline(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.jobs[0].Presubmit = presubmit
	w.settings.Experiments = 1
	w.run()
	w.testByContent(first)
	if !w.pull(first).Draft {
		t.Fatal("a pass alone has made it ready")
	}
	w.testByContent(first + 1)
	if w.pull(first).Draft || w.pull(first+1).Open {
		t.Errorf("it ends with:\n%s", w.visible())
	}
}

func TestAPinThatIsBumpedAgainKeepsOneRevert(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.jobs[0].Presubmit = presubmit
	w.run()
	w.testByContent(first)
	w.github.Writes()

	w.land(bumpAgain)
	w.expect("comments")
	w.said(first, "v0.1.62", "waits as a draft")
	w.Nights(fx.ReconcileError)
	w.run()
	w.github.Writes()
	holds(t, w.file(fx.BumpOperator.File)+w.pull(first).Body, "v0.1.60", "images of #501")
	if p := w.pull(first); p.Draft || !strings.Contains(p.Title, "#501") {
		t.Fatalf("after a failure with the next version:\n%s", w.visible())
	}

	w.land(fx.Edit{File: bumpAgain.File, Old: "v0.1.62", New: "v0.1.63"})
	w.expect("DRAFT", "PATCH /issues/comments")
	w.Nights(fx.Pass)
	w.expect(withdrawal...)
	w.said(first, "recovered")
	if len(w.github.Pulls()) != 4 {
		t.Errorf("it ends with:\n%s", w.visible())
	}
}

func TestALaterBumpGetsNoRevertUntilItHasFailedNorAfterADismissal(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.land(bumpAgain)
	w.expect()
	w.Nights(fx.ReconcileError)
	w.expect(opening...)
	holds(t, w.file(fx.BumpOperator.File), "v0.1.60")

	w.github.Change(first, func(p *fakegithub.Pull) { p.Open = false })
	w.land(fx.Edit{File: bumpAgain.File, Old: "v0.1.62", New: "v0.1.63"})
	w.Nights(fx.ReconcileError)
	w.expect()
}

func TestADraftSaysWhatItCanOfAPrivateDump(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Healthy)
	w.land(fx.BumpLedger)
	w.Nights(fx.Unhealthy, fx.Unhealthy)
	dump := filepath.Join(t.TempDir(), "pods.json")
	pod := `{"kind": "Pod", "metadata": {"name": "tenant-wren-0"}, "status": {"containerStatuses": [
		{"name": "api", "image": "quay.io/example/ledger-api:1.15.0", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}}`
	if err := os.WriteFile(dump, []byte(pod), 0o600); err != nil {
		t.Fatal(err)
	}
	a := rig.Analyse(t, rig.Local(t, w.Fleet), w.Fleet, dump)
	if _, err := w.try(t.Context(), bot.Task{Incidents: []*analyser.Analysis{a}, Evidence: []string{dump}, Write: true}); err != nil {
		t.Fatal(err)
	}
	body := w.pull(first).Body
	holds(t, body, "a pod in `CrashLoopBackOff`, which points to `ledger-api`", "`ci-analyser analyse "+a.Build.Link()+" --evidence DUMP`")
	if strings.Contains(body, "tenant-wren") {
		t.Errorf("the pod's name is in:\n%s", body)
	}
}

func TestAReportCountsTheTestsOfThePullRequests(t *testing.T) {
	t.Parallel()
	w := firstNight(t)
	w.testByContent(first)
	w.testByContent(first)

	b, incidents, err := w.connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	revise, err := b.Reviser(t.Context(), w.Now.Add(-day), w.Now)
	if err != nil {
		t.Fatal(err)
	}
	revised, err := revise(incidents[0])
	if err != nil || incidents[0].Kind != verdict.Suspects || revised.Kind != verdict.Culprit {
		t.Errorf("the verdict goes from %s to %s, with the error %v", incidents[0].Kind, revised.Kind, err)
	}
}
