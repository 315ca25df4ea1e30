package bot_test

import (
	"testing"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
)

func TestARevertOfOneComponentStaysSoUntilItIsWidened(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass)
	w.settings.OpenReverts = false
	w.land(fx.BumpLedger, fx.BumpOperator)
	versions := func() string { return w.file(fx.BumpLedger.File) + w.file(fx.BumpOperator.File) }

	w.github.Say(501, approver, "/ci-analyser revert --only\n/ci-analyser revert --only ledger-ap")
	w.expect("comments", "comments")
	w.said(501, "only hypershift-operator, ledger-api")

	w.github.Say(501, approver, "/ci-analyser revert —only ledger-api")
	w.run()
	holds(t, w.pull(first).Title, "Revert the ledger-api image of #501")
	holds(t, w.pull(first).Body, "This reverts only `ledger-api`")
	w.github.Say(501, approver, "/ci-analyser revert --only hypershift-operator")
	w.run()
	w.said(501, "#900 reverts only `ledger-api` already")

	w.land(fx.HighAvailability)
	w.github.Say(first, approver, "/ci-analyser rebase")
	w.run()
	holds(t, versions(), "1.14.0", "v0.1.61")

	w.github.Say(first, approver, "/ci-analyser revert --only=hypershift-operator")
	w.run()
	holds(t, versions(), "1.15.0", "v0.1.60")
	w.github.Say(first, approver, "/ci-analyser revert")
	w.run()
	holds(t, versions(), "1.14.0", "v0.1.60")
}

func TestAFailureWithoutOneComponentDoesNotClearTheChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.jobs[0].Presubmit = presubmit
	w.Nights(fx.Pass, fx.Pass, fx.Pass)
	w.land(fx.BumpLedger, fx.BumpOperator)
	w.Nights(fx.LedgerCrash, fx.LedgerCrash)
	w.run()
	w.github.Say(first, approver, "/ci-analyser revert --only hypershift-operator")
	w.run()
	w.run()
	holds(t, w.file(fx.BumpLedger.File), "1.15.0")
	w.github.Writes()

	w.test(first, fx.LedgerCrash)
	w.expect()
}
