package report_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/link"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/report"
)

func TestAWarningInADumpIsShownAndIsOnlyALead(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass, fx.Pass)
	fleet.Land("Bump the ledger", fx.BumpLedger)
	stuck := fx.Outcome{State: "failure", Provision: "Error: the eleventh request was let through"}
	fleet.Nights(stuck, stuck)
	const event = "type: Warning\nreason: FailedCreate\ninvolvedObject: {name: ledger-api}\nmessage: no account for deployment ledger-api\n"
	for dump, c := range map[string]struct {
		says   string
		isLead bool
	}{
		event + "count: 40": {"Warning event about ledger-api, 40 times", true},
		event + "count: 2":  {"FailedCreate: no account", false},
		"type: Normal":      {"The dumps were read (1 file)", false},
	} {
		path := filepath.Join(t.TempDir(), "events.yaml")
		if err := os.WriteFile(path, []byte(dump), 0o600); err != nil {
			t.Fatal(err)
		}
		a := rig.Analyse(t, rig.Local(t, fleet), fleet, path)
		holds(t, report.Analysis(a).Text(false), c.says)
		lacks(t, report.Analysis(privacy.For(privacy.Policy{}, privacy.GitHub, a)).Text(false), "no account")
		if isLead := a.Suspects[0].Link != link.None; isLead != c.isLead || a.Kind == verdict.Culprit {
			t.Errorf("%q: the verdict is %s, and the link %s", dump, a.Kind, a.Suspects[0].Link)
		}
	}
}
