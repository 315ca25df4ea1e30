package overview_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/fixtures/seeded"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
)

// periodic returns the full name of one of the fleet's jobs.
func periodic(short string) string { return strings.TrimSuffix(fx.Nightly, "nightly") + short }

func watching(t *testing.T, fleet *fx.Fleet, jobs ...string) *analyser.Analyser {
	t.Helper()
	var configured []history.Job
	for _, job := range jobs {
		configured = append(configured, history.Job{URL: rig.Address(periodic(job))})
	}
	return rig.Local(t, fleet, configured...)
}

// describeIncidents gives each incident as "open in nightly, 2 of 2, new".
func describeIncidents(d overview.Digest) []string {
	var lines []string
	for _, i := range slices.Concat(d.Incidents, d.Recovered) {
		line := fmt.Sprintf("%s in %s, %d of %d", i.State, strings.Join(i.Jobs, "+"), i.Failed, i.Ran)
		if i.New {
			line += ", new"
		}
		lines = append(lines, strings.TrimSpace(line+" "+i.Update))
	}
	return lines
}

func TestADigestKeepsJobsStatesApartAndPutsNewIncidentsFirst(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fleet.Run(periodic("stopped"), fx.Pass)
	fx.Guilty.Tell(fleet)
	fleet.Run(periodic("europe"), fx.ReconcileError)
	fleet.Run(periodic("quota"), fx.Quota)
	fleet.Run(periodic("running"), fx.Running)
	fleet.Run(periodic("green"), fx.Outcome{State: "success", SkipsTests: true})
	d := overview.Sweep(t.Context(), watching(t, fleet, "nightly", "europe", "quota", "running", "green", "stopped", "mistyped"), fleet.Now)

	var states []overview.State
	for _, job := range d.Jobs {
		states = append(states, job.State)
	}
	if diff := cmp.Diff([]overview.State{"failed", "failed", "failed", "running", "passed", "no run", "unreadable"}, states); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"open in quota, 1 of 1, new", "open in nightly+europe, 3 of 3 Now also in europe."}, describeIncidents(d)); diff != "" {
		t.Fatal(diff)
	}
	if action := d.Incidents[1].Analysis.Action; action != verdict.Draft {
		t.Errorf("the incident's action is %s", action)
	}
	if err := d.Err(); err == nil || strings.Count(err.Error(), "mistyped") != 1 {
		t.Errorf("the error is %v", err)
	}
}

func TestWhatADigestSaysOfTheLastDay(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		story func(*fx.Fleet)
		want  []string
	}{
		"a first failure":               {func(f *fx.Fleet) { f.Nights(fx.Quota) }, []string{"open in nightly, 1 of 1, new"}},
		"a second failure":              {func(f *fx.Fleet) { f.Nights(fx.Quota, fx.Quota) }, []string{"open in nightly, 2 of 2 It has failed a second time."}},
		"a third failure":               {func(f *fx.Fleet) { f.Nights(fx.Quota, fx.Quota, fx.Quota) }, []string{"open in nightly, 3 of 3"}},
		"a recovery":                    {func(f *fx.Fleet) { f.Nights(fx.Quota, fx.Quota, fx.Pass) }, []string{"recovered in nightly, 2 of 3"}},
		"an old recovery":               {func(f *fx.Fleet) { f.Nights(fx.Quota, fx.Pass, fx.Pass) }, nil},
		"a return":                      {func(f *fx.Fleet) { f.Nights(fx.Quota, fx.Pass, fx.Quota) }, []string{"flaky in nightly, 2 of 3"}},
		"an outage that comes and goes": {func(f *fx.Fleet) { f.Nights(fx.Quota, fx.Pass, fx.Quota, fx.Pass, fx.Quota) }, []string{"flaky in nightly, 3 of 5"}},
		"a failure of three days ago": {func(f *fx.Fleet) {
			f.Nights(fx.Quota)
			f.Now = f.Now.AddDate(0, 0, 3)
		}, []string{"open in nightly, 1 of 1"}},
		"failures before each day's last build": {func(f *fx.Fleet) {
			for range 2 {
				f.Nights(fx.LedgerCrash)
				f.Run(fx.Nightly, fx.LedgerCrash)
				f.Run(fx.Nightly, fx.Pass)
			}
		}, []string{"flaky in nightly, 4 of 6"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fleet := rig.Fleet(t)
			fleet.Nights(fx.Pass, fx.Pass)
			tc.story(fleet)
			d := overview.Sweep(t.Context(), watching(t, fleet, "nightly"), fleet.Now)
			if diff := cmp.Diff(tc.want, describeIncidents(d)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestADayCountsEveryBuild(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Quota)
	fleet.Run(fx.Nightly, fx.Quota)
	fleet.Run(fx.Nightly, fx.Abort)
	last := fleet.Run(fx.Nightly, fx.Pass)
	job := overview.Sweep(t.Context(), watching(t, fleet, "nightly"), fleet.Now).Jobs[0]
	if today := job.Days[overview.DigestDays-1]; today.Passed != 1 || today.Failed != 2 || today.ID != last.ID {
		t.Errorf("today is %+v", today)
	}
	if job.Analyses != nil {
		t.Error("a job that is green now would be handed to the bot")
	}
}

func TestARecoveryNamesTheChangeThatEditsWhatTheSuspectDid(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fx.Guilty.Tell(fleet)
	fleet.Land("Describe the outage", fx.Document)
	fix := fleet.Land("Take the operator's patch release", fx.Edit{File: fx.BumpOperator.File, Old: "v0.1.61", New: "v0.1.62"})
	fleet.Land("Make control planes highly available", fx.HighAvailability)
	fleet.Nights(fx.Pass)
	d := overview.Sweep(t.Context(), watching(t, fleet, "nightly"), fleet.Now)
	if len(d.Recovered) != 1 || d.Recovered[0].Fix == nil {
		t.Fatalf("the recoveries are %+v", d.Recovered)
	}
	if got := d.Recovered[0].Fix; len(got.Changes) != 2 || got.Likely == nil || got.Likely.ID != fix {
		t.Errorf("the fix is %+v", got)
	}
}

func TestAKnownFailureIsToleratedThroughItsLastDay(t *testing.T) {
	t.Parallel()
	a := rig.Tell(t, fx.Guilty.Tell)
	lastDay := time.Date(2026, 6, 10, 0, 0, 0, 0, time.UTC)
	for match, want := range map[string]bool{"testcreatecluster": true, "admission * denied": true, "TestCreate": false, "VpcLimitExceeded": false} {
		known := overview.Known{{Match: match, Until: lastDay.AddDate(0, 0, -9)}, {Match: match, Until: lastDay}}
		if got := known.Tolerates(a, lastDay.Add(23*time.Hour)); got != want {
			t.Errorf("%q tolerates it: %t", match, got)
		}
		if known.Tolerates(a, lastDay.Add(24*time.Hour)) {
			t.Errorf("%q tolerates it after its date", match)
		}
	}
}

func TestAHandoverCountsEachFailureAmongTheJobsWhereItStruck(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	outcomes := map[byte]fx.Outcome{'P': fx.Pass, 'Q': fx.Quota, 'L': fx.LedgerCrash, 'R': fx.ReconcileError, 'a': fx.Abort}
	const nightly, europe = "RRPLPPLPQQ", "PPPRRPaPPQ"
	for night := range len(nightly) {
		fleet.Nights(outcomes[nightly[night]])
		fleet.Run(periodic("europe"), outcomes[europe[night]])
		fleet.Run(periodic("green"), fx.Pass)
	}
	known := overview.Known{{Match: "VpcLimitExceeded", Ticket: "FLEET-1"}, {Match: "no such words"}}
	a := watching(t, fleet, "nightly", "europe", "green", "mistyped")
	// The first two nights are outside the period, but show that the failure in europe has come and gone before.
	h := overview.Incidents(t.Context(), a, len(nightly)-2, known, fleet.Now)

	var got []string
	for _, i := range h.Incidents {
		got = append(got, fmt.Sprintf("%s in %s, %d of %d, %d to %d June, %s", i.State, strings.Join(i.ShortJobs, "+"), i.Failed, i.Ran, i.FirstSeen.Day(), i.LastSeen.Day(), i.Ticket))
	}
	want := []string{"open in nightly+europe, 3 of 15, 10 to 11 June, FLEET-1", "flaky in nightly, 2 of 8, 5 to 8 June, ", "flaky in europe, 2 of 7, 5 to 6 June, "}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if err := h.Err(); len(h.Jobs) != 3 || err == nil || !strings.Contains(err.Error(), "mistyped") {
		t.Errorf("it read %v, with the error %v", h.Jobs, err)
	}
	if counts, _ := known.Count(t.Context(), a, 30, fleet.Now); !slices.Equal(counts, []int{3, 0}) {
		t.Errorf("the entries match %v builds", counts)
	}
}

func TestABacktestScoresAProposalAndGroupsTheFailures(t *testing.T) {
	t.Parallel()
	for want, afterRevert := range map[overview.Outcome][]fx.Outcome{
		overview.Wrong:     nil,
		overview.Supported: {fx.Pass},
		overview.Undecided: {fx.ReconcileError, fx.Pass},
	} {
		t.Run(string(want), func(t *testing.T) {
			t.Parallel()
			fleet := rig.Fleet(t)
			fx.Guilty.Tell(fleet)
			if afterRevert == nil {
				fleet.Nights(fx.Pass)
			} else {
				fleet.Land("Revert the operator", fx.BumpOperator.Undone())
				fleet.Nights(afterRevert...)
			}
			b, err := overview.RunBacktest(t.Context(), rig.Local(t, fleet), []string{rig.Address(fx.Nightly)}, 60, fleet.Now)
			if err != nil {
				t.Fatal(err)
			}
			const secondFailure = 6
			if len(b.Proposals) != 1 || b.Proposals[0].Outcome != want || b.Proposals[0].Build.ID != b.Builds[secondFailure].ID {
				t.Errorf("the proposals are %+v", b.Proposals)
			}
			if len(b.Incidents) != 2 || !strings.Contains(b.Incidents[1].Summary, "VpcLimitExceeded") {
				t.Errorf("the incidents are %+v", b.Incidents)
			}
		})
	}
}

func TestPublicSummariesHoldNoTextOfAPrivateBucket(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	fleet.Nights(fx.Pass, fx.Quota, fx.ReconcileError, fx.Pass)
	a := watching(t, fleet, "nightly")
	a.Prow.Private = true
	digest := overview.Sweep(t.Context(), a, fleet.Now)
	handover := overview.Incidents(t.Context(), a, 30, nil, fleet.Now)
	backtest, err := overview.RunBacktest(t.Context(), a, []string{rig.Address(fx.Nightly)}, 60, fleet.Now)
	if err != nil {
		t.Fatal(err)
	}
	for name, versions := range map[string][2]any{"digest": {digest, privacy.For(privacy.Policy{}, privacy.GitHub, digest)}, "hand-over": {handover, privacy.For(privacy.Policy{}, privacy.GitHub, handover)}, "backtest": {backtest, privacy.For(privacy.Policy{}, privacy.GitHub, backtest)}} {
		private, _ := json.Marshal(versions[0])
		public, _ := json.Marshal(versions[1])
		if !strings.Contains(string(private), "admission webhook") || strings.Contains(string(public), "admission webhook") {
			t.Errorf("the public %s is %s", name, public)
		}
	}
}

func backtest(t testing.TB, fleet *fx.Fleet) overview.Backtest {
	t.Helper()
	b, err := overview.RunBacktest(t.Context(), rig.Local(t, fleet), []string{rig.Address(fx.Nightly)}, 60, fleet.Now)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Whatever happens after a build, its replay says what a live analysis said at the time.
func TestAReplayNeverSeesTheFuture(t *testing.T) {
	events := rapid.SliceOfN(rapid.SampledFrom([]string{"pass", "fail", "fail", "quota", "bump", "bump"}), 8, 12)
	for seed := range seeded.Draws(6) {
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
					a := rig.Analyse(t, rig.Local(t, fleet), fleet)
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

// Whatever the nights, analyse, the digest, the hand-over and the backtest give the last failure one state.
func TestAllCommandsAgreeAboutAFailure(t *testing.T) {
	nights := rapid.StringOfN(rapid.RuneFrom([]rune("PPF")), 3, 9, -1)
	scripts := []string{"PPPPFPPP", "PPPPFPPPFF"}
	for seed := range seeded.Draws(6) {
		scripts = append(scripts, nights.Example(seed))
	}
	for _, script := range scripts {
		t.Run(script+"F", func(t *testing.T) {
			t.Parallel()
			fleet := rig.Fleet(t)
			for _, letter := range script + "F" {
				fleet.Nights(map[rune]fx.Outcome{'P': fx.Pass, 'F': fx.LedgerCrash}[letter])
			}
			a := watching(t, fleet, "nightly")
			analysis := rig.Analyse(t, a, fleet)
			want := analysis.History.State
			if (analysis.Kind == verdict.Flake) != (want == incident.Flaky) {
				t.Errorf("the verdict is %s, and the state %s", analysis.Kind, want)
			}
			for command, got := range map[string]incident.State{
				"the digest":        overview.Sweep(t.Context(), a, fleet.Now).Incidents[0].State,
				"the hand-over":     overview.Incidents(t.Context(), a, 30, nil, fleet.Now).Incidents[0].State,
				"a day's hand-over": overview.Incidents(t.Context(), a, 1, nil, fleet.Now).Incidents[0].State,
				"the backtest":      backtest(t, fleet).Incidents[0].State,
			} {
				if got != want {
					t.Errorf("%s says %s, and analyse %s", command, got, want)
				}
			}
		})
	}
}

func TestABacktestProposesARevertForEachFailingTest(t *testing.T) {
	t.Parallel()
	const ledger = "=== RUN   TestLedger\n    a_test.go:1: ledger-api is not ready\n--- FAIL: TestLedger (1s)\n"
	const operator = "=== RUN   TestLeader\n    a_test.go:9: hypershift-operator has no lease\n--- FAIL: TestLeader (1s)\n"
	fleet := rig.Fleet(t)
	pass := fx.Outcome{State: "success", Tests: "--- PASS: TestLedger (1s)\n--- PASS: TestLeader (1s)"}
	fleet.Nights(pass, pass)
	fleet.Land("Bump the ledger", fx.BumpLedger)
	fleet.Nights(fx.Outcome{State: "failure", Tests: ledger + "--- PASS: TestLeader (1s)"})
	fleet.Land("Bump the operator", fx.BumpOperator)
	both := fx.Outcome{State: "failure", Tests: ledger + operator}
	fleet.Nights(both, both)
	b, err := overview.RunBacktest(t.Context(), rig.Local(t, fleet), []string{rig.Address(fx.Nightly)}, 60, fleet.Now)
	if err != nil || len(b.Proposals) != 2 || b.Proposals[0].ID == b.Proposals[1].ID {
		t.Errorf("the proposals are %+v, with the error %v", b.Proposals, err)
	}
}

func TestAWatchedPresubmitsBuildsCountOnce(t *testing.T) {
	t.Parallel()
	fleet := rig.Fleet(t)
	index := "pr-logs/directory/" + fx.Presubmit
	if err := os.MkdirAll(filepath.Join(fleet.Results, index), 0o700); err != nil {
		t.Fatal(err)
	}
	for i, outcome := range []fx.Outcome{fx.Pass, fx.LedgerCrash, fx.Pass, fx.LedgerCrash, fx.Pass, fx.LedgerCrash} {
		b := fleet.Test(10+i, fleet.Git("rev-parse", "HEAD"), outcome)
		if err := os.WriteFile(filepath.Join(fleet.Results, index, b.ID+".txt"), []byte("gs://"+fx.Bucket+"/"+b.Dir), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	a := rig.Local(t, fleet, history.Job{URL: "gs://" + fx.Bucket + "/" + index})

	h := overview.Incidents(t.Context(), a, 7, nil, fleet.Now)

	if len(h.Incidents) != 1 || h.Incidents[0].Failed != 3 || len(h.Incidents[0].Analysis.History.Builds) != 6 {
		t.Errorf("the incidents are %+v", h.Incidents)
	}
}
