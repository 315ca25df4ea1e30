package analyser_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

func TestARevertTakesBackOnlyItsOwnPinOfALaterBump(t *testing.T) {
	again := fx.Edit{File: fx.BumpLedger.File, Old: "1.15.0", New: "1.16.0"}
	for name, later := range map[string][][]fx.Edit{
		"a bump that moves another suspect's pin too": {{again, {File: fx.BumpOperator.File, Old: "61", New: "62"}}},
		"a pin that is put back and bumped at once":   {{fx.BumpLedger.Undone()}, {{File: again.File, Old: "1.14.0", New: "1.16.0"}}},
	} {
		a := rig.Tell(t, func(f *fx.Fleet) {
			breaks(fx.LedgerCrash, fx.BumpLedger, fx.BumpOperator)(f)
			for _, edits := range later {
				f.Land("Bump again", edits...)
			}
			f.Nights(fx.LedgerCrash)
		})
		if got := rulingOf(a); a.Action != verdict.Draft || !slices.Equal(got.Suspects, []int{501, 502}) || len(a.Suspects[0].Later) != len(later) {
			t.Fatalf("%s: the ruling is %+v", name, got)
		}
		if !strings.Contains(a.Patch, "1.16.0") || !strings.Contains(a.Patch, "1.14.0") || strings.Contains(a.Patch, "operator") || len(a.Revert.LeftBehind) > 0 {
			t.Errorf("%s: it leaves %v behind, with the patch\n%s", name, a.Revert.LeftBehind, a.Patch)
		}
	}
}

func TestOfSeveralBumpsTheOneThatIsQuotedIsBlamed(t *testing.T) {
	a := rig.Tell(t, func(f *fx.Fleet) {
		f.Nights(fx.Pass)
		f.Land("Audit", fx.BumpLedger, fx.Edit{File: "terraform/audit/variables.tf", New: "variable \"audit_sink_arn\" {}\n"})
		f.Land("Bump", fx.Edit{File: fx.BumpLedger.File, Old: "1.15.0", New: "1.16.0"})
		unset := provisionFails(`Error: the input variable "audit_sink_arn" is not set`)
		f.Nights(unset, unset)
	})
	if blamed, known := a.Suspects[0].Blamed(); !known || blamed.PullRequest != 501 || !strings.HasPrefix(a.Summary, "#501 is the cause") {
		t.Errorf("#%d is blamed: %s", blamed.PullRequest, a.Summary)
	}
	if advice := a.Next + a.NoRevert; !strings.Contains(advice, "#501") || strings.Contains(advice, "#502") {
		t.Errorf("the advice is %q", advice)
	}
}
