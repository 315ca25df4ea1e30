package bot_test

import (
	"slices"
	"strings"
	"testing"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
)

func TestALaterBumpLosesOnlyThePinThatIsReverted(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	title := w.pull(first).Title
	w.land(bumpAgain, fx.BumpLedger)
	w.Nights(fx.ReconcileError)
	check := func() {
		t.Helper()
		w.run()
		holds(t, w.file(fx.BumpOperator.File), fx.BumpOperator.Old)
		holds(t, w.file(fx.BumpLedger.File), fx.BumpLedger.New)
		if got := w.pull(first).Title; got != title || len(w.github.Pulls()) != 3 {
			t.Errorf("the title was %q, and it ends with:\n%s", title, w.visible())
		}
	}
	check()
	w.github.Say(first, approver, "/ci-analyser revert --only hypershift-operator")
	check()
	w.said(first, "now reverts only")
}

func TestAMergedRevertIsFollowedByAnotherIfTheNextBumpFails(t *testing.T) {
	t.Parallel()
	w := withRevert(t)
	w.merge(first)
	w.land(fx.Edit{File: bumpAgain.File, Old: fx.BumpOperator.Old, New: bumpAgain.New})
	w.expect()
	w.Nights(fx.ReconcileError)
	w.run()
	second := w.pull(first + 1)
	holds(t, w.github.Git(second.Repository, "show", second.Branch+":"+bumpAgain.File), fx.BumpOperator.Old)
	if comments := w.github.Comments(first); len(comments) > 0 {
		t.Errorf("no build has tested the first revert, but it says %q", comments)
	}
	w.github.Writes()
	w.expect()
}

func TestTheAuthorOfTheFaultIsToldAndNotWhoeverBumpedNext(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass, fx.Pass)
	w.land(fx.BumpOperator, addVariable)
	w.land(bumpAgain)
	w.Nights(unset, unset)
	w.expect("POST /issues/501/comments")
	w.land(fx.Edit{File: bumpAgain.File, Old: "v0.1.62", New: "v0.1.63"})
	w.Nights(unset)
	w.expect("PATCH /issues/comments")
	w.said(501, "is the cause")
}

func TestATitleNamesTheBumpWhoseVersionIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass, fx.Pass)
	w.land(fx.BumpOperator, fx.BumpLedger)
	w.land(bumpAgain)
	w.github.Change(502, func(p *fakegithub.Pull) { p.Author = "the-updater" })
	w.Nights(fx.Outcome{State: "failure", Provision: `Error: Failed to pull image "quay.io/example/ledger-api:1.15.0": manifest unknown`})
	w.run()
	p := w.pull(first)
	if !strings.Contains(p.Title, "ledger-api and other images of #501") || !slices.Contains(p.Reviewers, "the-author") || strings.Contains(w.visible(), "the-updater") {
		t.Errorf("it ends with:\n%s", w.visible())
	}
}
