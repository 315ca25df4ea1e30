package verdict

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/internal/list"
)

// drawWorld draws a history of two jobs that ends in a failure, and perhaps some more builds.
func drawWorld(t *rapid.T) *world {
	letters := rapid.RuneFrom([]rune("PPPFFpfLDO"))
	script := rapid.StringOfN(letters, 4, 14, -1).Draw(t, "script")
	return newWorld().play(script + "F" + rapid.SampledFrom([]string{"", "F", "P", "C", "+", "+F", "++F", "CF"}).Draw(t, "end"))
}

func TestAChangeThatPassedBeforeTheIncidentIsNeverASuspect(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		v := w.decide()
		for _, s := range v.Suspects {
			passes := list.Where(w.runs, func(r history.Run) bool {
				return r.Job == "nightly" && r.IsGreen() && r.Started.Before(v.History.First.Started) && r.Position >= w.branch.Position(s.Commits[0])
			})
			// One pass may be luck, if the failure comes and goes.
			if len(passes) > min(1, v.History.Counts.Since.Passed()) {
				t.Fatalf("%s is a suspect, though build %s passed with it", s.ID, passes[0].ID)
			}
		}
	})
}

// The world's failure only names a service, so nothing but a test can prove its cause.
func TestThereIsNoCulpritWithoutAPassBetweenTwoFailures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		v := w.decide()
		if v.Kind != Culprit && v.Action != Revert {
			return
		}
		landed := w.branch.Position(v.Suspects[0].Commits[0])
		var letters strings.Builder
		for _, r := range w.runs {
			switch hasIt := r.Position >= landed && r.Trial == nil; {
			case hasIt && r.IsRed():
				letters.WriteString("F")
			case !hasIt && r.IsGreen():
				letters.WriteString("p")
			}
		}
		if !strings.Contains(strings.Trim(letters.String(), "p"), "p") {
			t.Fatalf("%s is accused after %s", v.Suspects[0].ID, letters.String())
		}
	})
}

func TestInconclusiveBuildsChangeNoAction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		want := w.decide().Action
		for range rapid.IntRange(1, 4).Draw(t, "builds") {
			beside := rapid.SampledFrom(w.runs).Draw(t, "beside")
			r := w.run("nightly", rapid.SampledFrom([]string{isAborted, diesEarlier, failsDifferently}).Draw(t, "ending"))
			r.Started = beside.Started.Add(time.Minute)
			r.Commit = beside.Commit
			r.Position = beside.Position
		}
		if got := w.decide().Action; got != want {
			t.Fatalf("the action went from %s to %s", want, got)
		}
	})
}

func TestDecideIgnoresOrderAndChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		e := w.evidence()
		given, _ := json.Marshal(e)
		want, _ := json.Marshal(Decide(e))
		if after, _ := json.Marshal(e); !slices.Equal(given, after) {
			t.Fatalf("the evidence became %s\nfrom %s", after, given)
		}
		e = w.evidenceOn(e.Subject, rapid.Permutation(w.runs).Draw(t, "runs"))
		e.Suspects = rapid.Permutation(e.Suspects).Draw(t, "suspects")
		if got, _ := json.Marshal(Decide(e)); !slices.Equal(got, want) {
			t.Fatalf("got %s\nwant %s", got, want)
		}
	})
}

// The properties above would hold of a bot that never acts.
func TestTheDrawnHistoriesReachEveryAction(t *testing.T) {
	seen := map[Action]bool{}
	for seed := range 500 {
		seen[rapid.Custom(drawWorld).Example(seed).decide().Action] = true
	}
	if len(seen) != 3 {
		t.Errorf("they reach only %v", seen)
	}
}
