package verdict

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser/failure"
	"github.com/ci-analyser/ci-analyser/analyser/signature"
	_ "github.com/ci-analyser/ci-analyser/fixtures/seeded"
	"github.com/ci-analyser/ci-analyser/gitops"
	"github.com/ci-analyser/ci-analyser/prow"
)

var epoch = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

// build returns a run that started some minutes after the epoch, on the commit at a position.
func build(kind, job string, minute, position int) Run {
	r := Run{Read: true, BuildRef: BuildRef{
		ID: fmt.Sprint(minute), Job: job, Result: prow.Failure, Started: epoch.Add(time.Duration(minute) * time.Minute),
		Commit: fmt.Sprint("commit", position), Position: position,
	}}
	step, cause := "e2e", "the ledger-api and the mail-relay are down"
	switch kind {
	case "pass":
		r.Result, r.Record.Steps = prow.Success, []failure.Step{{Short: "e2e", Result: failure.StepPassed}}
		return r
	case "aborted", "pending":
		r.Result = prow.Result(kind)
		return r
	case "died earlier":
		step = "provision"
	case "failed otherwise":
		cause = "something else"
	}
	r.Record.Failure = &failure.Failure{Step: step, Lines: []failure.Line{{Text: cause}}}
	r.Signature = signature.Of(r.Record, nil)
	return r
}

// evidence draws a history of two jobs, and of changes that each move an image of their own.
func evidence(t *rapid.T) Evidence {
	var e Evidence
	position := 1
	events := []string{"pass", "pass", "alike", "alike", "ledger-api", "mail-relay", "dashboard"}
	for i, event := range rapid.SliceOfN(rapid.SampledFrom(events), 4, 14).Draw(t, "events") {
		if event == "pass" || event == "alike" {
			r := build(event, rapid.SampledFrom([]string{"nightly", "nightly", "other"}).Draw(t, "job"), 10*i, position)
			r.Inferred = rapid.IntRange(0, 9).Draw(t, "inferred") == 9
			e.Runs = append(e.Runs, r)
			continue
		}
		position++
		file := fmt.Sprint("values-", position, ".yaml")
		e.Changes = append(e.Changes, Change{Position: position, Change: gitops.Change{
			Commit: gitops.Commit{ID: fmt.Sprint("commit", position)}, Files: []string{file},
			Pins: []gitops.PinChange{{File: file, Component: event, Before: event + ":1", After: event + ":2"}},
		}})
	}
	e.Subject = build("alike", "nightly", 200, position)
	for _, later := range rapid.SliceOfN(rapid.SampledFrom([]string{"alike", "alike", "pass"}), 0, 1).Draw(t, "later") {
		e.Runs = append(e.Runs, build(later, "nightly", 300, position))
	}
	return e
}

func decide(e Evidence) Verdict {
	v := Weigh(e)
	if len(v.Suspects) == 0 {
		return v.Act(gitops.Revert{})
	}
	return v.Act(gitops.Revert{Patch: "patch", Restored: v.Suspects[0].Pins})
}

func TestAChangeThatAPassHasClearedIsNeverAccused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := evidence(t)
		for _, s := range decide(e).Suspects {
			if slices.ContainsFunc(e.Runs, func(r Run) bool { return r.Result == prow.Success && !r.Inferred && r.Position >= s.position }) {
				t.Fatalf("%s is a suspect, though a build passed with it", s.ID)
			}
		}
	})
}

func TestBuildsThatSayNothingNeverStrengthenAnAction(t *testing.T) {
	strength := map[Action]int{None: 0, Draft: 1, Revert: 2}
	rapid.Check(t, func(t *rapid.T) {
		e := evidence(t)
		before := decide(e).Action
		for i := range rapid.IntRange(1, 4).Draw(t, "silent builds") {
			kind := rapid.SampledFrom([]string{"aborted", "pending", "died earlier", "failed otherwise"}).Draw(t, "kind")
			e.Runs = append(e.Runs, build(kind, "nightly", 10*rapid.IntRange(0, 31).Draw(t, "when")+1+i, rapid.IntRange(1, e.Subject.Position).Draw(t, "where")))
		}
		if after := decide(e).Action; strength[after] > strength[before] {
			t.Fatalf("the action went from %s to %s", before, after)
		}
	})
}

func TestTheOrderOfTheEvidenceChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := evidence(t)
		want, _ := json.Marshal(decide(e))
		e.Runs, e.Changes = rapid.Permutation(e.Runs).Draw(t, "runs"), rapid.Permutation(e.Changes).Draw(t, "changes")
		if got, _ := json.Marshal(decide(e)); string(got) != string(want) {
			t.Fatalf("got %s\nwant %s", got, want)
		}
	})
}

// The properties above would hold of a bot that never acts.
func TestTheDrawnHistoriesReachEveryAction(t *testing.T) {
	seen := map[Action]bool{}
	for seed := range 300 {
		seen[decide(rapid.Custom(evidence).Example(seed)).Action] = true
	}
	if len(seen) != 3 {
		t.Errorf("they reach only %v", seen)
	}
}
