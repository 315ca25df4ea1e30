package bisect

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// search runs a whole search against a presubmit, and returns its end and its runs.
func search(t *testing.T, s Search, presubmit func(Probe) Result) (Step, []Run) {
	t.Helper()
	var runs []Run
	for range 100 {
		step := s.Next(runs)
		if step.Status != Searching {
			return step, runs
		}
		runs = append(runs, Run{Probe: step.Probe, Result: presubmit(step.Probe)})
	}
	t.Fatalf("the search does not end: %v", runs)
	return Step{}, nil
}

// brokenBy is a presubmit that fails unless the culprit is reverted, and then whenever flakes says so.
func brokenBy(culprit int, flakes func() bool) func(Probe) Result {
	return func(p Probe) Result {
		if p.reverts(culprit) && !flakes() {
			return Passed
		}
		return Failed
	}
}

func run(from, to int, result Result) Run { return Run{Probe: Probe{from, to}, Result: result} }

func never() bool { return false }

func TestWithoutFlakesEveryCulpritIsProvenWithinTheBound(t *testing.T) {
	for suspects := 1; suspects <= 64; suspects++ {
		for culprit := range suspects {
			for _, lead := range []bool{false, true} {
				bound := bits.Len(uint(suspects-1)) + 3 // ⌈log₂ n⌉ + 3
				if lead && culprit == suspects-1 {
					bound = 2
				}
				end, runs := search(t, Search{Suspects: suspects, Lead: lead}, brokenBy(culprit, never))
				endsWithBaseline := runs[len(runs)-1] == run(0, 0, Failed)
				if end != (Step{Proven, Probe{culprit, culprit + 1}}) || len(runs) > bound || !endsWithBaseline {
					t.Errorf("suspect %d of %d, with a lead %t: %+v after %v", culprit, suspects, lead, end, runs)
				}
			}
		}
	}
}

func TestAnOutageThatEndsDuringTheSearchConvictsNobody(t *testing.T) {
	for _, s := range []Search{{Suspects: 1, Lead: true}, {Suspects: 8, Lead: true}, {Suspects: 8}} {
		for lasts := range 12 {
			left := lasts
			end, runs := search(t, s, func(Probe) Result {
				if left--; left >= 0 {
					return Failed
				}
				return Passed
			})
			if end.Status == Proven {
				t.Errorf("%+v convicts after %v", s, runs)
			}
		}
	}
}

func TestAProofMayTakeTwoPasses(t *testing.T) {
	_, runs := search(t, Search{Suspects: 3, Lead: true, Passes: 2}, brokenBy(2, never))
	if want := []Run{run(2, 3, Passed), run(2, 3, Passed), run(0, 0, Failed)}; !slices.Equal(runs, want) {
		t.Errorf("the runs are %v", runs)
	}
}

func TestALoneLeadThatFailsIsNotTriedAgain(t *testing.T) {
	if end, runs := search(t, Search{Suspects: 1, Lead: true}, func(Probe) Result { return Failed }); end.Status != NoCulprit || len(runs) != 1 {
		t.Errorf("%+v after %v", end, runs)
	}
}

func TestNext(t *testing.T) {
	baseline := run(0, 0, Failed)
	for name, test := range map[string]struct {
		runs []Run
		want Step
	}{
		"starts with the baseline":     {nil, Step{Searching, Probe{}}},
		"stops if the baseline passes": {[]Run{run(0, 0, Passed)}, Step{Status: BaselinePassed}},
		"halves":                       {[]Run{baseline}, Step{Searching, Probe{2, 4}}},
		"repeats a silent run":         {[]Run{baseline, run(2, 4, Inconclusive)}, Step{Searching, Probe{2, 4}}},
		"repeats it only once":         {[]Run{baseline, run(2, 4, Inconclusive), run(2, 4, Inconclusive)}, Step{Status: NoAnswer}},
		"goes back when the proof fails": {
			[]Run{baseline, run(2, 4, Failed), run(1, 2, Failed), run(0, 1, Failed)}, Step{Searching, Probe{2, 4}},
		},
		"checks the baseline when every probe passed": {
			[]Run{baseline, run(2, 4, Passed), run(3, 4, Passed)}, Step{Searching, Probe{}},
		},
		"checks the baseline after a failed probe too": {
			[]Run{baseline, run(2, 4, Failed), run(1, 2, Passed)}, Step{Searching, Probe{}},
		},
		"convicts nobody if that passes too": {
			[]Run{baseline, run(2, 4, Passed), run(3, 4, Passed), run(0, 0, Passed)}, Step{Status: BaselinePassed},
		},
	} {
		if got := (Search{Suspects: 4}).Next(test.runs); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestACauseOutsideTheSuspectsConvictsNobody(t *testing.T) {
	end, runs := search(t, Search{Suspects: 16}, func(Probe) Result { return Failed })
	if end.Status != NoCulprit || len(runs) > 11 {
		t.Errorf("%+v after %d runs", end, len(runs))
	}
}

// TestSimulation logs, with -v, the figures for the measurements page. Beside
// planted culprits it tries presubmits that cannot see the failure and only flake.
func TestSimulation(t *testing.T) {
	const searches = 15_000
	for _, flakeRate := range []float64{0, 0.05, 0.1, 0.2} {
		random := rand.New(rand.NewPCG(1, 2))
		flakes := func() bool { return random.Float64() < flakeRate }
		var wrong, unsolved, wrongWhenBlind int
		var lengths []int
		for i := range searches {
			suspects := 2 + i%15
			culprit := random.IntN(suspects)
			end, runs := search(t, Search{Suspects: suspects}, brokenBy(culprit, flakes))
			lengths = append(lengths, len(runs))
			switch {
			case end.Status != Proven:
				unsolved++
			case end.Probe.From != culprit:
				wrong++
			}
			end, _ = search(t, Search{Suspects: suspects}, func(Probe) Result {
				if flakes() {
					return Failed
				}
				return Passed
			})
			if end.Status == Proven {
				wrongWhenBlind++
			}
		}
		percent := func(n int) float64 { return 100 * float64(n) / searches }
		slices.Sort(lengths)
		t.Logf("flake rate %2.0f%%: %.1f%% wrong, %.1f%% unsolved, median %d runs, 95th percentile %d; %.1f%% wrong when the presubmit cannot see the failure",
			100*flakeRate, percent(wrong), percent(unsolved), lengths[searches/2], lengths[searches*95/100], percent(wrongWhenBlind))
		if percent(wrong) >= 1 || percent(unsolved) > 10 {
			t.Errorf("at a flake rate of %v, %d searches are wrong and %d unsolved", flakeRate, wrong, unsolved)
		}
	}
}
