package bot_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/report"
)

const secondJob = "periodic-ci-example-org-fleet-gitops-main-europe"

var (
	withdrawal = []string{"PATCH /pulls", "comments", "PATCH /pulls"}
	bumpAgain  = fx.Edit{File: fx.BumpOperator.File, Old: "v0.1.61", New: "v0.1.62"}
	// nextLine makes git's merge conflict with the revert.
	nextLine = fx.Edit{File: fx.BumpOperator.File, Old: "info", New: "debug"}
)

func TestEachIdentityOpensTheRevert(t *testing.T) {
	t.Parallel()
	for _, identity := range []fakegithub.Identity{fakegithub.MachineUser, fakegithub.App, fakegithub.Actions} {
		w := accused(t, identity, fx.ReconcileError)
		w.github.Add(fakegithub.Pull{Number: 501, Author: "the-author", MergeCommit: "x"})
		w.settings.Labels = []string{"revert"}
		w.expect("PUSH", "POST /pulls", "labels", "reviewers", "reviewers", "reviewers")
		p := w.pull(first + 1)
		if p.Draft || p.Title != "Revert the hypershift-operator image of #501" || p.Author != identity.Login {
			t.Errorf("%s opened %+v", identity.Login, p)
		}
		if want := []string{"example-reviewer", "Example-Approver", "the-author"}; identity.App && !cmp.Equal(p.Reviewers, want) {
			t.Errorf("the reviewers are %v", p.Reviewers)
		}
		holds(t, w.file(p.Number, fx.BumpOperator.File), "v0.1.60")
	}
}

func TestNothingIsWrittenUnasked(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	result, err := w.try(t.Context(), bot.Task{AllPulls: true})
	deeds := result.ActionResults
	if writes := w.github.Writes(); err != nil || len(deeds) != 1 || deeds[0].Status != report.Planned || len(writes) > 0 {
		t.Errorf("a dry run gives %+v, %v and writes %v", deeds, err, writes)
	}
	w.settings.OpenReverts = false
	w.expect()
}

func TestMoreFailuresGoIntoOneComment(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	third := w.Nights(fx.ReconcileError)
	w.expect("POST /issues/900/comments")
	w.Nights(fx.Quota)
	w.expect()
	w.jobs = append(w.jobs, analyser.Job{URL: rig.Address(secondJob)})
	elsewhere := w.Run(secondJob, fx.ReconcileError)
	w.expect("PATCH /issues/comments")
	w.said(first, third.ID, elsewhere.ID, "4 builds")
}

func TestTheBranchIsRebuiltOnlyWhenThatHelps(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.land(fx.BumpLedger)
	w.expect()
	w.Nights(fx.ReconcileError)
	w.expect("PUSH", "comments")
	holds(t, w.file(first, fx.BumpLedger.File), "1.15.0")

	w.github.Change(first, func(p *fakegithub.Pull) { p.Labels = []string{"lgtm"} })
	w.land(fx.Document)
	w.Nights(fx.ReconcileError)
	w.expect("PATCH /issues/comments")
	w.land(nextLine)
	w.expect("PUSH")
	holds(t, w.file(first, fx.BumpOperator.File), "v0.1.60", "debug")

	theirs := w.github.CommitTo(w.pull(first))
	w.land(nextLine.Undone())
	if w.expect(); w.github.Head(w.pull(first)) != theirs {
		t.Error("a person's commit is gone")
	}
}

func TestARunningPresubmitIsNotDisturbed(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	w.test(fx.Running)
	w.land(fx.Document)
	w.Nights(fx.Unhealthy)
	w.expect("comments")
}

func TestAPassOfThePresubmitMakesADraftReady(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	w.said(first, "\n/test on-demand\n")
	holds(t, w.pull(first).Body, "An experiment")
	w.github.Change(first, func(p *fakegithub.Pull) { p.Body += "\n\nA summary by another bot." })
	w.test(fx.Healthy)
	w.expect("READY", "PATCH /pulls", "comments")
	w.said(first, "no longer an experiment", "passed what was failing")
	holds(t, w.pull(first).Body, "Ready to merge", "A summary by another bot.")
}

func TestAPassWaitsForTheJobToFailOnTheSameBase(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.Unhealthy)
	w.jobs[0].Presubmit = presubmit
	w.land(fx.BumpLedger)
	w.run()
	w.github.Writes()
	w.test(fx.Healthy)
	w.expect("comments")
	w.said(first, "has not yet failed on the revert's base")
	w.Nights(fx.Unhealthy)
	w.expect("comments", "READY", "PATCH /pulls", "comments")
}

func TestADraftBecomesReadyWhenItsRivalIsCleared(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass)
	w.land(fx.Edit{File: fx.BumpLedger.File, Old: "8443", New: "9443"})
	w.jobs = append(w.jobs, analyser.Job{URL: rig.Address(secondJob)})
	w.Run(secondJob, fx.Abort)
	settings := w.Git("rev-parse", "HEAD")
	w.land(fx.BumpLedger)
	w.Nights(fx.LedgerCrash, fx.LedgerCrash)
	w.run()
	w.github.Writes()
	holds(t, w.pull(first).Body, "Its rivals: [#501]")

	w.Git("checkout", "--quiet", settings)
	w.Run(secondJob, fx.Pass)
	w.expect("READY", "PATCH /pulls", "comments")
}

func TestASilentPresubmitIsAskedOnceMore(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	w.test(fx.Quota)
	w.expect("comments")
	w.said(first, "says nothing", "\n/test on-demand\n")
	w.test(fx.Abort)
	w.expect()
}

func TestOnlyABuildOfTheCurrentHeadCounts(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	w.github.SetStatus(w.github.Head(w.pull(first)), presubmit, "failure", w.Test(first, strings.Repeat("0", 40), fx.Unhealthy).URL())
	w.expect()
}

func TestAnUntrustedBotWaitsForOKToTest(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	w.github.Change(first, func(p *fakegithub.Pull) { p.Labels = []string{"needs-ok-to-test"} })
	w.expect("comments")
	w.said(first, "`/ok-to-test`")
	w.github.Change(first, func(p *fakegithub.Pull) { p.Labels = []string{"ok-to-test"} })
	w.expect("comments")
	w.said(first, "\n/test on-demand\n")
}

func TestWithdrawal(t *testing.T) {
	t.Parallel()
	for want, then := range map[string]func(*world){
		"has this revert, and failed alike":  func(w *world) { w.test(fx.Unhealthy) },
		"cleared by build":                   func(w *world) { w.Nights(fx.Healthy) },
		"The image has moved on":             func(w *world) { w.land(bumpAgain) },
		"untested and unanswered for 7 days": func(w *world) { w.Now = w.Now.Add(7 * day) },
		"points elsewhere":                   func(w *world) { w.Nights(fx.Outcome{State: "failure", Symptom: true, Stale: true}) },
		"recovered without this revert":      func(w *world) { w.Nights(fx.Outcome{State: "success", Symptom: true, Unrecorded: true}) },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := withDraft(t)
			then(w)
			w.expect(withdrawal...)
			if w.said(first, "Withdrawn.", want); w.pull(first).Open {
				t.Error("it is still open")
			}
		})
	}
}

func TestAnAnsweredDraftDoesNotAge(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	w.github.Say(first, "a-passer-by", "Looking into it.")
	w.Now = w.Now.Add(8 * day)
	w.expect()
}

func TestADraftThatAgedComesBackOnceAsARevert(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.jobs[0].Standing = true
	w.run()
	w.github.Writes()
	w.Now = w.Now.Add(7 * day)
	w.expect(withdrawal...)
	w.jobs[0].Standing = false
	w.expect("PUSH", "POST /pulls", "reviewers", "reviewers")
	if p := w.pull(first + 1); p.Draft || p.Branch != w.pull(first).Branch+"-2" {
		t.Errorf("it came back as %+v", p)
	}
}

func TestAClosingIsADismissal(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.github.Change(first, func(p *fakegithub.Pull) { p.Open = false })
	w.Now = w.Now.Add(30 * day)
	w.Nights(fx.ReconcileError)
	w.expect()
}

func TestWhatAPersonHasTakenInHandIsNeverClosed(t *testing.T) {
	t.Parallel()
	for name, take := range map[string]func(*world){
		"committed to": func(w *world) { w.github.CommitTo(w.pull(first)) },
		"reopened": func(w *world) {
			w.github.Change(first, func(p *fakegithub.Pull) { p.Open = false })
			w.github.Change(first, func(p *fakegithub.Pull) { p.Open = true })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withRevert(t)
			take(w)
			w.Nights(fx.Pass)
			w.expect("comments")
			w.said(first, "cleared by build", "leaves it open")
		})
	}
}

func TestAReopenedWithdrawalStaysOpen(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.Nights(fx.Pass)
	w.expect(withdrawal...)
	w.github.Change(first, func(p *fakegithub.Pull) { p.Open = true })
	if w.expect("PATCH /pulls", "comments"); !w.pull(first).Open {
		t.Error("it is closed again")
	}
}

func TestAfterTheMergeItReportsOnce(t *testing.T) {
	t.Parallel()
	for want, next := range map[string]fx.Outcome{"has recovered": fx.Pass, "did not help": fx.ReconcileError} {
		w := withRevert(t)
		w.merge(first)
		w.Nights(fx.Quota)
		w.expect()
		build := w.Nights(next)
		w.expect("comments")
		w.said(first, want, build.ID)
	}
}

func TestAPersonsRevertGetsTheEvidenceInstead(t *testing.T) {
	t.Parallel()
	for _, title := range []string{`Revert "Change (#501)"`, "Calm things down"} {
		w := accused(t, fakegithub.App, fx.ReconcileError)
		if !strings.HasPrefix(title, "Revert") {
			w.Git("checkout", "--quiet", "-b", "theirs")
			w.Land(title, fx.BumpOperator.Undone())
			w.github.Git(fx.Repository, "fetch", "--quiet", w.Clone, "theirs:theirs")
			w.Git("checkout", "--quiet", "main")
		}
		w.github.Add(fakegithub.Pull{Title: title, Author: "a-person", Branch: "theirs", Open: true})
		for range 4 {
			w.github.Add(fakegithub.Pull{Title: "Revert #5010", Author: "another", Open: true})
		}
		w.expect("POST /issues/900/comments")
		w.Nights(fx.ReconcileError)
		w.expect()
	}
}

func TestAnUnreadableBucketIsNoReasonToWithdraw(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	w.Now = w.Now.Add(8 * day)
	w.bucket.Refuse = func(string) error { return errors.New("no answer") }
	if _, err := w.try(t.Context(), sweep); err == nil || len(w.github.Writes()) > 0 {
		t.Errorf("the error is %v, and the pull request is %+v", err, w.pull(first))
	}
}

func TestALimitHoldsBackAndSaysSo(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.settings.Limits.PullsPerDay, w.settings.Limits.CommentsPerRun = 1, 1
	w.github.Add(fakegithub.Pull{Number: 502, Author: "a-person", MergeCommit: w.land(fx.BumpLedger)})
	w.github.Say(502, approver, "/ci-analyser revert\n/ci-analyser help\n/ci-analyser help")
	var summaries []string
	for _, deed := range w.run() {
		summaries = append(summaries, deed.Status+" "+deed.Summary)
	}
	holds(t, strings.Join(summaries, "\n"), "held open a pull request", "pull_requests_per_day", "comments_per_run")
	if writes := w.github.Writes(); len(writes) != 1 {
		t.Errorf("the writes are %v", writes)
	}
}

func TestTheModelIsAskedOnlyForWhatIsPublished(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.MachineUser, fx.ReconcileError)
	calls := 0
	w.explain = func(context.Context, *analyser.Analysis) *analyser.Explanation {
		calls++
		return &analyser.Explanation{Claims: []analyser.Claim{{Kind: "happened", Text: strings.Repeat("very ", calls) + "likely"}}}
	}
	w.expect("PUSH", "POST /pulls", "reviewers", "reviewers")
	if holds(t, w.pull(first).Body, "very likely"); calls != 1 {
		t.Errorf("the model was asked %d times", calls)
	}
}

func TestAPassOnALaterTipProvesNothingYet(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	w.land(fx.HighAvailability)
	w.test(fx.Outcome{State: "success", Symptom: true, Unrecorded: true})
	w.expect("comments")
	w.said(first, "another change may be the cure")
}

func TestTheAdviceFollowsThePullRequest(t *testing.T) {
	t.Parallel()
	w := withDraft(t)
	holds(t, w.advice, "Review the open revert of #501", "/pull/900")
	w.settings.Limits.CommentsPerDay = 0
	w.test(fx.Unhealthy)
	w.expect(withdrawal...)
	holds(t, w.advice, "Look further than #501", "presubmit-failed-alike")
}

func TestARunWithoutTheDumpsDoesNotOverruleThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Healthy)
	w.land(fx.BumpOperator)
	w.land(fx.BumpLedger)
	w.Nights(fx.Unhealthy, fx.Unhealthy)
	dump := filepath.Join(t.TempDir(), "dump.yaml")
	if err := os.WriteFile(dump, []byte("kind: Deployment\nmetadata:\n  name: ledger\nstatus:\n  conditions:\n"+
		"  - message: cannot pull quay.io/example/ledger-api:1.15.0\n    status: \"False\"\n    type: Available\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	proven := rig.Analyse(t, rig.Local(t, w.Fleet), w.Fleet, dump)
	if _, err := w.try(t.Context(), bot.Task{Incidents: []*analyser.Analysis{proven}, Write: true}); err != nil {
		t.Fatal(err)
	}
	holds(t, w.pull(first).Title, "ledger-api")
	w.github.Writes()
	w.expect()
}

func TestAForwardBumpIsNoRevert(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.Git("checkout", "--quiet", "-b", "theirs")
	w.Land("Bump", fx.Edit{File: fx.BumpOperator.File, Old: "v0.1.61", New: "v0.1.600"})
	w.github.Git(fx.Repository, "fetch", "--quiet", w.Clone, "theirs:theirs")
	w.github.Add(fakegithub.Pull{Title: "Update the operator", Author: "renovate[bot]", Branch: "theirs", Open: true})
	w.github.Add(fakegithub.Pull{Title: "Revert the docs", Body: "Reverts #480. Unrelated to #501.", Author: "a-person", Open: true})
	w.expect("PUSH", "POST /pulls", "reviewers", "reviewers")
}

func TestAnExpiredBuildDoesNotFreezeThePullRequest(t *testing.T) {
	t.Parallel()
	w := accused(t, fakegithub.App, fx.ReconcileError)
	w.settings.Login = "mistyped"
	opener := w.Nights(fx.ReconcileError)
	w.run()
	w.github.Writes()
	if err := os.RemoveAll(filepath.Join(w.Results, opener.Dir)); err != nil {
		t.Fatal(err)
	}
	w.Nights(fx.Pass)
	w.expect(withdrawal...)
}
