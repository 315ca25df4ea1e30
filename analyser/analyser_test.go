package analyser_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/gitops"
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
	if a := analyseBuild(t, fleet, first); a.Action != verdict.Revert || a.Build.Commit != first.Commit || a.Build.CommitSource.Line != 1 {
		t.Errorf("after a second failure the action is %s, on %+v", a.Action, a.Build)
	}
	fleet.Nights(fx.Pass)
	if got, want := rulingOf(analyseBuild(t, fleet, first)), (ruling{"unexplained", "none", "has-suspect", nil, []int{501}, nil}); !cmp.Equal(got, want) {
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
	breaks(fx.ReconcileError, fx.BumpOperator)(fleet)
	unreadable := fleet.Nights(fx.Pass)
	fleet.Nights(fx.ReconcileError)
	bucket := rig.Bucket{Folder: prow.Folder(fleet.Results), Refuse: func(name string) error {
		if strings.Contains(name, unreadable.ID) {
			return errors.New("no answer")
		}
		return nil
	}}
	a := rig.Analyse(t, rig.Analyser(t, bucket, gitops.Options{Location: fleet.Clone}), fleet)
	if !a.Failed("whole-history") || a.Action == verdict.Revert || a.Err() == nil {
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
`), 0o600); err != nil {
		t.Fatal(err)
	}
	fleet := rig.Fleet(t)
	breaks(fx.Outcome{State: "failure", Reconcile: "canary-log"}, fx.BumpOperator)(fleet)
	for name, tc := range map[string]struct {
		credentials, publish bool
		want                 int // of the five canaries
	}{"evidence": {want: 1}, "a private bucket": {credentials: true}, "publish_private": {true, true, 5}} {
		a := rig.Local(t, fleet)
		a.Prow.Private, a.PublishPrivate = tc.credentials, tc.publish
		analysis := rig.Analyse(t, a, fleet, dump)
		public, _ := json.Marshal(analysis.Public())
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

func backtest(t testing.TB, fleet *fx.Fleet) analyser.Backtest {
	t.Helper()
	b, err := rig.Local(t, fleet).Backtest(t.Context(), []string{rig.Address(fx.Nightly)}, 60, fleet.Now)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestBacktestScoresAProposalByWhatHappenedNext(t *testing.T) {
	for want, then := range map[analyser.Outcome]func(*fx.Fleet){
		analyser.Wrong:     func(f *fx.Fleet) { f.Nights(fx.Quota, fx.Pass) },
		analyser.Supported: func(f *fx.Fleet) { f.Land("Revert", fx.BumpOperator.Undone()); f.Nights(fx.Pass) },
		analyser.Undecided: func(f *fx.Fleet) { f.Land("Revert", fx.BumpOperator.Undone()); f.Nights(fx.ReconcileError, fx.Pass) },
	} {
		fleet := rig.Fleet(t)
		breaks(fx.ReconcileError, fx.BumpOperator)(fleet)
		then(fleet)
		b := backtest(t, fleet)
		if len(b.Proposals) != 1 || b.Proposals[0].Outcome != want || b.Builds[1].Action != verdict.None || b.Builds[2].Action != verdict.Revert {
			t.Errorf("want one proposal, on the second failure, that is %s; got %+v", want, b)
		}
	}
}

// Whatever happens after a build, its replay says what a live analysis said at the time.
func TestAReplayNeverSeesTheFuture(t *testing.T) {
	events := rapid.SliceOfN(rapid.SampledFrom([]string{"pass", "fail", "fail", "quota", "bump", "bump"}), 8, 12)
	for seed := range 6 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			fleet, bump := rig.Fleet(t), fx.BumpOperator
			fleet.Nights(fx.Pass)
			live := map[string]string{}
			for _, event := range events.Example(seed) {
				if event == "bump" {
					fleet.Land("Bump", bump)
					bump = bump.Undone()
				} else if build := fleet.Nights(map[string]fx.Outcome{"pass": fx.Pass, "fail": fx.ReconcileError, "quota": fx.Quota}[event]); event != "pass" {
					a := analyseBuild(t, fleet, build)
					live[build.ID] = string(a.Action) + " " + a.Summary
				}
			}
			replayed := map[string]string{}
			for _, r := range backtest(t, fleet).Builds {
				if r.Result == prow.Failure {
					replayed[r.ID] = string(r.Action) + " " + r.Summary
				}
			}
			if diff := cmp.Diff(live, replayed); diff != "" {
				t.Errorf("%v (-live +replayed):\n%s", events.Example(seed), diff)
			}
		})
	}
}

func TestSweepKeepsStatesApartAndGroupsByIncident(t *testing.T) {
	fleet := rig.Fleet(t)
	fleet.Run("ci-example-org-fleet-gitops-main-weekly", fx.Pass)
	breaks(fx.ReconcileError, fx.BumpOperator)(fleet)
	fleet.Run(secondJob, fx.ReconcileError)
	for job, outcome := range map[string]fx.Outcome{"quota": fx.Quota, "running": fx.Running, "green": with(fx.Pass, func(o *fx.Outcome) { o.SkipsTests = true })} {
		fleet.Run("ci-example-org-fleet-gitops-main-"+job, outcome)
	}
	jobs := []analyser.Job{{URL: rig.Address(fx.Nightly)}, {URL: rig.Address(secondJob)}}
	for _, job := range []string{"quota", "running", "green", "weekly", "mistyped"} {
		jobs = append(jobs, analyser.Job{URL: rig.Address("ci-example-org-fleet-gitops-main-" + job)})
	}
	d := rig.Local(t, fleet, jobs...).Sweep(t.Context(), fleet.Now)
	var states []analyser.State
	for _, job := range d.Jobs {
		states = append(states, job.State)
	}
	if diff := cmp.Diff([]analyser.State{"failed", "failed", "failed", "running", "passed", "no run", "unreadable"}, states); diff != "" {
		t.Error(diff)
	}
	if len(d.Incidents) != 2 || !cmp.Equal(d.Incidents[0].Jobs, []string{"nightly", "europe"}) || d.Incidents[0].Analysis.Action != verdict.Revert {
		t.Errorf("the incidents are %+v", d.Incidents)
	}
	if err := d.Err(); err == nil || strings.Count(err.Error(), "mistyped") != 1 {
		t.Errorf("the error is %v", err)
	}
}
