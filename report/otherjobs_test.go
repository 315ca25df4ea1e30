package report_test

import (
	"strings"
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/report"
)

func TestAReportSaysHowTheOtherJobsFaredAndWhatToRun(t *testing.T) {
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass, fx.LedgerCrash)
	jobs := []history.Job{{URL: rig.Address(fx.Nightly)}}
	for short, outcome := range map[string]fx.Outcome{"europe": fx.LedgerCrash, "govcloud": fx.Quota, "smoke": fx.Pass} {
		name := strings.TrimSuffix(fx.Nightly, "nightly") + short
		fleet.Run(name, outcome)
		jobs = append(jobs, history.Job{URL: rig.Address(name)})
	}
	a := rig.Analyse(t, rig.Local(t, fleet, jobs...), fleet)
	text := report.Brief(a).Text(false)
	holds(t, text, "Others europe failed alike; govcloud failed in another way; smoke passed")
	if command := "ci-analyser compare " + a.Build.Location + "\n"; !strings.Contains(text, command) {
		t.Errorf("no line ends with %q:\n%s", command, text)
	}
}
