package bot_test

import (
	"testing"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/fakegithub"
	"github.com/ci-analyser/ci-analyser/report"
)

func TestOnlyAnOpenPullRequestThatBearsOnTheFailureIsNamedAsItsFix(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fakegithub.App)
	w.Nights(fx.Pass, fx.Pass)
	w.land(addVariable)
	w.Nights(unset, unset)
	named := func(number int, reason string) {
		t.Helper()
		a := w.run().Analyses[0]
		if fix := a.FixUnderWay; (fix == nil) != (number == 0) || fix != nil && (fix.Number != number || fix.Reason != reason) {
			t.Fatalf("the fix is %+v, want #%d, which %s", fix, number, reason)
		} else if fix != nil {
			holds(t, report.Brief(a).Markdown(1e4), "may fix it", "a-developer")
		}
	}
	w.propose(801, "Add another variable to that file", fx.Edit{File: addVariable.File, New: "\nvariable \"retention\" {\n  type = string\n}\n"})
	w.propose(802, "Release ledger-api", fx.BumpLedger)
	w.propose(803, "Describe the variable", fx.Edit{File: "docs/vault.md", New: "Set vault_role_arn first.\n"})
	named(0, "")
	w.propose(804, "Set it", fx.Edit{File: "terraform/network/ci.tfvars", New: "vault_role_arn = \"none\"\n"})
	named(804, "edits what the error names")
	w.propose(805, "Give it a default", addDefault)
	named(805, "edits what #501 changed")
}
