package analyser_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

func analyseBuild(t *testing.T, fleet *fx.Fleet, build fx.Build) *analyser.Analysis {
	t.Helper()
	a, err := rig.Local(t, fleet).Analyse(t.Context(), analyser.Request{Target: build.URL(), Now: fleet.Now})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestLaterBuildsAreEvidenceAboutAnOldOne(t *testing.T) {
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass)
	fleet.Land("Bump", fx.BumpOperator)
	first := fleet.Nights(fx.ReconcileError)
	fleet.Nights(fx.ReconcileError)
	if a := analyseBuild(t, fleet, first); a.Action != verdict.Draft || a.Build.Commit != first.Commit || a.Build.CommitSource.Line != 1 {
		t.Errorf("after a second failure the action is %s, on %+v", a.Action, a.Build)
	}
	fleet.Nights(fx.Pass)
	if got, want := rulingOf(analyseBuild(t, fleet, first)), (ruling{"suspects", "none", "still-failing", []int{501}, nil, nil}); !cmp.Equal(got, want) {
		t.Errorf("after a pass the ruling is %+v", got)
	}
}

func TestAPresubmitNeverLeadsToARevert(t *testing.T) {
	fleet := rig.Fleet(t)
	fleet.Test(7, fleet.Git("rev-parse", "HEAD"), fx.Pass)
	bump := fleet.Land("Bump", fx.BumpOperator)
	fleet.Test(7, bump, fx.ReconcileError)
	if a := analyseBuild(t, fleet, fleet.Test(7, bump, fx.ReconcileError)); !a.Failed("merged-code") || len(a.Suspects) > 0 {
		t.Errorf("the ruling is %+v", rulingOf(a))
	}
}

func TestABuildThatCannotBeReadStopsAReadyRevert(t *testing.T) {
	fleet := rig.Fleet(t)
	refused := provisionFails(`Failed to pull image "quay.io/example/ledger-api:1.15.0": manifest unknown`)
	breaks(refused, fx.BumpLedger)(fleet)
	unreadable := fleet.Nights(fx.Pass)
	fleet.Nights(refused)
	bucket := rig.Bucket{Folder: prow.Folder(fleet.Results), Refuse: func(name string) error {
		if strings.Contains(name, unreadable.ID) {
			return errors.New("no answer")
		}
		return nil
	}}
	a := rig.Analyse(t, rig.Analyser(t, bucket, gitops.Options{Location: fleet.Clone}), fleet)
	if !a.Failed(verdict.Proven) || a.Action == verdict.Revert || a.Err() == nil {
		t.Errorf("the ruling is %+v, with the error %v", rulingOf(a), a.Err())
	}
}

func TestPublicWithholdsPrivateText(t *testing.T) {
	dump := filepath.Join(t.TempDir(), "canary-file.yaml")
	if err := os.WriteFile(dump, []byte(`kind: HostedCluster
metadata:
  name: canary-name
spec:
  release:
    image: quay.io/canary/release:1
status:
  conditions:
  - {type: ValidConfiguration, status: "False", reason: InvalidConfiguration, message: canary-message}
  - {type: Degraded, status: "True", reason: tenant canary-message is locked}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	fleet := rig.Fleet(t)
	breaks(fx.Outcome{State: "failure", Reconcile: "canary-log"}, fx.BumpOperator)(fleet)
	for name, tc := range map[string]struct {
		credentials privacy.Origin
		publishTo   privacy.Places
		want        int // of the five canaries
	}{"evidence": {want: 1}, "a private bucket": {credentials: true}, "publish_private": {true, privacy.Places{privacy.GitHub}, 5}, "another place": {true, privacy.Places{privacy.Slack}, 0}} {
		a := rig.Local(t, fleet)
		a.Prow.Private = tc.credentials
		analysis := rig.Analyse(t, a, fleet, dump)
		public, _ := json.Marshal(privacy.For(privacy.Policy{PublishTo: tc.publishTo}, privacy.GitHub, analysis))
		whole, _ := json.Marshal(analysis)
		canaries := func(text []byte) (n int) {
			for _, canary := range []string{"canary-file", "canary-name", "canary/release", "canary-message", "canary-log"} {
				n += min(1, strings.Count(string(text), canary))
			}
			return n
		}
		if canaries(public) != tc.want || canaries(whole) != 5 || !strings.Contains(string(public), "InvalidConfiguration") {
			t.Errorf("%s: %d canaries are public, of %d; want %d of 5, and the reason", name, canaries(public), canaries(whole), tc.want)
		}
	}
}

func TestAFormerAddressWithNoBuildsIsNormal(t *testing.T) {
	fleet := rig.Fleet(t)
	breaks(fx.ReconcileError, fx.BumpOperator)(fleet)
	job := history.Job{URL: rig.Address(fx.Nightly), Standing: true, Formerly: []string{rig.Address("expired"), filepath.Join(t.TempDir(), "gone")}}
	a := rig.Analyse(t, rig.Local(t, fleet, job), fleet)
	if a.Err() != nil || !a.Job.Standing || a.Action != verdict.Draft {
		t.Errorf("the ruling is %+v, with the error %v", rulingOf(a), a.Err())
	}
}

func TestATrialFromAForkIsJudgedLikeAnyRun(t *testing.T) {
	for want, outcome := range map[verdict.Action]fx.Outcome{verdict.Draft: fx.Healthy, verdict.None: fx.Unhealthy} {
		fleet := rig.Fleet(t)
		breaks(fx.Unhealthy, fx.BumpOperator)(fleet)
		base, head := fleet.Git("rev-parse", "HEAD"), strings.Repeat("a", 40)
		fleet.Land("Document", fx.Document)
		outcome.Fork = "example-bot/fleet-gitops"
		trial := history.Trial{Address: fleet.Test(9, head, outcome).URL(), Head: head, Base: base, Reverts: []string{base}}
		a, err := rig.Local(t, fleet).Analyse(t.Context(), analyser.Request{Target: rig.Address(fx.Nightly), Trials: []history.Trial{trial}, Now: fleet.Now})
		if err != nil {
			t.Fatal(err)
		}
		// The log says that it deployed the head itself, so the later commit was no part of it.
		if a.Action != want || len(a.History.Trials) != 1 || a.History.Trials[0].Commit != base {
			t.Errorf("the ruling is %+v, by the trials %+v; want the action %s", rulingOf(a), a.History.Trials, want)
		}
	}
}

func TestAClusterThatWasUnhealthyBeforeTheWindowIsNoClue(t *testing.T) {
	for since, want := range map[string]verdict.Action{"2025-11-01T00:00:00Z": verdict.None, "2026-06-03T05:00:00Z": verdict.Draft} {
		dump := filepath.Join(t.TempDir(), "hostedcluster.yaml")
		text := "kind: HostedCluster\nmetadata:\n  name: neighbour\nstatus:\n  conditions:\n" +
			`  - {type: ReconciliationSucceeded, status: "False", reason: ReconciliationError, lastTransitionTime: "` + since + `"}`
		if err := os.WriteFile(dump, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		fleet := rig.Fleet(t)
		breaks(provisionFails("Error: the eleventh request was let through"), fx.BumpOperator)(fleet)
		if a := rig.Analyse(t, rig.Local(t, fleet), fleet, dump); a.Action != want {
			t.Errorf("unhealthy since %s: the ruling is %+v, want the action %s", since, rulingOf(a), want)
		}
	}
}

func TestAdviceLeadsWithTheBestLead(t *testing.T) {
	nightly := history.Job{URL: rig.Address(fx.Nightly)}
	standing := history.Job{URL: nightly.URL, Standing: true}
	newVariable := fx.Edit{File: "terraform/audit/variables.tf", New: "variable \"audit_sink_arn\" {}\n"}
	unset := provisionFails(`Error: the input variable "audit_sink_arn" is not set`)
	for name, tc := range map[string]struct {
		job  history.Job
		tell func(*fx.Fleet)
		want string
	}{
		"a linked change, on the first night": {nightly, func(f *fx.Fleet) {
			f.Nights(fx.Pass)
			f.Land("Audit", newVariable)
			f.Land("Bump", fx.BumpLedger)
			f.Nights(unset)
		}, "Read #501, by example-dev."},
		"a moving tag that the error does not implicate": {nightly, func(f *fx.Fleet) {
			f.Land("Float", fx.Edit{File: fx.BumpLedger.File, Old: "1.14.0", New: "latest"})
			breaks(provisionFails("Error: the engine cannot go from 18.3 to 18.1"))(f)
		}, "`ci-analyser compare gs://"},
		"a standing environment that a fresh one contradicts": {standing, func(f *fx.Fleet) {
			breaks(unset, newVariable)(f)
			f.Run(secondJob, fx.Pass)
		}, "may not have been applied"},
	} {
		fleet := rig.Fleet(t)
		tc.tell(fleet)
		a := rig.Analyse(t, rig.Local(t, fleet, tc.job, history.Job{URL: rig.Address(secondJob)}), fleet)
		if a = privacy.For(privacy.Policy{}, privacy.Slack, a); !strings.Contains(a.Next, tc.want) {
			t.Errorf("%s: the advice is %q, want %q in it", name, a.Next, tc.want)
		}
	}
}

func TestAPresubmitIsComparedWithTheNightlyAndItsOwnDiff(t *testing.T) {
	unset := provisionFails(`Error: the input variable "audit_sink_arn" is not set`)
	// A line that every build prints outranks this one, unless a pass shows that it is usual.
	garbled := provisionFails("Error: invalid character 'I' looking for beginning of value")
	for want, outcome := range map[verdict.Cause]fx.Outcome{
		verdict.CauseBaseBranch:     garbled,
		verdict.CauseThisChange:     unset,
		verdict.CauseInfrastructure: fx.Quota,
		verdict.CauseUnknown:        fx.LedgerCrash,
	} {
		fleet := rig.Fleet(t)
		breaks(garbled, fx.BumpOperator)(fleet)
		fleet.Git("switch", "--quiet", "--create", "audit")
		head := fleet.Land("Audit", fx.Edit{File: "terraform/audit/variables.tf", New: "variable \"audit_sink_arn\" {}\n"})
		fleet.Git("switch", "--quiet", "main")
		request := analyser.Request{Target: fleet.Test(9, head, outcome).URL(), Now: fleet.Now}
		a, err := rig.Local(t, fleet, history.Job{URL: rig.Address(fx.Nightly)}).Analyse(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if a.Presubmit.Cause != want || a.Err() != nil {
			t.Errorf("want %s; got %s with the error %v. %s", want, a.Presubmit.Cause, a.Err(), a.Summary)
		}
	}
}

func TestOnlyBuildsThatCanChangeTheAnswerAreRead(t *testing.T) {
	fleet := rig.Fleet(t)
	for range 12 {
		fleet.Nights(fx.Pass)
		fleet.Run(secondJob, fx.Pass)
	}
	breaks(fx.ReconcileError, fx.BumpOperator)(fleet)
	var read atomic.Int32
	bucket := rig.Bucket{Folder: prow.Folder(fleet.Results), Refuse: func(name string) error {
		if strings.HasSuffix(name, "build-log.txt") && !strings.Contains(name, "artifacts") {
			read.Add(1)
		}
		return nil
	}}
	jobs := []history.Job{{URL: rig.Address(fx.Nightly)}, {URL: rig.Address(secondJob)}}
	a := rig.Analyse(t, rig.Analyser(t, bucket, gitops.Options{Location: fleet.Clone}, jobs...), fleet)
	// Both failures, the two passes before them and the oldest; and the other job's two newest.
	if got, want := a.History.Counts.String(), "0 of 13 builds before, 2 of 2 since"; got != want || read.Load() != 7 {
		t.Errorf("%d builds were read, for the counts %q; want 7, for %q", read.Load(), got, want)
	}
}
