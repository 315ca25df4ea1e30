package report_test

import (
	"testing"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/report"
)

func TestTheHandOverAndALaterReportSayWhatEndedAFailure(t *testing.T) {
	t.Parallel()
	setVariable := fx.Edit{File: "terraform/network/ci.tfvars", New: "flow_log_role_arn = \"none\"\n"}
	unset := fx.Outcome{State: "failure", Provision: `Error: The root module input variable "flow_log_role_arn" is not set, and has no default value.`}
	fleet := rig.Fleet(t)
	fx.Terraform.Tell(fleet)
	fleet.Land("Bump the operator", fx.BumpOperator)
	fix := fleet.Land("Set the role", setVariable)
	fleet.Nights(fx.Pass, fx.Pass)
	job := history.Job{URL: rig.Address(fx.Nightly)}

	handover := overview.Incidents(t.Context(), rig.Local(t, fleet, job), 30, nil, fleet.Now)
	if in := handover.Incidents[0]; in.Lead == nil || in.Lead.PullRequest != 501 || in.FixedBy == nil || in.FixedBy.ID != fix || in.Verdict == "" {
		t.Errorf("the lead is %+v, and the fix %+v", in.Lead, in.FixedBy)
	}
	holds(t, report.Handover(handover).Text(false), "Lead #501 Record the network's flow logs", "Ended Probably fixed by #504 Set the role, which edits what the error names")

	fleet.Land("Tidy up", setVariable.Undone())
	fleet.Nights(unset)
	holds(t, report.Brief(rig.Analyse(t, rig.Local(t, fleet, job), fleet)).Text(false), "It also struck on Mon 8 Jun", "Probably fixed by #504")
}

func TestAnOutageIsNotSaidToBeFixedByWhateverLanded(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass, fx.Quota, fx.Quota)
	fleet.Land("Release ledger-api", fx.BumpLedger)
	fleet.Nights(fx.Pass)
	in := overview.Incidents(t.Context(), rig.Local(t, fleet, history.Job{URL: rig.Address(fx.Nightly)}), 30, nil, fleet.Now).Incidents[0]
	if in.Lead != nil || in.FixedBy != nil {
		t.Errorf("the lead is %+v, and the fix %+v", in.Lead, in.FixedBy)
	}
}

func TestAFailedTeardownIsHandedOverAndTiedToALaterQuotaError(t *testing.T) {
	t.Parallel()
	const usual = "Error: the bucket is gone already"
	tidy := fx.Outcome{State: "success", Teardown: usual}
	leaks := fx.Outcome{State: "success", Teardown: usual + "\nError: deleting EC2 Subnet: DependencyViolation: it has dependencies"}
	fleet := rig.Fleet(t)
	job := history.Job{URL: rig.Address(fx.Nightly)}
	brief := func() string { return report.Brief(rig.Analyse(t, rig.Local(t, fleet, job), fleet)).Text(false) }
	fleet.Nights(tidy, tidy, fx.Quota)
	lacks(t, brief(), "teardown")

	fleet.Nights(tidy, leaks, leaks, tidy, tidy, fx.Quota)
	holds(t, brief(), "The teardown of Sun 7 Jun failed", "DependencyViolation")
	text := report.Handover(overview.Incidents(t.Context(), rig.Local(t, fleet, job), 30, nil, fleet.Now)).Text(false)
	holds(t, text, "2 builds of nightly, last on Sun 7 Jun", "DependencyViolation")
	lacks(t, text, "gone already")

	fleet.Nights(fx.LedgerCrash)
	lacks(t, brief(), "teardown")
}
