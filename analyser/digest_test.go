package analyser_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
)

// periodic returns the full name of one of the fleet's jobs.
func periodic(short string) string { return strings.TrimSuffix(fx.Nightly, "nightly") + short }

func watching(t *testing.T, fleet *fx.Fleet, jobs ...string) *analyser.Analyser {
	t.Helper()
	var configured []analyser.Job
	for _, job := range jobs {
		configured = append(configured, analyser.Job{URL: rig.Address(periodic(job))})
	}
	return rig.Local(t, fleet, configured...)
}

// describeIncidents gives each incident as "open in nightly, 2 of 2, new".
func describeIncidents(d analyser.Digest) []string {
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
	d := watching(t, fleet, "nightly", "europe", "quota", "running", "green", "stopped", "mistyped").Sweep(t.Context(), fleet.Now)

	var states []analyser.State
	for _, job := range d.Jobs {
		states = append(states, job.State)
	}
	if diff := cmp.Diff([]analyser.State{"failed", "failed", "failed", "running", "passed", "no run", "unreadable"}, states); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"open in quota, 1 of 1, new", "open in nightly+europe, 3 of 3 Now also in europe."}, describeIncidents(d)); diff != "" {
		t.Fatal(diff)
	}
	if action := d.Incidents[1].Analysis.Action; action != verdict.Revert {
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
		"a return":                      {func(f *fx.Fleet) { f.Nights(fx.Quota, fx.Pass, fx.Quota) }, []string{"open in nightly, 1 of 1 It is back: it last struck on Thu 4 Jun."}},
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
			d := watching(t, fleet, "nightly").Sweep(t.Context(), fleet.Now)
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
	job := watching(t, fleet, "nightly").Sweep(t.Context(), fleet.Now).Jobs[0]
	if today := job.Days[analyser.DigestDays-1]; today.Passed != 1 || today.Failed != 2 || today.ID != last.ID {
		t.Errorf("today is %+v", today)
	}
	if job.Analysis != nil {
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
	d := watching(t, fleet, "nightly").Sweep(t.Context(), fleet.Now)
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
		known := analyser.Known{{Match: match, Until: lastDay.AddDate(0, 0, -9)}, {Match: match, Until: lastDay}}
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
	known := analyser.Known{{Match: "VpcLimitExceeded", Ticket: "FLEET-1"}, {Match: "no such words"}}
	a := watching(t, fleet, "nightly", "europe", "green", "mistyped")
	// The first two nights are outside the period.
	h := a.Incidents(t.Context(), len(nightly)-2, known, fleet.Now)

	var got []string
	for _, i := range h.Incidents {
		got = append(got, fmt.Sprintf("%s in %s, %d of %d, %d to %d June, %s", i.State, strings.Join(i.ShortJobs, "+"), i.Failed, i.Ran, i.FirstSeen.Day(), i.LastSeen.Day(), i.Ticket))
	}
	want := []string{"open in nightly+europe, 3 of 15, 10 to 11 June, FLEET-1", "flaky in nightly, 2 of 8, 5 to 8 June, ", "recovered in europe, 2 of 7, 5 to 6 June, "}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if err := h.Err(); len(h.Jobs) != 3 || err == nil || !strings.Contains(err.Error(), "mistyped") {
		t.Errorf("it read %v, with the error %v", h.Jobs, err)
	}
	if counts, _ := a.CountKnown(t.Context(), 30, known, fleet.Now); !slices.Equal(counts, []int{3, 0}) {
		t.Errorf("the entries match %v builds", counts)
	}
}

func TestABacktestScoresAProposalAndGroupsTheFailures(t *testing.T) {
	t.Parallel()
	for want, afterRevert := range map[analyser.Outcome][]fx.Outcome{
		analyser.Wrong:     nil,
		analyser.Supported: {fx.Pass},
		analyser.Undecided: {fx.ReconcileError, fx.Pass},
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
			b, err := rig.Local(t, fleet).Backtest(t.Context(), []string{rig.Address(fx.Nightly)}, 60, fleet.Now)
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
	digest := a.Sweep(t.Context(), fleet.Now)
	handover := a.Incidents(t.Context(), 30, nil, fleet.Now)
	backtest, err := a.Backtest(t.Context(), []string{rig.Address(fx.Nightly)}, 60, fleet.Now)
	if err != nil {
		t.Fatal(err)
	}
	for name, versions := range map[string][2]any{"digest": {digest, digest.Public()}, "hand-over": {handover, handover.Public()}, "backtest": {backtest, backtest.Public()}} {
		private, _ := json.Marshal(versions[0])
		public, _ := json.Marshal(versions[1])
		if !strings.Contains(string(private), "admission webhook") || strings.Contains(string(public), "admission webhook") {
			t.Errorf("the public %s is %s", name, public)
		}
	}
}
